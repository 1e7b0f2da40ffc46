//! The buckets that checks are sorted into: one for each instruction, decoration and built-in.

use spirule_spirv::{Grammar, SetId};

/// What the evaluator looks checks up by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Bucket {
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

    pub(crate) fn of_key(key: u32) -> Self {
        let number = key & 0xf_ffff;
        match key >> 20 {
            0 => Self::Opcode(number as u16),
            1 => Self::Decoration(number),
            2 => Self::BuiltIn(number),
            3 => Self::Module,
            group => Self::Extended(SetId(group as u16 - 3), number),
        }
    }

    /// That of its instruction or enumerant.
    pub fn name(self, grammar: &Grammar) -> Option<&str> {
        Some(match self {
            Self::Opcode(opcode) => grammar.instruction(opcode)?.name(),
            Self::Decoration(value) => grammar.enumerant("Decoration", value)?.name(),
            Self::BuiltIn(value) => grammar.enumerant("BuiltIn", value)?.name(),
            Self::Extended(set, number) => grammar.set(set).instruction(number)?.name(),
            Self::Module => return None,
        })
    }
}
