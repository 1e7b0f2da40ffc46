//! A fault is found however far it is from what gives it away. Each module has a valid twin.

use spirule_rules::{RuleFile, Selection, Validator, built_in};

const FAR: usize = 300;

const TYPES: &str =
    "%void = OpTypeVoid; %fn = OpTypeFunction %void; %u32 = OpTypeInt 32 0; %float = OpTypeFloat 32;
    %zero = OpConstant %u32 0; %one = OpConstant %u32 1; %two = OpConstant %u32 2;";

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(line).collect()
}

fn function(name: &str, body: &str) -> String {
    format!("%{name} = OpFunction %void None %fn; %{name}_start = OpLabel; {body} OpReturn; OpFunctionEnd;")
}

/// The messages that a module draws, whose lines are separated by `;`.
fn faults_under(house_rules: &str, text: &str) -> String {
    let mut selection = Selection::default();
    selection.target = Some("vulkan1.3".parse().unwrap());
    selection
        .house_rules
        .extend((!house_rules.is_empty()).then(|| RuleFile { name: "r".into(), text: house_rules.into() }));
    let report = Validator::new(&built_in::rulebook(), &selection)
        .unwrap()
        .validate("", text.replace(';', "\n").as_bytes());
    report.diagnostics.iter().map(|it| format!("{}: {}\n", it.rule, it.message)).collect()
}

#[track_caller]
fn assert_only_broken_draws(module: impl Fn(bool) -> String, fault: &str) {
    assert_eq!(faults_under("", &module(false)), "");
    let faults = faults_under("", &module(true));
    assert!(faults.contains(fault), "{fault:?} is not in:\n{faults}");
}

fn compute(capabilities: &str, interface: &str, declarations: &str, globals: &str, body: &str) -> String {
    format!(
        "OpCapability Shader; {capabilities} OpMemoryModel Logical GLSL450; OpEntryPoint GLCompute %main \"main\" {interface};
        OpExecutionMode %main LocalSize 1 1 1; {declarations} {TYPES} {globals} {}",
        function("main", body)
    )
}

const BLOCK: &str = "OpDecorate %s Block; OpMemberDecorate %s 0 Offset 0; OpDecorate %v DescriptorSet 0; OpDecorate %v Binding 0;";

#[test]
fn a_pointer_is_followed_through_any_number_of_copies() {
    let module = |is_broken| {
        let class = if is_broken { "Uniform" } else { "StorageBuffer" };
        let globals = format!(
            "%s = OpTypeStruct %u32; %ps = OpTypePointer {class} %s; %p = OpTypePointer {class} %u32; %v = OpVariable %ps {class};"
        );
        let copies = each(FAR, |i| format!("%c{i} = OpCopyObject %p %c{};", i - 1));
        compute(
            "",
            "%v",
            BLOCK,
            &globals,
            &format!("%c0 = OpAccessChain %p %v %zero; {copies} OpStore %c{FAR} %one;"),
        )
    };
    assert_only_broken_draws(module, "06925");
}

#[test]
fn a_stored_pointer_is_followed_through_any_number_of_copies() {
    let module = |is_broken| {
        let layout = format!(
            "{BLOCK} OpMemberDecorate %s 0 ColMajor; OpMemberDecorate %s 0 MatrixStride 8; OpMemberDecorate %s 1 Offset 16;"
        );
        let globals = "%column = OpTypeVector %float 2; %matrix = OpTypeMatrix %column 2; %s = OpTypeStruct %matrix %column;
            %ps = OpTypePointer StorageBuffer %s; %p = OpTypePointer StorageBuffer %column; %pp = OpTypePointer Function %p;
            %v = OpVariable %ps StorageBuffer;";
        let body = format!(
            "%c0 = OpVariable %pp Function; %part = OpAccessChain %p %v {}; {} OpStore %c{FAR} %part; %kept = OpLoad %p %c0;",
            if is_broken { "%zero %zero" } else { "%one" },
            each(FAR, |i| format!("%c{i} = OpCopyObject %pp %c{};", i - 1))
        );
        compute("OpCapability VariablePointersStorageBuffer;", "%v", &layout, globals, &body)
    };
    assert_only_broken_draws(module, "%kept is a variable pointer to a column");
}

#[test]
fn every_level_of_arrays_around_a_matrix_is_checked() {
    let module = |is_broken| {
        let stride =
            |i| format!("OpDecorate %t{i} ArrayStride {};", if is_broken && i == 1 { 8 } else { 16 });
        let layout = format!("{BLOCK} OpMemberDecorate %s 0 ColMajor; OpMemberDecorate %s 0 MatrixStride 8;")
            + &each(FAR, stride);
        let globals = format!(
            "%column = OpTypeVector %float 2; %t0 = OpTypeMatrix %column 2; {} %s = OpTypeStruct %t{FAR};
            %ps = OpTypePointer StorageBuffer %s; %v = OpVariable %ps StorageBuffer;",
            each(FAR, |i| format!("%t{i} = OpTypeArray %t{} %one;", i - 1))
        );
        compute("", "%v", &layout, &globals, "")
    };
    assert_only_broken_draws(module, "%t1 has ArrayStride 8");
}

/// Mesh shaders of one kind, which share the function that sets two vertices.
fn mesh_shaders(vertices: impl Fn(usize) -> u32) -> String {
    let modes = |i| {
        [
            "LocalSize 1 1 1",
            "OutputPoints",
            "OutputPrimitivesEXT 1",
            &format!("OutputVertices {}", vertices(i)),
        ]
        .map(|mode| format!("OpExecutionMode %e{i} {mode};"))
        .concat()
    };
    format!(
        "OpCapability MeshShadingEXT; OpExtension \"SPV_EXT_mesh_shader\"; OpMemoryModel Logical GLSL450; {} {} {TYPES} {} {}",
        each(FAR, |i| format!("OpEntryPoint MeshEXT %e{i} \"e{i}\";")),
        each(FAR, modes),
        each(FAR, |i| function(&format!("e{i}"), &format!("%r{i} = OpFunctionCall %void %shared;"))),
        function("shared", "OpSetMeshOutputsEXT %two %one;")
    )
}

#[test]
fn entry_points_that_differ_only_in_the_operand_of_a_mode_are_each_checked() {
    assert_only_broken_draws(
        |is_broken| mesh_shaders(|i| if is_broken && i == FAR { 1 } else { 2 }),
        "07332",
    );
    let counted = format!(
        "rule ACME-All\n  about \"x\"\n  on OpSetMeshOutputsEXT\n  require (count e in entries: model(e) is MeshEXT) == {FAR}"
    );
    assert_eq!(faults_under(&counted, &mesh_shaders(|_| 2)), "");
}

/// Vertex shaders that share a large block, each with one more output. That of the last has `last` as its decorations.
fn shared_block(last: &str) -> String {
    const MEMBERS: usize = 40;
    let own = |i| {
        if i == 3 { last } else { "Location 1" }
            .split(',')
            .map(|it| format!("OpDecorate %g{i} {it};"))
            .collect()
    };
    let member = |i| {
        format!(
            "OpMemberDecorate %s {0} Location {1}; OpMemberDecorate %s {0} Offset {2};",
            i - 1,
            2 * i,
            8 * i
        )
    };
    format!(
        "OpCapability Shader; OpCapability TransformFeedback; OpMemoryModel Logical GLSL450; {} {}
        OpDecorate %s Block; OpDecorate %b XfbBuffer 0; OpDecorate %b XfbStride 512; {} {} {TYPES}
        %s = OpTypeStruct {}; %ps = OpTypePointer Output %s; %b = OpVariable %ps Output; %p = OpTypePointer Output %u32; {} {}",
        each(3, |i| format!("OpEntryPoint Vertex %e{i} \"e{i}\" %b %g{i};")),
        each(3, |i| format!("OpExecutionMode %e{i} Xfb;")),
        each(MEMBERS, member),
        each(3, own),
        " %u32".repeat(MEMBERS),
        each(3, |i| format!("%g{i} = OpVariable %p Output;")),
        each(3, |i| function(&format!("e{i}"), "")),
    )
}

#[test]
fn a_block_that_comes_up_again_still_conflicts_with_other_outputs() {
    let located = |is_broken| shared_block(if is_broken { "Location 30" } else { "Location 31" });
    assert_only_broken_draws(located, "location 30");
    let captured = |is_broken| {
        shared_block(&format!(
            "Location 1,XfbBuffer 0,XfbStride 512,Offset {}",
            if is_broken { 80 } else { 84 }
        ))
    };
    assert_only_broken_draws(captured, "has Offset 80, inside");
}

#[test]
fn a_global_that_one_of_many_entry_points_does_not_list_is_found() {
    let module = |is_broken| {
        let interface = |entry| {
            each(FAR, |i| if is_broken && entry == 9 && i == 7 { String::new() } else { format!(" %g{i}") })
        };
        let link = |i| {
            function(
                &format!("f{i}"),
                &format!("OpStore %g{i} %one; %r{i} = OpFunctionCall %void %f{};", i - 1),
            )
        };
        format!(
            "OpCapability Shader; OpMemoryModel Logical GLSL450; {} {TYPES} %p = OpTypePointer Private %u32; {} {} {} {}",
            each(9, |i| format!("OpEntryPoint Vertex %e{i} \"e{i}\" {};", interface(i))),
            each(FAR, |i| format!("%g{i} = OpVariable %p Private;")),
            each(9, |i| function(&format!("e{i}"), &format!("%s{i} = OpFunctionCall %void %f{FAR};"))),
            function("f0", ""),
            each(FAR, link),
        )
    };
    assert_only_broken_draws(module, "\"e9\" uses %g7");
}
