//! The payloads, callable data and hit attributes of a ray tracing pipeline.
//!
//! The shader binding table decides which stage a call reaches, and it is not known. So a fault is reported only
//! where no stage fits.

use std::collections::BTreeSet;

use spirule_engine::{Native, PipelineFindings};
use spirule_spirv::{Instruction, TypeFlags, capability, execution_model as model, storage_class};

use super::stage::Stage;
use crate::native::clause;

/// A way in which one stage calls others, and passes them data.
struct Call {
    noun: &'static str,
    outgoing: u32,
    incoming: u32,
    callees: &'static [u32],
    /// The instructions that make it have one of these words in their names.
    verbs: &'static [&'static str],
    clause: Native,
}

const TRACE: Call = Call {
    noun: "payload",
    outgoing: storage_class::RayPayloadKHR,
    incoming: storage_class::IncomingRayPayloadKHR,
    callees: &[model::AnyHitKHR, model::ClosestHitKHR, model::MissKHR],
    verbs: &["Trace", "ExecuteShader"],
    clause: clause::ray_payloads_alike,
};

const EXECUTE: Call = Call {
    noun: "callable data",
    outgoing: storage_class::CallableDataKHR,
    incoming: storage_class::IncomingCallableDataKHR,
    callees: &[model::CallableKHR],
    verbs: &["ExecuteCallable"],
    clause: clause::callable_data_alike,
};

/// A variable that a stage passes, and the instruction that does so.
type Passed<'a> = (&'a Stage<'a>, u32, Instruction<'a>);

pub(super) fn check(stages: &[Stage], findings: &mut PipelineFindings) {
    for call in [TRACE, EXECUTE] {
        check_calls(stages, findings, &call);
    }
    check_hit_attributes(stages, findings);
}

fn passed<'a>(stages: &'a [Stage], call: &Call) -> Option<Vec<Passed<'a>>> {
    let mut found = Vec::new();
    for stage in stages {
        let facts = stage.context.facts;
        for variable in [call.outgoing, call.incoming].into_iter().flat_map(|class| stage.declared_in(class))
        {
            // NVIDIA's instructions name the variable by its location, and so may pass any.
            if facts.has_capability(capability::RayTracingNV)
                && facts.ty(variable).storage_class() == Some(call.outgoing)
            {
                found.push((stage, variable, stage.definition(variable)));
                continue;
            }
            let users = stage.context.analyses.users_in(stage.entry.instruction, variable)?.into_iter();
            let calls = users.filter(|user| call.verbs.iter().any(|verb| user.name().contains(verb)));
            found.extend(calls.map(|at| (stage, variable, at)));
        }
    }
    Some(found)
}

fn check_calls(stages: &[Stage], findings: &mut PipelineFindings, call: &Call) -> Option<()> {
    let (noun, passed) = (call.noun, passed(stages, call)?);
    let callees = stages.iter().filter(|stage| call.callees.contains(&stage.model()));
    let callees: Vec<_> =
        callees.map(|stage| (stage, stage.declared_in(call.incoming).first().copied())).collect();
    let taken: BTreeSet<_> =
        callees.iter().filter_map(|&(stage, variable)| stage.held_number(variable?)).collect();
    let (first_callee, its_variable) =
        *callees.iter().find(|(_, variable)| variable.is_some()).or(callees.first())?;
    let mut given = BTreeSet::new();
    for &(stage, variable, at) in &passed {
        // What a stage only hands on must have come from another.
        if stage.context.facts.ty(variable).storage_class() == Some(call.outgoing) {
            given.insert(stage.held_number(variable)?);
        }
        if !taken.contains(&stage.held_number(variable)?) {
            let message = || {
                format!(
                    "{stage} passes {} as {noun}, but no stage of the pipeline takes that type",
                    stage.describe_held(variable)
                )
            };
            let reported = stage.report(findings, call.clause, at, message).operand(variable);
            match its_variable {
                Some(own) => first_callee.show_at(
                    reported,
                    first_callee.definition(own),
                    &format!("takes {}", first_callee.describe_held(own)),
                ),
                None => first_callee.show_at(reported, first_callee.instruction(), "takes none"),
            }
        }
    }
    // Without a ray generation stage, the callers may be in another library.
    let &(caller, example, at) = passed.first().filter(|_| stages[0].model() == model::RayGenerationKHR)?;
    let says = format!("passes {}", caller.describe_held(example));
    for (stage, variable) in callees {
        let reported = match variable {
            Some(variable) if !given.contains(&stage.held_number(variable)?) => {
                stage.report(findings, call.clause, stage.definition(variable), || {
                    format!(
                        "{stage} takes {} as {noun}, but no stage of the pipeline passes that type",
                        stage.describe_held(variable)
                    )
                })
            }
            None if call.incoming == TRACE.incoming && !taken.is_empty() => {
                let message = || format!("{stage} declares no incoming payload, but every ray has one");
                stage.report(findings, clause::ray_payload_declared, stage.instruction(), message)
            }
            _ => continue,
        };
        caller.show_at(reported, at, &says);
    }
    Some(())
}

fn check_hit_attributes(stages: &[Stage], findings: &mut PipelineFindings) {
    let intersections: Vec<_> =
        stages.iter().filter(|stage| stage.model() == model::IntersectionKHR).collect();
    let declared = |stage: &Stage| stage.declared_in(storage_class::HitAttributeKHR).first().copied();
    let written: BTreeSet<_> =
        intersections.iter().filter_map(|stage| stage.held_number(declared(stage)?)).collect();
    for stage in
        stages.iter().filter(|stage| matches!(stage.model(), model::AnyHitKHR | model::ClosestHitKHR))
    {
        let Some(variable) = stage.used_in(storage_class::HitAttributeKHR).next() else { continue };
        if holds_barycentrics(stage, variable) != Some(false)
            || stage.held_number(variable).is_some_and(|it| written.contains(&it))
        {
            continue;
        }
        let (at, reads) = (
            stage.definition(variable),
            format!("{stage} reads {} as hit attributes", stage.describe_held(variable)),
        );
        let Some(other) = intersections.first() else {
            let message = || {
                format!("{reads}, but without an intersection stage they are a vector of two 32-bit floats")
            };
            stage.report(findings, clause::hit_attributes_barycentric, at, message);
            continue;
        };
        let reported = stage.report(findings, clause::hit_attributes_alike, at, || {
            format!("{reads}, but no intersection stage writes that type")
        });
        match declared(other) {
            Some(own) => other.show_at(
                reported,
                other.definition(own),
                &format!("writes {}", other.describe_held(own)),
            ),
            None => other.show_at(reported, other.instruction(), "writes none"),
        }
    }
}

/// Whether it holds what a triangle gives. HLSL wraps that vector in a structure.
fn holds_barycentrics(stage: &Stage, variable: u32) -> Option<bool> {
    let (facts, held) = (stage.context.facts, stage.context.facts.data_type(variable)?);
    let ty = facts.ty(if let Some(&[only]) = facts.members(held) { only } else { held });
    Some(ty.is(TypeFlags::VECTOR) && ty.is(TypeFlags::FLOAT32) && ty.count() == Some(2))
}
