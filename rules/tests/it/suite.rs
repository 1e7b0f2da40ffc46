//! The whole suite, as the optimised binary writes it to `SPIRULE_SUITE`.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use serde_json::Value;
use spirule_rules::{Selection, Validator, built_in};

fn manifest() -> (PathBuf, Value) {
    let folder = PathBuf::from(std::env::var_os("SPIRULE_SUITE").unwrap());
    let manifest = serde_json::from_slice(&std::fs::read(folder.join("manifest.json")).unwrap()).unwrap();
    (folder, manifest)
}

#[test]
#[ignore = "needs a suite in SPIRULE_SUITE"]
fn nearly_every_rule_has_a_pair_and_most_are_broken_alone() {
    let (_, manifest) = manifest();
    let [pairs, without] = ["pairs", "without"].map(|field| manifest[field].as_array().unwrap());
    let paired = pairs.iter().map(|pair| pair["rule"].as_str()).collect::<BTreeSet<_>>().len();
    let alone = pairs.iter().filter(|pair| pair["also"][0].is_null()).count();
    assert!(
        paired * 100 >= (paired + without.len()) * 95,
        "{paired} rules have a pair, and {} none",
        without.len()
    );
    assert!(alone * 100 >= pairs.len() * 85, "{alone} of {} pairs break their rule alone", pairs.len());
}

#[test]
#[ignore = "needs a suite in SPIRULE_SUITE"]
fn each_core_and_standalone_rule_and_each_amendment_has_its_modules_or_a_recorded_reason() {
    let (_, manifest) = manifest();
    let [without, amendments] = ["without", "amendments"].map(|field| manifest[field].as_array().unwrap());
    let rule = |entry: &Value| entry["rule"].as_str().unwrap().to_owned();
    let is_held =
        |entry: &&Value| ["SPIRV-", "VUID-StandaloneSpirv-"].iter().any(|it| rule(entry).starts_with(it));
    let is_unexplained =
        |entry: &&Value| entry["reason"].as_str().is_some_and(|it| it.starts_with("The search found"));
    let lacking: Vec<_> =
        without.iter().filter(is_held).chain(amendments).filter(is_unexplained).map(rule).collect();
    assert!(lacking.is_empty(), "see \"When a rule has no pair\" in docs/writing-rules.md: {lacking:?}");
    assert!(amendments.iter().filter(|it| it["valid"].is_string()).count() >= 100);
}

#[test]
#[ignore = "needs a suite in SPIRULE_SUITE"]
fn the_evaluators_agree_on_every_witness() {
    let ((folder, manifest), mut validators, mut compared) = (manifest(), HashMap::new(), 0);
    let entries = ["pairs", "amendments"].into_iter().flat_map(|field| manifest[field].as_array().unwrap());
    for pair in entries.filter(|it| it["valid"].is_string()) {
        let validator = validators.entry(pair["args"][1].as_str().unwrap()).or_insert_with_key(|target| {
            let mut selection = Selection::default();
            selection.target = Some(target.parse().unwrap());
            Validator::new(&built_in::rulebook(), &selection).unwrap()
        });
        for name in ["invalid", "valid"].into_iter().filter_map(|field| pair[field].as_str()) {
            if let Some(module) = validator.load(&std::fs::read(folder.join(name)).unwrap()) {
                compared +=
                    validator.compare_evaluators(&module).unwrap_or_else(|fault| panic!("{name}: {fault}"));
            }
        }
    }
    assert!(compared > 1_000_000, "only {compared} conditions were compared");
}
