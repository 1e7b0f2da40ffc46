//! Hazards that constants decide: how far a value is followed, and what looks guilty and is not.

use spirule_rules::{Diagnostic, Selection, Severity, Strictness, Validator, built_in, scaffold};

const DIVISION: &str = "%q = OpUDiv %u32 %undef_u32 %d";
const BY_ZERO: &str = "SPIRV-OpUDiv-05";
const SPECIALIZED: &str = "OpDecorate %n SpecId 7; %n = OpSpecConstant %u32 0";

fn diagnostics(example: &str, choose: impl FnOnce(&mut Selection)) -> Vec<Diagnostic> {
    let rulebook = built_in::rulebook();
    let module = scaffold::expand(rulebook.grammar(), example, "spv1.6".parse().unwrap()).unwrap();
    let mut selection = Selection::default();
    selection.target = Some(module.target);
    choose(&mut selection);
    Validator::new(&rulebook, &selection).unwrap().validate("example", module.text.as_bytes()).diagnostics
}

fn rules(example: &str) -> Vec<String> {
    diagnostics(example, |_| {}).into_iter().map(|it| it.rule).collect()
}

fn guarded(condition: &str, body: &str) -> String {
    format!(
        "OpSelectionMerge %end None; OpBranchConditional {condition} %then %end
        %then = OpLabel; {body}; OpBranch %end; %end = OpLabel"
    )
}

fn looped(body: &str) -> String {
    format!(
        "OpBranch %top; %top = OpLabel; %more = OpCopyObject %bool %undef_bool; OpLoopMerge %out %body None
        OpBranchConditional %more %body %out; %body = OpLabel; {body}; OpBranch %top; %out = OpLabel"
    )
}

#[test]
fn a_zero_is_followed_to_its_use() {
    for zero in [
        "%d = OpCopyObject %u32 %null_u32",
        "%d = OpISub %u32 %u32_3 %u32_3",
        "%d = OpConvertFToU %u32 %f32_0",
        "%d = OpSelect %u32 %false %undef_u32 %u32_0",
        "%v = OpCompositeConstruct %v2u32 %undef_u32 %u32_0; %d = OpCompositeExtract %u32 %v 1",
        "%v = OpCompositeInsert %v2u32 %u32_0 %undef_v2u32 0; %w = OpVectorShuffle %v2u32 %v2u32_1 %v 0 2
            %d = OpCompositeExtract %u32 %w 1",
        "%v = OpVariable %ptr_Function_u32 Function %u32_0; %d = OpLoad %u32 %v",
        "OpStore %var_Function_u32 %u32_1; OpStore %var_Function_u32 %u32_0; %d = OpLoad %u32 %var_Function_u32",
        "%p = OpAccessChain %ptr_Function_u32 %var_Function_a4_u32 %u32_2; OpStore %p %u32_0
            %all = OpLoad %a4_u32 %var_Function_a4_u32; %d = OpCompositeExtract %u32 %all 2",
        "%n = OpSpecConstant %u32 1; %d = OpSpecConstantOp %u32 ISub %n %u32_1",
    ] {
        assert_eq!(rules(&format!("{zero}; {DIVISION}")), [BY_ZERO], "{zero}");
    }
    let in_loop = looped(&format!("%d = OpLoad %u32 %var_Function_u32; {DIVISION}"));
    assert_eq!(rules(&format!("OpStore %var_Function_u32 %u32_0; {in_loop}")), [BY_ZERO]);
    let one_component = "%v = OpCompositeConstruct %v2u32 %undef_u32 %u32_0; %q = OpUDiv %v2u32 %v2u32_1 %v";
    assert_eq!(rules(one_component), [BY_ZERO]);
}

#[test]
fn what_only_looks_like_a_division_by_zero_draws_nothing() {
    let (clear, load) = ("OpStore %var_Function_u32 %u32_0", "%d = OpLoad %u32 %var_Function_u32");
    let (set, unknown) = ("OpStore %var_Function_u32 %u32_1", "%c = OpCopyObject %bool %undef_bool");
    let helper = "%takes = OpTypeFunction %void %ptr_Function_u32; %f = OpFunction %void None %takes
        %p = OpFunctionParameter %ptr_Function_u32; %start = OpLabel; OpStore %p %u32_1; OpReturn; OpFunctionEnd";
    let divider = "%f = OpFunction %void None %fn; %start = OpLabel; %q = OpUDiv %u32 %u32_1 %u32_0; OpReturn; OpFunctionEnd";
    for example in [
        format!("{clear}; {load}; %c = OpINotEqual %bool %d %u32_0; {}", guarded("%c", DIVISION)),
        format!("{SPECIALIZED}; %d = OpCopyObject %u32 %n; %c = OpUGreaterThan %bool %d %u32_0; {}", guarded("%c", DIVISION)),
        format!("{clear}; {load}; %e = OpINotEqual %bool %d %u32_0; %c = OpLogicalAnd %bool %undef_bool %e; {}", guarded("%c", DIVISION)),
        format!("%d = OpExtInst %u32 %glsl UMax %u32_0 %u32_1; {DIVISION}"),
        format!("{clear}; {unknown}; {}; {load}; {DIVISION}", guarded("%c", set)),
        format!("{clear}; {}", looped(&format!("{load}; {DIVISION}; {set}"))),
        format!("{clear}; %r = OpFunctionCall %void %f %var_Function_u32; {load}; {DIVISION}; {helper}"),
        format!("{}; {divider}", guarded("%false", "%r = OpFunctionCall %void %f")),
        "OpSelectionMerge %end None; OpSwitch %u32_1 %end 2 %two; %two = OpLabel; %q = OpUDiv %u32 %u32_1 %u32_0
            OpBranch %end; %end = OpLabel"
            .into(),
    ] {
        assert_eq!(rules(&example), [""; 0], "{example}");
    }
}

#[test]
fn a_default_only_warns_and_a_given_value_counts_as_a_constant() {
    let example = format!("{SPECIALIZED}; %d = OpCopyObject %u32 %n; {DIVISION}");
    let strictly = |value: Option<&str>| {
        diagnostics(&example, |selection| {
            selection.strictness = Strictness::Strict;
            selection.spec_constants.extend(value.map(|value| (7, value.into())));
        })
    };
    let [at_default] = &strictly(None)[..] else { panic!() };
    assert_eq!(at_default.severity, Severity::Warning);
    assert!(at_default.message.contains("defaults"), "{}", at_default.message);
    assert_eq!(strictly(Some("0"))[0].severity, Severity::Error);
    assert!(strictly(Some("4")).is_empty());
}

#[test]
fn a_broken_demand_on_a_folded_value_is_an_error_only_where_it_runs() {
    let report = "%kind = OpIAdd %u32 %u32_127 %u32_1; %r = OpReportIntersectionKHR %bool %f32_1 %kind";
    let severities = |condition| {
        let example = format!("vulkan1.3 IntersectionKHR: {}", guarded(condition, report));
        Vec::from_iter(diagnostics(&example, |_| {}).iter().map(|it| it.severity))
    };
    assert_eq!((severities("%true"), severities("%false")), (vec![Severity::Error], vec![]));
}

#[test]
fn a_finding_shows_the_store_that_gave_the_value() {
    let example = format!("OpStore %var_Function_u32 %u32_0; %d = OpLoad %u32 %var_Function_u32; {DIVISION}");
    let [found] = &diagnostics(&example, |_| {})[..] else { panic!() };
    assert_eq!(
        Vec::from_iter(found.notes.iter().map(|it| &it.instruction.opcode[..])),
        ["OpLoad", "OpStore"]
    );
    assert!(diagnostics(&example, |selection| selection.strictness = Strictness::Compat).is_empty());
}

#[test]
fn a_format_is_read_as_its_client_reads_it() {
    let debug = |format: &str, arguments: &str| {
        rules(&format!(
            "%set = OpExtInstImport \"NonSemantic.DebugPrintf\"; %format = OpString \"{format}\"
            %r = OpExtInst %void %set DebugPrintf %format {arguments}"
        ))
    };
    for (format, arguments) in [
        ("100%% of %1.2v3f", "%v3f32_1"),
        ("%ul %lx %d", "%u64_1 %u64_1 %true"),
        ("%*d", ""),
        ("%", ""),
        ("é%u", "%u32_1 %f32_1"),
    ] {
        assert_eq!(debug(format, arguments), [""; 0], "{format}");
    }
    assert_eq!(debug("%d %d", "%u32_1"), ["NonSemantic.DebugPrintf-DebugPrintf-04"]);
    for (format, argument) in [("%f", "%v3f32_1"), ("%v2f", "%v3f32_1"), ("%f", "%u32_1"), ("%u", "%u64_1")] {
        assert_eq!(debug(format, argument), ["NonSemantic.DebugPrintf-DebugPrintf-06"], "{format}");
    }
}
