//! What the guards can find: the rule that each fault breaks, and its words.

use spirule_spirv::op;

use super::accesses::Access;
use crate::values::Scalar;

/// How many words a guard may record of a fault.
pub(super) const VALUES: usize = 6;

/// An address this close to 0, or to the end of a buffer, was meant to lead there.
const NEAR: u64 = 1 << 16;

/// What can go wrong with an operand, with the types that its values are shown as.
#[derive(Clone, Copy)]
pub(super) enum Fault {
    Index(Scalar),
    DescriptorIndex(Scalar),
    DivisionByZero(Scalar),
    Overflow(Scalar),
    /// With the width of Base.
    Shift(Scalar, u32),
    /// From a float to an integer.
    Conversion(Scalar, Scalar),
    Unreachable,
    /// With the number of coordinates.
    Texel(usize),
    Level,
    Sample,
    /// With the number of bytes.
    Address(Access, u32),
    Unwritten,
    Race(Access),
}

impl Fault {
    pub fn rule(self, opcode: u16) -> &'static str {
        match (opcode, self) {
            (_, Self::Texel(_) | Self::Level | Self::Sample) => "spirule-TexelOutOfBounds",
            (_, Self::Address(..)) => "VUID-RuntimeSpirv-PhysicalStorageBuffer64-11819",
            (_, Self::Unwritten) => "spirule-UnwrittenVariable",
            (_, Self::Race(_)) => "spirule-WorkgroupRace",
            (op::VectorExtractDynamic, _) => "SPIRV-OpVectorExtractDynamic-06",
            (op::VectorInsertDynamic, _) => "SPIRV-OpVectorInsertDynamic-08",
            (_, Self::Index(_) | Self::DescriptorIndex(_)) => "SPIRV-OpAccessChain-16",
            (op::UDiv, _) => "SPIRV-OpUDiv-05",
            (op::UMod, _) => "SPIRV-OpUMod-05",
            (op::SDiv, Self::DivisionByZero(_)) => "SPIRV-OpSDiv-07",
            (op::SRem, Self::DivisionByZero(_)) => "SPIRV-OpSRem-07",
            (_, Self::DivisionByZero(_)) => "SPIRV-OpSMod-07",
            (op::SDiv, _) => "SPIRV-OpSDiv-08",
            (op::SRem, _) => "SPIRV-OpSRem-08",
            (_, Self::Overflow(_)) => "SPIRV-OpSMod-08",
            (op::ShiftRightLogical, _) => "SPIRV-OpShiftRightLogical-08",
            (op::ShiftRightArithmetic, _) => "SPIRV-OpShiftRightArithmetic-08",
            (_, Self::Shift(..)) => "SPIRV-OpShiftLeftLogical-10",
            (op::ConvertFToU, _) => "SPIRV-OpConvertFToU-05",
            (_, Self::Conversion(..)) => "SPIRV-OpConvertFToS-05",
            (_, Self::Unreachable) => "SPIRV-OpUnreachable-02",
        }
    }

    pub fn is_of_workgroup_memory(self) -> bool {
        matches!(self, Self::Unwritten | Self::Race(_))
    }

    /// `values` are the words that its guard recorded. A number takes two, with the low one first.
    pub fn describe(self, values: [u64; VALUES]) -> String {
        let [first, second] = [0, 2].map(|at| values[at + 1] << 32 | values[at]);
        let show = |of: Scalar| of.to_json(first).to_string().replace('"', "");
        let list = |words: &[u64], between| {
            words.iter().map(|&word| (word as i32).to_string()).collect::<Vec<_>>().join(between)
        };
        match self {
            Self::Index(of) => format!("index {} is out of bounds for a length of {second}", show(of)),
            Self::DescriptorIndex(of) => {
                format!("descriptor {} is out of bounds for an array of {second}", show(of))
            }
            Self::DivisionByZero(of) => format!("{} is divided by 0", show(of)),
            Self::Overflow(of) => format!("{} divided by -1 overflows {} bits", show(of), of.width()),
            Self::Shift(of, width) => format!("a {width}-bit value is shifted by {}", show(of)),
            Self::Conversion(from, to) => format!("{} does not fit in {to}", show(from)),
            Self::Unreachable => "OpUnreachable is executed".into(),
            Self::Texel(count) => format!(
                "texel ({}) is out of bounds for a size of {}",
                list(&values[..count], ", "),
                list(&values[count..2 * count], " × ")
            ),
            Self::Level => format!("level {} is out of bounds for a level count of {second}", first as i32),
            Self::Sample => {
                format!("sample {} is out of bounds for a sample count of {second}", first as i32)
            }
            Self::Address(access, bytes) => {
                let (offset, size) = (values[2], values[3]);
                let place = match first {
                    ..NEAR => "through a null pointer".into(),
                    _ if offset < size + NEAR => format!("at byte {offset} of a buffer of {size} bytes"),
                    _ => "outside all of the job's buffers".to_string(),
                };
                format!("a {bytes}-byte value is {} {place}", access.participle())
            }
            Self::Unwritten => "workgroup memory that nothing has written is read".into(),
            Self::Race(access) => {
                format!("two invocations race on workgroup memory: it is {}", access.participle())
            }
        }
    }
}
