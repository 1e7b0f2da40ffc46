//! Variables that share a set and a binding, although no descriptor type suits both.

use std::collections::BTreeMap;

use spirule_engine::{Client, Context, Findings, Native};
use spirule_spirv::analyses::Resource;
use spirule_spirv::facts::Entries;
use spirule_spirv::{TypeFlags, capability};

use super::clause;

/// A variable that is bound to a descriptor.
#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub variable: u32,
    /// The set, and the binding in it.
    pub binding: (u32, u32),
    resource: Resource,
    held: TypeFlags,
}

impl Bound {
    /// With descriptor heaps, there is none: one binding may be mapped anew for each resource type.
    pub fn of(context: &Context, variable: u32) -> Option<Self> {
        let (binding, resource) = context.analyses.bound_resource(variable)?;
        let held = context.facts.ty(context.facts.data_type(variable)?).flags();
        Some(Self { variable, binding, resource, held })
            .filter(|_| !context.facts.has_capability(capability::DescriptorHeapEXT))
    }

    /// The clause that two variables of one binding break, if any.
    pub fn conflict(self, other: Self) -> Option<Native> {
        use Resource::*;
        let fits_combined = |it: Self| matches!(it.resource, Sampler | SampledImage | CombinedImageSampler);
        let both_are = |flags| self.held.intersects(flags) && other.held.intersects(flags);
        // Each element of an array of mutable descriptors has its own type. Bindless renderers rely on that.
        if self.resource == other.resource
            || fits_combined(self) && fits_combined(other)
            || both_are(TypeFlags::RUNTIME_ARRAY)
        {
            return None;
        }
        let are_arrays = both_are(TypeFlags::ARRAY | TypeFlags::RUNTIME_ARRAY);
        Some(if are_arrays { clause::binding_arrays_alike } else { clause::binding_has_one_type })
    }

    pub fn place(self) -> String {
        format!("binding {} of set {}", self.binding.1, self.binding.0)
    }

    pub fn noun(self) -> &'static str {
        match self.resource {
            Resource::Sampler => "a sampler",
            Resource::SampledImage => "a sampled image",
            Resource::CombinedImageSampler => "a combined image sampler",
            Resource::StorageImage => "a storage image",
            Resource::UniformTexelBuffer => "a uniform texel buffer",
            Resource::StorageTexelBuffer => "a storage texel buffer",
            Resource::InputAttachment => "an input attachment",
            Resource::UniformBuffer => "a uniform buffer",
            Resource::StorageBuffer => "a storage buffer",
            Resource::AccelerationStructure => "an acceleration structure",
            Resource::Tensor => "a storage tensor",
        }
    }
}

/// Compares the variables of each entry point. `pipeline/resources.rs` compares those of different stages.
pub(super) fn check(context: &Context, findings: &mut Findings) {
    if context.target.client() != Client::Vulkan || !findings.wants(clause::binding_has_one_type) {
        return;
    }
    let variables = context.facts.global_variables().iter();
    let mut all: Vec<_> = variables.filter_map(|&variable| Bound::of(context, variable)).collect();
    all.sort_by_key(|bound| bound.binding);
    for sharing in all.chunk_by(|a, b| a.binding == b.binding) {
        if sharing.iter().any(|bound| bound.resource != sharing[0].resource) {
            check_binding(context, findings, sharing);
        }
    }
}

fn check_binding(context: &Context, findings: &mut Findings, sharing: &[Bound]) -> Option<()> {
    let (facts, mut first_in_entry) = (context.facts, BTreeMap::new());
    for &bound in sharing {
        let entries = facts.entry_points_accessing(bound.variable, Entries::All)?;
        context.spend(entries.len())?;
        let firsts: Vec<Bound> =
            entries.iter().map(|entry| *first_in_entry.entry(entry).or_insert(bound)).collect();
        let Some((first, clause)) =
            firsts.into_iter().find_map(|first| Some((first, bound.conflict(first)?)))
        else {
            continue;
        };
        let message = || {
            let [name, other] = [bound, first].map(|it| context.name(it.variable));
            format!(
                "{name} uses {} as {}, but {other} uses it as {}",
                bound.place(),
                bound.noun(),
                first.noun()
            )
        };
        findings
            .report(clause, facts.definition(bound.variable), message)
            .note(facts.definition(first.variable)?, "the same entry point uses this too");
    }
    Some(())
}
