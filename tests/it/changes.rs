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
        broken.iter().map(|it| native(it["name"].as_str().unwrap())).collect::<Vec<_>>(),
        [&WORKGROUP.replace("r3", "r2"), WORKGROUP].map(native)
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

#[test]
fn a_new_requirement_tightens_although_another_rule_checks_it() {
    let changes =
        spirule("changes SPV_KHR_cooperative_matrix@r6 r10 --effect tightened --format json").json();
    assert_eq!(changes["changes"][0]["subjects"][0]["rule"], "SPV_KHR_cooperative_matrix-Dependencies-02");
}

#[test]
fn the_news_since_a_day_narrows_to_an_instruction_or_to_what_modules_use() {
    let news = |flags: &str| spirule(&format!("changes --since 2023-01-01 --format json {flags}")).json();
    let sections = |news: &serde_json::Value| {
        let changes = list(&news["documents"]).iter().flat_map(|it| list(&it["changes"]));
        Vec::from_iter(changes.flat_map(|it| each(&it["subjects"], "section")).map(String::from))
    };
    let (all, ballot, used) =
        (news(""), news("--opcode OpGroupNonUniformBallot"), news(&format!("--used-by {VALID}")));
    let has = |news, section: &str| sections(news).iter().any(|it| it == section);
    assert_eq!([&all, &ballot, &used].map(|it| has(it, "OpGroupNonUniformBallot")), [true, true, false]);
    assert_eq!([&all, &ballot, &used].map(|it| has(it, "OpAccessChain")), [true, false, true]);
    let extensions = |news: &serde_json::Value| {
        each(&news["documents"], "document").iter().any(|it| it.starts_with("SPV_NV"))
    };
    assert_eq!([&all, &used].map(extensions), [true, false]);
    for wrong in [
        "--since yesterday",
        "--since 2023-01-01 --opcode OpNoSuch",
        "1.6r2",
        "1.6r2 1.6r3 --since 2023-01-01",
    ] {
        assert_eq!(spirule(&format!("changes {wrong}")).code, 2, "{wrong}");
    }
}

#[test]
fn a_reworded_sentence_with_no_check_is_listed_as_lapsed() {
    let folder = Folder::new();
    let database = folder.path("catalog.db");
    let page = read("ingest/tests/mirror/core.html");
    let worded = |demand| page.replace("must be a floating-point scalar or vector", demand);
    folder.write("mirror/old.html", worded("must be a scalar or vector of integer type"));
    folder.write("mirror/new.html", worded("must be a scalar or vector of integer type, as a rule"));
    folder.write(
        "mirror/sources.tsv",
        "SPIRV\t1.6r98\told.html\thttps://example.org/\nSPIRV\t1.6r99\tnew.html\thttps://example.org/",
    );
    spirule(&format!("ingest --from {} --db {database}", folder.path("mirror")));
    let changes =
        spirule(&format!("changes 1.6r98 1.6r99 --opcode OpIAdd --format json --db {database}")).json();
    assert!(list(&changes["lapsed"]).iter().any(|id| id == "SPIRV-OpIAdd-01"), "{}", changes["lapsed"]);
}
