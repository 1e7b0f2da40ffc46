//! The functions that a cooperative matrix's instructions call for its elements.

use spirule_engine::{Context, Findings};
use spirule_spirv::{Instruction, op};

use super::{call_tree, clause};

const CALLERS: [u16; 3] =
    [op::CooperativeMatrixLoadTensorNV, op::CooperativeMatrixPerElementOpEXT, op::CooperativeMatrixReduceEXT];

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let (module, facts) = (context.module, context.facts);
    if !CALLERS.iter().any(|&opcode| module.has(opcode)) || !findings.wants(clause::callback_untangled) {
        return;
    }
    let callers = module.instructions_like(|it| CALLERS.contains(&it.opcode()));
    for function in call_tree(facts, callers.flat_map(Instruction::used_ids)) {
        let body = facts.functions()[function as usize].instructions.clone();
        for it in body.map(|index| module.instruction(index)).filter(|&it| is_tangled(it)) {
            let message =
                || "this tangled instruction runs for single elements of a cooperative matrix".into();
            findings.report(clause::callback_untangled, it, message);
        }
    }
}

/// Whether it makes invocations communicate.
fn is_tangled(instruction: Instruction) -> bool {
    let spec = instruction.spec();
    matches!(spec.class(), "Group" | "Non-Uniform" | "Derivative")
        || spec.name().ends_with("ImplicitLod")
        || matches!(instruction.opcode(), op::ControlBarrier | op::ImageQueryLod)
}
