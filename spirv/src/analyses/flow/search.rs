//! Whether a node leads to a goal, in a graph that is built only as far as the questions need it.

use std::collections::VecDeque;
use std::hash::Hash;

use super::hashing::Map;

/// Growing the tables from nothing would take as long as a small search.
const USUAL_NODES: usize = 48;

/// All questions share what is found, so each node is expanded at most once.
pub(super) struct Search<N> {
    numbers: Map<N, u32>,
    rows: Vec<Row<N>>,
    /// Lists of the nodes that lead to another: each item is one of them, and the next item.
    links: Vec<(u32, Option<u32>)>,
    queue: VecDeque<u32>,
}

struct Row<N> {
    node: N,
    state: State,
    /// The first link of the nodes that wait for this one's answer.
    waiting: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Idle,
    Queued,
    Expanded,
    Found { next: u32, goal: u32 },
}

impl<N> Default for Search<N> {
    fn default() -> Self {
        Self { numbers: Map::default(), rows: Vec::new(), links: Vec::new(), queue: VecDeque::new() }
    }
}

impl<N: Copy + Eq + Hash> Search<N> {
    /// A goal that `start` leads to. `expand` says whether a node is a goal, or else lists those that it leads to.
    pub fn goal(&mut self, start: N, mut expand: impl FnMut(N, &mut Vec<N>) -> bool) -> Option<N> {
        if self.rows.is_empty() {
            self.numbers.reserve(USUAL_NODES);
            self.rows.reserve(USUAL_NODES);
            self.links.reserve(USUAL_NODES);
        }
        let (start, mut successors) = (self.number(start), Vec::new());
        if matches!(self.row(start).state, State::Idle | State::Queued) {
            self.row(start).state = State::Queued;
            self.queue.push_front(start);
        }
        loop {
            if let State::Found { goal, .. } = self.row(start).state {
                return Some(self.row(goal).node);
            }
            let at = self.queue.pop_front()?;
            if self.row(at).state != State::Queued {
                continue;
            }
            if at != start && !self.is_awaited(at) {
                (self.row(at).state, self.row(at).waiting) = (State::Idle, None);
                continue;
            }
            self.row(at).state = State::Expanded;
            if expand(self.row(at).node, &mut successors) {
                self.settle(at, at, at);
            }
            successors.drain(..).for_each(|successor| self.connect(at, successor));
        }
    }

    /// The way from a node to its goal, with both ends. It is empty if none has been found.
    pub fn trail(&self, start: N) -> impl Iterator<Item = N> {
        let mut at = self.numbers.get(&start).copied();
        std::iter::from_fn(move || {
            let row = &self.rows[at? as usize];
            let State::Found { next, .. } = row.state else { return None };
            at = Some(next).filter(|&next| Some(next) != at);
            Some(row.node)
        })
    }

    fn row(&mut self, number: u32) -> &mut Row<N> {
        &mut self.rows[number as usize]
    }

    fn number(&mut self, node: N) -> u32 {
        *self.numbers.entry(node).or_insert_with(|| {
            self.rows.push(Row { node, state: State::Idle, waiting: None });
            self.rows.len() as u32 - 1
        })
    }

    fn is_found(&self, number: u32) -> bool {
        matches!(self.rows[number as usize].state, State::Found { .. })
    }

    fn is_awaited(&self, number: u32) -> bool {
        let link = |at: Option<u32>| at.map(|at| self.links[at as usize]);
        std::iter::successors(link(self.rows[number as usize].waiting), |&(_, next)| link(next))
            .any(|(waiter, _)| !self.is_found(waiter))
    }

    fn connect(&mut self, from: u32, to: N) {
        if self.is_found(from) {
            return;
        }
        let to = self.number(to);
        match self.row(to).state {
            State::Found { goal, .. } => return self.settle(from, to, goal),
            State::Idle => {
                self.row(to).state = State::Queued;
                self.queue.push_back(to);
            }
            _ => {}
        }
        let link = self.links.len() as u32;
        let rest = self.row(to).waiting.replace(link);
        self.links.push((from, rest));
    }

    /// Marks a node as found, and with it all that wait for it.
    fn settle(&mut self, number: u32, next: u32, goal: u32) {
        let mut settled = VecDeque::from([(number, next)]);
        while let Some((number, next)) = settled.pop_front() {
            if !self.is_found(number) {
                self.row(number).state = State::Found { next, goal };
                let mut link = self.row(number).waiting.take();
                while let Some((waiter, rest)) = link.map(|at| self.links[at as usize]) {
                    settled.push_back((waiter, number));
                    link = rest;
                }
            }
        }
    }
}
