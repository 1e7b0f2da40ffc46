//! Where a check finds its operands and its variables.

use spirule_spirv::Instruction;

// The slots of the variables that the evaluator sets for decorations and built-ins. Those of quantifiers follow.
pub(crate) const TARGET: usize = 0;
pub(crate) const MEMBER: usize = 1;
pub(crate) const VARIABLE: usize = 2;
pub(crate) const DATA_TYPE: usize = 3;
pub(crate) const RESERVED_VARIABLES: usize = 4;

/// How to find an operand in its instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Access {
    /// Its place in the grammar's operand list.
    pub slot: u32,
    pub path: Path,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Path {
    /// Every operand before it is one word long.
    Word(u32),
    /// The first operand in the slot.
    Slot,
    Parameter {
        enumerant: u32,
        position: u32,
    },
}

/// The slot of a decoration's parameters, which differs between the instructions that apply it.
pub(crate) const ANY_SLOT: u32 = 0xff;

/// Where an operand starts among its instruction's words.
#[inline]
pub(crate) fn offset(instruction: Instruction, Access { slot, path }: Access) -> Option<usize> {
    // Each earlier slot has an operand, and a parameter follows its enumerant.
    let start = if slot == ANY_SLOT { 0 } else { slot as usize }
        + usize::from(matches!(path, Path::Parameter { .. }));
    let mut in_slot = instruction
        .operands_from(start)
        .filter(|operand| operand.slot() == slot as usize || slot == ANY_SLOT);
    let found = match path {
        Path::Word(offset) => return Some(offset as usize),
        Path::Slot => in_slot.next(),
        Path::Parameter { enumerant, position } => in_slot.find(|operand| {
            operand.parameter_of().is_some_and(|(of, at)| of.value() == enumerant && at == position as usize)
        }),
    };
    found.map(|operand| operand.offset())
}
