//! Blocks and branches, as far as they need no structure: order, `OpPhi` and merge blocks.

use std::mem::replace;

use spirule_engine::{Context, Findings};
use spirule_spirv::operands::*;
use spirule_spirv::{IdKind, op};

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
    let (name, here) = (|id| context.name(id), || block_name(context, block));
    for phi in start.filter(|it| it.opcode() == op::Phi) {
        let (pairs, awaited) = (phi.words_from(OpPhi::Parents).as_chunks::<2>().0, phi.index() as u32);
        let (found, wanted, ty) = (pairs.len(), predecessors.len(), phi.word(OpPhi::ResultType));
        if found != wanted {
            findings.report(clause::phi_parent_count, phi, || {
                let parents = if found == 1 { "1 parent".into() } else { format!("{found} parents") };
                let blocks =
                    if wanted == 1 { "1 block branches".into() } else { format!("{wanted} blocks branch") };
                format!("OpPhi lists {parents}, but {blocks} to {}", here())
            });
            continue;
        }
        predecessors.iter().for_each(|&from| marks[from as usize] = awaited);
        // A Result Type that is no type has its own diagnostic.
        let typed = facts.id(ty).is_some_and(|id| id.kind() == IdKind::Type);
        for (word, &[value, parent]) in (OpPhi::Parents..).step_by(2).zip(pairs) {
            if typed && facts.id(value).is_some_and(|id| !id.is_object() || facts.type_of(value) != Some(ty))
            {
                let message = || format!("{} is not a value of type {}", name(value), name(ty));
                findings.report(clause::phi_value_type, phi, message).word(word);
            }
            let from = facts.block_with_label(parent);
            let is_awaited = from.is_some_and(|from| replace(&mut marks[from as usize], NONE) == awaited);
            if is_awaited || facts.id(parent).is_none() {
                continue;
            }
            if from.is_some_and(|from| predecessors.contains(&from)) {
                let message = || format!("{} is a parent twice", name(parent));
                findings.report(clause::phi_parent_count, phi, message).word(word + 1);
            } else {
                let message = || format!("{} is not a block that branches to {}", name(parent), here());
                findings.report(clause::phi_parent_precedes, phi, message).word(word + 1);
            }
            break;
        }
    }
}

fn check_merge_blocks(context: &Context, findings: &mut Findings, merged_by: &mut [u32]) {
    merged_by.fill(NONE);
    for merge in (0..merged_by.len() as u32).filter_map(|block| merge_instruction(context, block)) {
        let Some(block) = context.facts.block_with_label(merge.word(OpSelectionMerge::MergeBlock)) else {
            continue;
        };
        let first = replace(&mut merged_by[block as usize], merge.index() as u32);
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
