//! `run --sanitize`.

use serde_json::json;

use crate::devices::run_job;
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
