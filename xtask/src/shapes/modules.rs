//! Shapes in which one thing is long, wide or deep.

use super::shape::{Parts, Shape, each, function, invalid, valid};

/// Depths and operand counts have limits, so a shape that grows in one of those is repeated this often.
const COPIES: usize = 40;

pub static SHAPES: &[Shape] = &[
    valid("straight-line", 40_000, straight_line),
    valid("ifs-in-sequence", 10_000, ifs_in_sequence),
    valid("nested-ifs", 100, nested_ifs),
    valid("nested-loops", 100, nested_loops),
    valid("wide-switch", 1_500, wide_switch),
    valid("phi-parents", 1_500, phi_parents),
    valid("call-chain", 10_000, call_chain),
    valid("entry-points", 5_000, entry_points),
    valid("doubling-structs", 20_000, doubling_structs),
    valid("array-chain", 20_000, array_chain),
    valid("pointer-chain", 20_000, pointer_chain),
    valid("folded-variables", 10_000, folded_variables),
    valid("repeated-name", 40_000, repeated_name),
    invalid("repeated-decoration", 40_000, repeated_decoration),
    valid("decoration-groups", 20_000, decoration_groups),
    valid("debug-info", 5_000, debug_info),
    invalid("faults", 40_000, faults),
];

fn body(body: String) -> Parts {
    Parts { body, ..Parts::default() }
}

fn straight_line(size: usize) -> Parts {
    body(each(size, |i, before| format!("%x{i} = OpIAdd %u32 %x{before} %x0;")))
}

fn ifs_in_sequence(size: usize) -> Parts {
    body(each(size, |i, before| {
        format!(
            "OpSelectionMerge %m{i} None; OpBranchConditional %true %t{i} %m{i}; %t{i} = OpLabel; OpBranch %m{i};
            %m{i} = OpLabel; %x{i} = OpIAdd %u32 %x{before} %x0;"
        )
    }))
}

fn nested(depth: usize, open: fn(&str) -> String, close: fn(&str) -> String) -> Parts {
    body(each(COPIES, |copy, _| {
        each(depth, |i, _| open(&format!("{copy}_{i}")))
            + &each(depth, |_, before| close(&format!("{copy}_{}", depth - before)))
    }))
}

fn nested_ifs(depth: usize) -> Parts {
    nested(
        depth,
        |i| format!("OpSelectionMerge %m{i} None; OpBranchConditional %true %t{i} %m{i}; %t{i} = OpLabel;"),
        |i| format!("OpBranch %m{i}; %m{i} = OpLabel;"),
    )
}

fn nested_loops(depth: usize) -> Parts {
    nested(
        depth,
        |i| {
            format!(
                "OpBranch %h{i}; %h{i} = OpLabel; OpLoopMerge %m{i} %c{i} None; OpBranchConditional %true %b{i} %m{i}; %b{i} = OpLabel;"
            )
        },
        |i| format!("OpBranch %c{i}; %c{i} = OpLabel; OpBranch %h{i}; %m{i} = OpLabel;"),
    )
}

/// A switch whose cases each branch to `next`, followed by `after`.
fn switches(width: usize, next: impl Fn(usize, usize) -> String, after: impl Fn(usize) -> String) -> Parts {
    body(each(COPIES / 4, |copy, _| {
        let targets = each(width, |i, _| format!(" {i} %c{copy}_{i}"));
        let cases = each(width, |i, _| format!("%c{copy}_{i} = OpLabel; OpBranch {};", next(copy, i)));
        format!(
            "OpSelectionMerge %m{copy} None; OpSwitch %x0 %c{copy}_{width} {targets}; {cases} %m{copy} = OpLabel; {}",
            after(copy)
        )
    }))
}

fn wide_switch(width: usize) -> Parts {
    switches(
        width,
        |copy, i| if i < width { format!("%c{copy}_{}", i + 1) } else { format!("%m{copy}") },
        |_| String::new(),
    )
}

fn phi_parents(width: usize) -> Parts {
    let phi = |copy| format!("%p{copy} = OpPhi %u32 {};", each(width, |i, _| format!(" %x0 %c{copy}_{i}")));
    switches(width, |copy, _| format!("%m{copy}"), phi)
}

fn call_chain(size: usize) -> Parts {
    let link = |i, before| {
        function(&format!("f{i}"), &format!("OpStore %g %x0; %r{i} = OpFunctionCall %void %f{before};"))
    };
    Parts {
        interface: "%g".into(),
        globals: "%p = OpTypePointer Workgroup %u32; %g = OpVariable %p Workgroup; %two = OpConstant %u32 2;"
            .into(),
        body: format!("%r = OpFunctionCall %void %f{size};"),
        functions: function("f0", "OpControlBarrier %two %two %zero;") + &each(size, link),
        ..Parts::default()
    }
}

fn entry_points(size: usize) -> Parts {
    let chain = call_chain(size);
    let callers =
        each(size, |i, _| function(&format!("e{i}"), &format!("%s{i} = OpFunctionCall %void %f{size};")));
    Parts {
        entry_points: each(size, |i, _| format!("OpEntryPoint GLCompute %e{i} \"e{i}\" %g;")),
        modes: each(size, |i, _| format!("OpExecutionMode %e{i} LocalSize 1 1 1;")),
        functions: callers + &chain.functions,
        ..chain
    }
}

/// The last of the types `%t0`, `%t1`, … in a variable.
fn in_variable(size: usize, types: &str) -> Parts {
    let globals = format!(
        "%t0 = OpTypeStruct %u32; {types} %p = OpTypePointer Private %t{size}; %v = OpVariable %p Private;"
    );
    Parts {
        interface: "%v".into(),
        globals,
        body: format!("%r = OpLoad %t{size} %v; OpStore %v %r;"),
        ..Parts::default()
    }
}

fn doubling_structs(size: usize) -> Parts {
    in_variable(size, &each(size, |i, before| format!("%t{i} = OpTypeStruct %t{before} %t{before};")))
}

fn array_chain(size: usize) -> Parts {
    let arrays = each(size, |i, before| format!("%t{i} = OpTypeArray %t{before} %x0;"));
    Parts {
        interface: "%v".into(),
        annotations: "OpDecorate %s Block; OpMemberDecorate %s 0 Offset 0;".to_owned()
            + &each(size, |i, _| format!("OpDecorate %t{i} ArrayStride 4;")),
        globals: format!(
            "%t0 = OpTypeFloat 32; {arrays} %s = OpTypeStruct %t{size}; %p = OpTypePointer PushConstant %s; %v = OpVariable %p PushConstant;"
        ),
        ..Parts::default()
    }
}

fn pointer_chain(size: usize) -> Parts {
    Parts {
        interface: "%p0".into(),
        globals: "%p = OpTypePointer Workgroup %u32; %p0 = OpVariable %p Workgroup;".into(),
        body: each(size, |i, before| format!("%p{i} = OpAccessChain %p %p{before}; OpStore %p{i} %x0;")),
        ..Parts::default()
    }
}

fn repeated_name(size: usize) -> Parts {
    Parts { annotations: "OpName %x0 \"the same name\";".repeat(size), ..Parts::default() }
}

fn repeated_decoration(size: usize) -> Parts {
    Parts { annotations: "OpDecorate %x0 RelaxedPrecision;".repeat(size), ..Parts::default() }
}

fn decoration_groups(size: usize) -> Parts {
    let length = size / COPIES;
    let lists = each(COPIES, |_, copy| {
        format!("OpGroupDecorate %g {};", each(length, |i, _| format!(" %x{}", copy * length + i)))
    });
    Parts {
        annotations: format!(
            "OpDecorate %g RelaxedPrecision; OpDecorate %g NoContraction; %g = OpDecorationGroup; {lists}"
        ),
        ..straight_line(size)
    }
}

fn debug_info(size: usize) -> Parts {
    let debug = |name: &str, operands: &str| format!("%{name} = OpExtInst %void %debug {operands};");
    let scope = |i, before| debug(&format!("s{i}"), &format!("DebugLexicalBlock %source %x0 %x0 %s{before}"));
    let variable =
        |i, _| debug(&format!("v{i}"), &format!("DebugLocalVariable %name %int %source %x0 %x0 %s{i} %zero"));
    let start = [
        ("source", "DebugSource %name"),
        ("s0", "DebugCompilationUnit %x0 %x0 %source %x0"),
        ("int", "DebugTypeBasic %name %x0 %x0 %zero"),
        ("none", "DebugExpression"),
    ];
    let step = |i, before| {
        debug(&format!("a{i}"), &format!("DebugScope %s{i}"))
            + &debug(&format!("b{i}"), "DebugLine %source %x0 %x0 %x0 %x0")
            + &format!("%x{i} = OpIAdd %u32 %x{before} %x0;")
            + &debug(&format!("c{i}"), &format!("DebugValue %v{i} %x{i} %none"))
    };
    Parts {
        imports: "%debug = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\";".into(),
        annotations: "%name = OpString \"name\";".into(),
        globals: start.map(|(name, operands)| debug(name, operands)).concat()
            + &each(size, scope)
            + &each(size, variable),
        ..body(each(size, step))
    }
}

fn faults(size: usize) -> Parts {
    body(each(size, |i, before| {
        format!("%x{i} = OpFAdd %u32 %x{before} %{};", if i % 2 == 0 { "true" } else { "undefined" })
    }))
}

/// Each variable is stored to at the start, and read after all the branches before its own.
fn folded_variables(size: usize) -> Parts {
    let variables = each(size, |i, _| format!("%v{i} = OpVariable %local Function;"));
    let stores = each(size, |i, _| format!("OpStore %v{i} %x0;"));
    let uses = each(size, |i, before| {
        format!(
            "%d{i} = OpLoad %u32 %v{i}; %c{i} = OpIEqual %bool %d{i} %zero; OpSelectionMerge %m{i} None;
            OpBranchConditional %c{i} %t{i} %m{i}; %t{i} = OpLabel; %q{i} = OpUDiv %u32 %x0 %zero; OpBranch %m{i};
            %m{i} = OpLabel; %x{i} = OpUDiv %u32 %x{before} %d{i};"
        )
    });
    Parts { globals: "%local = OpTypePointer Function %u32;".into(), ..body(variables + &stores + &uses) }
}
