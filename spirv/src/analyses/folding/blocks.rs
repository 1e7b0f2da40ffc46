//! Which branches can be taken, as the blocks are passed in module order.

use crate::facts::ControlFlow;
use crate::operands::*;
use crate::{Facts, Instruction, op};

#[derive(Clone, Copy, PartialEq)]
enum Exit {
    /// The block is dead.
    None,
    /// A known condition picks this block.
    Only(u32),
    Any,
}

pub(super) struct Blocks {
    /// Of each block that has been entered.
    exits: Vec<Exit>,
    /// The runs of blocks that a backward branch spans and that hold the block at hand, the innermost last.
    loops: Vec<(u32, u32)>,
}

impl Blocks {
    pub fn new(facts: &Facts) -> Self {
        Self { exits: Vec::with_capacity(facts.blocks().len()), loops: Vec::new() }
    }

    /// Moves to the next block, and tells whether it is live.
    pub fn enter(&mut self, flow: &ControlFlow, is_first_of_function: bool) -> bool {
        let block = self.exits.len() as u32;
        let predecessors = flow.predecessors.edges(block);
        while self.loops.pop_if(|(_, last)| *last < block).is_some() {}
        self.loops
            .extend(predecessors.iter().max().filter(|&&last| last >= block).map(|&last| (block, last)));
        // A loop's back edge cannot be what brings the first invocation here.
        let enters = |&from: &u32| {
            self.may_branch(from, block)
                && flow.dominators.is_reachable(from)
                && !flow.dominators.dominates(block, from)
        };
        let is_live = is_first_of_function || predecessors.iter().any(enters);
        self.exits.push(if is_live { Exit::Any } else { Exit::None });
        is_live
    }

    /// A block that is still to come may branch anywhere.
    pub fn may_branch(&self, from: u32, to: u32) -> bool {
        self.exits.get(from as usize).is_none_or(|exit| [Exit::Any, Exit::Only(to)].contains(exit))
    }

    /// Whether a loop around the block at hand starts after this block.
    pub fn loops_after(&self, block: u32) -> bool {
        self.loops.last().is_some_and(|&(first, _)| first > block)
    }

    /// Ends the block at hand with a conditional branch or a switch on a known value.
    pub fn decide(&mut self, facts: &Facts, branch: Instruction, value: u64) {
        let label = match branch.opcode() {
            op::BranchConditional if value == 0 => branch.word(OpBranchConditional::FalseLabel),
            op::BranchConditional => branch.word(OpBranchConditional::TrueLabel),
            _ => case_label(facts, branch, value).unwrap_or(branch.word(OpSwitch::Default)),
        };
        if let Some((exit, to)) = self.exits.last_mut().zip(facts.block_with_label(label)) {
            *exit = Exit::Only(to);
        }
    }
}

fn case_label(facts: &Facts, switch: Instruction, value: u64) -> Option<u32> {
    let width = facts.ty(switch.word(OpSwitch::Selector)).width()?.clamp(1, 64);
    let mut cases = switch.words_from(OpSwitch::Targets).chunks_exact(width.div_ceil(32) as usize + 1);
    cases.find_map(|case| {
        let (&label, literal) = case.split_last()?;
        let literal = literal.iter().rev().fold(0, |high, &word| high << 32 | u64::from(word));
        (literal & u64::MAX >> (64 - width) == value).then_some(label)
    })
}
