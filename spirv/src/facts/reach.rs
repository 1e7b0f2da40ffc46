//! Which entry points reach each function, and use each global variable.
//!
//! Sets of entry points flow down the call graph. A function that gets only one set shares it, so a chain or a tree
//! of calls costs the same for any number of entry points.

use std::collections::BTreeMap;

use super::Facts;
use crate::Graph;

/// Which entry points a list names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entries {
    All,
    /// Of those with the same model and the same set of modes, only the first. That is enough for a question about
    /// models and modes, and the list stays short.
    OneOfEachKind,
}

pub(super) struct Reach {
    /// Each is a sorted list of `OpEntryPoint` instructions. The other tables give their numbers.
    sets: Graph,
    reaching: Vec<u32>,
    using: Vec<u32>,
    accessing: Vec<u32>,
}

const EMPTY: u32 = 0;

/// The sets that each node has been given.
struct Inflow {
    first: Vec<u32>,
    others: BTreeMap<u32, Vec<u32>>,
}

impl Inflow {
    fn new(node_count: usize) -> Self {
        Self { first: vec![EMPTY; node_count], others: BTreeMap::new() }
    }

    #[inline]
    fn add(&mut self, node: u32, set: u32) {
        match &mut self.first[node as usize] {
            first @ &mut EMPTY => *first = set,
            first if *first == set || set == EMPTY => {}
            _ => self.others.entry(node).or_default().push(set),
        }
    }
}

struct Sets<'f> {
    facts: &'f Facts<'f>,
    lists: Graph,
    /// By entry point. Empty where each is its own kind.
    kinds: Vec<u32>,
}

impl Sets<'_> {
    fn push(&mut self, entries: impl Iterator<Item = u32>) -> u32 {
        self.lists.push(entries);
        self.lists.node_count() as u32 - 1
    }

    fn kind(&self, entry: u32) -> u32 {
        let all = self.facts.entry_points();
        self.kinds.get(all.partition_point(|it| it.instruction < entry)).copied().unwrap_or(entry)
    }

    /// Joins the sets of a node into one.
    fn settle(&mut self, inflow: &mut Inflow, node: u32) -> Option<u32> {
        let first = &mut inflow.first[node as usize];
        let Some(mut parts) = inflow.others.remove(&node) else { return Some(*first) };
        parts.push(*first);
        parts.sort_unstable();
        parts.dedup();
        let mut entries = Vec::new();
        for &part in &parts {
            self.facts.budget.spend(Facts::SORTING * self.lists.edges(part).len())?;
            entries.extend(self.lists.edges(part).iter().map(|&entry| (self.kind(entry), entry)));
        }
        entries.sort_unstable();
        entries.dedup_by_key(|&mut (kind, _)| kind);
        let mut entries: Vec<_> = entries.into_iter().map(|(_, entry)| entry).collect();
        entries.sort_unstable();
        let same = [*first].into_iter().chain(parts).find(|&part| self.lists.edges(part) == entries);
        *first = same.unwrap_or_else(|| self.push(entries.into_iter()));
        Some(*first)
    }

    fn settle_all(&mut self, inflow: &mut Inflow) -> Option<()> {
        while let Some((&node, _)) = inflow.others.first_key_value() {
            self.settle(inflow, node)?;
        }
        Some(())
    }
}

impl Facts<'_> {
    /// The `OpEntryPoint` instructions whose call trees hold a function. `None` if the budget is spent.
    #[inline]
    pub fn entry_points_reaching(&self, function: u32, entries: Entries) -> Option<&[u32]> {
        let reach = self.reach(entries)?;
        Some(reach.sets.edges(*reach.reaching.get(function as usize).unwrap_or(&EMPTY)))
    }

    /// Those that list the global variable with this id, or statically use it.
    pub fn entry_points_using(&self, variable: u32, entries: Entries) -> Option<&[u32]> {
        let Some(index) = self.global_index(variable) else { return Some(&[]) };
        self.reach(entries).map(|reach| reach.sets.edges(reach.using[index as usize]))
    }

    /// [`Facts::entry_points_using`], without those that only list it.
    pub fn entry_points_accessing(&self, variable: u32, entries: Entries) -> Option<&[u32]> {
        let Some(index) = self.global_index(variable) else { return Some(&[]) };
        self.reach(entries).map(|reach| reach.sets.edges(reach.accessing[index as usize]))
    }

    #[inline]
    fn reach(&self, entries: Entries) -> Option<&Reach> {
        let entries = if self.entry_points().len() > 1 { entries } else { Entries::All };
        self.reach[entries as usize].get_or_init(|| self.flow_from_entry_points(entries)).as_ref()
    }

    fn flow_from_entry_points(&self, entries: Entries) -> Option<Reach> {
        let kinds = if entries == Entries::All { Vec::new() } else { self.entry_point_kinds() };
        let mut sets =
            Sets { facts: self, lists: Graph::with_capacity(self.entry_points().len() + 1), kinds };
        sets.push([].into_iter());
        let mut reaching = Inflow::new(self.functions.len());
        let [mut using, mut accessing] = [(); 2].map(|()| Inflow::new(self.global_variables.len()));
        for entry in self.entry_points() {
            let own = sets.push([entry.instruction].into_iter());
            self.function_with_id(entry.function).into_iter().for_each(|root| reaching.add(root, own));
            let listed = entry.interface(self.module).iter().filter_map(|&id| self.global_index(id));
            listed.for_each(|index| using.add(index, own));
        }
        self.flow_to_callees(&mut sets, &mut reaching)?;
        for (function, &set) in (0..).zip(&reaching.first).filter(|(_, set)| **set != EMPTY) {
            let used = self.globals_used_by(function).iter().filter_map(|&id| self.global_index(id));
            used.for_each(|index| accessing.add(index, set));
        }
        sets.settle_all(&mut accessing)?;
        (0..).zip(&accessing.first).for_each(|(index, &set)| using.add(index, set));
        sets.settle_all(&mut using)?;
        Some(Reach {
            sets: sets.lists,
            reaching: reaching.first,
            using: using.first,
            accessing: accessing.first,
        })
    }

    fn flow_to_callees(&self, sets: &mut Sets, reaching: &mut Inflow) -> Option<()> {
        if self.calls.is_empty() {
            return sets.settle_all(reaching);
        }
        let roots = self.entry_points().iter().filter_map(|entry| self.function_with_id(entry.function));
        let (graph, mut recurses) = (self.call_graph(), false);
        let order = graph.postorder(roots, |_, _| recurses = true);
        // Callers come first, so one round is enough. With recursion, it takes rounds until nothing changes.
        loop {
            let before = recurses.then(|| reaching.first.clone());
            for &function in order.iter().rev() {
                let set = sets.settle(reaching, function)?;
                graph.edges(function).iter().for_each(|&callee| reaching.add(callee, set));
            }
            sets.settle_all(reaching)?;
            if before.is_none_or(|before| before == reaching.first) {
                return Some(());
            }
            self.budget.spend(self.functions.len() + self.calls.len())?;
        }
    }
}
