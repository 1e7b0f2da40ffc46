//! Shapes in which N things share one thing of size N. Checking each on its own would take N² steps.

use super::shape::Question::{Fit, Requirements};
use super::shape::{Parts, Shape, each, function, refused, valid};

/// A structure has at most 16,383 members, which the larger size stays below.
const N: usize = 1_600;

pub static SHAPES: &[Shape] = &[
    valid("kernels-private-globals", N, |n| kernels_over_globals(n, "Private")).unlisted(),
    valid("kernels-workgroup-globals", N, |n| kernels_over_globals(n, "Workgroup")).unlisted().asked(Fit),
    valid("kernels-own-globals", N, kernels_with_own_globals).asked(Fit),
    valid("kernels-chain", N, |n| kernels_over_calls(n, |i| vec![i - 1], |_| n)).unlisted().asked(Fit),
    valid("kernels-tree", N, |n| kernels_over_calls(n, |i| children(i, n), |_| n)).unlisted().asked(Fit),
    valid("kernels-ladder", N, |n| kernels_over_calls(n, |i| vec![i - 1], |i| i)).unlisted(),
    valid("kernels-chain-listed", N, kernels_over_listed_globals).asked(Fit),
    valid("kinds-of-entry-point", N, kinds_of_entry_point),
    valid("mesh-shaders", N, mesh_shaders),
    valid("shared-block", N, |n| shared_block(n, false, false)).asked(Fit),
    valid("shared-block-captured", N, |n| shared_block(n, true, false)).asked(Fit),
    valid("shared-block-type", N, |n| shared_block(n, true, true)).asked(Fit),
    valid("built-in-variables", N, built_in_variables).asked(Fit),
    valid("logical-copies", N, logical_copies),
    valid("logical-copies-wrapped", N, wrapped_copies),
    valid("input-variables", N, input_variables),
    valid("block-variables", N, block_variables).asked(Fit),
    valid("block-requirements", N, block_variables).asked(Requirements),
    valid("buffer-blocks", N, buffer_blocks).unlisted(),
    valid("matrix-arrays", N, |n| matrix_arrays(n, |_| 8)),
    refused("matrix-strides", N, |n| matrix_arrays(n, |i| 8 * i)),
    refused("ladder-of-globals", N, ladder_of_globals).unlisted().asked(Fit),
];

/// Entry points `%e1`, `%e2`, … of one model. The closures give each one's interface, modes and body.
fn entry_points(
    count: usize,
    model: &str,
    interface: impl Fn(usize) -> String,
    modes: impl Fn(usize) -> Vec<String>,
    body: impl Fn(usize) -> String,
) -> Parts {
    let modes = |i, _| modes(i).iter().map(|mode| format!("OpExecutionMode %e{i} {mode};")).collect();
    Parts {
        entry_points: each(count, |i, _| format!("OpEntryPoint {model} %e{i} \"e{i}\" {};", interface(i))),
        modes: each(count, modes),
        functions: each(count, |i, _| function(&format!("e{i}"), &body(i))),
        ..Parts::default()
    }
}

/// Their workgroups differ in size.
fn kernels(count: usize, interface: impl Fn(usize) -> String, body: impl Fn(usize) -> String) -> Parts {
    entry_points(
        count,
        "GLCompute",
        interface,
        |i| vec![format!("LocalSize {} {} 1", 1 + i % 128, 1 + i / 128)],
        body,
    )
}

fn none(_: usize) -> String {
    String::new()
}

fn call(caller: &str, callee: usize) -> String {
    format!("%{caller}_{callee} = OpFunctionCall %void %f{callee};")
}

fn variables(count: usize, class: &str) -> String {
    format!("%p = OpTypePointer {class} %u32; %two = OpConstant %u32 2;")
        + &each(count, |i, _| format!("%g{i} = OpVariable %p {class};"))
}

fn kernels_over_globals(size: usize, class: &str) -> Parts {
    let mut parts = kernels(size, none, |i| call(&format!("e{i}"), 0));
    parts.functions += &function("f0", &each(size, |i, _| format!("OpStore %g{i} %x0;")));
    Parts { globals: variables(size, class), ..parts }
}

fn kernels_with_own_globals(size: usize) -> Parts {
    let parts = kernels(size, |i| format!("%g{i}"), |i| format!("OpStore %g{i} %x0;"));
    Parts { globals: variables(size, "Workgroup"), ..parts }
}

/// `%f0` to `%f{size}`, each of which has a barrier, writes the global that it is given, and makes its calls.
fn functions(size: usize, global: impl Fn(usize) -> usize, callees: impl Fn(usize) -> Vec<usize>) -> String {
    let one = |i, _| {
        let calls: String = callees(i).into_iter().map(|callee| call(&format!("f{i}"), callee)).collect();
        function(
            &format!("f{i}"),
            &format!("OpStore %g{} %x0; OpControlBarrier %two %two %zero; {calls}", global(i)),
        )
    };
    function("f0", "") + &each(size, one)
}

/// In a binary tree whose root is `size`.
fn children(parent: usize, size: usize) -> Vec<usize> {
    [1, 2].into_iter().filter_map(|nth| size.checked_sub(2 * (size - parent) + nth)).collect()
}

fn kernels_over_calls(
    size: usize,
    callees: impl Fn(usize) -> Vec<usize>,
    root: impl Fn(usize) -> usize,
) -> Parts {
    let mut parts = kernels(size, none, |i| call(&format!("e{i}"), root(i)));
    parts.functions += &functions(size, |i| i, callees);
    Parts { globals: variables(size, "Workgroup"), ..parts }
}

/// Each kernel has a different amount of shared memory.
fn ladder_of_globals(size: usize) -> Parts {
    kernels_over_calls(size, |i| vec![i - 1], |i| i)
}

/// The chain goes round a few globals, and each kernel has one more of its own.
fn kernels_over_listed_globals(size: usize) -> Parts {
    const FEW: usize = 40;
    let few = each(FEW, |i, _| format!(" %g{i}"));
    let body = |i| format!("OpStore %g{} %x0; {}", FEW + i, call(&format!("e{i}"), size));
    let mut parts = kernels(size, |i| format!("%g{} {few}", FEW + i), body);
    parts.functions += &functions(size, |i| 1 + i % FEW, |i| vec![i - 1]);
    Parts { globals: variables(FEW + size, "Workgroup"), ..parts }
}

/// Fragment shaders with many different sets of modes, over a chain of functions that each need a fragment shader.
fn kinds_of_entry_point(size: usize) -> Parts {
    const MODES: [&str; 10] = [
        "EarlyFragmentTests",
        "DepthReplacing",
        "DepthGreater",
        "DenormPreserve 32",
        "DenormFlushToZero 16",
        "RoundingModeRTE 32",
        "RoundingModeRTZ 16",
        "SignedZeroInfNanPreserve 32",
        "MaximallyReconvergesKHR",
        "SubgroupUniformControlFlowKHR",
    ];
    let modes = |i: usize| {
        let chosen = MODES.iter().enumerate().filter(|(bit, _)| i >> bit & 1 == 1).map(|(_, mode)| *mode);
        chosen.chain(["OriginUpperLeft"]).map(String::from).collect()
    };
    let mut parts = entry_points(size, "Fragment", none, modes, |i| call(&format!("e{i}"), size));
    let link = |i, before| {
        function(&format!("f{i}"), &format!("%d{i} = OpDPdx %float %half; {}", call("f", before)))
    };
    parts.functions += &(function("f0", "") + &each(size, link));
    Parts {
        imports: "OpCapability DenormPreserve; OpCapability DenormFlushToZero; OpCapability RoundingModeRTE;
            OpCapability RoundingModeRTZ; OpCapability SignedZeroInfNanPreserve;
            OpExtension \"SPV_KHR_maximal_reconvergence\"; OpExtension \"SPV_KHR_subgroup_uniform_control_flow\";"
            .into(),
        globals: "%float = OpTypeFloat 32; %half = OpConstant %float 0.5;".into(),
        ..parts
    }
}

/// The end of one chain sets the outputs, which is checked against the modes of each entry point.
fn mesh_shaders(size: usize) -> Parts {
    let modes = |i| {
        let counts = ["OutputVertices", "OutputPrimitivesEXT"].map(|mode| format!("{mode} {i}"));
        ["LocalSize 1 1 1", "OutputPoints"].map(String::from).into_iter().chain(counts).collect()
    };
    let mut parts = entry_points(size, "MeshEXT", none, modes, |i| call(&format!("e{i}"), size));
    parts.functions += &function("f0", "OpSetMeshOutputsEXT %x0 %x0;");
    parts.functions += &each(size, |i, before| function(&format!("f{i}"), &call("f", before)));
    Parts { imports: "OpCapability MeshShadingEXT; OpExtension \"SPV_EXT_mesh_shader\";".into(), ..parts }
}

/// Vertex shaders that each have an output of their own, and a block: one variable, or one each of one type.
fn shared_block(size: usize, is_captured: bool, is_own: bool) -> Parts {
    let block = |i| format!("%b{}", if is_own { i } else { 1 });
    let blocks = if is_own { size } else { 1 };
    let modes = |_| is_captured.then(|| "Xfb".into()).into_iter().collect();
    let mut annotations = "OpDecorate %s Block;".to_owned()
        + &each(size, |i, member| {
            format!("OpMemberDecorate %s {member} Location {i}; OpDecorate %g{i} Location 0;")
        });
    if is_captured {
        annotations +=
            &each(size, |_, member| format!("OpMemberDecorate %s {member} Offset {};", 4 * member));
        annotations += &each(blocks, |i, _| {
            format!("OpDecorate %b{i} XfbBuffer 0; OpDecorate %b{i} XfbStride {};", 4 * size)
        });
    }
    Parts {
        imports: if is_captured { "OpCapability TransformFeedback;" } else { "" }.into(),
        annotations,
        globals: variables(size, "Output")
            + &format!("%s = OpTypeStruct {}; %ps = OpTypePointer Output %s;", " %u32".repeat(size))
            + &each(blocks, |i, _| format!("%b{i} = OpVariable %ps Output;")),
        ..entry_points(size, "Vertex", |i| format!("{} %g{i}", block(i)), modes, none)
    }
}

fn built_in_variables(size: usize) -> Parts {
    Parts {
        annotations: each(size, |i, _| format!("OpDecorate %g{i} BuiltIn LocalInvocationIndex;")),
        globals: variables(size, "Input"),
        ..kernels(size, |i| format!("%g{i}"), |i| format!("%l{i} = OpLoad %u32 %g{i};"))
    }
}

fn logical_copies(size: usize) -> Parts {
    let members = " %u32".repeat(size);
    Parts {
        globals: format!("%a = OpTypeStruct {members}; %b = OpTypeStruct {members}; %v = OpUndef %a;"),
        body: each(size, |i, _| format!("%c{i} = OpCopyLogical %b %v;")),
        ..Parts::default()
    }
}

/// Each copy is of a type of its own, which holds the large structure.
fn wrapped_copies(size: usize) -> Parts {
    let types = |i, _| format!("%a{i} = OpTypeStruct %a; %b{i} = OpTypeStruct %b; %v{i} = OpUndef %a{i};");
    Parts {
        globals: logical_copies(size).globals + &each(size, types),
        body: each(size, |i, _| format!("%c{i} = OpCopyLogical %b{i} %v{i};")),
        ..Parts::default()
    }
}

/// A rule asks about each member of each variable's structure.
fn input_variables(size: usize) -> Parts {
    Parts {
        globals: format!("%s = OpTypeStruct {}; %p = OpTypePointer Input %s;", " %u32".repeat(size))
            + &each(size, |i, _| format!("%v{i} = OpVariable %p Input;")),
        ..Parts::default()
    }
}

fn bindings(count: usize) -> String {
    each(count, |i, _| format!("OpDecorate %v{i} DescriptorSet 0; OpDecorate %v{i} Binding {i};"))
}

fn block_variables(size: usize) -> Parts {
    let offset = |_, member| {
        format!(
            "OpMemberDecorate %s {member} Offset {}; OpMemberDecorate %s {member} NonWritable;",
            4 * member
        )
    };
    let listed = each(size, |i, _| format!(" %v{i}"));
    Parts {
        annotations: "OpDecorate %s Block;".to_owned() + &each(size, offset) + &bindings(size),
        globals: format!("%s = OpTypeStruct {}; %p = OpTypePointer StorageBuffer %s;", " %u32".repeat(size))
            + &each(size, |i, _| format!("%v{i} = OpVariable %p StorageBuffer;")),
        ..entry_points(1, "Fragment", |_| listed.clone(), |_| vec!["OriginUpperLeft".into()], none)
    }
}

/// Each asks whether any pointer type is into `StorageBuffer`.
fn buffer_blocks(size: usize) -> Parts {
    Parts {
        annotations: each(size, |i, _| {
            format!("OpDecorate %s{i} BufferBlock; OpMemberDecorate %s{i} 0 Offset 0;")
        }),
        globals: each(size, |i, _| format!("%s{i} = OpTypeStruct %u32;")),
        ..Parts::default()
    }
}

/// Blocks whose member is a matrix under a chain of arrays. Each gives it the matrix stride for its number.
fn matrix_arrays(size: usize, stride: fn(usize) -> usize) -> Parts {
    let block = |i, _| {
        format!(
            "OpDecorate %s{i} Block; OpMemberDecorate %s{i} 0 Offset 0; OpMemberDecorate %s{i} 0 ColMajor;
            OpMemberDecorate %s{i} 0 MatrixStride {}; OpDecorate %t{i} ArrayStride {};",
            stride(i),
            2 * stride(size)
        )
    };
    let variable = |i, _| {
        format!(
            "%s{i} = OpTypeStruct %t{size}; %p{i} = OpTypePointer StorageBuffer %s{i};
            %v{i} = OpVariable %p{i} StorageBuffer;"
        )
    };
    Parts {
        annotations: each(size, block) + &bindings(size),
        globals: "%float = OpTypeFloat 32; %column = OpTypeVector %float 2; %t0 = OpTypeMatrix %column 2;"
            .to_owned()
            + &each(size, |i, before| format!("%t{i} = OpTypeArray %t{before} %x0;"))
            + &each(size, variable),
        ..Parts::default()
    }
}
