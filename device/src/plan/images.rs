//! Images, texel buffers and attachments: the job's, or seeded ones.

use ash::vk::FormatFeatureFlags2 as Features;
use spirule_spirv::dim;

use super::memory::{Memory, Output};
use super::refusal::{Refusal, unsupported, wrong};
use super::seed::LARGEST;
use crate::job::{self, require};
use crate::place::Place;
use crate::reflect::{ImageType, Uses};
use crate::task::{Image, Role, Shape};
use crate::texels::{Class, Extent, Format};
use crate::values::{Scalar, Tolerance};

/// The width and height of a seeded image: it takes seeded coordinates, and those of a workgroup of 32 by 32.
const SEEDED_SIZE: u32 = 32;
/// The width of one that has no height.
const SEEDED_LENGTH: u32 = 1024;

/// What the modules ask of an image.
pub(super) struct Wanted<'r> {
    pub role: Role,
    pub ty: ImageType,
    pub uses: &'r Uses,
    pub is_filtered: bool,
}

impl Wanted<'_> {
    /// One that all devices have.
    fn default_format(&self) -> Format {
        let is_single = self.uses.has_atomics || self.uses.is_written_narrowly;
        let name = match (self.ty.sampled_type, is_single) {
            _ if self.uses.is_compared => "d32f",
            (Scalar::F32, _)
                if self.ty.is_depth && self.role == Role::Sampled && self.ty.shape.axes() == 2 =>
            {
                "d32f"
            }
            (Scalar::U64, _) => "r64ui",
            (Scalar::I64, _) => "r64i",
            (of, true) if of.is_float() => "r32f",
            (of, false) if of.is_float() && self.role == Role::Storage => "rgba32f",
            (of, false) if of.is_float() => "rgba8",
            (of, true) => {
                if of.is_signed() {
                    "r32i"
                } else {
                    "r32ui"
                }
            }
            (of, false) => {
                if of.is_signed() {
                    "rgba32i"
                } else {
                    "rgba32ui"
                }
            }
        };
        Format::named(name).expect("each is in the table")
    }

    fn format(&self, given: Option<Format>, owner: &str) -> Result<Format, Refusal> {
        let Some(format) = given else { return Ok(self.ty.format.unwrap_or_else(|| self.default_format())) };
        let problem = match self.ty.format {
            Some(declared) if declared != format => format!("the module declares {}", declared.name()),
            Some(_) => return Ok(format),
            _ if !format.holds(self.ty.sampled_type) => {
                format!("the module's texels are {}", self.ty.sampled_type)
            }
            _ if self.uses.is_compared && !format.is_depth() => "a depth comparison needs d32f".into(),
            _ if format.is_depth() && self.role == Role::InputAttachment => "it needs one of colours".into(),
            _ if self.uses.is_written_narrowly && (format.channels() > 2 || format.is_packed()) => {
                "the module writes fewer channels".into()
            }
            _ => return Ok(format),
        };
        wrong(format!("{owner} has the format {}, but {problem}", format.name()))
    }

    fn features(&self) -> Features {
        let is_formatless = self.role == Role::Storage && self.ty.format.is_none();
        let is_buffer = self.ty.shape.is_texel_buffer();
        let needs = [
            (self.is_filtered && !self.uses.is_compared, Features::SAMPLED_IMAGE_FILTER_LINEAR),
            (self.uses.is_compared, Features::SAMPLED_IMAGE_DEPTH_COMPARISON),
            (self.uses.has_atomics && is_buffer, Features::STORAGE_TEXEL_BUFFER_ATOMIC),
            (self.uses.has_atomics && !is_buffer, Features::STORAGE_IMAGE_ATOMIC),
            (self.uses.is_read && is_formatless, Features::STORAGE_READ_WITHOUT_FORMAT),
            (self.uses.is_written && is_formatless, Features::STORAGE_WRITE_WITHOUT_FORMAT),
        ];
        needs.into_iter().filter(|need| need.0).fold(Features::empty(), |all, need| all | need.1)
    }
}

fn seeded_extent(shape: Shape) -> Extent {
    let size = match shape.axes() {
        1 => [SEEDED_LENGTH, 1, 1],
        2 => [SEEDED_SIZE, SEEDED_SIZE, 1],
        _ => [SEEDED_SIZE, SEEDED_SIZE, LARGEST + 1],
    };
    let layers = if shape.is_arrayed { (LARGEST + 1).next_multiple_of(shape.faces()) } else { shape.faces() };
    Extent { size, layers, levels: 1 }
}

impl Memory<'_> {
    fn extent(&self, given: Option<&job::Image>, wanted: &Wanted) -> Result<Extent, Refusal> {
        let shape = wanted.ty.shape;
        if matches!(wanted.role, Role::Attachment | Role::InputAttachment) {
            let is_plain = |it: &job::Image| it.size.is_empty() && it.layers.or(it.levels).is_none();
            require(
                given.is_none_or(is_plain),
                "an input attachment",
                "has the draw's size, and takes no other",
            )?;
            return Ok(self.frame.unwrap_or(Extent::ONE_TEXEL));
        }
        let Some(given) = given else { return Ok(seeded_extent(shape)) };
        let (layers, levels) = (given.layers.unwrap_or(shape.faces()), given.levels.unwrap_or(1));
        let size = match given.size_of_file(&self.job.files)? {
            _ if !given.size.is_empty() => [0, 1, 2].map(|axis| given.size.get(axis).copied().unwrap_or(1)),
            Some([width, height]) => [width, height.div_ceil(layers), 1],
            None if given.has_values() => {
                return wrong(format!("{} has values, and so needs a size", given.owner()));
            }
            None => seeded_extent(shape).size,
        };
        Ok(Extent { size, layers, levels })
    }

    /// Makes the image that the job gives, or else a seeded one.
    pub fn image(
        &mut self,
        place: Place,
        given: Option<&job::Image>,
        wanted: &Wanted,
    ) -> Result<usize, Refusal> {
        let owner = given.map_or_else(|| format!("the image at {place}"), job::Image::owner);
        let (role, shape) = (wanted.role, wanted.ty.shape);
        if shape.dim > dim::SubpassData {
            return unsupported(format!("{owner} is of a kind that spirule cannot make"));
        }
        let format = wanted.format(given.and_then(|given| given.format), &owner)?;
        let (extent, features) = (self.extent(given, wanted)?, wanted.features().as_raw());
        let mut image = Image { role, shape, format, extent, features, bytes: Default::default() };
        if given.is_none() && image.may_have_levels() {
            image.extent.levels = extent.all_levels();
        }
        image.flaw().map_or(Ok(()), |flaw| wrong(format!("{owner} {flaw}")))?;
        self.reserve(image.extent.bytes(format))?;

        let stored = if shape.is_multisampled { Extent::ONE_TEXEL } else { image.extent };
        let bytes = match given {
            Some(given) => {
                require(
                    !shape.is_multisampled || !given.has_values(),
                    &owner,
                    "is multisampled, and takes only a fill",
                )?;
                require(
                    image.is_read_back() || !given.expects(),
                    &owner,
                    "is not read back, so nothing can be expected",
                )?;
                given.bytes(&self.job.files, format, stored, &blank(role, format))?
            }
            None => self.numbers_for(&place).texels(format, stored.bytes(format) as usize),
        };
        let depths = || format.scalar().read(&bytes).map(|bits| format.scalar().float(bits));
        require(
            !format.is_depth() || depths().all(|it| (0.0..=1.0).contains(&it)),
            &owner,
            "has a depth outside 0 to 1",
        )?;
        image.bytes = bytes.into();
        if image.is_read_back() {
            let expected = given.map(|it| it.expected(&self.job.files, format, extent)).transpose()?;
            // Vulkan lets a float become either of the two nearest stored values.
            let rounding =
                Tolerance { ulp: (format.class() == Class::Normalized).into(), ..Tolerance::default() };
            self.outputs.images.push(Output {
                index: self.images.len(),
                place,
                scalar: format.scalar(),
                expected: expected.unwrap_or_default(),
                tolerance: given.and_then(|given| given.tolerance).unwrap_or(rounding),
            });
        }
        self.images.push(image);
        Ok(self.images.len() - 1)
    }
}

/// Zeros, except that an attachment starts out opaque, or as far away as can be.
fn blank(role: Role, format: Format) -> Vec<u8> {
    let mut texel = Vec::new();
    for channel in 0..format.channels() {
        let is_full =
            role == Role::Attachment && (format.is_depth() || channel == 3 && format.holds(Scalar::F32));
        format.scalar().write(if is_full { format.full() } else { 0 }, &mut texel);
    }
    texel
}
