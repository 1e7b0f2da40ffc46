//! Finds the order of a function's blocks and its back edges.

use std::ops::Range;

use super::Structure;

#[derive(Clone, Copy, PartialEq)]
enum State {
    New,
    Open,
    Done,
}

/// A depth-first search of one function after another.
pub(super) struct Search {
    states: Vec<State>,
    /// The open blocks, and how many edges of each were followed.
    stack: Vec<(u32, u32)>,
    pub postorder: Vec<u32>,
    pub back_edges: Vec<[u32; 2]>,
}

impl Search {
    pub fn new(blocks: usize) -> Self {
        let (stack, postorder) = (Vec::with_capacity(blocks.min(64)), Vec::with_capacity(blocks));
        Self { states: vec![State::New; blocks], stack, postorder, back_edges: Vec::new() }
    }

    pub fn run(&mut self, structure: &Structure, blocks: Range<u32>) {
        self.postorder.clear();
        self.back_edges.clear();
        // Unreachable blocks come after the rest, and those that nothing branches to first among them.
        let predecessors = &structure.context.facts.control_flow().predecessors;
        let sources = blocks.clone().filter(|&block| predecessors.edges(block).is_empty());
        for root in blocks.clone().take(1).chain(sources).chain(blocks.clone()) {
            self.open(root);
            while let Some((from, followed)) = self.stack.last_mut() {
                let (from, edges) = (*from, structure.edges.edges(*from));
                let is_branch = *followed as usize >= edges.len() - structure.branches.edges(from).len();
                let next = edges.get(*followed as usize);
                *followed += 1;
                match next {
                    Some(&to) if is_branch && self.states[to as usize] == State::Open => {
                        self.back_edges.push([from, to])
                    }
                    Some(&to) => self.open(to),
                    None => {
                        self.states[from as usize] = State::Done;
                        self.postorder.push(from);
                        self.stack.pop();
                    }
                }
            }
            if self.postorder.len() == blocks.len() {
                break;
            }
        }
    }

    fn open(&mut self, block: u32) {
        if self.states[block as usize] == State::New {
            self.states[block as usize] = State::Open;
            self.stack.push((block, 0));
        }
    }
}
