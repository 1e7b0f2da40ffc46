//! Where each instruction belongs.

use spirule_spirv::grammar::Section;
use spirule_spirv::{Instruction, Traits, op};

/// Where an instruction may stand.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Home {
    Only(Section),
    GlobalsOrBlock,
    /// From the globals on: between functions, and in blocks.
    NonSemantic,
    /// From the globals on, even between blocks.
    Line,
    /// Debug information that describes the module, or one place in a function.
    GlobalDebug,
    LocalDebug,
    Block,
}

#[inline]
pub(super) fn home(instruction: Instruction) -> Home {
    match instruction.spec().section() {
        Some(_) if instruction.is(Traits::ALSO_IN_BLOCKS) => Home::GlobalsOrBlock,
        Some(section) => Home::Only(section),
        None if matches!(instruction.opcode(), op::Line | op::NoLine) => Home::Line,
        None if instruction.is_extended() => home_of_extended(instruction),
        None => Home::Block,
    }
}

fn home_of_extended(instruction: Instruction) -> Home {
    match instruction.debug_info().map(|spec| spec.name()) {
        Some(
            "DebugScope"
            | "DebugNoScope"
            | "DebugDeclare"
            | "DebugValue"
            | "DebugLine"
            | "DebugNoLine"
            | "DebugFunctionDefinition",
        ) => Home::LocalDebug,
        Some(_) => Home::GlobalDebug,
        None if instruction.is_non_semantic() => Home::NonSemantic,
        None => Home::Block,
    }
}
