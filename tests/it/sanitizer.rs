//! `run --sanitize`.

use serde_json::{Value, json};

use crate::devices::run_job;
use crate::shaders::Shaders;
use crate::support::*;

const FAULTS: &str = "examples/sanitize/faults.spvasm";

#[test]
#[ignore = "needs lavapipe and SwiftShader"]
fn each_example_reports_its_fault_and_its_twin_none() {
    let run =
        |job| spirule(&format!("run {FAULTS} --job examples/sanitize/{job}.json --device all --format json"));
    assert_eq!(run("harmless").code, 0);
    let faults = [
        ("index", "OpAccessChain", 3, "Index 2 is out of bounds for a length of 2"),
        ("vector-index", "OpVectorExtractDynamic", 4, "Index 2 is out of bounds for a length of 2"),
        ("division-by-zero", "OpSDiv", 5, "12 is divided by 0"),
        ("division-overflow", "OpSDiv", 5, "-2147483648 divided by -1 overflows 32 bits"),
        ("shift", "OpShiftLeftLogical", 6, "A 32-bit value is shifted by 32"),
        ("conversion", "OpConvertFToU", 7, "-5.0 does not fit in u32"),
        ("unreachable", "OpUnreachable", 8, "OpUnreachable is executed"),
    ];
    for (job, opcode, line, message) in faults {
        let answer = run(job).json();
        assert_eq!(each(&answer["runs"], "outcome"), ["invalid"; 2]);
        for run in list(&answer["runs"]) {
            assert_eq!(each(&run["diagnostics"], "message"), [format!("{message} in invocation (0, 0, 0)")]);
            let diagnostic = &run["diagnostics"][0];
            assert_eq!(
                [&diagnostic["instruction"]["opcode"], &diagnostic["citation"]["section"]],
                [opcode; 2]
            );
            assert_eq!(diagnostic["source"]["line"], line);
        }
    }
}

/// Every guarded instruction on vectors of `width` bits, with a second operand from the invocation's input.
fn every_operation(width: u32) -> String {
    let operations = [
        "UDiv",
        "UMod",
        "SDiv",
        "SRem",
        "SMod",
        "ShiftLeftLogical",
        "ShiftRightLogical",
        "ShiftRightArithmetic",
    ];
    let operations: String =
        operations.iter().map(|name| format!("%{name} = Op{name} %pair %least %operand\n")).collect();
    let (capability, int, narrow) = match width {
        32 => (String::new(), "%uint", "OpCopyObject"),
        _ => (format!("OpCapability Int{width}\n"), "%int", "OpSConvert"),
    };
    let declaration = if width == 32 { String::new() } else { format!("%int = OpTypeInt {width} 0\n") };
    let globals = format!(
        "{declaration}%pair = OpTypeVector {int} 2\n%one = OpConstant {int} 1\n%top = OpConstant {int} {}\n\
         %least = OpConstantComposite %pair %top %top\n%float = OpTypeFloat 32\n%far = OpConstant %float 1e30\n%main =",
        1u64 << (width - 1)
    );
    let code = format!(
        "%narrow = {narrow} {int} %value\n%operand = OpCompositeConstruct %pair %one %narrow\n{operations}\
         %inserted = OpVectorInsertDynamic %pair %least %one %narrow\n%real = OpConvertUToF %float %x\n\
         %large = OpFMul %float %real %far\n%signed = OpConvertFToS {int} %large\nOpReturn"
    );
    let module =
        read("examples/subgroup-sum.spvasm").replace("OpMemoryModel", &(capability + "OpMemoryModel"));
    module.replace("%main =", &globals).replace("OpReturn", &code)
}

#[test]
#[ignore = "needs lavapipe"]
fn every_guard_works_on_vectors_of_every_width() {
    for width in [8, 16, 32, 64] {
        let buffers = json!([{"binding": 0, "type": "i32", "values": [1, 1, 0, -1]}, {"binding": 1, "type": "u32", "count": 4}]);
        let answer =
            run_job(&every_operation(width), &json!({"sanitize": true, "buffers": buffers}), "lavapipe")
                .json();
        let run = &answer["runs"][0];
        let found = list(&run["diagnostics"]).iter().filter(|diagnostic| diagnostic["severity"] == "error");
        let invocations = found.map(|diagnostic| {
            assert_eq!(diagnostic["instruction"]["opcode"], diagnostic["citation"]["section"]);
            diagnostic["message"]
                .as_str()
                .unwrap()
                .split("invocation (")
                .nth(1)
                .unwrap()
                .chars()
                .next()
                .unwrap()
        });
        // Invocation 2 divides by zero. Invocation 3 overflows, shifts too far and indexes past the end.
        let invocations: String = invocations.collect();
        assert!(
            invocations.starts_with("222323233333") && invocations.len() == 13,
            "{width}: {invocations} {run}"
        );
    }
}

#[test]
fn a_sanitized_rule_that_constants_can_decide_is_partial() {
    assert_eq!(spirule("rule SPIRV-OpSDiv-08 --format json").json()["status"], "partial");
}

const ALL: &str = "--device all --allow-device-addresses";

/// The run's only error.
#[track_caller]
fn fault(run: &Value) -> &Value {
    let errors: Vec<_> = list(&run["diagnostics"]).iter().filter(|it| it["severity"] == "error").collect();
    assert_eq!(errors.len(), 1, "{} {} {errors:?}", run["reason"], run["notes"]);
    errors[0]
}

/// The example passes its job. With one more in any push constant, it breaks the rule in the same place of `faults`.
#[track_caller]
fn try_example(name: &str, faults: &[(&str, &str)]) {
    let source = read(&format!("examples/sanitize/{name}.comp"));
    let shaders = Shaders::new(&[("comp", source.trim_start_matches("#version 460"))]);
    let twin: Value = serde_json::from_str(&read(&format!("examples/sanitize/{name}.json"))).unwrap();
    assert_eq!(shaders.pass(&twin, ALL)["notes"], json!([]));
    for (at, (rule, message)) in faults.iter().enumerate() {
        let mut job = twin.clone();
        let input = &mut job["push_constants"]["values"][at];
        *input = (input.as_i64().unwrap() + 1).into();
        let answer = shaders.run(&job, ALL).json();
        assert_eq!(each(&answer["runs"], "outcome"), ["invalid"; 2], "{message}");
        for fault in list(&answer["runs"]).iter().map(fault) {
            assert_eq!(fault["rule"], *rule);
            assert_has(fault["message"].as_str().unwrap(), message);
        }
    }
}

#[test]
#[ignore = "needs lavapipe, SwiftShader and glslang"]
fn a_texel_outside_its_image_is_reported() {
    let messages = [
        "Texel (4, 0) is out of bounds for a size of 4 × 2",
        "Texel (0, 2) is out of bounds for a size of 4 × 2",
        "Texel (0, 0, 3) is out of bounds for a size of 1 × 1 × 3",
        "Texel (0, 0, 6) is out of bounds for a size of 1 × 1 × 6",
        "Texel (8) is out of bounds for a size of 8",
        "Level 3 is out of bounds for a level count of 3",
        "Texel (2, 0) is out of bounds for a size of 2 × 2",
        "Sample 4 is out of bounds for a sample count of 4",
    ];
    try_example("images", &messages.map(|message| ("spirule-TexelOutOfBounds", message)));
}

#[test]
#[ignore = "needs lavapipe, SwiftShader and glslang"]
fn a_descriptor_that_is_not_bound_is_reported() {
    let messages = [
        "Descriptor 2 is out of bounds for an array of 2",
        "Descriptor 3 is out of bounds for an array of 3",
    ];
    try_example("descriptors", &messages.map(|message| ("SPIRV-OpAccessChain-16", message)));
}

#[test]
#[ignore = "needs lavapipe, SwiftShader and glslang"]
fn a_bad_address_is_reported_and_crashes_nothing() {
    let messages = [
        "A 4-byte value is read at byte 16 of a buffer of 16 bytes",
        "A 4-byte value is written at byte 16 of a buffer of 16 bytes",
        "A 4-byte value is written atomically at byte 16 of a buffer of 16 bytes",
        "A 4-byte value is written through a null pointer",
        "A 16-byte value is read at byte 32 of a buffer of 32 bytes",
    ];
    try_example(
        "addresses",
        &messages.map(|message| ("VUID-RuntimeSpirv-PhysicalStorageBuffer64-11819", message)),
    );
}

#[test]
#[ignore = "needs lavapipe, SwiftShader and glslang"]
fn races_and_reads_of_unwritten_workgroup_memory_are_reported() {
    let unwritten = ("spirule-UnwrittenVariable", "Workgroup memory that nothing has written is read");
    let race = ("spirule-WorkgroupRace", "Two invocations race on workgroup memory");
    try_example("workgroup", &[unwritten, unwritten, race, race, race, race]);
}

/// A workgroup of 16, whose `main` has the invocation's index as `i`.
fn workgroup(declarations: &str, body: &str) -> Shaders {
    let source = format!(
        "#extension GL_KHR_shader_subgroup_basic : require
         #extension GL_EXT_null_initializer : require
         #extension GL_EXT_shared_memory_block : require
         layout(local_size_x = 16) in;
         layout(binding = 0) buffer Results {{ uint results[]; }};
         {declarations}
         void main() {{ uint i = gl_LocalInvocationIndex; {body} }}"
    );
    Shaders::new(&[("comp", &source)])
}

const ALIASES: &str = "shared Words { uint words[32]; }; shared Pairs { uvec2 pairs[16]; };";

#[test]
#[ignore = "needs lavapipe and glslang"]
fn a_race_names_both_accesses_also_through_aliases() {
    let shaders = workgroup(ALIASES, "words[i] = i; results[i] = pairs[i / 2].x;");
    let answer = shaders.run(&json!({}), "--device lavapipe").json();
    let race = fault(&answer["runs"][0]);
    let mut opcodes = [race, &race["notes"][0]].map(|it| it["instruction"]["opcode"].as_str().unwrap());
    opcodes.sort_unstable();
    assert_eq!(opcodes, ["OpLoad", "OpStore"]);
    assert_has(race["notes"][0]["message"].as_str().unwrap(), "no barrier orders the two");
}

#[test]
#[ignore = "needs lavapipe and glslang"]
fn correct_uses_of_workgroup_memory_pass_and_gaps_are_told() {
    let shaders = [
        (ALIASES, "pairs[i] = uvec2(i); barrier(); results[i] = words[31 - i];", 1, ""),
        ("shared uint zeros[16] = {};", "results[i] = zeros[15 - i];", 1, ""),
        ("shared uvec4 parts[4];", "parts[i / 4][i % 4] = i; barrier(); results[i] = parts[i % 4].y;", 1, ""),
        ("shared uvec4 parts[16];", "parts[i].x = i; uvec4 part = parts[i]; results[i] = part.x;", 1, ""),
        (
            "shared uint s[16];",
            "s[i] = i; subgroupBarrier(); results[i] = s[i ^ 1];",
            1,
            "races inside one subgroup",
        ),
        (
            "shared uint s[16], done = {};",
            "s[i] = i; memoryBarrierShared();
             if (atomicAdd(done, 1) == 15) { memoryBarrierShared(); results[0] = s[0] + s[15]; }",
            1,
            "races, since the module may order accesses",
        ),
        (
            "shared uint all_of_it[8192];",
            "all_of_it[i] = i; results[i] = all_of_it[i];",
            200,
            "first 128 of 200",
        ),
    ];
    for (declarations, body, groups, gap) in shaders {
        let run =
            workgroup(declarations, body).pass(&json!({"dispatch": [groups, 1, 1]}), "--device lavapipe");
        assert_eq!(list(&run["notes"]).len(), usize::from(!gap.is_empty()), "{body}");
        assert_has(&run["notes"].to_string(), gap);
    }
}

#[test]
#[ignore = "needs lavapipe"]
fn a_pointer_to_workgroup_memory_is_followed_into_a_function() {
    let module = read("examples/sanitize/helper.spvasm");
    assert_eq!(run_job(&module, &json!({"sanitize": true}), "lavapipe").code, 0);
    let answer = run_job(&module.replace("%cells %index", "%cells %zero"), &json!({}), "lavapipe").json();
    assert_eq!(fault(&answer["runs"][0])["rule"], "spirule-WorkgroupRace");
}
