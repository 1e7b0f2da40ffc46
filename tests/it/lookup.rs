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
