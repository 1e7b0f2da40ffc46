//! The buckets that checks are sorted into: one for each instruction, decoration and built-in.

use spirule_spirv::{Grammar, SetId};

/// What the evaluator looks checks up by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Bucket {
    Opcode(u16),
    Extended(SetId, u32),
    Decoration(u32),
    BuiltIn(u32),
    Module,
}

impl Bucket {
    /// A number that orders buckets. Opcodes come first, as themselves.
    #[inline]
    pub fn key(self) -> u32 {
        let (group, number) = match self {
            Self::Opcode(opcode) => (0, opcode.into()),
            Self::Decoration(decoration) => (1, decoration),
            Self::BuiltIn(built_in) => (2, built_in),
            Self::Module => (3, 0),
            Self::Extended(set, number) => (3 + u32::from(set.0), number),
        };
        group << 20 | number.min(0xf_ffff)
    }

    /// The name of the instruction or enumerant whose bucket has this key.
    pub fn name(grammar: &Grammar, key: u32) -> Option<&str> {
        let number = key & 0xf_ffff;
        match key >> 20 {
            0 => Some(grammar.instruction(number.try_into().ok()?)?.name()),
            1 => Some(grammar.enumerant("Decoration", number)?.name()),
            2 => Some(grammar.enumerant("BuiltIn", number)?.name()),
            3 => None,
            group => Some(grammar.set(SetId(group as u16 - 3)).instruction(number)?.name()),
        }
    }
}
