//! A job's images, texel buffers, attachments and samplers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::numbers::{Expected, JobError, pack, require};
use crate::pictures;
use crate::place::Place;
use crate::texels::{Extent, Format};
use crate::values::{JsonValue, Tolerance};

/// How many times over an image's `expect_pixels` may cover it.
const MAX_OVERLAP: u64 = 16;

/// The PNG files that a job names.
pub(crate) type Files = BTreeMap<String, Vec<u8>>;

/// An image or a texel buffer, which has a `binding`, or an attachment of a draw.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Image {
    pub set: u32,
    pub binding: Option<u32>,
    /// The index in an array of descriptors.
    pub element: Option<u32>,
    /// The output that a colour attachment takes.
    pub location: Option<u32>,
    /// One of SPIR-V's image formats, such as `rgba8` or `r32f`, or `rgba8srgb` or `d32f`.
    #[schema(value_type = Option<String>)]
    pub format: Option<Format>,
    /// The width, and perhaps the height and the depth.
    #[schema(max_items = 3)]
    pub size: Vec<u32>,
    pub layers: Option<u32>,
    pub levels: Option<u32>,
    /// The channels of the first texels, as they are stored.
    #[schema(value_type = Vec<JsonValue>)]
    values: Vec<Value>,
    /// The texel that all others hold.
    #[schema(value_type = Vec<JsonValue>)]
    fill: Vec<Value>,
    /// The name of a PNG file, in place of `values`.
    png: Option<String>,
    /// The first values after the run; `null` stands for any.
    #[schema(value_type = Vec<Option<JsonValue>>)]
    expect: Vec<Value>,
    expect_png: Option<String>,
    expect_pixels: Vec<Pixels>,
    pub tolerance: Option<Tolerance>,
}

/// One pixel, or a rectangle of equal ones.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Pixels {
    #[schema(min_items = 2, max_items = 2)]
    at: [u32; 2],
    #[schema(min_items = 2, max_items = 2)]
    size: Option<[u32; 2]>,
    #[schema(value_type = Vec<Option<JsonValue>>)]
    value: Vec<Value>,
}

impl Image {
    /// `is_attachment` says which list it is in.
    pub(super) fn check(&self, is_attachment: bool) -> Result<(), JobError> {
        if is_attachment {
            let has_shape = !self.size.is_empty() || self.layers.or(self.levels).is_some();
            let is_plain = !has_shape && self.binding.or(self.element).is_none();
            require(is_plain, "an attachment", "takes no binding, element, size, layers or levels")?;
            let is_depth = self.format.is_some_and(Format::is_depth);
            let needs = "needs either a location, or for depth, the format d32f";
            require(is_depth != self.location.is_some(), "an attachment", needs)?;
        } else {
            require(
                self.binding.is_some() && self.location.is_none(),
                "an image",
                "needs a binding, and no location",
            )?;
        }
        let owner = self.owner();
        require(self.size.len() <= 3, &owner, "has a size of more than three numbers")?;
        let is_empty = self.size.iter().chain(&self.layers).chain(&self.levels).any(|&length| length == 0);
        require(!is_empty, &owner, "has a size, layers or levels of 0")?;
        require(self.png.is_none() || self.values.is_empty(), &owner, "has both values and a png")?;
        require(self.expect_png.is_none() || self.expect.is_empty(), &owner, "has both expect and expect_png")
    }

    pub fn place(&self) -> Place {
        let bound = self.binding.map(|binding| Place::descriptor((self.set, binding), self.element));
        bound.unwrap_or(Place::attachment(self.location))
    }

    /// What messages call it.
    pub fn owner(&self) -> String {
        format!("{}{}", if self.binding.is_some() { "the image at " } else { "" }, self.place())
    }

    pub fn file_names(&self) -> impl Iterator<Item = &String> {
        self.png.iter().chain(&self.expect_png)
    }

    /// Whether it says more of the first contents than one texel to fill with.
    pub fn has_values(&self) -> bool {
        self.png.is_some() || !self.values.is_empty()
    }

    pub fn expects(&self) -> bool {
        self.expect_png.is_some() || !self.expect.is_empty() || !self.expect_pixels.is_empty()
    }

    /// The width and height of its first PNG file.
    pub fn size_of_file(&self, files: &Files) -> Result<Option<[u32; 2]>, JobError> {
        self.file_names().next().map(|name| self.read(name, files, pictures::size)).transpose()
    }

    fn read<T>(
        &self,
        name: &str,
        files: &Files,
        read: impl Fn(&[u8]) -> Result<T, String>,
    ) -> Result<T, JobError> {
        let read = files.get(name).ok_or("did not come with the job".into()).and_then(|file| read(file));
        read.map_err(|problem| JobError(format!("{name:?}, for {}, {problem}", self.owner())))
    }

    fn decode(&self, name: &str, files: &Files, format: Format, extent: Extent) -> Result<Vec<u8>, JobError> {
        self.read(name, files, |file| match (pictures::size(file)?, extent.flat_size()) {
            (found, wanted) if found == wanted => pictures::decode(file, format),
            ([x, y], [width, height]) => Err(format!("has {x} by {y} pixels, and needs {width} by {height}")),
        })
    }

    /// The texels before the run. `blank` is the texel where the job gives no `fill`. Check the extent's bytes first.
    pub fn bytes(
        &self,
        files: &Files,
        format: Format,
        extent: Extent,
        blank: &[u8],
    ) -> Result<Vec<u8>, JobError> {
        let (owner, size) = (self.owner(), extent.bytes(format) as usize);
        let fill = pack(format.scalar(), &self.fill, &owner)?;
        let fill = if fill.is_empty() { blank } else { &fill };
        let one_texel = format!("has a fill that is not one texel of {} values", format.channels());
        require(fill.len() == format.texel_bytes(), &owner, &one_texel)?;
        let first = match &self.png {
            Some(name) => self.decode(name, files, format, extent)?,
            None => pack(format.scalar(), &self.values, &owner)?,
        };
        require(first.len() <= size, &owner, "has more values than its size takes")?;
        let mut bytes = fill.repeat(size / fill.len());
        bytes[..first.len()].copy_from_slice(&first);
        Ok(bytes)
    }

    /// Of an image with one level.
    pub fn expected(&self, files: &Files, format: Format, extent: Extent) -> Result<Expected, JobError> {
        let (owner, scalar, channels) = (self.owner(), format.scalar(), format.channels());
        let count = extent.texels_at(0) as usize * channels;
        let mut expected = match &self.expect_png {
            Some(name) => {
                Expected { bytes: self.decode(name, files, format, extent)?, matters: vec![true; count] }
            }
            None => Expected::new(scalar, &self.expect, &owner)?,
        };
        require(expected.matters.len() <= count, &owner, "has more expected values than its size takes")?;
        if !self.expect_pixels.is_empty() {
            expected.bytes.resize(count * scalar.size(), 0);
            expected.matters.resize(count, false);
        }
        let ([width, height], mut covered) = (extent.flat_size().map(u64::from), 0);
        for pixels in &self.expect_pixels {
            let ([left, top], size) =
                (pixels.at.map(u64::from), pixels.size.unwrap_or([1, 1]).map(u64::from));
            let (right, bottom) = (left + size[0], top + size[1]);
            let texel = Expected::new(scalar, &pixels.value, &owner)?;
            let owner = format!("expect_pixels at ({left}, {top}) of {owner}");
            require(size[0] > 0 && size[1] > 0, &owner, "has a size of 0")?;
            require(right <= width && bottom <= height, &owner, &format!("is outside {width} by {height}"))?;
            require(texel.matters.len() == channels, &owner, &format!("needs {channels} values"))?;
            covered += size[0] * size[1];
            let too_many = format!("and those before it cover the image more than {MAX_OVERLAP} times");
            require(covered <= MAX_OVERLAP * width * height, &owner, &too_many)?;
            for at in (top..bottom).flat_map(|y| (left..right).map(move |x| (y * width + x) as usize)) {
                expected.bytes[at * texel.bytes.len()..][..texel.bytes.len()].copy_from_slice(&texel.bytes);
                expected.matters[at * channels..][..channels].copy_from_slice(&texel.matters);
            }
        }
        Ok(expected)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Sampler {
    #[serde(default)]
    pub set: u32,
    pub binding: u32,
    /// Without one, it stands for every element of an array.
    pub element: Option<u32>,
    #[serde(default)]
    pub filter: Filter,
    #[serde(default)]
    pub address: AddressMode,
    /// For a sampler that the module compares depths with.
    pub compare: Option<Compare>,
}

// The next three are in the order of Vulkan's own enumerations.

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Filter {
    #[default]
    Nearest,
    Linear,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum AddressMode {
    #[default]
    Repeat,
    MirroredRepeat,
    ClampToEdge,
    ClampToBorder,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Compare {
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    Always,
}
