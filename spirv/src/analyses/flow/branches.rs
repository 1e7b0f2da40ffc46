//! Which branches decide whether a block runs, and by which edge it is entered.
//!
//! Invocations in different iterations of a loop are not together, even in the same block. So the graph here has no
//! back edges. Each leads to a node that stands for "another iteration", and from there to where the loop is left.

use std::collections::BTreeMap;

use super::paths::Paths;
use super::{ENTRY, Flow};
use crate::operands::*;
use crate::{Dominators, Graph, op};

/// The nodes are the function's blocks as [`Paths`] numbers them, then its exit, and then one for each loop.
pub(super) struct Branches {
    pub exit: u32,
    successors: Graph,
    predecessors: Graph,
    post_dominators: Dominators,
    /// For each node, those where it is decided whether it runs.
    pub deciders: Graph,
    loops: Vec<Loop>,
    /// By block.
    innermost: Vec<Option<u32>>,
}

#[derive(Clone, Copy)]
pub(super) struct Loop {
    pub header: u32,
    /// The node that stands for another iteration.
    pub again: u32,
    parent: Option<u32>,
    depth: u32,
}

impl Branches {
    /// The innermost loop that holds a block.
    pub fn loop_of(&self, block: u32) -> Option<Loop> {
        Some(self.loops[(*self.innermost.get(block as usize)?)? as usize])
    }

    fn parent(&self, inner: Loop) -> Option<Loop> {
        Some(self.loops[inner.parent? as usize])
    }

    /// The loops that hold the first block and not the second.
    pub fn loops_left(&self, from: u32, to: u32) -> impl Iterator<Item = Loop> {
        let (mut from, mut to) = (self.loop_of(from), self.loop_of(to));
        std::iter::from_fn(move || {
            let left = from?;
            while let Some(deeper) = to.filter(|it| it.depth > left.depth) {
                to = self.parent(deeper);
            }
            from = self.parent(left);
            to.is_none_or(|it| it.header != left.header).then_some(left)
        })
    }

    pub fn depth(&self, block: u32) -> usize {
        self.loop_of(block).map_or(0, |it| it.depth as usize)
    }

    /// The nodes at which a loop is left.
    pub fn exits(&self, of: Loop) -> &[u32] {
        self.successors.edges(of.again)
    }

    /// The loop that a node stands for.
    fn repeated_at(&self, node: u32) -> Option<Loop> {
        self.loops.get(node.checked_sub(self.exit + 1)? as usize).copied()
    }
}

impl<'a> Flow<'a> {
    pub(super) fn branches(self, function: u32) -> &'a Branches {
        self.of_function(function).branches.get_or_init(|| {
            let paths = self.paths(function);
            let exit = paths.is_reached.len() as u32;
            let mut loops: Vec<Loop> = Vec::new();
            let (mut innermost, mut edges) = (vec![None; exit as usize], Vec::new());
            // Outer loops come first, so an inner one has the last word on its blocks.
            for &header in &paths.order {
                let (number, parent) = (loops.len() as u32, innermost[header as usize]);
                let Some(body) = self.mark_loop(paths, header, number, &mut innermost) else { continue };
                let depth = parent.map_or(0, |at| loops[at as usize].depth) + 1;
                let again = exit + 1 + number;
                loops.push(Loop { header, again, parent, depth });
                let (before, targets) =
                    (edges.len(), body.iter().flat_map(|&block| paths.successors.edges(block)));
                edges.extend(
                    targets.filter(|&&to| innermost[to as usize] != Some(number)).map(|&to| (again, to)),
                );
                if edges.len() == before {
                    edges.push((again, exit));
                }
            }
            for &block in &paths.order {
                edges.extend(paths.successors.edges(block).iter().map(|&to| (block, to)));
                if paths.successors.edges(block).is_empty() && !self.is_dead_end(paths.first + block) {
                    edges.push((block, exit));
                }
            }
            for (from, to) in &mut edges {
                let block = if *from < exit { *from } else { loops[(*from - exit - 1) as usize].header };
                let entered = innermost.get(*to as usize).copied().flatten().map(|at| loops[at as usize]);
                if let Some(repeated) =
                    entered.filter(|it| it.header == *to && self.dominates(paths, *to, block))
                {
                    *to = repeated.again;
                }
            }
            edges.sort_unstable();
            edges.dedup();
            let successors = Graph::new(exit as usize + 1 + loops.len(), &edges);
            let predecessors = successors.reversed();
            let post_dominators = Dominators::new(&predecessors, &successors, [exit]);
            let deciders = self.frontiers(&successors, |node| post_dominators.immediate(node));
            Branches { exit, successors, predecessors, post_dominators, deciders, loops, innermost }
        })
    }

    fn dominates(self, paths: &Paths, above: u32, below: u32) -> bool {
        self.dominators().dominates(paths.first + above, paths.first + below)
    }

    /// No invocation takes a branch to `OpUnreachable`, unless a call on the way ends it.
    fn is_dead_end(self, block: u32) -> bool {
        let mut body = self.module.instructions_in(self.facts.blocks()[block as usize].instructions());
        self.facts.terminator(block).opcode() == op::Unreachable
            && body.all(|it| it.opcode() != op::FunctionCall)
    }

    /// If a loop starts at `header`, gives its blocks, and marks them with `number`. A structured loop holds all that
    /// comes before its merge block, even the blocks on the way out.
    fn mark_loop(
        self,
        paths: &Paths,
        header: u32,
        number: u32,
        marks: &mut [Option<u32>],
    ) -> Option<Vec<u32>> {
        let is_inside = |block: u32| self.dominates(paths, header, block);
        paths.predecessors.edges(header).iter().find(|&&block| is_inside(block))?;
        let declaration = self.module.instruction(self.facts.terminator(paths.first + header).index() - 1);
        let merge = self.facts.block_with_label(declaration.word(OpLoopMerge::MergeBlock));
        let merge = merge.filter(|_| declaration.opcode() == op::LoopMerge);
        let edges = if merge.is_some() { &paths.successors } else { &paths.predecessors };
        let (mut body, mut done) = (vec![header], 0);
        marks[header as usize] = Some(number);
        while let Some(&block) = body.get(done) {
            self.spend(1 + paths.successors.edges(block).len() + paths.predecessors.edges(block).len())?;
            let next =
                edges.edges(block).iter().filter(|&&to| is_inside(to) && Some(paths.first + to) != merge);
            body.extend(next.filter(|&&to| marks[to as usize].replace(number) != Some(number)));
            done += 1;
        }
        Some(body)
    }

    /// The blocks whose branches decide by which edge a node is entered. Only returns count as edges into the exit.
    pub(super) fn choosers(self, function: u32, node: u32) -> Option<Vec<u32>> {
        let (paths, branches) = (self.paths(function), self.branches(function));
        let mut sources = branches.predecessors.edges(node).to_vec();
        self.spend(sources.len())?;
        if node == branches.exit {
            let returns = |block| self.instruction(self.end_of(function, block)).opcode();
            sources.retain(|&from| from > node || matches!(returns(from), op::Return | op::ReturnValue));
        }
        if sources.len() < 2 {
            return Some(Vec::new());
        }
        // All paths to the node pass `top`, so no branch before it has a say.
        let block_of = |node| branches.repeated_at(node).map_or(node, |repeated| repeated.header);
        let mut top = block_of(sources[0]);
        for &source in &sources {
            while !self.dominates(paths, top, block_of(source)) {
                self.spend(1)?;
                top = self.dominators().immediate(paths.first + top)? - paths.first;
            }
        }
        // For each node on the way, the one edge that it leads to, or `None` if it leads to several.
        let mut leads_to: BTreeMap<u32, Option<u32>> = BTreeMap::new();
        let mut pending: Vec<_> = sources.iter().map(|&source| (source, Some(source))).collect();
        while let Some((at, edge)) = pending.pop() {
            self.spend(ENTRY / 4)?;
            let known = leads_to.get(&at).copied();
            let edge = edge.filter(|_| known.is_none_or(|known| known == edge));
            if at != node && known != Some(edge) {
                leads_to.insert(at, edge);
                let before = branches.predecessors.edges(at).iter().filter(|_| at != top);
                pending.extend(before.map(|&before| (before, edge)));
            }
        }
        let is_on_the_way = |at: u32| leads_to.contains_key(&at);
        let chooses = |&block: &u32| {
            let ways = branches.successors.edges(block).iter().filter(|&&to| to == node || is_on_the_way(to));
            ways.count() > 1 && !branches.post_dominators.immediate(block).is_some_and(is_on_the_way)
        };
        let undecided = leads_to.iter().filter(|&(&at, edge)| at < branches.exit && edge.is_none());
        Some(undecided.map(|(&block, _)| block).filter(chooses).collect())
    }
}
