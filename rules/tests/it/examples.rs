//! The rule files, against their own examples.

use std::path::Path;

use spirule_rules::{Rulebook, examples};

use crate::for_each_example;

#[test]
fn the_rule_files_have_no_faults() {
    let (_, errors) = Rulebook::from_checkout(Path::new(env!("CARGO_MANIFEST_DIR"))).unwrap();
    assert_eq!(errors, []);
}

#[test]
fn each_written_or_native_check_has_an_example_that_draws_it() {
    let faults = examples::faults(&Rulebook::embedded(), |_| true);
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_compiled_evaluator_agrees_with_the_naive_one() {
    let mut compared = 0;
    for_each_example(|rule, validator, module| {
        compared += validator.compare_evaluators(module).unwrap_or_else(|error| panic!("{rule}: {error}"));
    });
    assert!(compared > 10_000, "only {compared} conditions were compared");
}
