//! What can go wrong between a job and a device.

/// Why a job got no outcome.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PoolError {
    #[error(
        "there is no Vulkan device ({0}). Install a GPU's driver, or a software one: lavapipe (Debian's \
         mesa-vulkan-drivers, or conda-forge's mesa-lavapipe and libvulkan-loader)"
    )]
    NoDevices(String),
    #[error("no device is named {name:?}; there are: {}", known.join(", "))]
    UnknownDevice { name: String, known: Vec<String> },
    #[error("the device's queue is full")]
    Busy,
    #[error("{device} is out of service: {reason}")]
    Unavailable { device: String, reason: String },
    #[error("NATS: {0}")]
    Nats(String),
}
