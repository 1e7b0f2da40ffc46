//! The descriptors of all the stages, against what one pipeline layout can hold.

use std::collections::BTreeMap;

use spirule_engine::{Context, PipelineFindings};
use spirule_spirv::capability;

use super::stage::Stage;
use crate::native::clause;

/// What each pair of limits counts, and how their names end.
const LIMITED: [(&str, &str); 8] = [
    ("samplers", "Samplers"),
    ("sampled images", "SampledImages"),
    ("storage images", "StorageImages"),
    ("input attachments", "InputAttachments"),
    ("uniform buffers", "UniformBuffers"),
    ("storage buffers", "StorageBuffers"),
    ("acceleration structures", "AccelerationStructures"),
    ("storage tensors", "StorageTensors"),
];

pub(super) fn check(stages: &[Stage], findings: &mut PipelineFindings) {
    let has_layout = |stage: &Stage| !stage.context.facts.has_capability(capability::DescriptorHeapEXT);
    if stages.iter().all(|stage| stage.context.profile.is_some() && has_layout(stage)) {
        for (noun, ending) in LIMITED {
            check_type(stages, noun, ending, findings);
        }
    }
}

fn check_type(stages: &[Stage], noun: &str, ending: &str, findings: &mut PipelineFindings) -> Option<()> {
    // Stages share the descriptors of a binding.
    let (mut bindings, mut greediest) = (BTreeMap::new(), (0, stages.first()?));
    for stage in stages {
        stage.context.spend(stage.used.len())?;
        let own = stage.context.analyses.descriptors_by_binding(noun, &stage.used);
        if total(&own) >= greediest.0 {
            greediest = (total(&own), stage);
        }
        for (binding, count) in own {
            let most = bindings.entry(binding).or_insert(0);
            *most = count.max(*most);
        }
    }
    let (used, (own, stage)) = (total(&bindings), greediest);
    let is_nvidias =
        ending == "AccelerationStructures" && stage.context.facts.has_capability(capability::RayTracingNV);
    // A stage that is too much by itself has its own diagnostic.
    if used == own || is_nvidias || fits(stage.context, ending, used)? || !fits(stage.context, ending, own)? {
        return None;
    }
    let limit = format!("maxDescriptorSet{ending}");
    let most = stage.context.limit(&limit)?;
    stage.report(findings, clause::descriptors_fit_layout, stage.instruction(), || {
        format!(
            "the pipeline uses {used} {noun}, {own} of them in {stage}, but the device's {limit} is {most}"
        )
    });
    Some(())
}

fn total(bindings: &BTreeMap<(u32, u32), u64>) -> u64 {
    bindings.values().copied().fold(0, u64::saturating_add)
}

/// As `spirule-LayoutDescriptorCount` has it for one stage. `None` if the profile does not tell.
fn fits(context: &Context, ending: &str, used: u64) -> Option<bool> {
    let limit = |name: &str| Some(context.limit(&format!("maxDescriptorSet{name}"))?.max(0).unsigned_abs());
    let most = limit(ending)?;
    Some(
        used <= most
            || used <= limit(&format!("UpdateAfterBind{ending}"))?
            || ending == "UniformBuffers"
                && context.feature("inlineUniformBlock")?
                && used <= most + limit("InlineUniformBlocks")?,
    )
}
