//! How rules and messages read.

use std::fs;
use std::path::Path;
use std::process::Command;

use spirule_engine::Status;
use spirule_rules::{Diagnostic, RuleFile, Selection, Validator, built_in, scaffold};

const MOST_WORDS: usize = 60;

/// What the printer once wrote, and the rule language's own notation.
const JARGON: &[&str] = &[
    "valid if true",
    "the target must not be Vulkan",
    "the like",
    "under the arrays",
    "enclosing function is known",
    "Reported as",
    "for each e ",
    "must be true",
    "whether it is the case",
    "Op*",
    "{",
    "  ",
];

fn english(id: &str) -> String {
    let rulebook = built_in::rulebook();
    let rule = rulebook.rule(id).unwrap();
    rule.english(rule.document().default_edition()).unwrap()
}

fn diagnostics(example: &str) -> Vec<Diagnostic> {
    let rulebook = built_in::rulebook();
    let module = scaffold::expand(rulebook.grammar(), example, "spv1.6".parse().unwrap()).unwrap();
    let mut selection = Selection::default();
    selection.target = Some(module.target);
    Validator::new(&rulebook, &selection).unwrap().validate("example", module.text.as_bytes()).diagnostics
}

fn drawn(example: &str, rule: &str) -> Diagnostic {
    let all = diagnostics(example);
    all.iter().find(|it| it.rule == rule).unwrap_or_else(|| panic!("{rule} is not among {all:#?}")).clone()
}

/// Why a rule's English would trouble a reader.
fn fault(text: &str) -> Option<String> {
    let words: Vec<&str> = text.split([' ', ',', '.']).filter(|word| !word.is_empty()).collect();
    let sentences: Vec<&str> = text.split_inclusive(". ").map(str::trim).collect();
    let is_tautology = |it: &[&str]| it[1] == "is" && it[0] == it[2];
    match JARGON.iter().find(|jargon| text.contains(**jargon)) {
        Some(jargon) => Some(format!("has {jargon:?}")),
        None if text.split(' ').count() > MOST_WORDS => Some("is too long".into()),
        None if !text.ends_with('.') => Some("is no sentence".into()),
        None if text.starts_with("On ") && text.contains(": ") => Some("starts with a trigger".into()),
        None if words.windows(3).any(is_tautology) => Some("says that a thing is itself".into()),
        None => (1..sentences.len())
            .any(|at| sentences[..at].contains(&sentences[at]))
            .then(|| "repeats itself".into()),
    }
}

#[test]
fn each_rule_that_binds_modules_has_plain_english() {
    let (rulebook, mut faults) = (built_in::rulebook(), Vec::new());
    for rule in rulebook.rules() {
        let edition = rule.document().default_edition();
        if rule.wording(edition).is_some_and(|it| it.status() != Status::Informative) {
            let text = rule.english(edition).unwrap_or_default();
            faults.extend(fault(&text).map(|fault| format!("{} {fault}: {text}", rule.id())));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_test_of_english_knows_clumsy_sentences() {
    for text in [
        "If NonUniform is NonUniform, Target must be an object.",
        "It is also valid if true.",
        "On Variables: When the function is known, it must be so.",
        "Opcode must be OpSNegate, the like or OpConvertFToS.",
        "Memory must be an integer. Memory must be an integer.",
        "Reported as SPIRV-OpLoad-02.",
    ] {
        assert!(fault(text).is_some(), "{text}");
    }
}

#[test]
fn each_written_check_has_a_written_sentence() {
    let rulebook = built_in::rulebook();
    let is_unsaid = |rule: &spirule_engine::Rule| {
        let wording = rule.wording(rule.document().default_edition());
        let is_ours =
            |status| matches!(status, Status::Written | Status::Native | Status::Device | Status::Runtime);
        let has_amendment = rule.checks().any(|check| check.says().is_some());
        wording.is_some_and(|it| is_ours(it.status()) && it.says().is_none() && it.covered_by().is_none())
            && !has_amendment
    };
    assert_eq!(rulebook.rules().filter(is_unsaid).map(|rule| rule.id()).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_printer_says_as_much_as_it_can_in_one_sentence() {
    for (id, expected) in [
        ("SPIRV-OpFAdd-02", "Operand 1 and Operand 2 must each have the same type as the result."),
        (
            "SPIRV-Decoration-Location-01",
            "The target of Location must be a variable or a member of a structure.",
        ),
        ("SPIRV-OpImageSampleExplicitLod-04", "Sampled Image must not have Dim set to Buffer."),
        (
            "VUID-TessCoord-TessCoord-04387",
            "TessCoord can be used only in the TessellationEvaluation execution model.",
        ),
        (
            "SPV_KHR_ray_query-OpRayQueryGetIntersectionObjectToWorldKHR-01",
            "Result Type must be a 4-column matrix of 3-component vectors of 32-bit floats.",
        ),
    ] {
        assert_eq!(english(id), expected);
    }
}

#[test]
fn a_headline_states_the_fact_and_a_note_the_condition() {
    let example = "vulkan1.3 Fragment +Geometry: OpDecorate %var_Output_u32 BuiltIn PrimitiveId";
    let diagnostic = drawn(example, "VUID-PrimitiveId-PrimitiveId-04334");
    assert_eq!(
        diagnostic.message,
        "The PrimitiveId variable %var_Output_u32 is in the Output storage class, but must be in Input"
    );
    assert_eq!(
        diagnostic.details,
        ["this applies because the Fragment entry point \"main\" uses PrimitiveId"]
    );
    assert_eq!(diagnostic.help.unwrap(), "declare %var_Output_u32 in the Input storage class");
}

#[test]
fn two_types_are_described_by_how_they_differ() {
    for (example, first, second) in [
        (
            "%r = OpCopyObject %coopA_f32 %undef_coopB_f32",
            "whose Use is MatrixAKHR",
            "whose Use is MatrixBKHR",
        ),
        (
            "%r = OpCopyObject %struct_f32 %undef_struct_u32",
            "member 0 is a 32-bit float",
            "member 0 is a 32-bit unsigned",
        ),
        ("%r = OpCopyObject %img2D %undef_img3D", "whose Dim is 2D", "whose Dim is 3D"),
        ("%t = OpTypeStruct %f32; %r = OpCopyObject %t %undef_struct_f32", "%t", "declared separately as"),
    ] {
        let message = diagnostics(example).pop().unwrap().message;
        assert!(message.contains(first) && message.contains(second), "{message}");
    }
}

#[test]
fn a_type_is_named_once() {
    let message = diagnostics("%r = OpFAdd %a2_f32 %f32_1 %f32_1").remove(0).message;
    assert_eq!(message.matches("%a2_f32").count(), 1, "{message}");
}

#[test]
fn of_many_capabilities_the_nearest_is_named_and_added() {
    let diagnostic = drawn(
        "-GroupNonUniformArithmetic: %r = OpGroupNonUniformIAdd %u32 %u32_3 Reduce %u32_1",
        "SPIRV-Capability-01",
    );
    assert!(!diagnostic.message.contains(" or "), "{}", diagnostic.message);
    assert!(diagnostic.details[0].ends_with("would also do"));
    assert_eq!(diagnostic.help.unwrap(), "add `OpCapability GroupNonUniformArithmetic`");
}

#[test]
fn a_layout_fault_says_which_offset_or_flag_would_do() {
    let block = |offset: u32| {
        format!(
            "vulkan1.0: OpDecorate %s Block; OpMemberDecorate %s 0 Offset 0; OpMemberDecorate %s 1 Offset {offset}
            OpDecorate %v DescriptorSet 0; OpDecorate %v Binding 0; %s = OpTypeStruct %f32 %v4f32
            %p = OpTypePointer Uniform %s; %v = OpVariable %p Uniform"
        )
    };
    let help = |offset| drawn(&block(offset), "Vulkan-interfaces-StandardBufferLayout-08").help.unwrap();
    assert_eq!(
        help(4),
        "make the Offset 16, or pass --scalar-block-layout if your devices have scalarBlockLayout"
    );
    assert_eq!(help(6), "make the Offset 16");
}

#[test]
fn an_opcode_is_shown_as_the_assembly_spells_it() {
    let diagnostic = diagnostics("%r = OpSDotKHR %u32 %f32_1 %f32_1").remove(0);
    let place = diagnostic.instruction.unwrap();
    assert_eq!((&*place.opcode, &*place.text), ("OpSDot", "%r = OpSDotKHR %u32 %f32_1 %f32_1"));
    assert_eq!(place.span.map(|(start, end)| &place.text[start..end]), Some("%f32_1"));
}

#[test]
fn a_house_rule_may_say_what_to_change() {
    let mut selection = Selection::default();
    let text = "rule ACME-Doubles\n  about \"No doubles.\"\n  help \"use a float\"\n  on OpTypeFloat\n  require Width != 64";
    selection.house_rules.push(RuleFile { name: "house.rules".into(), text: text.into() });
    let report =
        Validator::new(&built_in::rulebook(), &selection).unwrap().validate("m", b"%d = OpTypeFloat 64");
    let diagnostic = report.diagnostics.iter().find(|it| it.rule == "ACME-Doubles").unwrap();
    assert_eq!(diagnostic.help.as_deref(), Some("use a float"));
}

#[test]
#[ignore = "needs glslang"]
fn a_fault_in_a_declaration_gets_the_line_of_that_declaration() {
    let head =
        "#version 450\n#extension GL_EXT_scalar_block_layout : require\nlayout(local_size_x = 1) in;\n";
    for (shader, expected) in [
        (
            "layout(binding = 0, scalar) buffer B {\n  vec3 a[]; };\nvoid main() { a[0] = vec3(1); }",
            "vec3 a[]; };",
        ),
        (
            "struct S {\n  float f;\n  vec4 v;\n};\nlayout(binding = 0, scalar) buffer B { S s[2][2]; };\nvoid main() { s[0][0].f = 1; }",
            "vec4 v;",
        ),
    ] {
        let [source, module] =
            ["declared.comp", "declared.spv"].map(|name| Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));
        fs::write(&source, [head, shader].concat()).unwrap();
        assert!(
            Command::new("glslang")
                .args(["-V", "-gVS", "-o"])
                .args([&module, &source])
                .output()
                .unwrap()
                .status
                .success()
        );
        let mut selection = Selection::default();
        selection.target = "vulkan1.3".parse().ok();
        let report = Validator::new(&built_in::rulebook(), &selection)
            .unwrap()
            .validate("m", &fs::read(module).unwrap());
        let lines: Vec<_> = report
            .diagnostics
            .iter()
            .filter_map(|it| Some(it.source.as_ref()?.text.as_ref()?.trim()))
            .collect();
        assert!(lines.contains(&expected), "{lines:?}");
    }
}

#[test]
fn help_never_leads_to_another_fault() {
    let flag =
        drawn("Kernel: OpAtomicFlagClear %var_Workgroup_u32 %u32_2 %u32_2", "SPIRV-OpAtomicFlagClear-02");
    assert_eq!(flag.help.unwrap(), "remove Acquire from the mask");
    let floor = drawn("%r = OpExtInst %u32 %glsl Floor %f32_1", "GLSL.std.450-Floor-02");
    assert!(!floor.help.unwrap().contains("OpConvertFToU"));
}

#[test]
fn an_import_is_not_called_a_set() {
    let example = r#"%one = OpExtInstImport "NonSemantic.ClspvReflection.5"
        %two = OpExtInstImport "NonSemantic.ClspvReflection.5"; %name = OpString "main"
        %kernel = OpExtInst %void %one Kernel %main %name
        %r = OpExtInst %void %two ArgumentWorkgroup %kernel %u32_0 %u32_0 %u32_0"#;
    assert_eq!(
        drawn(example, "NonSemantic.ClspvReflection-ArgumentWorkgroup-01").message,
        "Decl %kernel is from the import %one, but must be from %two, as this instruction is"
    );
}
