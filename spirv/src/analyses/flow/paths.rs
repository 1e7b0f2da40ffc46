//! The paths that an invocation can take through a function. A branch on a constant has only one.

use super::{ENTRY, Flow};
use crate::operands::*;
use crate::{Dominators, Graph, Instruction, op};

/// Blocks are numbered from the function's first.
pub(super) struct Paths {
    pub first: u32,
    pub successors: Graph,
    pub predecessors: Graph,
    /// The blocks that are reached, each before those that it leads to, but for back edges.
    pub order: Vec<u32>,
    pub is_reached: Vec<bool>,
    /// For each block, those where paths through it first meet paths around it: its dominance frontier.
    pub meetings: Graph,
}

/// How far up from a block its guards are looked for.
const NEAREST_DOMINATORS: usize = 64;

impl<'a> Flow<'a> {
    pub(super) fn dominators(self) -> &'a Dominators {
        &self.facts.control_flow().dominators
    }

    pub(super) fn paths(self, function: u32) -> &'a Paths {
        self.of_function(function).paths.get_or_init(|| {
            let (blocks, flow) =
                (self.facts.functions()[function as usize].blocks.clone(), self.facts.control_flow());
            let (first, count) = (blocks.start, blocks.len());
            let mut successors = Graph::with_capacity(count);
            for block in blocks {
                let (all, only) = (flow.successors.edges(block).iter().copied(), self.only_target(block));
                successors.push(all.filter(|&to| only.is_none_or(|only| only == to)).map(|to| to - first));
            }
            let mut order = successors.postorder((count > 0).then_some(0), |_, _| {});
            order.reverse();
            let (mut is_reached, mut edges) = (vec![false; count], Vec::with_capacity(2 * count));
            for &block in &order {
                is_reached[block as usize] = true;
                edges.extend(successors.edges(block).iter().map(|&to| (to, block)));
            }
            let predecessors = Graph::new(count, &edges);
            let above = |block| flow.dominators.immediate(first + block).map(|above| above - first);
            let meetings = self.frontiers(&predecessors, above);
            Paths { first, successors, predecessors, order, is_reached, meetings }
        })
    }

    fn only_target(self, block: u32) -> Option<u32> {
        use OpBranchConditional::*;
        let branch = Some(self.facts.terminator(block)).filter(|it| it.opcode() == op::BranchConditional)?;
        let taken =
            if self.facts.constant_value(branch.word(Condition))? == 0 { FalseLabel } else { TrueLabel };
        self.facts.block_with_label(branch.word(taken))
    }

    /// The dominance frontier of each node, where `above` gives the immediate dominator.
    pub(super) fn frontiers(self, predecessors: &Graph, above: impl Fn(u32) -> Option<u32>) -> Graph {
        let (count, mut edges) = (predecessors.node_count(), Vec::new());
        let mut last_added = vec![None; count];
        for (node, top) in (0..count as u32).filter_map(|node| Some((node, above(node)?))) {
            for &before in predecessors.edges(node) {
                let below = std::iter::successors(Some(before), |&at| above(at)).take_while(|&at| at != top);
                let new = below.take_while(|&at| last_added[at as usize].replace(node) != Some(node));
                edges.extend(new.map_while(|at| self.spend(2).map(|()| (at, node))));
            }
        }
        Graph::new(count, &edges)
    }

    /// The function and the block of an instruction that some path reaches.
    pub(super) fn locate(self, instruction: u32) -> Option<(u32, u32)> {
        let block = self.facts.block_of(instruction as usize)?;
        let function = self.facts.blocks()[block as usize].function;
        let paths = self.paths(function);
        paths.is_reached[(block - paths.first) as usize].then_some((function, block - paths.first))
    }

    /// The index of a block's terminator.
    pub(super) fn end_of(self, function: u32, block: u32) -> u32 {
        self.facts.terminator(self.paths(function).first + block).index() as u32
    }

    /// The terminators by which a function returns.
    pub(super) fn returns(self, function: u32) -> impl Iterator<Item = u32> {
        let ends = self.paths(function).order.iter().map(move |&block| self.end_of(function, block));
        ends.filter(move |&end| matches!(self.instruction(end).opcode(), op::Return | op::ReturnValue))
    }

    /// Conditions that every path to an instruction has tested, each with the truth that it had.
    pub(super) fn guards(self, instruction: u32) -> impl Iterator<Item = (Instruction<'a>, bool)> {
        let blocks = std::iter::successors(self.facts.block_of(instruction as usize), move |&block| {
            self.dominators().immediate(block)
        });
        blocks.take(NEAREST_DOMINATORS).filter_map(move |block| {
            self.spend(ENTRY)?;
            let &[before] = self.facts.control_flow().predecessors.edges(block) else { return None };
            let branch =
                Some(self.facts.terminator(before)).filter(|it| it.opcode() == op::BranchConditional)?;
            let leads_here = |label| branch.word(label) == self.facts.blocks()[block as usize].label;
            let truth = leads_here(OpBranchConditional::TrueLabel);
            let condition = self.facts.definition(branch.word(OpBranchConditional::Condition))?;
            match condition.opcode() {
                _ if truth == leads_here(OpBranchConditional::FalseLabel) => None,
                op::LogicalNot => {
                    Some((self.facts.definition(condition.word(OpLogicalNot::Operand))?, !truth))
                }
                _ => Some((condition, truth)),
            }
        })
    }
}
