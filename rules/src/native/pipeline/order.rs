//! Puts the entry points in the order in which they run, and finds whether they make one pipeline.

use spirule_engine::{Client, Linked, PipelineFindings};
use spirule_spirv::execution_model as model;
use spirule_spirv::facts::{EntryPoint, StaticUses};

use super::stage::Stage;
use crate::native::clause;

/// How many of a module's entry points a message names, and how much of each name.
const SHOWN_NAMES: usize = 10;
const SHOWN_CHARACTERS: usize = 80;

/// The stages of a graphics pipeline all come from one of these lists, in its order.
const GRAPHICS: [&[u32]; 3] = [
    &[
        model::Vertex,
        model::TessellationControl,
        model::TessellationEvaluation,
        model::Geometry,
        model::Fragment,
    ],
    &[model::TaskEXT, model::MeshEXT, model::Fragment],
    &[model::TaskNV, model::MeshNV, model::Fragment],
];

pub(super) fn is_ray_tracing(model: u32) -> bool {
    (model::RayGenerationKHR..=model::CallableKHR).contains(&model)
}

/// The stages in order, unless they make no pipeline.
pub(super) fn stages<'a>(
    modules: &'a [Linked],
    type_numbers: &'a [Vec<u64>],
    findings: &mut PipelineFindings,
) -> Option<Vec<Stage<'a>>> {
    let target = modules.first()?.context.target;
    if target.client() != Client::Vulkan {
        let message = || {
            format!("only Vulkan's rules match the stages of a pipeline, and the target is {}", target.name())
        };
        findings.report(0, clause::stages_make_pipeline, None, message);
        return None;
    }
    let chosen: Vec<_> =
        modules.iter().enumerate().map(|(at, module)| entry_points(at, module, findings)).collect();
    let mut stages = Vec::new();
    for (module, entries) in chosen.into_iter().enumerate() {
        let (context, type_numbers) = (modules[module].context, &type_numbers[module]);
        let mut uses = StaticUses::new(context.facts, |_| true);
        for entry in entries? {
            stages.push(Stage {
                module,
                context,
                entry,
                used: uses.of(context.facts, entry.function)?,
                type_numbers,
            });
        }
    }
    stages.sort_by_key(|stage| (stage.model() == model::Fragment, stage.model()));
    check_neighbors(&stages, findings)?;
    check_completeness(&stages, findings)?;
    Some(stages)
}

/// Those of a module that are stages.
fn entry_points<'a>(
    at: usize,
    module: &'a Linked,
    findings: &mut PipelineFindings,
) -> Option<Vec<&'a EntryPoint>> {
    let (context, wanted) = (module.context, module.entry_points);
    let all = context.facts.entry_points();
    if all.is_empty() {
        let message = || "the module has no entry point, so it holds no stage of the pipeline".into();
        findings.report(at, clause::stages_make_pipeline, None, message);
        return None;
    }
    context.spend(all.len().saturating_mul(wanted.len()))?;
    let names: Vec<_> = all.iter().map(|entry| entry.name(context.module)).collect();
    if let Some(unknown) = wanted.iter().find(|wanted| names.iter().all(|name| name != *wanted)) {
        findings.report(at, clause::stages_make_pipeline, None, || {
            let quoted =
                |name: &str| format!("{:?}", name.chars().take(SHOWN_CHARACTERS).collect::<String>());
            let known: Vec<_> = names.iter().take(SHOWN_NAMES).map(|name| quoted(name)).collect();
            format!("the module has no entry point called {}; try {}", quoted(unknown), known.join(", "))
        });
        return None;
    }
    let chosen =
        all.iter().zip(names).filter(|(_, name)| wanted.is_empty() || wanted.iter().any(|it| it == name));
    Some(chosen.map(|(entry, _)| entry).collect())
}

fn check_neighbors(stages: &[Stage], findings: &mut PipelineFindings) -> Option<()> {
    let share_a_pipeline = |a: u32, b: u32| {
        is_ray_tracing(a) && is_ray_tracing(b)
            || a != b && GRAPHICS.iter().any(|all| all.contains(&a) && all.contains(&b))
    };
    let mut neighbors = stages.iter().zip(stages.iter().skip(1));
    let Some((before, stage)) = neighbors.find(|(a, b)| !share_a_pipeline(a.model(), b.model())) else {
        return Some(());
    };
    let mesh_shading = |it: &Stage| GRAPHICS[1..].iter().any(|all| all[..2].contains(&it.model()));
    before.show(stage.report(findings, clause::stages_make_pipeline, stage.instruction(), || match () {
        _ if before.model() == stage.model() => {
            format!("two entry points are {stage}, but a pipeline has only one")
        }
        _ if mesh_shading(before) && mesh_shading(stage) => {
            "a pipeline cannot mix the NV and the EXT forms of mesh shading".into()
        }
        _ => format!("{stage} and {before} cannot be in one pipeline"),
    }));
    None
}

/// Without its first stage, the rest of a pipeline can still be matched.
fn check_completeness(stages: &[Stage], findings: &mut PipelineFindings) -> Option<()> {
    let has = |model| stages.iter().any(|stage| stage.model() == model);
    for (present, needed, name) in [
        (model::TessellationControl, model::TessellationEvaluation, "tessellation evaluation"),
        (model::TessellationEvaluation, model::TessellationControl, "tessellation control"),
        (model::TaskEXT, model::MeshEXT, "mesh"),
        (model::TaskNV, model::MeshNV, "mesh"),
    ] {
        if let Some(stage) = stages.iter().find(|stage| stage.model() == present).filter(|_| !has(needed)) {
            let message = || format!("{stage} needs a {name} stage, which the pipeline lacks");
            stage.report(findings, clause::stages_make_pipeline, stage.instruction(), message);
            return None;
        }
    }
    let first = stages.first()?;
    let lacking = match first.model() {
        model::TessellationControl | model::Geometry => "vertex",
        model::Fragment => "vertex or mesh",
        model::IntersectionKHR..=model::CallableKHR => "ray generation",
        _ => return Some(()),
    };
    let message =
        || format!("the pipeline has no {lacking} stage, so what {first} gets from it was not matched");
    first.report(findings, clause::first_stage_present, first.instruction(), message);
    Some(())
}
