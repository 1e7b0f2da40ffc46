//! What a task stage hands to its mesh stage.

use spirule_engine::PipelineFindings;
use spirule_spirv::facts::Entries;
use spirule_spirv::operands::*;
use spirule_spirv::{Instruction, built_in, decoration, execution_model as model, op, storage_class};

use super::stage::Stage;
use crate::native::clause;

pub(super) fn check(task: &Stage, mesh: &Stage, findings: &mut PipelineFindings) {
    check_payload(task, mesh, findings);
    check_per_task_input(task, mesh, findings);
    let draw_indexes = mesh.context.analyses.listed_built_ins(mesh.entry.instruction, built_in::DrawIndex);
    if let Some(variable) = draw_indexes.and_then(|all| all.first()?.variable) {
        let message = || format!("{mesh} declares DrawIndex, which only {task} before it may");
        task.show(mesh.report(
            findings,
            clause::first_stage_has_draw_index,
            mesh.definition(variable),
            message,
        ));
    }
}

/// A mesh stage that comes first has no payload.
pub(super) fn check_lone_mesh(stages: &[Stage], findings: &mut PipelineFindings) -> Option<()> {
    let mesh = stages.first().filter(|stage| stage.model() == model::MeshEXT)?;
    let payload = *mesh.declared_in(storage_class::TaskPayloadWorkgroupEXT).first()?;
    let clauses = [
        Some(clause::declared_payload_passed),
        mesh.used.contains(&payload).then_some(clause::payload_has_task),
    ];
    for clause in clauses.into_iter().flatten() {
        let message = || {
            format!(
                "{mesh} has the payload {}, but the pipeline has no task stage",
                mesh.context.name(payload)
            )
        };
        mesh.report(findings, clause, mesh.definition(payload), message);
    }
    Some(())
}

fn check_payload(task: &Stage, mesh: &Stage, findings: &mut PipelineFindings) -> Option<()> {
    let payload = *mesh.declared_in(storage_class::TaskPayloadWorkgroupEXT).first()?;
    // One edition binds a mesh stage that declares a payload, and the next only one that accesses it.
    let clause = match findings.is_stated(clause::declared_payload_passed) {
        true => clause::declared_payload_passed,
        false => mesh.used.contains(&payload).then_some(clause::accessed_payload_passed)?,
    };
    let (at, mut compared) = (mesh.definition(payload), None);
    for emit in emits(task) {
        let passed = emit.word(OpEmitMeshTasksEXT::Payload);
        if passed == 0 {
            let reported = task.report(findings, clause, emit, || {
                format!("{task} passes no payload here, but {mesh} has one")
            });
            mesh.show_at(reported, at, "declares it here");
        } else if compared.replace(passed) != Some(passed)
            && task.held_number(passed)? != mesh.held_number(payload)?
        {
            let awaits = |stage: &Stage, variable| {
                stage.context.facts.data_type(variable).is_some_and(|ty| stage.awaits_specialization(ty))
            };
            let rests_on_defaults = awaits(task, passed) || awaits(mesh, payload);
            let message = || {
                format!(
                    "{mesh} takes {} as its payload, but {task} passes another type",
                    mesh.describe_held(payload)
                )
            };
            let says = format!("passes {}", task.describe_held(passed));
            let reported =
                findings.report_unsettled(mesh.module, clause, Some(at), rests_on_defaults, message);
            task.show_at(reported, task.definition(passed), &says);
        }
    }
    Some(())
}

/// The `OpEmitMeshTasksEXT` instructions of a task stage that may launch a mesh workgroup.
fn emits<'a>(task: &Stage<'a>) -> impl Iterator<Item = Instruction<'a>> {
    let (facts, entry) = (task.context.facts, task.entry.instruction);
    task.context.module.instructions_with(op::EmitMeshTasksEXT).filter(move |emit| {
        let entries = facts
            .function_of(emit.index())
            .and_then(|function| facts.entry_points_reaching(function, Entries::All));
        let counts = [
            OpEmitMeshTasksEXT::GroupCountX,
            OpEmitMeshTasksEXT::GroupCountY,
            OpEmitMeshTasksEXT::GroupCountZ,
        ];
        entries.is_some_and(|all| all.binary_search(&entry).is_ok())
            && counts.iter().all(|&at| facts.constant_value(emit.word(at)) != Some(0))
    })
}

/// NVIDIA's stages pass an ordinary output, which is marked `PerTaskNV`.
fn check_per_task_input(task: &Stage, mesh: &Stage, findings: &mut PipelineFindings) -> Option<()> {
    let per_task = |stage: &Stage, class| {
        stage.declared_in(class).into_iter().find(|&id| stage.has_decoration(id, decoration::PerTaskNV))
    };
    let input = per_task(mesh, storage_class::Input)?;
    let (at, name) = (mesh.definition(input), || mesh.context.name(input));
    match per_task(task, storage_class::Output) {
        None => task.show(mesh.report(findings, clause::inputs_matched, at, || {
            format!("{mesh} reads {}, but {task} has no PerTaskNV output", name())
        })),
        Some(output) if task.held_number(output)? != mesh.held_number(input)? => {
            let message = || format!("{mesh} reads {} as another type than {task} writes", name());
            task.show_at(
                mesh.report(findings, clause::inputs_declared_alike, at, message),
                task.definition(output),
                "declares it here",
            );
        }
        Some(_) => {}
    }
    Some(())
}
