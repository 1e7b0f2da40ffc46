use spirule_spirv::{Analyses, Facts, execution_model as model, storage_class};

use crate::module;

/// %1 and %2 are inputs, and %3 and %4 outputs. Each has three floats, by a folded length.
const INTERFACE: &str = r#"
    OpEntryPoint Geometry %main "main" %1
    OpDecorate %1 Location 0
    OpDecorate %1 Patch
    OpDecorate %2 PerVertexKHR
    OpDecorate %3 Patch
    OpDecorate %4 PerVertexKHR
    %float = OpTypeFloat 32
    %uint = OpTypeInt 32 0
    %one = OpSpecConstant %uint 1
    %two = OpConstant %uint 2
    %three = OpSpecConstantOp %uint IAdd %one %two
    %5 = OpTypeArray %float %three
    %in = OpTypePointer Input %5
    %out = OpTypePointer Output %5
    %1 = OpVariable %in Input
    %2 = OpVariable %in Input
    %3 = OpVariable %out Output
    %4 = OpVariable %out Output"#;

#[test]
fn a_variable_is_arrayed_by_its_stage_and_its_decorations() {
    let module = module(INTERFACE);
    let facts = Facts::new(&module);
    let analyses = Analyses::new(&facts);
    let arrayed = |stage| Vec::from_iter((1..=4).filter(|&id| analyses.is_arrayed(stage, id)));
    assert_eq!(arrayed(model::Vertex), [0; 0]);
    assert_eq!(arrayed(model::TessellationControl), [2, 4]);
    assert_eq!(arrayed(model::TessellationEvaluation), [2]);
    assert_eq!(arrayed(model::Geometry), [1, 2]);
    assert_eq!(arrayed(model::Fragment), [2]);
    assert_eq!(arrayed(model::MeshEXT), [3, 4]);
    assert_eq!(analyses.locations(0, storage_class::Input), Some(1));
}

#[test]
fn an_analysis_may_start_another_while_it_runs() {
    let module = module(INTERFACE);
    let facts = Facts::new(&module);
    assert_eq!(Analyses::new(&facts).footprint(5).map(|it| it.bytes), Some(12));
}
