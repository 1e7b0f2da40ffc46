//! The rule files, against their own examples.

use std::path::Path;

use spirule_rules::{Severity, Validator, built_in, examples, scaffold};

use crate::for_each_example;

#[test]
fn the_rule_files_have_no_faults() {
    let (_, errors) = built_in::from_checkout(Path::new(env!("CARGO_MANIFEST_DIR"))).unwrap();
    assert_eq!(errors, []);
}

#[test]
fn each_written_or_native_check_has_an_example_that_draws_it() {
    let faults = examples::faults(&built_in::rulebook(), |_| true);
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn each_legal_example_draws_no_error() {
    let (rulebook, text, mut faults) = (built_in::rulebook(), include_str!("../legal.txt"), String::new());
    let lines: Vec<_> = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    assert!(!lines.is_empty());
    for short in lines.chunk_by(|_, next| next.starts_with(' ')).map(|lines| lines.join("\n")) {
        let example = scaffold::expand(rulebook.grammar(), &short, "spv1.6".parse().unwrap()).unwrap();
        let validator = Validator::new(&rulebook, &examples::stated_selection(&example).unwrap()).unwrap();
        let report = validator.validate("example", example.text.as_bytes());
        if let Some(error) = report.diagnostics.iter().find(|it| it.severity == Severity::Error) {
            faults += &format!("{short}\n  draws {}: {}\n", error.rule, error.message);
        }
    }
    assert!(faults.is_empty(), "{faults}");
}

#[test]
fn the_compiled_evaluator_agrees_with_the_naive_one() {
    let mut compared = 0;
    for_each_example(|rule, validator, module| {
        compared += validator.compare_evaluators(module).unwrap_or_else(|error| panic!("{rule}: {error}"));
    });
    assert!(compared > 10_000, "only {compared} conditions were compared");
}
