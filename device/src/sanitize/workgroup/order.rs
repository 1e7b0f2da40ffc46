//! How a module orders the accesses of its invocations, and so which races can be told from its barriers alone.

use spirule_spirv::operands::*;
use spirule_spirv::{Analyses, Instruction, Version, memory_semantics, op, scope};

use crate::sanitize::accesses::Access;

const ORDERING: u32 = memory_semantics::Acquire
    | memory_semantics::Release
    | memory_semantics::AcquireRelease
    | memory_semantics::SequentiallyConsistent;

/// Between whom races are looked for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rivals {
    Invocations,
    /// Only some invocations may take part in a subgroup's barrier, so a subgroup counts as one.
    Subgroups,
    /// An atomic flag may order any two accesses.
    Nobody,
}

/// The first operand of each kind of barrier is a scope.
fn is_of_subgroup(analyses: &Analyses, barrier: Instruction) -> bool {
    let of = analyses.specialized(barrier.word(OpControlBarrier::Execution));
    of == Some(scope::Subgroup.into()) || of == Some(scope::Invocation.into())
}

fn is_control_barrier(instruction: Instruction) -> bool {
    matches!(
        instruction.opcode(),
        op::ControlBarrier | op::ControlBarrierArriveEXT | op::ControlBarrierWaitEXT
    )
}

pub(super) fn is_workgroup_barrier(analyses: &Analyses, instruction: Instruction) -> bool {
    is_control_barrier(instruction) && !is_of_subgroup(analyses, instruction)
}

impl Rivals {
    pub fn of(analyses: &Analyses, code: &[Instruction]) -> Self {
        let (mut has_subgroup_barrier, mut has_fence, mut has_atomics) = (false, false, false);
        // GLSL puts memory barriers next to a control barrier, and those order nothing by themselves.
        let is_filler =
            |it: &&Instruction| matches!(it.opcode(), op::Line | op::NoLine) || it.is_non_semantic();
        let code: Vec<_> = code.iter().filter(|it| !is_filler(it)).copied().collect();
        let is_barrier = |it: Instruction| is_control_barrier(it) || it.opcode() == op::MemoryBarrier;
        for run in code.chunk_by(|&first, &second| is_barrier(first) && is_barrier(second)) {
            if is_barrier(run[0]) && !run.iter().any(|&it| is_workgroup_barrier(analyses, it)) {
                has_subgroup_barrier |= run.iter().any(|&it| is_of_subgroup(analyses, it));
                has_fence |= run.iter().any(|&it| !is_of_subgroup(analyses, it));
            } else if let Some(&(pointer, _)) = Access::of(run[0]).iter().find(|(_, it)| it.is_atomic()) {
                // The scope and the semantics follow the pointer.
                let semantics = analyses.specialized(run[0].word(pointer + 2));
                has_atomics = true;
                has_fence |= semantics.is_none_or(|it| it as u32 & ORDERING != 0);
            }
        }
        match has_subgroup_barrier {
            _ if has_fence && has_atomics => Self::Nobody,
            true if analyses.facts().module().version() < Version::new(1, 3) => Self::Nobody,
            true => Self::Subgroups,
            false => Self::Invocations,
        }
    }

    /// What this leaves unchecked.
    pub fn gap(self) -> Option<&'static str> {
        match self {
            Self::Invocations => None,
            Self::Subgroups => Some("races inside one subgroup, since the module has subgroup barriers"),
            Self::Nobody => Some("races, since the module may order accesses without a workgroup barrier"),
        }
    }
}
