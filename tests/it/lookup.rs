//! `rule`, `search`, `explain`, `specs` and `coverage`, on the embedded catalog.

use crate::support::*;

#[test]
fn a_rule_says_which_of_its_breaches_are_tolerated() {
    let rule = spirule("rule SPIRV-Decoration-Restrict-01 --format json").json();
    assert_eq!(rule["severities"], serde_json::json!(["error", "warning"]));
    assert_has(rule["tolerated"][0].as_str().unwrap(), "members of a buffer");
}

#[test]
fn a_rule_comes_with_its_check_and_history_and_one_note() {
    let output = spirule(&format!("rule {BROKEN_RULE} --format json"));
    let rule = output.json();
    assert_eq!((&rule["status"], &rule["severities"][0]), (&"derived".into(), &"error".into()));
    assert!(rule["text"].is_null() && !list(&rule["history"]).is_empty());
    assert_has(rule["checks"][0]["source"].as_str().unwrap(), "require");
    assert_eq!(output.stderr.matches("spirule ingest").count(), 1);
    assert_has(&spirule(&format!("rule {BROKEN_RULE}")).stdout, rule["check"].as_str().unwrap());
}

#[test]
fn a_mistyped_id_gets_suggestions() {
    let output = spirule("rule SPIRV-OpMatrixTimesScaler-03");
    assert_eq!(output.code, 2);
    assert_has(&output.stderr, &format!("try {BROKEN_RULE}"));
    assert_has(&spirule("rule OpBitcats").stderr, "try OpBitcast");
}

#[test]
fn an_instruction_lists_the_rules_of_every_document() {
    let rules = spirule("rule OpBitcast --format json").json();
    let documents = each(&rules["rules"], "document");
    assert!(documents[0] == "SPIRV" && documents.contains(&"SPV_KHR_cooperative_matrix"), "{documents:?}");
    assert!(
        each(&spirule("rule OpAtomicLoad --format json").json()["rules"], "document").contains(&"Vulkan")
    );
}

#[test]
fn a_shown_example_breaks_its_rule() {
    let rules = spirule("search --status written --opcode OpBitcast --format json").json();
    let details =
        each(&rules["rules"], "id").into_iter().map(|id| spirule(&format!("rule {id} --format json")).json());
    let rule = details.into_iter().find(|rule| rule["example"].is_object()).unwrap();
    let [target, assembly] = ["target_env", "assembly"].map(|field| rule["example"][field].as_str().unwrap());
    assert_has(
        &piped(&format!("validate --target-env {target} -"), assembly).stdout,
        rule["id"].as_str().unwrap(),
    );
}

#[test]
fn search_filters_and_pages() {
    let search = |flags| {
        spirule(&format!("search components --document SPIRV --status derived --format json {flags}")).json()
    };
    let (both, second) = (search("--limit 2"), search("--limit 1 --offset 1"));
    assert_eq!(each(&both["rules"], "id")[1..], each(&second["rules"], "id"));
    assert_eq!(each(&both["rules"], "status"), ["derived"; 2]);
    assert!(both["total"].as_u64() > Some(50));
    assert_has(&spirule("search --status done").stderr, "unchecked");
    assert_eq!(spirule("search xylophone").stdout, "no match\n");
}

#[test]
fn explain_ranks_each_message_of_a_log() {
    let log = "[1/3] Building\n\
               a.mlir:4:8: error: 'spirv.MatrixTimesScalar' op failed to verify that all of {matrix, scalar} have same element type\n\
               Validation Error: [ VUID-StandaloneSpirv-None-04636 ] vkCreateShaderModule(): bad scope\n\
               error: line 9: the pointer's pointee and the stored object differ in type\n  OpStore %a %b\n\n\
               ld: error: cannot open libfoo.so: permission denied\n";
    let answer = piped("explain --format json", log).json();
    let found: Vec<_> =
        list(&answer["messages"]).iter().map(|message| each(&message["rules"], "id")).collect();
    assert!(
        found[0].contains(&BROKEN_RULE) && found[2].iter().any(|id| id.starts_with("SPIRV-OpStore-")),
        "{found:?}"
    );
    assert_eq!((&found[1], &found[3], found.len()), (&vec!["VUID-StandaloneSpirv-None-04636"], &vec![], 4));
    let missing =
        "error: line 6: the module lacks one of these capabilities: Matrix\n  %m = OpTypeMatrix %v 3";
    assert_has(&piped("explain", missing).stdout, "SPIRV-Capability-01");
    assert_has(&spirule("explain the weather is nice today").stdout, "no match");
}

#[test]
fn coverage_adds_up() {
    let core = &spirule("coverage SPIRV --format json").json()["documents"][0];
    let sum = |counts: &mut dyn Iterator<Item = &serde_json::Value>| {
        counts.map(|count| count.as_u64().unwrap()).sum::<u64>()
    };
    assert_eq!(core["rules"], sum(&mut core["statuses"].as_object().unwrap().values()));
    assert_eq!(core["rules"], sum(&mut list(&core["sections"]).iter().map(|section| &section["rules"])));
    assert_eq!(spirule("coverage --format json").json()["documents"][0]["statuses"], core["statuses"]);
    assert_has(&spirule("specs").stdout, "1.6r5 1.6r6*");
}

#[test]
fn search_splits_names_at_their_capitals() {
    for (words, found) in [
        ("bitcast", "-OpBitcast-"),
        ("atomic exchange", "-OpAtomicExchange-"),
        ("cooperative matrix bitcast", "cooperative_matrix-OpBitcast-"),
        ("the nonuniform ballot", "-OpGroupNonUniformBallot"),
    ] {
        assert_has(each(&spirule(&format!("search {words} --format json")).json()["rules"], "id")[0], found);
    }
}

#[test]
fn rule_takes_any_name_in_any_spelling_and_narrows_by_target() {
    let service = Service::start("");
    let ids =
        |line: &str| each(&spirule(&format!("rule {line} --format json")).json()["rules"], "id").join(" ");
    for (name, found) in [
        ("MakePointerVisible", "SPIRV-MemoryOperands-MakePointerVisible-01"),
        ("makepointervisiblekhr", "SPIRV-MemoryOperands-MakePointerVisible-01"),
        ("Scope", "SPIRV-Scope-01"),
        ("bitcast", "SPIRV-OpBitcast-01"),
        ("spirv.GL.FMix", "GLSL.std.450-FMix-01"),
        ("spirv.CL.fma", "OpenCL.std-fma-01"),
        ("SPIRV.KHR.COOPERATIVEMATRIXLOAD", "-OpCooperativeMatrixLoadKHR-"),
        ("spirv.GlobalVariable", "SPIRV-OpVariable-"),
        ("SPV_KHR_ray_query", "SPV_KHR_ray_query-"),
    ] {
        assert_has(&ids(name), found);
    }
    assert_eq!(spirule("rule spirv-opbitcast-01 --format json").json()["id"], "SPIRV-OpBitcast-01");
    assert_has(&spirule("rule spirv.Bitcats").stderr, "try OpBitcast");
    for (target, has_vulkan) in [("vulkan1.3", true), ("opencl2.2", false), ("spv1.6", false)] {
        let listed = ids(&format!("OpAtomicLoad --target-env {target}"));
        assert_eq!(listed.contains("VUID-"), has_vulkan);
        let answer = service.get(&format!("/v1/rules?opcode=spirv.AtomicLoad&target_env={target}&limit=500"));
        assert_eq!(each(&answer.json()["rules"], "id").join(" "), listed);
    }
    assert_has(
        &spirule("rule VUID-StandaloneSpirv-None-04636 --target-env opencl2.2").stderr,
        "does not apply",
    );
}

#[test]
fn a_rule_starts_with_its_sentence_and_says_it_once() {
    for id in [BROKEN_RULE, "SPIRV-OpBitcast-08", "SPIRV-UniversalValidationRules-21"] {
        let (rule, text) =
            (spirule(&format!("rule {id} --format json")).json(), spirule(&format!("rule {id}")).stdout);
        let english = rule["check"].as_str().unwrap();
        assert!(text.split_once("\n\n").unwrap().1.starts_with(english), "{text}");
        assert_eq!(text.matches(english).count(), 1, "{text}");
    }
}

/// The words of the messages are ours. Their wrapping is the validation layers'.
#[test]
fn explain_looks_inside_a_validation_layers_message() {
    let fault = "The scalar is not of the matrix's component type\n  %r = OpMatrixTimesScalar %m %a %b\n";
    let umbrella = "VUID-VkShaderModuleCreateInfo-pCode-08737";
    let call = "vkCreateShaderModule(): pCreateInfo->pCode (spirv-val produced an error):";
    let states = |vuid: &str| {
        format!("The Vulkan spec states: The code is to be valid (https://example.org/spec.html#{vuid})")
    };
    let (heading, end) =
        (format!("Validation Error: [ {umbrella} ] | MessageID = 0xa5625282"), states(umbrella));
    let again =
        "Command to reproduce:\n\tspirv-val <input.spv> --relax-block-layout --target-env vulkan1.3\n";
    let vuid = "VUID-StandaloneSpirv-None-04636";
    let wrapped = [
        (format!("{call}\n{fault}{again}\n{end}"), BROKEN_RULE),
        (format!("[app] validation: {call}\n{fault}"), BROKEN_RULE),
        (
            format!("{heading}\n{call}\n{fault}\n{again}\n{end}\nObjects: 1\n    [0] VkDevice 0x1"),
            BROKEN_RULE,
        ),
        (format!("{heading} | {call}\n{fault}.\n{end}"), BROKEN_RULE),
        (
            format!(
                "{heading} | vkCreateShaderModule(): pCreateInfo->pCode is not valid SPIR-V: {fault}. {end}"
            ),
            BROKEN_RULE,
        ),
        (
            format!(
                "Validation Error: [ UNASSIGNED-CoreValidation-Shader-InconsistentSpirv ] | SPIR-V module not valid: {fault}"
            ),
            BROKEN_RULE,
        ),
        (format!("{heading}\n{call}\n[{vuid}] Bad scope\n  OpControlBarrier %a %b %c\n{end}"), vuid),
        (format!("{call}\nBad scope\n  OpControlBarrier %a %b %c\n{}", states(vuid)), vuid),
        (format!("vkCreateGraphicsPipelines(): a stage has a bad scope.\n{}", states(vuid)), vuid),
    ];
    let log: String = wrapped.iter().map(|(message, _)| format!("frame 1\n{message}\n")).collect();
    let folder = Folder::new();
    write_database(&folder.path("catalog.db"));
    for (log, flags) in
        [(log.replace('\n', "\r\n"), String::new()), (log, format!("--db {}", folder.path("catalog.db")))]
    {
        let answer = piped(&format!("explain --format json {flags}"), log).json();
        let first = list(&answer["messages"])
            .iter()
            .map(|it| (it["rules"][0]["id"].as_str(), it["is_guess"] == true));
        let expected = wrapped.iter().map(|(_, rule)| (Some(*rule), *rule != vuid));
        assert_eq!(Vec::from_iter(first), Vec::from_iter(expected), "{answer}");
    }
}

#[test]
fn explain_looks_past_the_instruction_at_which_a_whole_module_is_blamed() {
    let log = "error: line 9: Two members of a block overlap: the offset of one lies inside the other\n  %s = OpTypeStruct %a %b\n\
               error: line 3: This needs one of these extensions: SPV_KHR_no_integer_wrap_decoration\n  OpDecorate %a NoSignedWrap\n";
    let answer = piped("explain --format json", log).json();
    let [overlap, extension] = [0, 1].map(|at| &answer["messages"][at]["rules"][0]);
    assert_eq!([&overlap["status"], &extension["status"]], ["native", "grammar"], "{answer}");
}

#[test]
fn explain_tells_operands_apart_and_says_no_match_to_other_tools() {
    let messages = [
        ("'spirv.IAdd' op result #0 must be integer, but got 'f32'", Some("SPIRV-OpIAdd-01")),
        ("'spirv.IAdd' op operand #1 must be integer, but got 'f32'", Some("SPIRV-OpIAdd-02")),
        (
            "Value is of another type than the result\n  %r = OpAtomicAnd %uint %p %s %m %float_1",
            Some("SPIRV-OpAtomicAnd-02"),
        ),
        ("use of undeclared identifier 'result'", None),
        ("expected ';' after expression", None),
        ("no matching function for call to 'load'", None),
        ("cannot convert from 'const float' to 'int'", None),
        ("linker command failed with exit code 1", None),
        ("mismatched types", None),
        ("unused variable 'index' [-Wunused-variable]", None),
        ("'arith.addi' op requires the same type for all operands and results", None),
    ];
    let log: String = messages.iter().map(|(message, _)| format!("a.c:1:2: error: {message}\n")).collect();
    let answer = piped("explain --format json", log).json();
    let first = list(&answer["messages"]).iter().map(|it| it["rules"][0]["id"].as_str());
    assert_eq!(Vec::from_iter(first), messages.map(|it| it.1));
}
