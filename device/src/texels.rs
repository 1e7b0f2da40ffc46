//! The formats and sizes of images.

use ash::vk;
use serde::{Deserialize, Serialize};

use self::Class::*;
use crate::values::Scalar::{self, *};

/// What a shader makes of a channel's stored value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Float,
    /// An integer that is read as a float from 0 to 1, or from -1 to 1.
    Normalized,
    Unsigned,
    Signed,
}

/// A name, Vulkan's format, the class, and the type and count of the values that one texel is stored as.
type Row = (&'static str, vk::Format, Class, Scalar, usize);

/// SPIR-V's image formats in the order of their numbers, and then two that only a job can name.
const FORMATS: [Row; 43] = [
    ("rgba32f", vk::Format::R32G32B32A32_SFLOAT, Float, F32, 4),
    ("rgba16f", vk::Format::R16G16B16A16_SFLOAT, Float, F16, 4),
    ("r32f", vk::Format::R32_SFLOAT, Float, F32, 1),
    ("rgba8", vk::Format::R8G8B8A8_UNORM, Normalized, U8, 4),
    ("rgba8snorm", vk::Format::R8G8B8A8_SNORM, Normalized, I8, 4),
    ("rg32f", vk::Format::R32G32_SFLOAT, Float, F32, 2),
    ("rg16f", vk::Format::R16G16_SFLOAT, Float, F16, 2),
    ("r11fg11fb10f", vk::Format::B10G11R11_UFLOAT_PACK32, Float, U32, 1),
    ("r16f", vk::Format::R16_SFLOAT, Float, F16, 1),
    ("rgba16", vk::Format::R16G16B16A16_UNORM, Normalized, U16, 4),
    ("rgb10a2", vk::Format::A2B10G10R10_UNORM_PACK32, Float, U32, 1),
    ("rg16", vk::Format::R16G16_UNORM, Normalized, U16, 2),
    ("rg8", vk::Format::R8G8_UNORM, Normalized, U8, 2),
    ("r16", vk::Format::R16_UNORM, Normalized, U16, 1),
    ("r8", vk::Format::R8_UNORM, Normalized, U8, 1),
    ("rgba16snorm", vk::Format::R16G16B16A16_SNORM, Normalized, I16, 4),
    ("rg16snorm", vk::Format::R16G16_SNORM, Normalized, I16, 2),
    ("rg8snorm", vk::Format::R8G8_SNORM, Normalized, I8, 2),
    ("r16snorm", vk::Format::R16_SNORM, Normalized, I16, 1),
    ("r8snorm", vk::Format::R8_SNORM, Normalized, I8, 1),
    ("rgba32i", vk::Format::R32G32B32A32_SINT, Signed, I32, 4),
    ("rgba16i", vk::Format::R16G16B16A16_SINT, Signed, I16, 4),
    ("rgba8i", vk::Format::R8G8B8A8_SINT, Signed, I8, 4),
    ("r32i", vk::Format::R32_SINT, Signed, I32, 1),
    ("rg32i", vk::Format::R32G32_SINT, Signed, I32, 2),
    ("rg16i", vk::Format::R16G16_SINT, Signed, I16, 2),
    ("rg8i", vk::Format::R8G8_SINT, Signed, I8, 2),
    ("r16i", vk::Format::R16_SINT, Signed, I16, 1),
    ("r8i", vk::Format::R8_SINT, Signed, I8, 1),
    ("rgba32ui", vk::Format::R32G32B32A32_UINT, Unsigned, U32, 4),
    ("rgba16ui", vk::Format::R16G16B16A16_UINT, Unsigned, U16, 4),
    ("rgba8ui", vk::Format::R8G8B8A8_UINT, Unsigned, U8, 4),
    ("r32ui", vk::Format::R32_UINT, Unsigned, U32, 1),
    ("rgb10a2ui", vk::Format::A2B10G10R10_UINT_PACK32, Unsigned, U32, 1),
    ("rg32ui", vk::Format::R32G32_UINT, Unsigned, U32, 2),
    ("rg16ui", vk::Format::R16G16_UINT, Unsigned, U16, 2),
    ("rg8ui", vk::Format::R8G8_UINT, Unsigned, U8, 2),
    ("r16ui", vk::Format::R16_UINT, Unsigned, U16, 1),
    ("r8ui", vk::Format::R8_UINT, Unsigned, U8, 1),
    ("r64ui", vk::Format::R64_UINT, Unsigned, U64, 1),
    ("r64i", vk::Format::R64_SINT, Signed, I64, 1),
    ("rgba8srgb", vk::Format::R8G8B8A8_SRGB, Normalized, U8, 4),
    ("d32f", vk::Format::D32_SFLOAT, Float, F32, 1),
];

/// Written by name: `rgba8`, `r32f`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&str")]
pub(crate) struct Format(usize);

impl Format {
    /// Letter case and underscores do not count, so that GLSL's `rgba8_snorm` and SPIR-V's `Rgba8Snorm` work.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_lowercase().replace('_', "");
        FORMATS.iter().position(|row| row.0 == name).map(Self)
    }

    /// The format that an `OpTypeImage` states, unless it is `Unknown`.
    pub fn declared(image_format: u32) -> Option<Self> {
        (1..=41).contains(&image_format).then(|| Self(image_format as usize - 1))
    }

    pub fn name(self) -> &'static str {
        FORMATS[self.0].0
    }

    pub fn vulkan(self) -> vk::Format {
        FORMATS[self.0].1
    }

    pub fn class(self) -> Class {
        FORMATS[self.0].2
    }

    pub fn scalar(self) -> Scalar {
        FORMATS[self.0].3
    }

    /// How many values a texel is stored as.
    pub fn channels(self) -> usize {
        FORMATS[self.0].4
    }

    pub fn texel_bytes(self) -> usize {
        self.scalar().size() * self.channels()
    }

    pub fn is_depth(self) -> bool {
        self.vulkan() == vk::Format::D32_SFLOAT
    }

    /// Whether all channels share one 32-bit value.
    pub fn is_packed(self) -> bool {
        self.name().contains("10")
    }

    /// Whether a shader can read and write its texels as values of this type.
    pub fn holds(self, scalar: Scalar) -> bool {
        match self.class() {
            Float | Normalized => scalar.is_float(),
            class => {
                !scalar.is_float()
                    && scalar.is_signed() == (class == Signed)
                    && (scalar.width() == 64) == (self.scalar().width() == 64)
            }
        }
    }

    /// The stored value of a channel at its brightest. A format of integers has no such value, and gives 1.
    pub fn full(self) -> u64 {
        let scalar = self.scalar();
        match self.class() {
            Normalized => u64::MAX >> (64 - scalar.width() + u32::from(scalar.is_signed())),
            _ if scalar.is_float() => scalar.float_bits(1.0),
            _ => 1,
        }
    }
}

impl TryFrom<String> for Format {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let all = || FORMATS.map(|row| row.0).join(", ");
        Self::named(&name).ok_or_else(|| format!("no image format is named {name:?}; there are: {}", all()))
    }
}

impl From<Format> for &str {
    fn from(format: Format) -> Self {
        format.name()
    }
}

/// The size of an image. Its texels are stored level by level, then layer by layer, then row by row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Extent {
    pub size: [u32; 3],
    pub layers: u32,
    pub levels: u32,
}

impl Extent {
    pub const ONE_TEXEL: Self = Self { size: [1; 3], layers: 1, levels: 1 };

    pub fn size_at(self, level: u32) -> [u32; 3] {
        self.size.map(|length| length.checked_shr(level).unwrap_or(0).max(1))
    }

    pub fn texels_at(self, level: u32) -> u64 {
        self.size_at(level).into_iter().map(u64::from).fold(self.layers.into(), u64::saturating_mul)
    }

    /// The levels of a chain that ends at one texel.
    pub fn all_levels(self) -> u32 {
        self.size.into_iter().fold(1, u32::max).ilog2() + 1
    }

    pub fn bytes(self, format: Format) -> u64 {
        let levels = 0..self.levels.min(self.all_levels());
        let texels = levels.map(|level| self.texels_at(level)).fold(0, u64::saturating_add);
        texels.saturating_mul(format.texel_bytes() as u64)
    }

    /// The width and height of a picture of the first level, with its layers or slices one below the other.
    pub fn flat_size(self) -> [u32; 2] {
        let [width, height, depth] = self.size;
        [width, height.saturating_mul(depth).saturating_mul(self.layers)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_has_the_number_of_its_name_in_the_grammar() {
        let rulebook = spirule_rules::built_in::rulebook();
        for number in 1..=41 {
            let format = Format::declared(number).unwrap();
            assert_eq!(
                Format::named(rulebook.grammar().enumerant("ImageFormat", number).unwrap().name()),
                Some(format)
            );
        }
    }

    #[test]
    fn each_row_agrees_with_the_name_of_its_vulkan_format() {
        for format in (0..FORMATS.len()).map(Format).filter(|format| !format.is_packed()) {
            let name = format!("{:?}", format.vulkan());
            assert_eq!(
                name.matches(&format.scalar().width().to_string()).count(),
                format.channels(),
                "{name}"
            );
            assert_eq!(
                name.ends_with("SINT") || name.ends_with("SNORM"),
                format.scalar().is_signed(),
                "{name}"
            );
            assert_eq!(name.ends_with("INT"), matches!(format.class(), Signed | Unsigned), "{name}");
        }
    }
}
