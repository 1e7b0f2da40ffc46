//! The global variables that the call trees of many entry points use, without a walk of each whole tree.

use super::Facts;
use crate::grammar::tables::NONE;
use crate::operands::*;
use crate::{Graph, Traits};

/// With so few entry points, walking each one's tree is quicker than summarising the functions.
const FEW_ENTRY_POINTS: usize = 4;

/// How many ids may be copied into summaries for each function, on average. That bounds their memory.
const COPIES_FOR_EACH_FUNCTION: usize = 32;

/// Finds the wanted variables of one call tree after another.
pub struct StaticUses {
    is_wanted: Box<dyn Fn(u32) -> bool>,
    /// Sorted lists of the ids of variables, and of functions, each of which stands for its own summary.
    summaries: Graph,
    /// By function. One that adds nothing to a callee's summary shares it.
    summary_of: Vec<u32>,
    /// By instruction: the last walk that reached it.
    reached_in: Vec<u32>,
    walks: u32,
}

impl StaticUses {
    /// `is_wanted` takes a storage class.
    pub fn new(facts: &Facts, is_wanted: impl Fn(u32) -> bool + 'static) -> Self {
        let last_function = facts.functions().last().map_or(0, |last| last.instructions.start + 1);
        let mut uses = Self {
            is_wanted: Box::new(is_wanted),
            summaries: Graph::default(),
            summary_of: Vec::new(),
            reached_in: vec![0; last_function],
            walks: 0,
        };
        if facts.entry_points().len() > FEW_ENTRY_POINTS {
            uses.summary_of.resize(facts.functions().len(), NONE);
            let roots =
                facts.entry_points().iter().filter_map(|entry| facts.function_with_id(entry.function));
            let mut allowance = facts.module().words().len();
            for function in facts.call_graph().postorder(roots, |_, _| {}) {
                allowance += COPIES_FOR_EACH_FUNCTION;
                uses.summary_of[function as usize] = uses.summarise(facts, function, &mut allowance);
            }
        }
        uses
    }

    fn summary(&self, function: u32) -> Option<u32> {
        self.summary_of.get(function as usize).copied().filter(|&summary| summary != NONE)
    }

    fn summarise(&mut self, facts: &Facts, function: u32, allowance: &mut usize) -> u32 {
        let callees = facts.call_graph().edges(function);
        let parts = |callee| self.summary(callee).map(|summary| self.summaries.edges(summary));
        let largest = callees.iter().filter_map(|&callee| Some((parts(callee)?.len(), callee))).max();
        let mut copy = |callee: u32, ids: &mut Vec<u32>| match parts(callee) {
            Some(parts) if parts.len() <= *allowance => {
                *allowance -= parts.len();
                ids.extend(parts);
            }
            _ => ids.push(facts.functions()[callee as usize].id),
        };
        let mut ids = facts.globals_used_by(function).to_vec();
        // An unwanted variable may have a wanted one as its initializer.
        ids.retain(|&id| self.wants(facts, id) || initializer(facts, id).is_some());
        let shared = largest.and_then(|(_, callee)| self.summary(callee));
        let others = callees.iter().filter(|&&callee| shared.is_none() || self.summary(callee) != shared);
        others.for_each(|&callee| copy(callee, &mut ids));
        if let Some(((_, largest), shared)) = largest.zip(shared) {
            ids.retain(|id| self.summaries.edges(shared).binary_search(id).is_err());
            if ids.is_empty() {
                return shared;
            }
            copy(largest, &mut ids);
        }
        ids.sort_unstable();
        ids.dedup();
        self.summaries.push(ids.into_iter());
        self.summaries.node_count() as u32 - 1
    }

    fn wants(&self, facts: &Facts, variable: u32) -> bool {
        facts
            .definition(variable)
            .is_some_and(|variable| (self.is_wanted)(variable.word(OpVariable::StorageClass)))
    }

    /// Functions with these ids that have the same key use the same variables.
    pub fn key(&self, facts: &Facts, function: u32) -> (bool, u32) {
        let summary = facts.function_with_id(function).and_then(|function| self.summary(function));
        summary.map_or((false, function), |summary| (true, summary))
    }

    /// The ids of the wanted variables in the call tree of the function with this id, in module order. `None` if
    /// the budget is spent.
    pub fn of(&mut self, facts: &Facts, function: u32) -> Option<Vec<u32>> {
        self.walks += 1;
        let (mut variables, mut stack) = (Vec::new(), vec![function]);
        while let Some(id) = stack.pop() {
            facts.budget.spend(Facts::SORTING)?;
            let reached = self.reached_in.get_mut(facts.definitions.index(id));
            if reached.is_none_or(|last| std::mem::replace(last, self.walks) == self.walks) {
                continue;
            }
            match facts.function_with_id(id).map(|function| (function, self.summary(function))) {
                Some((_, Some(summary))) => stack.extend(self.summaries.edges(summary)),
                Some((function, None)) => {
                    stack.extend(facts.globals_used_by(function));
                    let callees = facts.call_graph().edges(function).iter();
                    stack.extend(callees.map(|&callee| facts.functions()[callee as usize].id));
                }
                None if facts.is_global(id) => {
                    stack.extend(initializer(facts, id));
                    variables.extend(self.wants(facts, id).then_some(id));
                }
                None => {}
            }
        }
        variables.sort_unstable_by_key(|&id| facts.definitions.index(id));
        Some(variables)
    }
}

/// A variable's initializer, if that is another variable.
fn initializer(facts: &Facts, variable: u32) -> Option<u32> {
    let variable = facts.definition(variable)?;
    let at = if variable.is(Traits::UNTYPED) { 5 } else { 4 };
    variable.words().get(at).copied().filter(|&id| facts.is_global(id))
}
