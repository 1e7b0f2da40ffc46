//! The rules of Intel's extensions for kernels that reach beyond one instruction.

use spirule_engine::{Context, Findings};
use spirule_spirv::{capability, decoration, op};

use super::{block_name, clause, repeats};

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let facts = context.facts;
    if facts.has_capability(capability::GlobalVariableHostAccessINTEL) {
        check_host_names(context, findings);
    }
    if facts.has_capability(capability::UnstructuredLoopControlsINTEL) {
        check_loop_controls(context, findings);
    }
    if facts.has_capability(capability::VariableLengthArrayINTEL) {
        check_saved_memory(context, findings);
    }
}

fn check_host_names(context: &Context, findings: &mut Findings) {
    let (module, decorations) = (context.module, context.facts.decorations().iter());
    let mut named: Vec<_> = decorations.filter(|it| it.decoration() == decoration::HostAccessINTEL).collect();
    // The name follows the access qualifier.
    for (first, again) in repeats(&mut named, |it| it.parameters(module).get(1..)) {
        let message = || {
            format!("{} has the host name of {}", context.name(again.target()), context.name(first.target()))
        };
        findings
            .report(clause::host_name_once, module.instruction(again.instruction()), message)
            .note(module.instruction(first.instruction()), "the first");
    }
}

fn check_loop_controls(context: &Context, findings: &mut Findings) {
    let flow = context.facts.control_flow();
    for control in context.module.instructions_with(op::LoopControlINTEL) {
        let Some(block) = context.facts.block_of(control.index()) else { continue };
        let is_back_edge = |&from: &u32| flow.dominators.dominates(block, from);
        let is_first = context.module.instruction(control.index() - 1).opcode() != op::LoopControlINTEL;
        if is_first
            && flow.dominators.is_reachable(block)
            && !flow.predecessors.edges(block).iter().any(is_back_edge)
        {
            let message = || format!("no back edge leads to the block {}", block_name(context, block));
            findings.report(clause::loop_control_in_header, control, message);
        }
    }
}

fn check_saved_memory(context: &Context, findings: &mut Findings) {
    let (blocks, dominators) = (context.facts.blocks(), &context.facts.control_flow().dominators);
    // Whether a save dominates the end of each block.
    let mut saved = vec![false; blocks.len()];
    for block in dominators.order() {
        let mut is_saved = dominators.immediate(block).is_some_and(|above| saved[above as usize]);
        for it in blocks[block as usize].instructions().map(|index| context.module.instruction(index)) {
            match it.opcode() {
                op::SaveMemoryINTEL => is_saved = true,
                op::VariableLengthArrayINTEL | op::UntypedVariableLengthArrayINTEL if !is_saved => {
                    let message = || "no OpSaveMemoryINTEL dominates this allocation".into();
                    findings.report(clause::memory_saved_first, it, message);
                }
                _ => {}
            }
        }
        saved[block as usize] = is_saved;
    }
}
