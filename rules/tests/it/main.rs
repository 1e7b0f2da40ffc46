//! Tests of the rules and of their language.

mod api;
mod citations;
mod constants;
mod depth;
mod english;
mod examples;
mod flow;
mod language;
mod layers;
mod pipelines;
mod properties;
mod severities;
mod suite;

use std::collections::{BTreeSet, HashMap};

use spirule_rules::{Validator, built_in};
use spirule_spirv::Module;

fn for_each_example(mut test: impl FnMut(&str, &Validator, &Module)) {
    let (rulebook, mut seen) = (built_in::rulebook(), BTreeSet::new());
    // A validator keeps the checks that it has typed, which takes longer than the comparison.
    let mut validators = HashMap::new();
    for check in rulebook.rules().flat_map(|rule| rule.checks()) {
        for text in check.examples().into_iter().filter(|text| seen.insert(text.clone())) {
            let example = spirule_rules::examples::expand(&rulebook, check, &text).unwrap();
            let selection = spirule_rules::examples::selection(check, &example).unwrap();
            let validator = validators
                .entry((example.target.name().to_owned(), example.flags.clone(), selection.editions.clone()))
                .or_insert_with(|| Validator::new(&rulebook, &selection).unwrap());
            if let Some(module) = validator.load(example.text.as_bytes()) {
                test(check.rule().id(), validator, &module);
            }
        }
    }
    assert!(seen.len() > 500, "only {} examples were found", seen.len());
}
