//! Runs a small state machine along all paths of a call tree, for instructions that must come once or in order.

use std::collections::{BTreeMap, BTreeSet};

use super::Flow;
use super::survey::is_ending;
use crate::{Instruction, op};

/// A set of up to eight states, with a bit for each. Every invocation starts in state 0.
pub type States = u8;

/// For each state, those that it may have become.
#[derive(Clone, Copy, Default, PartialEq)]
struct Change([States; 8]);

impl Change {
    const NONE: Self = Self([1, 2, 4, 8, 16, 32, 64, 128]);

    fn of(self, states: States) -> States {
        (0..8).filter(|state| states >> state & 1 != 0).fold(0, |all, state| all | self.0[state])
    }

    fn then(self, next: Self) -> Self {
        Self(self.0.map(|states| next.of(states)))
    }

    fn or(self, other: Self) -> Self {
        Self(std::array::from_fn(|state| self.0[state] | other.0[state]))
    }
}

/// What a function does to the state, counted from its start.
#[derive(Default)]
struct Summary {
    /// Up to each step, call and return.
    up_to: BTreeMap<u32, Change>,
    returned: Change,
    /// Up to where the invocation ends without returning.
    ended: Change,
}

/// The states that invocations may be in.
#[derive(Default)]
pub struct Order<'a> {
    /// Before each instruction that is a step of the machine.
    pub steps: Vec<(Instruction<'a>, States)>,
    /// At each return from an entry point's function.
    pub returns: Vec<(Instruction<'a>, States)>,
    /// For each of those functions, when its invocations end, in whichever way.
    pub outcomes: Vec<States>,
}

impl<'a> Flow<'a> {
    /// `roots` are the ids of entry points' functions. For an instruction that is a step, `step` gives what each state
    /// becomes. A state past the end of that list stays as it is.
    pub fn order(self, roots: &[u32], step: impl Fn(Instruction) -> Option<&'static [u8]>) -> Order<'a> {
        let roots: BTreeSet<_> = roots.iter().filter_map(|&id| self.facts.function_with_id(id)).collect();
        let mut recurses = false;
        let functions = self.facts.call_graph().postorder(roots.iter().copied(), |_, _| recurses = true);
        let (mut order, mut summaries) = (Order::default(), BTreeMap::new());
        if recurses {
            return order;
        }
        for &function in &functions {
            summaries.insert(function, self.summarise(function, &summaries, &step));
        }
        let mut starts: BTreeMap<u32, States> = roots.iter().map(|&root| (root, 1)).collect();
        for function in functions.iter().rev() {
            let (start, summary) = (starts.get(function).copied().unwrap_or(0), &summaries[function]);
            for (it, change) in summary.up_to.iter().map(|(&index, change)| (self.instruction(index), change))
            {
                match self.callee(it) {
                    Some(callee) => *starts.entry(callee).or_default() |= change.of(start),
                    None if step(it).is_some() => order.steps.push((it, change.of(start))),
                    None => order.returns.extend(roots.contains(function).then(|| (it, change.of(1)))),
                }
            }
            order.outcomes.extend(roots.contains(function).then(|| summary.returned.or(summary.ended).of(1)));
        }
        order
    }

    fn summarise(
        self,
        function: u32,
        callees: &BTreeMap<u32, Summary>,
        step: impl Fn(Instruction) -> Option<&'static [u8]>,
    ) -> Summary {
        let (paths, mut summary) = (self.paths(function), Summary::default());
        let mut entries = vec![Change::default(); paths.is_reached.len()];
        entries.iter_mut().take(1).for_each(|first| *first = Change::NONE);
        // A block comes up again only when its entry gains a bit, and there are 64.
        let mut pending: BTreeSet<u32> = paths.order.first().copied().into_iter().collect();
        while let Some(block) = pending.pop_first() {
            let (mut change, at) = (entries[block as usize], paths.first + block);
            for it in self.module.instructions_in(self.facts.blocks()[at as usize].instructions()) {
                if let Some(callee) = self.callee(it).and_then(|callee| callees.get(&callee)) {
                    summary.up_to.insert(it.index() as u32, change);
                    summary.ended = summary.ended.or(change.then(callee.ended));
                    change = change.then(callee.returned);
                } else if let Some(next) = step(it) {
                    summary.up_to.insert(it.index() as u32, change);
                    let next = |state: usize| 1 << next.get(state).map_or(state, |&next| next.into());
                    change = change.then(Change(std::array::from_fn(next)));
                }
            }
            let end = self.facts.terminator(at);
            match end.opcode() {
                op::Return | op::ReturnValue => {
                    summary.up_to.insert(end.index() as u32, change);
                    summary.returned = summary.returned.or(change);
                }
                _ if is_ending(end) => summary.ended = summary.ended.or(change),
                _ => {}
            }
            for &next in paths.successors.edges(block) {
                let before = entries[next as usize];
                entries[next as usize] = before.or(change);
                pending.extend((entries[next as usize] != before).then_some(next));
            }
        }
        summary
    }
}
