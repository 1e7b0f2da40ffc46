//! The call graph, and the global variables that each function refers to.

use super::{Facts, IdKind, IdSet};
use crate::Graph;
use crate::operands::*;

impl Facts<'_> {
    /// The indexes of the `OpFunctionCall` instructions.
    pub fn calls(&self) -> &[u32] {
        &self.calls
    }

    /// The functions that each function calls, each once.
    pub fn call_graph(&self) -> &Graph {
        self.call_graph.get_or_init(|| {
            let edge = |&call: &u32| {
                let callee = self.module.instruction(call as usize).word(OpFunctionCall::Function);
                Some((self.function_of(call as usize)?, self.function_with_id(callee)?))
            };
            let mut edges: Vec<_> = self.calls.iter().filter_map(edge).collect();
            edges.sort_unstable();
            edges.dedup();
            Graph::new(self.functions.len(), &edges)
        })
    }

    #[inline]
    pub(super) fn is_global(&self, id: u32) -> bool {
        self.id(id).is_some_and(|id| id.kind == IdKind::Variable && id.is_global())
    }

    /// The place of a global variable in [`Facts::global_variables`].
    #[inline]
    pub fn global_index(&self, id: u32) -> Option<u32> {
        let index = self.definitions.get(id).filter(|_| self.is_global(id))? as u32;
        self.global_definitions.binary_search(&index).ok().map(|at| at as u32)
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
}
