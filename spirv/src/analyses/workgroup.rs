//! What a workgroup takes of a device: invocations and memory.

use super::Analyses;
use super::usage::Variables;
use crate::operands::*;
use crate::{TypeFlags as Flags, built_in, execution_mode as mode};

impl Analyses<'_> {
    /// The size along one axis, where `value` reads a constant. The `WorkgroupSize` built-in overrides both
    /// execution modes.
    pub fn workgroup_size(&self, entry: u32, axis: u32, value: impl Fn(u32) -> Option<u64>) -> Option<u64> {
        let (facts, axis) = (self.facts, axis as usize);
        let function = facts.entry_point(entry)?.function;
        // Those that are no variables come first.
        let constant = facts.uses_of_built_in(built_in::WorkgroupSize).first();
        let ids = constant.and_then(|used| facts.constituents(used.decoration.target()));
        match ids.or_else(|| {
            Some(facts.execution_mode(function, mode::LocalSizeId)?.words_from(OpExecutionMode::Parameters))
        }) {
            Some(ids) => value(*ids.get(axis)?),
            None => Some(
                (*facts
                    .execution_mode(function, mode::LocalSize)?
                    .words_from(OpExecutionMode::Parameters)
                    .get(axis)?)
                .into(),
            ),
        }
    }

    /// The bytes of a storage class's variables. Blocks alias each other, and other variables follow one another.
    /// One of unknown size is left out, and handed to `left_out`.
    pub fn memory_size(&self, entry: u32, class: u32, left_out: impl Fn(u32)) -> Option<u64> {
        let facts = self.facts;
        self.measured(entry, Variables { classes: &[class], with_listed: true }, "memory", |variables| {
            let mut end = 0u64;
            for (id, ty) in variables.iter().filter_map(|&id| Some((id, facts.data_type(id)?))) {
                let Some(footprint) = self.footprint(ty) else {
                    left_out(id);
                    continue;
                };
                let start = if facts.ty(ty).is(Flags::BLOCK) { 0 } else { footprint.aligned(end) };
                end = end.max(start.saturating_add(footprint.bytes));
            }
            Some(end)
        })
    }
}
