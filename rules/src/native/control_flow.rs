//! Blocks and branches, as far as they need no structure: order, `OpPhi`, merge blocks, maximal reconvergence.

use spirule_engine::{Context, Findings};
use spirule_spirv::operands::*;
use spirule_spirv::{IdKind, Instruction, execution_mode, op};

use super::{NONE, block_name, clause, label, merge_instruction};

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let facts = context.facts;
    let branches = |block| matches!(facts.terminator(block).opcode(), op::Branch..=op::Switch);
    let mut marks = vec![NONE; facts.blocks().len()];
    for function in facts.functions() {
        // A function of one block needs no graph.
        if function.blocks.len() > 1 || function.blocks.clone().any(branches) {
            for block in function.blocks.clone() {
                check_order(context, findings, block, function.blocks.start);
                check_phis(context, findings, block, &mut marks);
            }
        }
    }
    check_merge_blocks(context, findings, &mut marks);
    check_reconvergence(context, findings);
}

fn check_order(context: &Context, findings: &mut Findings, block: u32, first: u32) {
    let (flow, name) = (context.facts.control_flow(), |block| block_name(context, block));
    if let (true, Some(&from)) = (block == first, flow.predecessors.edges(block).first()) {
        let message =
            || format!("{} is the first block of its function, and this branches to it", name(block));
        findings
            .report(clause::first_block_untargeted, context.facts.terminator(from), message)
            .operand(label(context, block).result_id());
    }
    if let Some(dominator) = flow.dominators.immediate(block).filter(|&dominator| dominator > block) {
        let message =
            || format!("block {} comes before {}, which dominates it", name(block), name(dominator));
        findings
            .report(clause::block_order, label(context, block), message)
            .note(label(context, dominator), "its dominator");
    }
}

/// `marks` holds, for each block, the index of the last `OpPhi` that awaits a value from it.
fn check_phis(context: &Context, findings: &mut Findings, block: u32, marks: &mut [u32]) {
    let (facts, predecessors) = (context.facts, context.facts.control_flow().predecessors.edges(block));
    let start = context.module.instructions_in(facts.blocks()[block as usize].instructions()).skip(1);
    let start = start.take_while(|it| matches!(it.opcode(), op::Phi | op::Line | op::NoLine | op::ExtInst));
    for phi in start.filter(|it| it.opcode() == op::Phi) {
        let (pairs, awaited) = (phi.words_from(OpPhi::Parents).as_chunks::<2>().0, phi.index() as u32);
        if pairs.len() != predecessors.len() {
            let message = || {
                format!(
                    "the number of Parents is {}, but must be the number of blocks that branch to {}, which is {}",
                    pairs.len(),
                    block_name(context, block),
                    predecessors.len()
                )
            };
            findings.report(clause::phi_parent_count, phi, message);
            continue;
        }
        predecessors.iter().for_each(|&from| marks[from as usize] = awaited);
        // A Result Type that is no type has its own diagnostic.
        let typed = facts.id(phi.word(OpPhi::ResultType)).is_some_and(|id| id.kind() == IdKind::Type);
        for (word, &[value, parent]) in (OpPhi::Parents..).step_by(2).zip(pairs) {
            if typed
                && facts.id(value).is_some_and(|id| {
                    !id.is_object() || facts.type_of(value) != Some(phi.word(OpPhi::ResultType))
                })
            {
                findings
                    .report(clause::phi_value_type, phi, || {
                        format!(
                            "{} is not a value of type {}",
                            context.name(value),
                            context.name(phi.word(OpPhi::ResultType))
                        )
                    })
                    .word(word);
            }
            let from = facts.block_with_label(parent);
            if facts.id(parent).is_some()
                && from.is_none_or(|from| std::mem::replace(&mut marks[from as usize], NONE) != awaited)
            {
                match from.is_some_and(|from| predecessors.contains(&from)) {
                    true => findings.report(clause::phi_parent_count, phi, || {
                        format!("{} is a parent twice", context.name(parent))
                    }),
                    false => findings.report(clause::phi_parent_precedes, phi, || {
                        format!(
                            "{} is not a block that branches to {}",
                            context.name(parent),
                            block_name(context, block)
                        )
                    }),
                }
                .word(word + 1);
                break;
            }
        }
    }
}

fn check_merge_blocks(context: &Context, findings: &mut Findings, merged_by: &mut [u32]) {
    merged_by.fill(NONE);
    for merge in (0..merged_by.len() as u32).filter_map(|block| merge_instruction(context, block)) {
        let Some(block) = context.facts.block_with_label(merge.word(OpSelectionMerge::MergeBlock)) else {
            continue;
        };
        let first = std::mem::replace(&mut merged_by[block as usize], merge.index() as u32);
        if first != NONE {
            let message =
                || format!("{} is already the merge block of another header", block_name(context, block));
            findings
                .report(clause::merge_block_unshared, merge, message)
                .word(OpSelectionMerge::MergeBlock)
                .note(context.module.instruction(first as usize), "the other");
        }
    }
}

fn check_reconvergence(context: &Context, findings: &mut Findings) {
    let facts = context.facts;
    let is_maximal =
        |function| facts.execution_mode(function, execution_mode::MaximallyReconvergesKHR).is_some();
    let roots: Vec<_> = facts
        .entry_points()
        .iter()
        .map(|entry| entry.function)
        .filter(|&function| is_maximal(function))
        .collect();
    if roots.is_empty() {
        return;
    }
    let flow = facts.control_flow();
    let mut may_join = vec![false; facts.blocks().len()];
    for function in super::call_tree(facts, roots) {
        let blocks = facts.functions()[function as usize].blocks.clone();
        for block in blocks.clone() {
            let (merge, branch) = (merge_instruction(context, block), facts.terminator(block));
            let targets = merge
                .into_iter()
                .chain(Some(branch).filter(|it| it.opcode() == op::Switch))
                .flat_map(Instruction::used_ids);
            targets
                .filter_map(|id| facts.block_with_label(id))
                .for_each(|target| may_join[target as usize] = true);
            may_join[block as usize] |= merge.is_some_and(|merge| merge.opcode() == op::LoopMerge);
            if branch.opcode() == op::BranchConditional
                && branch.word(OpBranchConditional::TrueLabel) == branch.word(OpBranchConditional::FalseLabel)
            {
                findings
                    .report(clause::reconvergence_labels_differ, branch, || {
                        format!(
                            "both labels are {}",
                            context.name(branch.word(OpBranchConditional::TrueLabel))
                        )
                    })
                    .word(OpBranchConditional::FalseLabel);
            }
        }
        for block in
            blocks.filter(|&block| !may_join[block as usize] && flow.predecessors.edges(block).len() > 1)
        {
            let message = || {
                format!(
                    "several blocks branch to {}, which is not a loop header, a merge block, a continue target or a case",
                    block_name(context, block)
                )
            };
            findings.report(clause::reconvergence_joins, label(context, block), message);
        }
    }
}
