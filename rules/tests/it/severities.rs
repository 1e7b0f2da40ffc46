//! How loudly each kind of fault is reported, by default, under `--strict` and under `--compat`.

use spirule_rules::{Report, RuleFile, Selection, Severity, Strictness, Validator, built_in, scaffold};

const ERROR: Option<Severity> = Some(Severity::Error);
const WARNING: Option<Severity> = Some(Severity::Warning);

/// Three dynamic indexes into an array of samplers, without the capability for them.
const HABIT: &str = "vulkan1.3: OpDecorate %v DescriptorSet 0; OpDecorate %v Binding 0
    %v = OpVariable %ptr_UniformConstant_a4_sampler UniformConstant; %i = OpIAdd %u32 %u32_1 %u32_1
    %a = OpAccessChain %ptr_UniformConstant_sampler %v %i; %b = OpAccessChain %ptr_UniformConstant_sampler %v %i
    %c = OpAccessChain %ptr_UniformConstant_sampler %v %i";
const HABIT_RULE: &str = "VUID-StandaloneSpirv-SampledImageArrayDynamicIndexing-10128";

fn report(example: &str, choose: impl FnOnce(&mut Selection)) -> Report {
    let rulebook = built_in::rulebook();
    let module = scaffold::expand(rulebook.grammar(), example, "spv1.6".parse().unwrap()).unwrap();
    let mut selection = Selection::default();
    selection.target = Some(module.target);
    choose(&mut selection);
    Validator::new(&rulebook, &selection).unwrap().validate("example", module.text.as_bytes())
}

fn reports(example: &str) -> [Report; 3] {
    let all = [Strictness::Default, Strictness::Strict, Strictness::Compat];
    all.map(|strictness| report(example, |selection| selection.strictness = strictness))
}

#[test]
fn each_kind_of_fault_has_its_severities() {
    for (example, expected) in [
        // A broken sentence that spirv-val enforces, and one that it misses.
        ("%r = OpFAdd %f32 %f32_1 %u32_1", [ERROR, ERROR, ERROR]),
        ("OpSelectionMerge %m None; OpSwitch %u32_1 %m 1 %m 1 %m; %m = OpLabel", [ERROR, ERROR, None]),
        (HABIT, [WARNING, ERROR, None]),
        // A hazard.
        ("%n = OpSpecConstant %u32 0; %t = OpTypeArray %f32 %n", [WARNING, ERROR, None]),
        // What cannot be checked.
        ("OpExtension \"SPV_ACME_unheard_of\"", [WARNING, ERROR, WARNING]),
        // A demand of spirv-val that no document makes.
        ("%r = OpExtInst %f32 %glsl Distance %undef_v2f32 %undef_v3f32", [WARNING, WARNING, ERROR]),
    ] {
        for (report, expected) in reports(example).iter().zip(expected) {
            let loudest = report.diagnostics.iter().map(|it| it.severity).max();
            assert_eq!((loudest, report.valid), (expected, expected != ERROR), "{example}: {report:#?}");
        }
    }
}

#[test]
fn a_tolerated_rule_is_reported_once_with_its_count_and_its_compilers() {
    let [default, strict, _] = reports(HABIT);
    let [warning] = &default.diagnostics[..] else { panic!("{default:#?}") };
    assert_eq!((warning.rule.as_str(), warning.count), (HABIT_RULE, Some(3)));
    assert!(warning.message.contains("glslang"), "{}", warning.message);
    assert!(warning.notes.iter().any(|note| note.message.contains("last of 3")), "{warning:#?}");

    let denied = report(HABIT, |selection| _ = selection.severities.insert(HABIT_RULE.into(), ERROR));
    for report in [strict, denied] {
        assert_eq!(report.diagnostics.iter().map(|it| it.count).collect::<Vec<_>>(), [None; 3]);
        assert!(!report.valid);
    }
}

/// Two house rules that every module breaks. The first has both a hazard and an error.
const HOUSE: &str = r#"
rule ACME-Both
  about "Both."
  on OpMemoryModel
  expect addressing is not Logical else "hazard"
  require addressing is not Logical else "both"
rule ACME-Plain
  about "Plain."
  on OpMemoryModel
  require addressing is not Logical else "plain"
ruleset acme-plain = ACME-*, SPIRV-OpFAdd-01 except ACME-Both, SPIRV-*
  about "All but one."
"#;

fn house(text: &str, severities: &[(&str, Option<Severity>)]) -> Result<Validator, String> {
    let mut selection = Selection::default();
    selection.house_rules.push(RuleFile { name: "house.rules".into(), text: text.into() });
    selection.severities.extend(severities.iter().map(|&(name, severity)| (name.into(), severity)));
    Validator::new(&built_in::rulebook(), &selection).map_err(|error| error.to_string())
}

#[test]
fn the_most_specific_name_sets_a_severity() {
    let module =
        scaffold::expand(built_in::rulebook().grammar(), "OpNop", "spv1.6".parse().unwrap()).unwrap();
    for (severities, expected) in [
        (&[][..], [WARNING, ERROR, ERROR]),
        (&[("hazards", None)], [None, ERROR, ERROR]),
        (&[("ACME-*", None)], [None, None, None]),
        (&[("acme-plain", WARNING)], [WARNING, ERROR, WARNING]),
        (&[("*", WARNING), ("hazards", None)], [None, WARNING, WARNING]),
        (&[("*", None), ("ACME-*", WARNING), ("acme-plain", ERROR)], [WARNING, WARNING, ERROR]),
        (
            &[("ACME-P*", ERROR), ("ACME-Plain", None), ("*-Both", None), ("ACME-B*", WARNING)],
            [WARNING, WARNING, None],
        ),
    ] {
        let report = house(HOUSE, severities).unwrap().validate("example", module.text.as_bytes());
        let severity =
            |message| report.diagnostics.iter().find(|it| it.message == message).map(|it| it.severity);
        assert_eq!(["Hazard", "Both", "Plain"].map(severity), expected, "{severities:?}");
    }
}

#[test]
fn allowing_hazards_does_not_hide_what_was_not_checked() {
    let allowing =
        |example| report(example, |it| _ = it.severities.insert("hazards".into(), None)).diagnostics.len();
    assert_eq!(allowing("%n = OpSpecConstant %u32 0; %t = OpTypeArray %f32 %n"), 0);
    assert_eq!(allowing("OpExtension \"SPV_ACME_unheard_of\""), 1);
}

#[test]
fn a_ruleset_has_the_rules_of_the_files_that_it_names() {
    let rulebook = built_in::rulebook();
    let rulesets = rulebook.rulesets();
    let holding = |id| {
        Vec::from_iter(
            rulesets.iter().filter(|set| set.rules().iter().any(|it| it.id() == id)).map(|set| &set.name),
        )
    };
    assert_eq!(holding("SPIRV-OpAccessChain-16"), ["constants", "hazards"]);
    assert_eq!(holding("SPIRV-Derivatives-04"), ["derivatives", "hazards", "non-uniform"]);
    assert_eq!(holding("spirule-UnwrittenVariable"), ["hazards", "paths"]);
    assert_eq!(holding("VUID-RuntimeSpirv-OpEntryPoint-08743"), ["pipelines"]);
}

#[test]
fn a_name_that_matches_nothing_is_refused_with_a_suggestion() {
    for (name, like) in [
        ("hazard", "try hazards"),
        ("VUID-RuntimeSpriv-*", "try VUID-RuntimeSpirv-*"),
        ("*RuntimeSpriv*", "try *RuntimeSpirv*"),
    ] {
        let error = house("", &[(name, None)]).err().unwrap();
        assert!(error.contains(name) && error.contains(like), "{error}");
    }
    for (text, expected) in [
        ("ruleset ours = ACME-*\n  about \"None.\"", "house.rules:1: no rule has the id ACME-*"),
        ("ruleset hazards = *\n  about \"All.\"", "hazards already names"),
        ("ruleset ours = *", "a ruleset has `about`"),
    ] {
        let error = house(text, &[]).err().unwrap();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn an_id_that_another_rule_covers_is_named_as_idle() {
    let covered = "Vulkan-interfaces-BuiltInInterfaceBlock-03";
    let idle =
        house("", &[(covered, None), (HABIT_RULE, None), ("Vulkan-*", None)]).unwrap().idle_severities();
    assert_eq!(idle, [(covered.into(), "Reported as VUID-StandaloneSpirv-Location-04915.".into())].into());
}

#[test]
fn each_tolerated_habit_has_an_example_that_only_strict_refuses() {
    let rulebook = built_in::rulebook();
    let mut faults = Vec::new();
    for tolerance in rulebook.tolerances() {
        assert!(!tolerance.examples().is_empty(), "no example: {}", tolerance.about());
        for example in tolerance.examples() {
            let [default, strict, compat] = reports(&example);
            let warns = default.diagnostics.iter().any(|it| it.count.is_some() && tolerance.covers(&it.rule));
            if !(warns && default.valid && !strict.valid && compat.valid) {
                let drawn: Vec<_> = default.diagnostics.iter().map(|it| (&it.rule, &it.message)).collect();
                faults.push(format!("{example}\n  draws {drawn:?}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn an_unknown_name_is_quoted_with_the_closest_known_one() {
    for (example, rule, closest) in [
        ("OpExtension \"SPV_KHR_shader_clok\"", "spirule-UnknownExtension", "SPV_KHR_shader_clock"),
        ("%s = OpExtInstImport \"NonSemantic.DebugPrintF\"", "spirule-UnknownInstructionSet", "DebugPrintf"),
    ] {
        let report = report(example, |_| {});
        let [warning] = &report.diagnostics[..] else { panic!("{report:#?}") };
        assert_eq!(warning.rule, rule);
        assert!(
            warning.message.contains(example.split('"').nth(1).unwrap())
                && warning.message.ends_with(closest)
        );
    }
}

#[test]
fn an_extension_that_only_the_grammar_names_is_listed_and_draws_nothing() {
    let [_, strict, _] = reports("OpExtension \"SPV_INTEL_function_pointers\"");
    assert_eq!(strict.diagnostics, []);
    assert_eq!(strict.unknown_documents, ["SPV_INTEL_function_pointers"]);
}

#[test]
fn the_rules_without_a_check_are_named_for_the_modules_that_they_bind() {
    let rulebook = built_in::rulebook();
    let rule = rulebook.rules().find(|rule| {
        let newest = rule.wording(rule.document().default_edition());
        let is_general =
            newest.is_some_and(|it| it.status().name() == "unchecked" && it.section() == "Validation Rules");
        is_general && rule.id().starts_with("SPV_")
    });
    let rule = rule.expect("an extension has a validation rule without a check");
    let declaring = report(&format!("OpExtension {:?}", rule.document().name()), |_| {});
    assert!(declaring.unchecked_rules.iter().any(|id| id == rule.id()), "{declaring:#?}");
    assert_eq!(report("vulkan1.3: OpNop", |_| {}).unchecked_rules, [""; 0]);
    let mesh = report("vulkan1.3 MeshEXT: OpSetMeshOutputsEXT %u32_1 %u32_1", |_| {});
    assert!(mesh.unchecked_rules.iter().any(|id| id.ends_with("-08756")), "{mesh:#?}");
}

#[test]
fn compat_reports_a_straddle_only_where_some_use_has_it_in_a_first_element() {
    // The second element starts 8 bytes past a multiple of 16, and so does the member of `%shifted`.
    let elements = "vulkan1.3: %a = OpTypeRuntimeArray %struct_v2f32; OpDecorate %a ArrayStride 24
        OpMemberDecorate %struct_v2f32 0 Offset 4; OpDecorate %struct_a Block; OpMemberDecorate %struct_a 0 Offset 0
        %v = OpVariable %ptr_StorageBuffer_struct_a StorageBuffer; OpDecorate %v DescriptorSet 0; OpDecorate %v Binding 0";
    let member = "%shifted = OpTypeStruct %struct_v2f32; OpDecorate %shifted Block; OpMemberDecorate %shifted 0 Offset 8
        %p = OpTypePointer PushConstant %shifted; %w = OpVariable %p PushConstant";
    let counts = |example: &str| reports(example).map(|report| report.diagnostics.len());
    assert_eq!(counts(elements), [1, 1, 0]);
    assert_eq!(counts(&format!("{elements}; {member}")), [1, 1, 1]);
}
