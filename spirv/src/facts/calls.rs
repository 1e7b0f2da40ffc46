//! The call graph, and which entry points reach what through it.

use super::{Facts, IdKind, IdSet};
use crate::Graph;
use crate::grammar::tables::NONE;

/// Past this many classes of entry point, a function or a variable gains one only for a new execution model.
const MAX_CLASSES: u32 = 32;

/// The entry points of each function, and of each global variable.
pub(super) struct Reach {
    reaching: Graph,
    using: Graph,
    accessing: Graph,
}

/// Gathers one entry point of each class for each node. The entry points of a class come together, and so
/// do the classes of a model.
struct Representatives {
    edges: Vec<(u32, u32)>,
    /// For each node: the last class, its model, and how many classes there have been.
    seen: Vec<(u32, u32, u32)>,
}

impl Representatives {
    fn new(node_count: usize) -> Self {
        Self { edges: Vec::with_capacity(node_count), seen: vec![(NONE, NONE, 0); node_count] }
    }

    fn add(&mut self, node: u32, class: u32, model: u32, entry: u32) -> bool {
        let (last_class, last_model, count) = self.seen[node as usize];
        let is_new = last_class != class && (count < MAX_CLASSES || last_model != model);
        if is_new {
            self.seen[node as usize] = (class, model, count + 1);
            self.edges.push((node, entry));
        }
        is_new
    }

    fn finish(self) -> Graph {
        Graph::new(self.seen.len(), &self.edges)
    }
}

impl Facts<'_> {
    /// The indexes of the `OpFunctionCall` instructions.
    pub fn calls(&self) -> &[u32] {
        &self.calls
    }

    /// The functions that each function calls, each once.
    pub fn call_graph(&self) -> &Graph {
        self.call_graph.get_or_init(|| {
            let edge = |&call: &u32| {
                let callee = self.module.instruction(call as usize).word(3);
                Some((self.function_of(call as usize)?, self.function_with_id(callee)?))
            };
            let mut edges: Vec<_> = self.calls.iter().filter_map(edge).collect();
            edges.sort_unstable();
            edges.dedup();
            Graph::new(self.functions.len(), &edges)
        })
    }

    #[inline]
    fn is_global(&self, id: u32) -> bool {
        self.id(id).is_some_and(|id| id.kind == IdKind::Variable && id.is_global())
    }

    /// The place of a global variable in [`Facts::global_variables`].
    #[inline]
    pub fn global_index(&self, id: u32) -> Option<u32> {
        let index = self.definitions.get(id).filter(|_| self.is_global(id))?;
        let found = self.global_variables.binary_search_by_key(&index, |&id| self.definitions.index(id));
        found.ok().map(|at| at as u32)
    }

    /// The ids of the global variables that a function's own instructions refer to, each once.
    pub fn globals_used_by(&self, function: u32) -> &[u32] {
        if self.global_variables.is_empty() {
            return &[];
        }
        let graph = self.globals_used.get_or_init(|| {
            // The variables that the function at hand is yet to be seen using.
            let (unseen, mut graph) = (IdSet::new(self), Graph::with_capacity(self.functions.len()));
            self.global_variables.iter().for_each(|&id| unseen.set(id, self.is_global(id)));
            for (user, function) in (0..).zip(&self.functions) {
                let used = unseen.uses_in(function.instructions.clone()).map(|(_, id)| id);
                graph.push(used.inspect(|&id| unseen.set(id, false)));
                graph.edges(user).iter().for_each(|&id| unseen.set(id, true));
            }
            graph
        });
        graph.edges(function)
    }

    /// The `OpEntryPoint` instructions whose call trees hold a function. Of those with the same model and
    /// the same set of modes, one stands for all, so that many entry points over one call graph stay cheap.
    #[inline]
    pub fn entry_points_reaching(&self, function: u32) -> &[u32] {
        self.reach().reaching.edges(function)
    }

    /// The `OpEntryPoint` instructions that list the global variable with this id, or statically use it. One
    /// stands for many, as in [`Facts::entry_points_reaching`].
    pub fn entry_points_using(&self, variable: u32) -> &[u32] {
        self.global_index(variable).map_or(&[], |index| self.reach().using.edges(index))
    }

    /// [`Facts::entry_points_using`], without those that only list it.
    pub fn entry_points_accessing(&self, variable: u32) -> &[u32] {
        self.global_index(variable).map_or(&[], |index| self.reach().accessing.edges(index))
    }

    #[inline]
    fn reach(&self) -> &Reach {
        self.reach.get_or_init(|| self.walk_from_entry_points())
    }

    fn walk_from_entry_points(&self) -> Reach {
        let mut entries: Vec<_> = self.entry_point_classes().into_iter().zip(self.entry_points()).collect();
        entries.sort_by_key(|&(class, _)| class);
        let mut reaching = Representatives::new(self.functions.len());
        let [mut using, mut accessing] = [(); 2].map(|()| Representatives::new(self.global_variables.len()));
        let mut stack = Vec::new();
        for (class, entry) in entries {
            let add = |all: &mut Representatives, node| all.add(node, class, entry.model, entry.instruction);
            for index in entry.interface(self.module).iter().filter_map(|&id| self.global_index(id)) {
                add(&mut using, index);
            }
            stack.extend(self.function_with_id(entry.function));
            while let Some(function) = stack.pop() {
                if add(&mut reaching, function) {
                    stack.extend(self.call_graph().edges(function));
                    for index in self.globals_used_by(function).iter().filter_map(|&id| self.global_index(id))
                    {
                        add(&mut using, index);
                        add(&mut accessing, index);
                    }
                }
            }
        }
        Reach { reaching: reaching.finish(), using: using.finish(), accessing: accessing.finish() }
    }
}
