//! What passes between a pool and its workers, over a pipe or over NATS.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use spirule_spirv::dim;

use crate::job::{AddressMode, Compare, Filter, Topology};
use crate::texels::{Extent, Format};

/// The largest message either side accepts: a job's resources and its modules, with room to spare.
pub(crate) const MAX_MESSAGE_BYTES: usize = 256 << 20;

/// A draw has no more stages than this.
pub const MAX_MODULES: usize = 5;

/// What a worker prints as it ends at a message of Vulkan's validation layers.
pub(crate) const LAYERS_REPORT: &str = "the validation layers report";

/// The first message to a worker process.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Setup {
    /// The device to open. Without one, the worker lists the devices and exits.
    pub device: Option<String>,
    pub memory_bytes: u64,
    pub device_addresses: bool,
}

/// A worker's answer to [`Setup`], or why it has no device.
pub(crate) type Greeting = Result<Listing, String>;

/// Empty from a worker that was told which device to serve.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Listing {
    pub devices: Vec<Description>,
    /// What the loader says of the drivers and layers that it could not use.
    pub complaints: Vec<String>,
}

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
    /// The Vulkan layers that are turned on.
    pub layers: Vec<String>,
}

/// One pipeline to build, and perhaps to run. Its parts name buffers and images by their indexes here.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Task {
    pub stages: Vec<Stage>,
    pub spec_constants: Vec<(u32, Vec<u8>)>,
    pub bindings: Vec<Binding>,
    pub push_constants: Data,
    pub buffers: Vec<Data>,
    pub images: Vec<Image>,
    /// Without one, the task's only stage is dispatched, or if it is no compute stage, compiled alone.
    pub draw: Option<Draw>,
    /// The workgroups of a compute, task or mesh stage.
    pub groups: [u32; 3],
    pub runs: bool,
    pub timeout_ms: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Stage {
    pub module: Vec<u32>,
    pub entry_point: String,
    /// A `VkShaderStageFlagBits`.
    pub stage: u32,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Binding {
    pub descriptor: Descriptor,
    /// One for each descriptor, if the task runs.
    pub elements: Vec<Element>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Descriptor {
    pub set: u32,
    pub binding: u32,
    /// A `VkDescriptorType`.
    pub kind: i32,
    pub count: u32,
    /// The `VkShaderStageFlags` that use it.
    pub stages: u32,
}

/// What one descriptor refers to. A combined image sampler has two of these.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Element {
    pub buffer: Option<usize>,
    pub image: Option<usize>,
    pub sampler: Option<Sampler>,
}

/// The contents of a buffer, or the push constants.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Data {
    pub bytes: ByteBuf,
    /// Only the worker knows where its buffers are, so it writes these. In its reply they are zeros again.
    pub addresses: Vec<Address>,
}

/// The eight bytes from `at` on hold the address of `buffer`, plus `offset`.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Address {
    pub at: usize,
    pub buffer: usize,
    pub offset: u64,
}

/// An image, a texel buffer or an attachment.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Image {
    pub role: Role,
    pub shape: Shape,
    pub format: Format,
    pub extent: Extent,
    /// The `VkFormatFeatureFlags2` that the modules need, beyond those of the role.
    pub features: u64,
    /// A multisampled image has one texel here, which all its samples get.
    pub bytes: ByteBuf,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Role {
    Sampled,
    Storage,
    InputAttachment,
    Attachment,
}

/// What an `OpTypeImage` says of an image's form.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shape {
    pub dim: u32,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Sampler {
    pub filter: Filter,
    pub address: AddressMode,
    pub compare: Option<Compare>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Draw {
    /// Of each attachment.
    pub frame: Extent,
    pub topology: Topology,
    pub patch_points: u32,
    /// The vertices, or if there are indices, how many of those.
    pub count: u32,
    pub instances: u32,
    pub indices: Option<usize>,
    pub attributes: Vec<Attribute>,
    /// By location: an image, and the `VkColorComponentFlags` that the fragment stage has outputs for.
    pub colors: Vec<Option<(usize, u32)>>,
    pub depth: Option<usize>,
    /// By `InputAttachmentIndex`.
    pub inputs: Vec<Option<usize>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Attribute {
    pub location: u32,
    /// A `VkFormat`.
    pub format: i32,
    pub stride: u32,
    pub per_instance: bool,
    pub buffer: usize,
}

/// How a task ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Reply {
    Done(Done),
    Unsupported(String),
    CompileFailed(String),
    Timeout,
    Crashed(String),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Done {
    /// In the task's order.
    pub buffers: Vec<ByteBuf>,
    /// In the task's order, and empty where an image is not read back.
    pub images: Vec<ByteBuf>,
    /// The extensions and features that the device was opened with.
    pub enabled: Vec<String>,
    pub driver_micros: u64,
}

impl Task {
    /// The `VkShaderStageFlags` of all its stages.
    pub fn stage_flags(&self) -> u32 {
        self.stages.iter().fold(0, |flags, stage| flags | stage.stage)
    }

    pub fn has_addresses(&self) -> bool {
        self.buffers.iter().chain([&self.push_constants]).any(|data| !data.addresses.is_empty())
    }
}

impl From<Vec<u8>> for Data {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes: bytes.into(), addresses: Vec::new() }
    }
}

impl Shape {
    pub const PLAIN: Self = Self { dim: dim::Dim2D, is_arrayed: false, is_multisampled: false };

    /// How many of a width, a height and a depth it has.
    pub fn axes(self) -> usize {
        match self.dim {
            dim::Dim1D | dim::Buffer => 1,
            dim::Dim3D => 3,
            _ => 2,
        }
    }

    /// The layers that one element of an array takes.
    pub fn faces(self) -> u32 {
        if self.dim == dim::Cube { 6 } else { 1 }
    }

    pub fn is_texel_buffer(self) -> bool {
        self.dim == dim::Buffer
    }
}

impl Image {
    pub fn is_attached(&self) -> bool {
        matches!(self.role, Role::Attachment | Role::InputAttachment)
    }

    pub fn may_have_levels(&self) -> bool {
        self.role == Role::Sampled && !self.shape.is_multisampled && !self.shape.is_texel_buffer()
    }

    /// What keeps Vulkan from making an image of this shape and extent.
    pub fn flaw(&self) -> Option<&'static str> {
        let (shape, Extent { size, layers, levels }) = (self.shape, self.extent);
        let most_levels = if self.may_have_levels() { self.extent.all_levels() } else { 1 };
        let flaws = [
            (size.contains(&0) || layers == 0 || levels == 0, "is empty"),
            (size[shape.axes()..].iter().any(|&length| length > 1), "has more dimensions than its type"),
            (shape.dim == dim::Cube && size[0] != size[1], "is a cube, and so must be square"),
            (!layers.is_multiple_of(shape.faces()), "needs six layers for each cube"),
            (
                layers > shape.faces() && !shape.is_arrayed && !self.is_attached(),
                "has more layers than its type, which is not arrayed",
            ),
            (
                shape.is_arrayed && matches!(shape.dim, dim::Dim3D | dim::Buffer),
                "is of a type that has no layers",
            ),
            (levels > most_levels, "has more levels than its size and its type allow"),
        ];
        flaws.into_iter().find_map(|(is_flawed, flaw)| is_flawed.then_some(flaw))
    }

    /// Vulkan copies no multisampled image to a buffer.
    pub fn is_read_back(&self) -> bool {
        matches!(self.role, Role::Storage | Role::Attachment) && !self.shape.is_multisampled
    }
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
