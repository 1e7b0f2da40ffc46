//! Shapes that make the search for divergence long. Nothing in them varies, so it never ends early.

use super::shape::{Parts, Shape, each, function, valid};

pub static SHAPES: &[Shape] = &[
    valid("barriers-in-ifs", 3_000, barriers_in_ifs),
    valid("variables-across-ifs", 3_000, variables_across_ifs),
    valid("doubling-calls", 5_000, doubling_calls),
];

const BARRIER: &str = "OpControlBarrier %two %two %zero;";

/// The built-in `WorkgroupSize` overrides the size of 1, with which no invocation would have another to differ from.
fn workgroup(body: String, functions: String) -> Parts {
    Parts {
        annotations: "OpDecorate %size BuiltIn WorkgroupSize;".into(),
        globals: "%two = OpConstant %u32 2; %xyz = OpTypeVector %u32 3; %size = OpConstantComposite %xyz %two %two %two;
            %local = OpTypePointer Function %u32; %unknown = OpSpecConstantTrue %bool; %unary = OpTypeFunction %u32 %u32;"
            .into(),
        body,
        functions,
        ..Parts::default()
    }
}

fn when(name: &str, condition: &str, body: &str) -> String {
    format!(
        "OpSelectionMerge %m{name} None; OpBranchConditional {condition} %t{name} %m{name};
        %t{name} = OpLabel; {body} OpBranch %m{name}; %m{name} = OpLabel;"
    )
}

/// Each branch tests a variable that all earlier ones may have written.
fn barriers_in_ifs(size: usize) -> Parts {
    let ifs = each(size, |i, _| {
        format!("%x{i} = OpLoad %u32 %v; %c{i} = OpIEqual %bool %x{i} %two;")
            + &when(&i.to_string(), &format!("%c{i}"), &format!("OpStore %v %x{i}; {BARRIER}"))
    });
    workgroup(format!("%v = OpVariable %local Function %zero; {ifs}"), String::new())
}

/// Each variable is written in one branch, and read after all of them.
fn variables_across_ifs(size: usize) -> Parts {
    let body = each(size, |i, _| format!("%v{i} = OpVariable %local Function;"))
        + &each(size, |i, _| when(&i.to_string(), "%unknown", &format!("OpStore %v{i} %two;")))
        + &each(size, |i, before| {
            format!("%r{i} = OpLoad %u32 %v{i}; %x{i} = OpIAdd %u32 %x{before} %r{i};")
        });
    workgroup(
        format!("{body} %c = OpIEqual %bool %x{size} %two; {}", when("last", "%c", BARRIER)),
        String::new(),
    )
}

/// Each function calls the one before it twice, so there are far more chains of calls than can be followed.
fn doubling_calls(size: usize) -> Parts {
    let unary = |i, body: String| {
        format!(
            "%f{i} = OpFunction %u32 None %unary; %p{i} = OpFunctionParameter %u32; %s{i} = OpLabel; {body}
            OpReturnValue %r{i}; OpFunctionEnd;"
        )
    };
    let calls = |i, before| {
        let call =
            |result, argument| format!("%{result}{i} = OpFunctionCall %u32 %f{before} %{argument}{i};");
        unary(i, call("a", "p") + &call("b", "p") + &format!("%r{i} = OpIAdd %u32 %a{i} %b{i};"))
    };
    let test = format!("%r = OpFunctionCall %u32 %f{size} %two; %c = OpIEqual %bool %r %two;")
        + &when("last", "%c", BARRIER);
    let functions =
        unary(0, "%r0 = OpCopyObject %u32 %p0;".into()) + &each(size, calls) + &function("test", &test);
    workgroup("%call = OpFunctionCall %void %test;".into(), functions)
}
