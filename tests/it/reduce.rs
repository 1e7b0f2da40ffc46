//! `spirule reduce`.

use crate::support::*;

/// Forty functions with a loop and a selection in each, and `fault` in the selection of one.
fn haystack(fault: &str) -> String {
    let function = |at: usize| {
        let text = format!(
            "%f# = OpFunction %void None %fn
             %start# = OpLabel
             %v# = OpVariable %pointer Function
             OpBranch %head#
             %head# = OpLabel
             %i# = OpPhi %uint %one %start# %next# %join#
             %more# = OpULessThan %bool %i# %one
             OpLoopMerge %end# %join# None
             OpBranchConditional %more# %body# %end#
             %body# = OpLabel
             OpSelectionMerge %else# None
             OpBranchConditional %more# %then# %else#
             %then# = OpLabel
             %x# = OpLoad %uint %v#
             {}
             OpBranch %else#
             %else# = OpLabel
             OpBranch %join#
             %join# = OpLabel
             %next# = OpIAdd %uint %i# %one
             OpStore %v# %next#
             OpBranch %head#
             %end# = OpLabel
             OpReturn
             OpFunctionEnd\n",
            if at == 17 { fault } else { "" }
        );
        text.replace('#', &at.to_string())
    };
    let calls: String = (0..40).map(|at| format!("%call{at} = OpFunctionCall %void %f{at}\n")).collect();
    format!(
        "OpCapability Shader
         OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\"
         OpExecutionMode %main LocalSize 1 1 1
         OpName %f17 \"needle\"
         %void = OpTypeVoid
         %bool = OpTypeBool
         %uint = OpTypeInt 32 0
         %pointer = OpTypePointer Function %uint
         %fn = OpTypeFunction %void
         %one = OpConstant %uint 1
         %main = OpFunction %void None %fn
         %entry = OpLabel
         {calls}OpReturn
         OpFunctionEnd
         {}",
        (0..40).map(function).collect::<String>()
    )
}

fn rules_of(module: &str) -> Vec<String> {
    let report = spirule(&format!("validate --format json {module}")).json();
    each(&report["modules"][0]["diagnostics"], "rule").into_iter().map(String::from).collect()
}

#[test]
fn a_fault_of_a_value_or_of_control_flow_comes_down_to_a_few_instructions() {
    for (fault, most) in [("%sum = OpFAdd %uint %x# %i#", 20), ("OpStore %v# %next#", 32)] {
        let folder = Folder::new();
        let (large, small) = (folder.write("large.spvasm", haystack(fault)), folder.path("small.spvasm"));
        let rules = rules_of(&large);
        let output = spirule(&format!("reduce {large} --rule {} -o {small}", rules[0]));
        assert_eq!((output.code, rules_of(&small)), (0, rules), "{}", output.stderr);
        let text = read(&small);
        assert!(text.lines().filter(|line| !line.starts_with(';')).count() <= most, "{text}");
    }
}

#[test]
#[cfg_attr(not(unix), ignore = "needs a Unix shell")]
fn a_valid_module_stays_valid_while_a_command_fails_on_it() {
    let folder = Folder::new();
    let (large, small) =
        (folder.write("large.spvasm", haystack("%product = OpIMul %uint %x# %i#")), folder.path("small.spv"));
    let script = format!("! {BINARY} dis \"$0\" | grep -q OpIMul");
    assert_eq!(
        run(program(BINARY).args(["reduce", &large, "-o", &small, "--", "sh", "-c", &script, "{}"]), b"")
            .code,
        0
    );
    let text = spirule(&format!("dis {small}")).stdout;
    assert!(rules_of(&small).is_empty() && text.contains("OpIMul") && text.lines().count() < 26, "{text}");
}

#[test]
#[cfg_attr(not(unix), ignore = "needs a Unix shell")]
fn there_must_be_a_fault_to_keep_and_the_input_is_never_written() {
    let folder = Folder::new();
    let (input, output) = (folder.write("in.spvasm", read(VALID)), folder.path("out.spv"));
    for (line, cause) in [
        (format!("{input} -o {output} --rule {BROKEN_RULE}"), "does not break"),
        (format!("{input} -o {output} -- true {{}}"), "accepts"),
        (format!("{input} -o {input} -- false {{}}"), "is the input too"),
        (format!("Cargo.toml -o {output} -- false {{}}"), "cannot be split into instructions"),
    ] {
        let refused = spirule(&format!("reduce {line}"));
        assert_eq!(refused.code, 2);
        assert_has(&refused.stderr, cause);
    }
}
