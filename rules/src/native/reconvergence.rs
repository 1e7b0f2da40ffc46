//! Where branches may meet under the execution mode `MaximallyReconvergesKHR`.

use spirule_engine::{Context, Findings};
use spirule_spirv::operands::OpBranchConditional::{FalseLabel, TrueLabel};
use spirule_spirv::{Instruction, execution_mode, op};

use super::{block_name, call_tree, clause, label, merge_instruction};

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let facts = context.facts;
    let is_maximal = |&id: &u32| facts.execution_mode(id, execution_mode::MaximallyReconvergesKHR).is_some();
    let roots: Vec<_> = facts.entry_points().iter().map(|entry| entry.function).filter(is_maximal).collect();
    if roots.is_empty() {
        return;
    }
    let joins = |&block: &u32| facts.control_flow().predecessors.edges(block).len() > 1;
    let mut may_join = vec![false; facts.blocks().len()];
    for function in call_tree(facts, roots) {
        let blocks = facts.functions()[function as usize].blocks.clone();
        for block in blocks.clone() {
            let (merge, branch) = (merge_instruction(context, block), facts.terminator(block));
            let switch = Some(branch).filter(|it| it.opcode() == op::Switch);
            let labels = merge.into_iter().chain(switch).flat_map(Instruction::used_ids);
            labels.filter_map(|id| facts.block_with_label(id)).for_each(|to| may_join[to as usize] = true);
            may_join[block as usize] |= merge.is_some_and(|merge| merge.opcode() == op::LoopMerge);
            if branch.opcode() == op::BranchConditional && branch.word(TrueLabel) == branch.word(FalseLabel) {
                let message = || format!("both labels are {}", context.name(branch.word(TrueLabel)));
                findings.report(clause::reconvergence_labels_differ, branch, message).word(FalseLabel);
            }
        }
        for block in blocks.filter(joins).filter(|&block| !may_join[block as usize]) {
            let allowed = "a loop header, a merge block, a continue target or a case";
            let message =
                || format!("several blocks branch to {}, which is not {allowed}", block_name(context, block));
            findings.report(clause::reconvergence_joins, label(context, block), message);
        }
    }
}
