//! The built-ins that one stage hands to the next.

use spirule_engine::PipelineFindings;
use spirule_spirv::{
    Instruction, TypeFlags, built_in, capability, decoration, execution_model as model, op, storage_class,
};

use super::matching::{has_value_without_code, is_passed_through};
use super::stage::Stage;
use crate::native::{clause, enumerant};

/// The inputs that only the stage before can give a value. The device gives the others theirs.
const HANDED_ON: [u32; 6] = [
    built_in::Position,
    built_in::PointSize,
    built_in::ClipDistance,
    built_in::CullDistance,
    built_in::TessLevelOuter,
    built_in::TessLevelInner,
];

/// A built-in in the interface of a stage.
struct Declared {
    variable: u32,
    member: Option<u32>,
    /// For one vertex.
    ty: u32,
    /// Whether an instruction selects just this built-in.
    is_selected: bool,
    /// Whether anything may read or write it, such as a copy of its whole block.
    is_touched: bool,
}

fn find(stage: &Stage, class: u32, name: u32) -> Option<Declared> {
    let (context, entry) = (stage.context, stage.entry.instruction);
    context.analyses.listed_built_ins(entry, name)?.into_iter().find_map(|used| {
        let (variable, member) = (used.variable?, used.decoration.member());
        let is_output = class == storage_class::Output;
        (context.facts.ty(variable).storage_class()? == class
            || is_output && is_passed_through(stage, variable))
        .then_some(())?;
        let accesses = context.analyses.accesses(entry, variable)?;
        Some(Declared {
            variable,
            member,
            ty: if member.is_some() { used.data_type? } else { stage.held_by_one(variable)? },
            is_selected: member.map_or(!accesses.is_empty(), |member| accesses.members.contains_key(&member)),
            is_touched: accesses.may_touch(member) || is_output && has_value_without_code(stage, variable),
        })
    })
}

pub(super) fn check(before: &Stage, stage: &Stage, findings: &mut PipelineFindings) {
    let mut is_matched = true;
    for name in HANDED_ON {
        if let Some(input) = find(stage, storage_class::Input, name).filter(|input| input.is_selected) {
            is_matched &= check_read(before, stage, findings, name, &input);
        }
    }
    match (before.model(), stage.model()) {
        (model::Geometry | model::MeshEXT | model::MeshNV, model::Fragment) => {
            _ = check_primitive_id(before, stage, findings)
        }
        (_, model::Fragment) => {}
        _ if is_matched => _ = check_blocks(before, stage, findings),
        _ => {}
    }
}

/// Gives whether the input has a match.
fn check_read(
    before: &Stage,
    stage: &Stage,
    findings: &mut PipelineFindings,
    name: u32,
    input: &Declared,
) -> bool {
    let (output, at) = (find(before, storage_class::Output, name), stage.definition(input.variable));
    let name = enumerant(stage.context, "BuiltIn", name);
    // The built-ins of a fragment stage need no match, and are only undefined without one.
    let needs_match = stage.model() != model::Fragment;
    let Some(output) = output else {
        let clause = if needs_match { clause::inputs_matched } else { clause::inputs_written };
        before.show(stage.report(findings, clause, at, || {
            format!("{stage} reads {name}, but {before} has no such output")
        }));
        return false;
    };
    let lengths = [(stage, input), (before, &output)].map(|(stage, it)| {
        stage
            .context
            .analyses
            .specialized_count(it.ty)
            .filter(|_| stage.context.facts.ty(it.ty).is(TypeFlags::ARRAY))
    });
    let reported = match lengths {
        _ if !output.is_touched => stage.report(findings, clause::inputs_written, at, || {
            format!("{stage} reads {name}, but {before} never writes it")
        }),
        [Some(read), Some(written)] if read > written || needs_match && read != written => {
            let clause = if needs_match { clause::inputs_declared_alike } else { clause::inputs_written };
            stage.report(findings, clause, at, || {
                format!("{name} has length {read} in {stage}, but {written} in {before}")
            })
        }
        _ => return true,
    };
    before.show_at(reported, before.definition(output.variable), "declares it here");
    false
}

/// Two blocks of built-ins have the same members, in the same order.
fn check_blocks(before: &Stage, stage: &Stage, findings: &mut PipelineFindings) -> Option<()> {
    let (input, read) = block(stage, storage_class::Input)?;
    let (output, written) = block(before, storage_class::Output).filter(|(_, written)| *written != read)?;
    let names = |all: &[u32]| {
        all.iter()
            .take(HANDED_ON.len())
            .map(|&it| enumerant(stage.context, "BuiltIn", it))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let message = || {
        format!("the block of built-ins has {} in {stage}, but {} in {before}", names(&read), names(&written))
    };
    let reported = stage.report(findings, clause::inputs_declared_alike, stage.definition(input), message);
    before.show_at(reported, before.definition(output), "declares it here");
    Some(())
}

/// The variable that holds a stage's block of built-ins, and the members.
fn block(stage: &Stage, class: u32) -> Option<(u32, Vec<u32>)> {
    let facts = stage.context.facts;
    stage.declared_in(class).into_iter().find_map(|variable| {
        let block = stage.held_by_one(variable)?;
        let members = 0..facts.members(block)?.len() as u32;
        let names = members.map(|member| facts.decoration_value(block, Some(member), decoration::BuiltIn));
        Some((variable, names.collect::<Option<_>>()?))
    })
}

fn check_primitive_id(before: &Stage, stage: &Stage, findings: &mut PipelineFindings) -> Option<()> {
    let input = find(stage, storage_class::Input, built_in::PrimitiveId).filter(|input| input.is_selected)?;
    let (at, is_geometry) = (stage.definition(input.variable), before.model() == model::Geometry);
    match find(before, storage_class::Output, built_in::PrimitiveId).filter(|output| output.is_touched) {
        None if before.context.facts.has_capability(capability::GeometryShaderPassthroughNV) => {}
        None => {
            let clause = if is_geometry {
                clause::geometry_writes_primitive_id
            } else {
                clause::mesh_writes_primitive_id
            };
            before.show(stage.report(findings, clause, at, || {
                format!("{stage} reads PrimitiveId, but {before} never writes it")
            }));
        }
        // The invocations of a mesh stage share the work, so none need write it on all its paths.
        Some(output)
            if is_geometry && output.member.is_none() && !has_value_without_code(before, output.variable) =>
        {
            let emit = emit_before_write(before, output.variable)?;
            let message =
                || format!("{stage} reads PrimitiveId, but {before} does not write it on every path");
            let reported = stage.report(findings, clause::geometry_always_writes_primitive_id, at, message);
            before.show_at(reported, emit, "can get here without having written it");
        }
        Some(_) => {}
    }
    Some(())
}

/// An emit in the entry function that some path reaches before anything may have written the output.
fn emit_before_write<'a>(stage: &Stage<'a>, output: u32) -> Option<Instruction<'a>> {
    let (facts, function) =
        (stage.context.facts, stage.context.facts.function_with_id(stage.entry.function)?);
    let users = stage.context.analyses.users_in(stage.entry.instruction, output)?;
    let is_used_in_callee = users.iter().any(|user| facts.function_of(user.index()) != Some(function));
    let may_write = |it: &Instruction| {
        is_used_in_callee && it.opcode() == op::FunctionCall
            || users.binary_search_by_key(&it.index(), |user| user.index()).is_ok()
    };
    let mut is_seen = vec![false; facts.blocks().len()];
    let mut blocks = Vec::from_iter(facts.functions()[function as usize].blocks.clone().next());
    while let Some(block) = blocks.pop() {
        let mut body = stage.context.module.instructions_in(facts.blocks()[block as usize].instructions());
        match body.find(|it| may_write(it) || matches!(it.opcode(), op::EmitVertex | op::EmitStreamVertex)) {
            Some(write) if may_write(&write) => {}
            Some(emit) => return Some(emit),
            None => {
                let successors = facts.control_flow().successors.edges(block).iter();
                blocks.extend(
                    successors.filter(|&&next| !std::mem::replace(&mut is_seen[next as usize], true)),
                );
            }
        }
    }
    None
}

/// A viewport mask in one stage, and a viewport index in another. A module's own checks find them in one.
pub(super) fn check_viewports(stages: &[Stage], findings: &mut PipelineFindings) -> Option<()> {
    let writer = |name, except: Option<u32>| {
        let mut others =
            stages.iter().filter(|stage| stage.model() < model::Fragment && Some(stage.model()) != except);
        others.find_map(|stage| {
            Some((stage, find(stage, storage_class::Output, name).filter(|it| it.is_selected)?))
        })
    };
    let (masking, mask) = writer(built_in::ViewportMaskNV, None)?;
    let (indexing, index) = writer(built_in::ViewportIndex, Some(masking.model()))?;
    let message = || format!("{masking} uses ViewportMaskNV, but {indexing} uses ViewportIndex");
    let reported =
        masking.report(findings, clause::one_way_to_viewports, masking.definition(mask.variable), message);
    indexing.show_at(reported, indexing.definition(index.variable), "declares it here");
    Some(())
}
