//! The stages of a pipeline, each in a module of its own.

use spirule_rules::{PipelineModule, Report, Selection, Severity, Strictness, Validator, built_in, scaffold};

/// Each stage is an example of the rule language that starts with its model.
fn reports(stages: &[String], choose: impl FnOnce(&mut Selection)) -> Vec<Report> {
    let (rulebook, mut selection) = (built_in::rulebook(), Selection::default());
    selection.target = "vulkan1.3".parse().ok();
    choose(&mut selection);
    let expand =
        |stage: &String| scaffold::expand(rulebook.grammar(), stage, selection.target.unwrap()).unwrap().text;
    let texts: Vec<_> = stages.iter().map(expand).collect();
    let names = stages.iter().map(|stage| stage.split([' ', ':']).next().unwrap());
    let modules: Vec<_> =
        names.zip(&texts).map(|(name, text)| PipelineModule::new(name, text.as_bytes())).collect();
    Validator::new(&rulebook, &selection).unwrap().validate_pipeline(&modules)
}

/// Each diagnostic as its stage and the end of its rule's id, with `!` for an error and `?` for a warning.
fn summary(reports: &[Report]) -> String {
    let all = reports.iter().flat_map(|report| {
        report.diagnostics.iter().map(|it| {
            let id =
                it.rule.strip_prefix("Vulkan-interfaces-").unwrap_or(it.rule.rsplit('-').next().unwrap());
            format!("{} {id}{}", report.name, if it.severity == Severity::Error { "!" } else { "?" })
        })
    });
    all.collect::<Vec<_>>().join(", ")
}

#[track_caller]
fn assert_draws<const N: usize>(stages: [String; N], expected: &str) {
    let reports = reports(&stages, |_| {});
    let messages: Vec<_> =
        reports.iter().flat_map(|report| &report.diagnostics).map(|it| &it.message).collect();
    assert_eq!(summary(&reports), expected, "{stages:#?} draws {messages:#?}");
}

/// A variable that is written whole, or read whole. Decorations are separated by commas.
fn variable(name: &str, class: &str, ty: &str, decorations: &str) -> String {
    let access = match class {
        "Output" => format!("OpStore %{name} %null_{ty}"),
        _ => format!("%{name}_value = OpLoad %{ty} %{name}"),
    };
    let decorations: String =
        decorations.split_terminator(',').map(|it| format!("OpDecorate %{name} {it}; ")).collect();
    format!("%{name} = OpVariable %ptr_{class}_{ty} {class}; {decorations}{access}; ")
}

fn output(ty: &str, decorations: &str) -> String {
    variable("out", "Output", ty, decorations)
}

fn input(ty: &str, decorations: &str) -> String {
    variable("in", "Input", ty, decorations)
}

/// Declares `%block`. Each member is a type and its decorations.
fn block(members: &[(&str, &str)]) -> String {
    let types: String = members.iter().map(|(ty, _)| format!(" %{ty}")).collect();
    let decorations = members.iter().enumerate().flat_map(|(at, (_, decorations))| {
        decorations.split_terminator(',').map(move |it| format!("OpMemberDecorate %block {at} {it}; "))
    });
    format!("%block = OpTypeStruct{types}; OpDecorate %block Block; {}", decorations.collect::<String>())
}

fn stage(model: &str, parts: &[&str]) -> String {
    format!("{model}: {}", parts.concat())
}

fn vertex_and_fragment(outputs: &[&str], inputs: &[&str]) -> [String; 2] {
    [stage("Vertex", outputs), stage("Fragment", inputs)]
}

const DIFFERENT: &str = "Fragment InterfaceMatching-01?";

#[test]
fn an_input_needs_an_output_of_its_type_in_each_component() {
    for (written, at, read, from, expected) in [
        ("v4f32", "Location 0", "v4f32", "Location 0, Component 0, Flat, RelaxedPrecision", ""),
        ("v4f32", "Location 0, NoPerspective", "v4f32", "Location 0, Centroid", ""),
        ("v4f32", "Location 0", "v2f32", "Location 0", ""),
        ("v2f32", "Location 0", "v4f32", "Location 0", "Fragment 08743!"),
        ("v4f32", "Location 1", "v4f32", "Location 0", "Fragment 08743!"),
        ("f32", "Location 0, Component 1", "f32", "Location 0, Component 1", ""),
        ("f32", "Location 0, Component 1", "f32", "Location 0, Component 2", "Fragment 08743!"),
        ("v4f32", "Location 0", "v2f32", "Location 0, Component 2", DIFFERENT),
        ("v4f32", "Location 0", "f32", "Location 0", DIFFERENT),
        ("i32", "Location 0", "u32", "Location 0, Flat", "Fragment 07754!"),
        ("v2f16", "Location 0", "v2f32", "Location 0", "Fragment 07754!"),
        ("f64", "Location 0", "v2f32", "Location 0", "Fragment 07754!"),
        ("v4f64", "Location 0", "v3f64", "Location 0, Flat", ""),
        ("v2f64", "Location 0", "v3f64", "Location 0, Flat", "Fragment 08743!"),
        ("a2_v3f64", "Location 0", "f64", "Location 3, Flat", DIFFERENT),
        ("a2_v3f64", "Location 0", "f64", "Location 3, Component 2, Flat", "Fragment 08743!"),
        ("m3v3f32", "Location 2", "m3v3f32", "Location 2", ""),
        ("m3v3f32", "Location 2", "m4v3f32", "Location 2", "Fragment 08743!"),
        ("m2v2f32", "Location 0", "a2_v2f32", "Location 0", DIFFERENT),
        ("a3_f32", "Location 0", "a2_f32", "Location 0", DIFFERENT),
        ("a2_struct_f32", "Location 0", "a2_struct_f32", "Location 0", ""),
        ("a2_struct_f32", "Location 0", "a3_struct_f32", "Location 0", "Fragment 08743!"),
        ("v2f32", "Location 0", "a3_v2f32", "Location 0, PerVertexKHR", ""),
        ("v2f32", "Location 0", "a3_v2f32", "Location 0", "Fragment 08743!"),
        ("f32", "Location 0, Invariant", "f32", "Location 0", "Fragment 08746?"),
    ] {
        assert_draws(vertex_and_fragment(&[&output(written, at)], &[&input(read, from)]), expected);
    }
    assert_draws(vertex_and_fragment(&[&output("f32", "Location 0")], &[]), "");
    let unwritten = "OpDecorate %var_Output_f32 Location 0";
    assert_draws(
        vertex_and_fragment(&[unwritten], &[&input("f32", "Location 0")]),
        "Fragment InterfaceMatching-09?",
    );
}

#[test]
fn the_members_of_a_block_match_variables_and_other_members() {
    let written = block(&[("m2v2f32", ""), ("v3f32", "")]) + &output("block", "Location 1");
    for (read, expected) in [
        (input("v3f32", "Location 3"), ""),
        (input("v3f32", "Location 2"), "Fragment 08743!"),
        (block(&[("v2f32", "Location 3"), ("m2v2f32", "Location 1")]) + &input("block", ""), ""),
        (block(&[("m2v2f32", ""), ("v3u32", "Flat")]) + &input("block", "Location 1"), "Fragment 07754!"),
        (block(&[("m2v2f32", "")]) + &input("block", "Location 1"), DIFFERENT),
    ] {
        assert_draws(vertex_and_fragment(&[&written], &[&read]), expected);
    }
}

#[test]
fn the_array_over_vertices_takes_no_part() {
    let tessellation = |control: &[&str], evaluation: &[&str]| {
        let vertex = stage("Vertex", &[&output("v2f32", "Location 0")]);
        [vertex, stage("TessellationControl", control), stage("TessellationEvaluation", evaluation)]
    };
    let (per_vertex, per_patch) = (output("a3_f32", "Location 0"), output("f32", "Location 0, Patch"));
    let patch_block = block(&[("f32", "Patch")]) + &output("block", "Location 0");
    assert_draws(
        tessellation(&[&input("a32_v2f32", "Location 0"), &per_vertex], &[&input("a32_f32", "Location 0")]),
        "",
    );
    assert_draws(tessellation(&[&input("a32_v3f32", "Location 0")], &[]), "TessellationControl 08743!");
    assert_draws(tessellation(&[&per_patch], &[&input("f32", "Location 0, Patch")]), "");
    assert_draws(tessellation(&[&patch_block], &[&input("f32", "Location 0, Patch")]), "");
    assert_draws(
        tessellation(&[&per_patch], &[&input("a32_f32", "Location 0")]),
        "TessellationEvaluation 08746!",
    );

    let vertex = || stage("Vertex", &[&output("a2_f32", "Location 0")]);
    assert_draws([vertex(), stage("Geometry", &[&input("a1_a2_f32", "Location 0")])], "");
    assert_draws([vertex(), stage("Geometry", &[&input("a1_a3_f32", "Location 0")])], "Geometry 08743!");

    let mesh = || {
        stage(
            "MeshEXT",
            &["OpSetMeshOutputsEXT %u32_3 %u32_1; ", &output("a1_f32", "Location 0, PerPrimitiveEXT")],
        )
    };
    assert_draws([mesh(), stage("Fragment", &[&input("f32", "Location 0, PerPrimitiveEXT")])], "");
    assert_draws([mesh(), stage("Fragment", &[&input("f32", "Location 0")])], "Fragment 08746!");
}

#[test]
fn a_longer_output_vector_is_an_error_only_on_a_device_without_maintenance4() {
    let stages = vertex_and_fragment(&[&output("v4f32", "Location 0")], &[&input("v2f32", "Location 0")]);
    for (facts, expected) in
        [("", "Fragment 06817?"), ("maintenance4=true", ""), ("maintenance4=false", "Fragment 06817!")]
    {
        let reports = reports(&stages, |selection| {
            selection.target = "vulkan1.2".parse().ok();
            selection.profile =
                Some(spirule_rules::Profile::from_facts(&format!("1.2 {facts}")).unwrap().into());
        });
        assert_eq!(summary(&reports), expected, "{facts}");
    }
}

#[test]
fn a_specialized_length_is_certain_only_once_it_is_given() {
    let list = "%n = OpSpecConstant %u32 2; OpDecorate %n SpecId 7; %list = OpTypeArray %f32 %n; ";
    let stages =
        vertex_and_fragment(&[list, &output("list", "Location 0")], &[&input("a3_f32", "Location 0")]);
    for (length, expected) in [(None, "Fragment 08743?"), (Some("2"), "Fragment 08743!"), (Some("3"), "")] {
        let reports =
            reports(&stages, |it| it.spec_constants.extend(length.map(|length| (7, length.into()))));
        assert_eq!(summary(&reports), expected, "{length:?}");
    }
}

#[test]
fn an_edition_without_the_vuid_cites_the_general_sentence_and_compat_matches_nothing() {
    let stages = vertex_and_fragment(&[], &[&input("f32", "Location 0")]);
    assert_eq!(
        summary(&reports(&stages, |it| it.editions.push("Vulkan@1.3.239".into()))),
        "Fragment InterfaceMatching-01!"
    );
    assert_eq!(summary(&reports(&stages, |it| it.strictness = Strictness::Compat)), "");
    for name in ["VUID-RuntimeSpirv-OpEntryPoint-08743", "pipelines"] {
        assert_eq!(summary(&reports(&stages, |it| _ = it.severities.insert(name.into(), None))), "");
    }
}

#[test]
fn a_built_in_that_is_read_comes_from_the_stage_before() {
    let (position, size) = (("v4f32", "BuiltIn Position"), ("f32", "BuiltIn PointSize"));
    let writes_position = |members: &[_]| {
        let store = "%p = OpAccessChain %ptr_Output_v4f32 %var_Output_block %u32_0; OpStore %p %null_v4f32";
        stage("Vertex", &[&block(members), store])
    };
    let reads = |members: &[(&str, &str)], at: usize| {
        let ty = members[at].0;
        let load = format!(
            "%p = OpAccessChain %ptr_Input_{ty} %var_Input_a1_block %u32_0 %u32_{at}; %r = OpLoad %{ty} %p"
        );
        stage("Geometry", &[&block(members), &load])
    };
    let both = [position, size];
    assert_draws([writes_position(&both), reads(&both, 0)], "");
    assert_draws([stage("Vertex", &[&output("v4f32", position.1)]), reads(&both, 0)], "");
    assert_draws([writes_position(&both), reads(&both, 1)], "Geometry InterfaceMatching-09?");
    assert_draws([writes_position(&[position]), reads(&both, 1)], "Geometry InterfaceMatching-01!");
    assert_draws([writes_position(&[position]), reads(&both, 0)], "Geometry InterfaceMatching-01?");

    let distances = input("a2_f32", "BuiltIn ClipDistance");
    assert_draws(vertex_and_fragment(&[&output("a2_f32", "BuiltIn ClipDistance")], &[&distances]), "");
    assert_draws(vertex_and_fragment(&[], &[&distances]), "Fragment InterfaceMatching-09?");

    let (vertex, fragment) =
        (|| stage("Vertex", &[]), || stage("Fragment", &[&input("u32", "BuiltIn PrimitiveId, Flat")]));
    let (write, emit) = (output("u32", "BuiltIn PrimitiveId"), "OpEmitVertex; ");
    assert_draws([vertex(), fragment()], "");
    assert_draws([vertex(), stage("Geometry", &[&write, emit]), fragment()], "");
    assert_draws([vertex(), stage("Geometry", &[emit, &write]), fragment()], "Fragment 04331?");
    assert_draws([vertex(), stage("Geometry", &[emit]), fragment()], "Fragment 04331!");
}

#[test]
fn either_tessellation_stage_may_set_a_mode() {
    let with = |model, modes: &str| {
        stage(
            model,
            &[&modes.split(',').map(|it| format!("OpExecutionMode %main {it}; ")).collect::<String>()],
        )
    };
    for (control, evaluation, expected) in [
        ("Isolines, PointMode", "OutputVertices 2", ""),
        ("OutputVertices 2, Isolines", "OutputVertices 2, Isolines, PointMode", ""),
        ("OutputVertices 2", "Isolines", "Geometry GeometryInput!"),
        ("OutputVertices 2", "PointMode", "TessellationEvaluation TessellationModes!"),
        ("PointMode", "Quads", "TessellationControl TessellationModes!"),
        (
            "OutputVertices 2",
            "OutputVertices 3, Quads, PointMode",
            "TessellationEvaluation TessellationModes!",
        ),
        (
            "OutputVertices 2, VertexOrderCw",
            "Quads, PointMode, VertexOrderCcw",
            "TessellationEvaluation TessellationModes!",
        ),
    ] {
        let (control, evaluation) =
            (with("TessellationControl", control), with("TessellationEvaluation", evaluation));
        assert_draws([stage("Geometry", &[]), control, evaluation, stage("Vertex", &[])], expected);
    }
}

#[test]
fn a_mesh_stage_gets_the_payload_that_it_reads() {
    let mesh = || stage("MeshEXT", &[&variable("payload", "TaskPayloadWorkgroupEXT", "struct_u32", "")]);
    for (operands, expected) in [
        ("%u32_1 %var_TaskPayloadWorkgroupEXT_struct_u32", ""),
        ("%u32_1 %var_TaskPayloadWorkgroupEXT_struct_f32", "MeshEXT 12380!"),
        ("%u32_1", "TaskEXT 12380!"),
        ("%u32_0", ""),
    ] {
        assert_draws([stage("TaskEXT", &["OpEmitMeshTasksEXT %u32_1 %u32_1 ", operands]), mesh()], expected);
    }
    assert_draws([mesh()], "MeshEXT 12380?");
}

#[test]
fn ray_stages_are_blamed_only_where_no_other_fits() {
    let traces = |types: &[&str]| {
        let scene = variable("scene", "UniformConstant", "structure", "DescriptorSet 0, Binding 0");
        let ray =
            "OpTraceRayKHR %scene_value %u32_0 %u32_1 %u32_0 %u32_0 %u32_0 %v3f32_1 %f32_0 %v3f32_1 %f32_1";
        let rays: String = types.iter().map(|ty| format!("{ray} %var_RayPayloadKHR_{ty}; ")).collect();
        stage(
            "RayGenerationKHR +RayTracingKHR",
            &["%structure = OpTypeAccelerationStructureKHR; ", &scene, &rays],
        )
    };
    let with = |model: &str, variables: &[(&str, &str)]| {
        let variables: String = variables.iter().map(|(class, ty)| variable(class, class, ty, "")).collect();
        stage(&format!("{model} +RayTracingKHR"), &[&variables])
    };
    let miss = |ty| with("MissKHR", &[("IncomingRayPayloadKHR", ty)]);
    assert_draws([traces(&["v4f32", "u32"]), miss("u32"), miss("v4f32")], "");
    assert_draws([traces(&["v4f32", "u32"]), miss("v4f32")], "RayGenerationKHR 11855?");
    assert_draws([traces(&["v4f32"]), miss("u32"), miss("v4f32")], "MissKHR 11855?");

    let hit = |ty| with("ClosestHitKHR", &[("IncomingRayPayloadKHR", "u32"), ("HitAttributeKHR", ty)]);
    let shape = || with("IntersectionKHR", &[("HitAttributeKHR", "v4f32")]);
    assert_draws([traces(&["u32"]), hit("v2f32"), hit("struct_v2f32"), hit("v4f32"), shape()], "");
    assert_draws([traces(&["u32"]), hit("v3f32"), shape()], "ClosestHitKHR RayTracingPipelineInterface-02?");
    assert_draws([traces(&["u32"]), hit("v4f32")], "ClosestHitKHR RayTracingPipelineInterface-03?");
}

#[test]
fn a_binding_has_one_descriptor_type() {
    const CONFLICT: &str = "Fragment DescriptorSetAndBindingAssignment-08?";
    let bound = |name, ty| variable(name, "UniformConstant", ty, "DescriptorSet 0, Binding 1");
    for (first, second, expected) in [
        ("sampler", "img2D", ""),
        ("sampled_img2D", "sampler", ""),
        ("img2D", "img3D", ""),
        ("img2D", "img2D_storage", CONFLICT),
        ("imgBuffer", "img2D", CONFLICT),
        ("a2_img2D", "a2_img2D_storage", CONFLICT),
    ] {
        let (first, second) = (bound("a", first), bound("b", second));
        assert_draws(vertex_and_fragment(&[&first], &[&second]), expected);
        assert_draws(vertex_and_fragment(&[], &[&first, &second]), expected);
    }
    let unused = "OpDecorate %var_UniformConstant_img2D_storage DescriptorSet 0; OpDecorate %var_UniformConstant_img2D_storage Binding 1";
    assert_draws(vertex_and_fragment(&[unused], &[&bound("a", "img2D"), unused]), "");
    let heap = |ty| {
        let heap = format!("%var_UniformConstant_ra_{ty}");
        let element = format!("%e = OpAccessChain %ptr_UniformConstant_{ty} {heap} %u32_0");
        format!(
            "OpCapability RuntimeDescriptorArray; OpDecorate {heap} DescriptorSet 0; OpDecorate {heap} Binding 1; {element}"
        )
    };
    assert_draws(vertex_and_fragment(&[&heap("img2D")], &[&heap("img2D_storage")]), "");
}

#[test]
fn push_constants_agree_where_two_stages_use_the_same_bytes() {
    let uses = |members: &[(&str, &str)], names: &str, at: usize| {
        let names =
            names.split(' ').enumerate().map(|(at, name)| format!("OpMemberName %block {at} \"{name}\"; "));
        let pointer = format!(
            "%p = OpAccessChain %ptr_PushConstant_{} %var_PushConstant_block %u32_{at}",
            members[at].0
        );
        block(members) + &names.collect::<String>() + &pointer
    };
    let vectors = [("v4f32", "Offset 0"), ("v4f32", "Offset 16")];
    for (fragment, expected) in [
        (uses(&vectors, "scale tint", 0), ""),
        (uses(&vectors, "size color", 0), ""),
        (uses(&[("v4u32", "Offset 0"), ("v4f32", "Offset 16")], "padding tint", 1), ""),
        (uses(&[("u32", "Offset 4")], "count", 0), "Fragment PushConstantLayout?"),
        (uses(&vectors, "tint scale", 0), "Fragment PushConstantLayout?"),
    ] {
        assert_draws(vertex_and_fragment(&[&uses(&vectors, "scale tint", 0)], &[&fragment]), expected);
    }
}

#[test]
fn stages_that_make_no_pipeline_are_refused_with_the_cause() {
    for (models, cause) in [
        ("Vertex Fragment Vertex", "Two entry points are the vertex stage"),
        ("Fragment GLCompute", "the compute stage cannot be in one pipeline"),
        ("Vertex MeshEXT Fragment", "The mesh stage and the vertex stage cannot"),
        ("TaskNV MeshEXT", "NV and the EXT"),
        ("Vertex TessellationEvaluation Fragment", "needs a tessellation control stage"),
        ("Vertex MissKHR", "cannot be in one pipeline"),
    ] {
        let reports = reports(&Vec::from_iter(models.split(' ').map(|model| stage(model, &[]))), |_| {});
        let mut errors =
            reports.iter().flat_map(|it| &it.diagnostics).filter(|it| it.rule == "spirule-PipelineStages");
        assert!(
            errors.any(|it| it.message.contains(cause) && it.severity == Severity::Error),
            "{models}: {reports:#?}"
        );
    }
    assert_draws([stage("Geometry", &[]), stage("Fragment", &[])], "Geometry PipelineStart?");
    assert_draws([stage("GLCompute", &[])], "");
    assert_draws(
        [stage("Vertex raw", &["OpNonsense"]), stage("Fragment", &[])],
        "Vertex AssemblySyntax!, Vertex PipelineStages!",
    );
    let universal = reports(&vertex_and_fragment(&[], &[]), |it| it.target = "spv1.6".parse().ok());
    assert_eq!(summary(&universal), "Vertex PipelineStages!");
}

#[test]
fn an_enormous_interface_ends_at_the_work_limit() {
    let huge = "OpDecorate %var_Output_a4000000000_a4000000000_struct_f32 Location 0";
    assert_draws(vertex_and_fragment(&[huge], &[]), "Vertex InputLimits!");
}
