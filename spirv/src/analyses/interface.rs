//! The inputs and outputs of a stage, as Vulkan counts them.

use std::collections::BTreeSet;

use super::Analyses;
use crate::facts::BuiltInUse;
use crate::{Facts, TypeFlags as Flags, decoration, execution_model as model, storage_class};

impl<'a> Analyses<'a> {
    /// Whether a variable's outermost array is over vertices or primitives in this stage, and so takes no locations.
    pub fn is_arrayed(&self, stage: u32, variable: u32) -> bool {
        let is_input = self.facts.ty(variable).storage_class() == Some(storage_class::Input);
        let has = |decoration| self.facts.is_decorated(variable, decoration);
        match stage {
            model::TessellationControl => !has(decoration::Patch),
            model::TessellationEvaluation => is_input && !has(decoration::Patch),
            model::Geometry => is_input,
            model::Fragment => is_input && has(decoration::PerVertexKHR),
            model::MeshEXT | model::MeshNV => !is_input,
            _ => false,
        }
    }

    /// One more than the last location of the stage's inputs or outputs.
    pub fn locations(&self, entry: u32, class: u32) -> Option<u64> {
        let (facts, stage) = (self.facts, self.facts.entry_point(entry)?.model);
        let end = |variable| {
            let ty = under_array(facts, facts.data_type(variable)?, self.is_arrayed(stage, variable));
            let footprint =
                self.footprint(under_array(facts, ty, facts.is_decorated(variable, decoration::PerViewNV)))?;
            let start = facts.decoration_value(variable, None, decoration::Location);
            footprint.located_end.or(start.map(|start| footprint.locations.saturating_add(start.into())))
        };
        Some(self.listed(entry, |its| its == class)?.into_iter().filter_map(end).max().unwrap_or(0))
    }

    /// The 32-bit components of the stage's own outputs, without built-ins: those of the patch, or those of one vertex.
    pub fn output_components(&self, entry: u32, of_patch: bool) -> Option<u64> {
        let (facts, stage) = (self.facts, self.facts.entry_point(entry)?.model);
        let components = |variable| {
            let ty = facts.data_type(variable)?;
            let is_patch = facts.is_decorated(variable, decoration::Patch)
                || facts.decoration(facts.ty(ty).innermost()?, Some(0), decoration::Patch).is_some();
            let footprint =
                self.footprint(under_array(facts, ty, self.is_arrayed(stage, variable) && !is_patch))?;
            let is_located =
                footprint.located_end.is_some() || facts.is_decorated(variable, decoration::Location);
            // The offsets of transform feedback may leave gaps, which take no components.
            let count = footprint.packed_bytes.div_ceil(4).min(footprint.locations.saturating_mul(4));
            (is_located && is_patch == of_patch).then_some(count)
        };
        let outputs = self.listed(entry, |class| class == storage_class::Output)?;
        Some(outputs.into_iter().filter_map(components).fold(0, u64::saturating_add))
    }

    /// The locations that a fragment shader's outputs take, without the gaps between them.
    pub fn attachments(&self, entry: u32) -> Option<u64> {
        let facts = self.facts;
        let run = |variable| {
            let start = u64::from(facts.decoration_value(variable, None, decoration::Location)?);
            Some((start, start.saturating_add(self.footprint(facts.data_type(variable)?)?.locations)))
        };
        let outputs = self.listed(entry, |class| class == storage_class::Output)?;
        let (mut count, mut reached) = (0, 0);
        for (start, end) in outputs.into_iter().filter_map(run).collect::<BTreeSet<_>>() {
            count += end.saturating_sub(start.max(reached));
            reached = end.max(reached);
        }
        Some(count)
    }

    /// The variables of a storage class in an entry point's interface, each once.
    pub(super) fn listed(&self, entry: u32, wanted: impl Fn(u32) -> bool) -> Option<Vec<u32>> {
        let mut ids = self.facts.entry_point(entry)?.interface(self.module).to_vec();
        self.spend(ids.len())?;
        ids.retain(|&id| self.facts.ty(id).storage_class().is_some_and(&wanted));
        ids.sort_unstable();
        ids.dedup();
        Some(ids)
    }

    /// The uses of a built-in among the variables of an entry point's interface.
    pub fn listed_built_ins(&self, entry: u32, name: u32) -> Option<Vec<&'a BuiltInUse>> {
        let (all, mut found) = (self.facts.uses_of_built_in(name), Vec::new());
        for id in self.listed(entry, |_| true)? {
            let rest = all[all.partition_point(|used| used.variable < Some(id))..].iter();
            found.extend(rest.take_while(|used| used.variable == Some(id)));
        }
        self.spend(found.len())?;
        Some(found)
    }

    /// The length of a built-in array, without the arrays over vertices and views. It is 0 if the interface lacks the built-in.
    pub fn built_in_length(&self, entry: u32, name: u32, class: u32) -> Option<u64> {
        let facts = self.facts;
        let length = |used: &BuiltInUse| {
            let element = |ty| facts.ty(ty).element().filter(|&element| facts.ty(element).is(Flags::ARRAY));
            let array = used
                .data_type
                .filter(|_| facts.ty(used.variable.unwrap_or(0)).storage_class() == Some(class))?;
            self.specialized_count(
                Some(element(array).unwrap_or(array)).filter(|&ty| facts.ty(ty).is(Flags::ARRAY))?,
            )
        };
        Some(self.listed_built_ins(entry, name)?.into_iter().filter_map(length).max().unwrap_or(0))
    }
}

fn under_array(facts: &Facts, ty: u32, is_arrayed: bool) -> u32 {
    facts.ty(ty).element().filter(|_| is_arrayed && facts.ty(ty).is(Flags::ARRAY)).unwrap_or(ty)
}
