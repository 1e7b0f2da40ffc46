//! `changes`, `impact` and `--as-of`, on the embedded catalog.

use serde_json::Value;

use crate::support::*;

const WORKGROUP: &str = "tests/cases/first/nonuniform-workgroup-1.6r3.spvasm";

/// The changes with an effect that were made in a section.
fn in_section<'v>(answer: &'v Value, effect: &str, section: &str) -> Vec<&'v Value> {
    let is_there = |change: &&Value| each(&change["subjects"], "section").contains(&section);
    list(&answer["changes"]).iter().filter(is_there).filter(|change| change["effect"] == effect).collect()
}

#[test]
fn revision_3_took_workgroup_scope_from_non_uniform_operations() {
    let answer = spirule("changes 1.6r2 1.6r3 --format json").json();
    let [scope] = in_section(&answer, "tightened", "OpGroupNonUniformElect")[..] else {
        panic!("not one entry")
    };
    assert!(list(&scope["subjects"]).len() > 30);
    let corrected = list(&scope["subjects"]).iter().filter(|subject| subject["erratum"].is_string());
    let corrected: Vec<_> = corrected.map(|subject| &subject["section"]).collect();
    assert_eq!(corrected, ["OpGroupNonUniformBallot", "OpGroupNonUniformShuffle"]);
    assert_eq!(in_section(&answer, "relaxed", "OpGroupFAdd")[0]["kind"], "removed");
    assert_has(
        in_section(&answer, "relaxed", "SamplerAddressingMode: Repeat")[0]["before"]["check"]
            .as_str()
            .unwrap(),
        "Kernel",
    );
}

#[test]
fn what_only_moved_or_is_implied_is_editorial() {
    let answer = spirule("changes 1.6r2 1.6r3 --format json").json();
    // Image1D, which the later table leaves out, implies Sampled1D.
    assert_eq!(in_section(&answer, "editorial", "Dim: 1D").len(), 1);
    let answer = spirule("changes 1.6r1 1.6r2 --format json").json();
    assert!(!in_section(&answer, "editorial", "Rules for Structured Control-flow Constructs").is_empty());
    let of_rules = list(&answer["changes"]).iter().filter(|change| change["kind"] != "introduced");
    let mut sections = of_rules.flat_map(|change| each(&change["subjects"], "section"));
    assert_eq!(sections.find(|section| section.starts_with("Op")), None);
}

#[test]
fn going_back_relaxes_what_was_tightened() {
    let answer = spirule("changes 1.6r3 1.6r2 --format json").json();
    assert_eq!(in_section(&answer, "relaxed", "OpGroupNonUniformElect").len(), 1);
    assert!(list(&spirule("changes 1.6r3 1.6r3 --format json").json()["changes"]).is_empty());
}

#[test]
fn any_document_compares_and_mistakes_are_named() {
    assert_has(
        &spirule("changes Vulkan@1.3.296 1.4.341 --format markdown").stdout,
        "# Vulkan from 1.3.296 to 1.4.341",
    );
    assert_has(&spirule("changes 1.6r2 1.6r30").stderr, "1.6r3");
    assert_has(&spirule("changes SPIRV@1.6r2 Vulkan@1.4.341").stderr, "one document");
    let feed = spirule("changes 1.6r2 1.6r3 --format atom").stdout;
    assert_eq!(
        roxmltree::Document::parse(&feed)
            .unwrap()
            .descendants()
            .filter(|node| node.has_tag_name("entry"))
            .count(),
        1
    );
}

#[test]
fn impact_names_the_modules_and_the_rule() {
    let output = spirule("impact 1.6r2 1.6r3 tests/cases/first --format json");
    let impact = output.json();
    let broken =
        list(&impact["modules"]).iter().filter(|it| it["valid_before"] == true && it["valid_after"] == false);
    let broken: Vec<_> = broken.collect();
    assert_eq!(
        broken.iter().map(|it| &it["name"]).collect::<Vec<_>>(),
        [&WORKGROUP.replace("r3", "r2"), WORKGROUP]
    );
    assert_has(each(&broken[0]["introduced"], "rule")[0], "OpGroupNonUniform");
    assert_eq!([output.code, spirule(&format!("impact 1.6r2 1.6r3 {VALID}")).code], [1, 0]);
}

#[test]
fn a_date_selects_the_editions_of_that_day() {
    let on = |date| spirule(&format!("validate --as-of {date} --format json {WORKGROUP}"));
    assert_eq!(on("2023-01-01").json()["modules"][0]["editions"]["SPIRV"], "1.6r2");
    assert_eq!([on("2023-01-01").code, on("2024-01-01").code, on("yesterday").code], [0, 1, 2]);
}
