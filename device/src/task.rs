//! What passes between a pool and its workers, over a pipe or over NATS.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

/// The largest message either side accepts: a job's buffers and its module, with room to spare.
pub(crate) const MAX_MESSAGE_BYTES: usize = 256 << 20;

/// The first message to a worker process.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Setup {
    /// The device to open. Without one, the worker lists the devices and exits.
    pub device: Option<String>,
    pub memory_bytes: u64,
    pub device_addresses: bool,
}

/// A worker's answer to [`Setup`]: the devices that it found or opened, or why it could not.
pub(crate) type Greeting = Result<Vec<Description>, String>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Description {
    /// Short, and unique on its machine: `lavapipe`.
    pub name: String,
    pub product: String,
    /// The device's Vulkan version is 1.`minor`.
    pub minor: u32,
    /// A Vulkan Profiles file. Only a listing has it.
    pub profile: String,
    /// The confinements that took effect.
    pub confinement: Vec<String>,
    /// Whether modules may use buffer device addresses.
    pub device_addresses: bool,
}

/// One entry point to compile, and perhaps to run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Task {
    pub module: Vec<u32>,
    pub entry_point: String,
    /// A `VkShaderStageFlagBits`.
    pub stage: u32,
    pub descriptors: Vec<Descriptor>,
    pub push_constants: Vec<u8>,
    pub spec_constants: Vec<(u32, Vec<u8>)>,
    pub dispatch: Option<Dispatch>,
    pub timeout_ms: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Descriptor {
    pub set: u32,
    pub binding: u32,
    /// A `VkDescriptorType`.
    pub kind: i32,
    pub count: u32,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Dispatch {
    pub groups: [u32; 3],
    /// The contents of each descriptor, in their order.
    pub buffers: Vec<ByteBuf>,
}

/// How a task ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Reply {
    Done { buffers: Vec<ByteBuf>, driver_micros: u64 },
    Unsupported(String),
    CompileFailed(String),
    Timeout,
    Crashed(String),
}

pub(crate) fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(message).expect("every message has a known length")
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> std::io::Result<T> {
    postcard::from_bytes(bytes).map_err(std::io::Error::other)
}

/// Checks the length that precedes a message, which a corrupted worker may have made up.
pub(crate) fn checked_length(prefix: [u8; 4]) -> std::io::Result<usize> {
    let length = u32::from_le_bytes(prefix) as usize;
    if length > MAX_MESSAGE_BYTES {
        return Err(std::io::Error::other(format!("a message claims {length} bytes")));
    }
    Ok(length)
}

/// The message behind its length.
pub(crate) fn frame(message: &impl Serialize) -> Vec<u8> {
    let body = encode(message);
    [&(body.len() as u32).to_le_bytes()[..], &body].concat()
}
