//! The vertex streams of a geometry shader, and what transform feedback captures of them.

use std::collections::{BTreeMap, BTreeSet};

use super::Analyses;
use crate::operands::*;
use crate::{Facts, decoration, op, storage_class};

impl Analyses<'_> {
    /// The most bytes that one stream captures. Each captures, for each of its buffers, up to the end of the last output in it.
    pub fn stream_size(&self, entry: u32) -> Option<u64> {
        let facts = self.facts;
        let mut ends = BTreeMap::<(u32, u32), u64>::new();
        for variable in self.listed(entry, |class| class == storage_class::Output)? {
            let value = |decoration| facts.decoration_value(variable, None, decoration);
            let Some(buffer) = value(decoration::XfbBuffer) else { continue };
            let bytes = self.footprint(facts.data_type(variable)?)?.packed_bytes;
            let end = ends.entry((value(decoration::Stream).unwrap_or(0), buffer)).or_default();
            *end = bytes.saturating_add(value(decoration::Offset).unwrap_or(0).into()).max(*end);
        }
        let ends: Vec<_> = ends.into_iter().collect();
        let total =
            |buffers: &[(_, u64)]| buffers.iter().fold(0u64, |sum, (_, end)| sum.saturating_add(*end));
        Some(ends.chunk_by(|a, b| a.0.0 == b.0.0).map(total).max().unwrap_or(0))
    }

    /// How many streams the entry point emits vertices to.
    pub fn stream_count(&self, entry: u32) -> Option<u64> {
        let (facts, root) =
            (self.facts, self.facts.function_with_id(self.facts.entry_point(entry)?.function)?);
        self.remembered("streams", [root as usize], || {
            let (mut streams, mut seen, mut open) = (BTreeSet::new(), BTreeSet::new(), vec![root]);
            while let Some(function) = open.pop() {
                if !seen.insert(function) {
                    continue;
                }
                let body = facts.functions()[function as usize].instructions.clone();
                self.spend(Facts::SORTING * body.len())?;
                open.extend(facts.call_graph().edges(function));
                streams.extend(self.module.instructions_in(body).filter_map(|it| match it.opcode() {
                    op::EmitVertex => Some(0),
                    op::EmitStreamVertex => self.specialized(it.word(OpEmitStreamVertex::Stream)),
                    _ => None,
                }));
            }
            Some(streams.len() as u64)
        })
    }
}
