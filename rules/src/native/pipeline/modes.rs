//! The execution modes that stages must agree on.

use spirule_engine::PipelineFindings;
use spirule_spirv::operands::*;
use spirule_spirv::{Instruction, execution_mode as mode, execution_model as model};

use super::stage::Stage;
use crate::native::{clause, enumerant};

const SUBDIVISION: &[u32] = &[mode::Triangles, mode::Quads, mode::Isolines];

/// What either tessellation stage may set, its modes, and whether one of the two must set it.
const TESSELLATION: [(&str, &[u32], bool); 4] = [
    ("type of subdivision", SUBDIVISION, true),
    ("size of the output patch", &[mode::OutputVertices], true),
    ("spacing", &[mode::SpacingEqual, mode::SpacingFractionalEven, mode::SpacingFractionalOdd], false),
    ("order of vertices", &[mode::VertexOrderCw, mode::VertexOrderCcw], false),
];

const GEOMETRY_INPUT: &[u32] = &[
    mode::InputPoints,
    mode::InputLines,
    mode::InputLinesAdjacency,
    mode::Triangles,
    mode::InputTrianglesAdjacency,
];

pub(super) fn check(stages: &[Stage], findings: &mut PipelineFindings) {
    let find = |model| stages.iter().find(|stage| stage.model() == model);
    if let (Some(control), Some(evaluation)) =
        (find(model::TessellationControl), find(model::TessellationEvaluation))
    {
        check_tessellation(control, evaluation, findings);
        find(model::Geometry)
            .and_then(|geometry| check_primitives([evaluation, control], geometry, findings));
    }
    let before_rasterization = stages.iter().filter(|stage| stage.model() < model::Fragment);
    for (stage, next) in before_rasterization.clone().zip(before_rasterization.skip(1)) {
        if let Some(xfb) = stage.mode(mode::Xfb) {
            let message = || format!("{stage} has the mode Xfb, but {next} comes after it");
            next.show(stage.report(findings, clause::last_stage_captures, xfb, message));
        }
    }
}

fn one_of<'a>(stage: &Stage<'a>, modes: &[u32]) -> Option<Instruction<'a>> {
    modes.iter().find_map(|&mode| stage.mode(mode))
}

/// The mode's number, or else its name.
fn setting(stage: &Stage, mode: Instruction) -> String {
    let name = || enumerant(stage.context, "ExecutionMode", mode.word(OpExecutionMode::Mode)).into();
    mode.words_from(OpExecutionMode::Parameters).first().map_or_else(name, u32::to_string)
}

fn check_tessellation(control: &Stage, evaluation: &Stage, findings: &mut PipelineFindings) {
    for (what, modes, is_needed) in TESSELLATION {
        match (one_of(control, modes), one_of(evaluation, modes)) {
            (None, None) if is_needed => {
                // The stage that GLSL sets it in.
                let (blamed, other) =
                    if modes == SUBDIVISION { (evaluation, control) } else { (control, evaluation) };
                let message = || format!("neither tessellation stage sets the {what}");
                other.show(blamed.report(
                    findings,
                    clause::tessellation_modes_set,
                    blamed.instruction(),
                    message,
                ));
            }
            (Some(first), Some(second)) if setting(control, first) != setting(evaluation, second) => {
                let reported = evaluation.report(findings, clause::tessellation_modes_agree, second, || {
                    format!(
                        "the {what} is {} in {evaluation}, but {} in {control}",
                        setting(evaluation, second),
                        setting(control, first)
                    )
                });
                control.show_at(reported, first, "sets it here");
            }
            _ => {}
        }
    }
}

fn check_primitives(
    tessellation: [&Stage; 2],
    geometry: &Stage,
    findings: &mut PipelineFindings,
) -> Option<()> {
    let set = |modes| tessellation.into_iter().find_map(|stage| Some((stage, one_of(stage, modes)?)));
    let (stage, deciding) = set(&[mode::PointMode]).or_else(|| set(SUBDIVISION))?;
    let (needed, primitives) = match deciding.word(OpExecutionMode::Mode) {
        mode::PointMode => (mode::InputPoints, "points"),
        mode::Isolines => (mode::InputLines, "lines"),
        _ => (mode::Triangles, "triangles"),
    };
    let input =
        one_of(geometry, GEOMETRY_INPUT).filter(|input| input.word(OpExecutionMode::Mode) != needed)?;
    let message =
        || format!("{geometry} takes {}, but tessellation makes {primitives}", setting(geometry, input));
    stage.show_at(
        geometry.report(findings, clause::geometry_takes_tessellated, input, message),
        deciding,
        "decides that here",
    );
    Some(())
}
