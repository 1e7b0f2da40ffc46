//! The documented API, as a program outside spirule uses it.

use std::sync::{Arc, LazyLock};

use spirule_rules::built_in::{self, Rulebook};
use spirule_rules::{PipelineModule, Requirements, Selection, Validator};
use spirule_spirv::{Version, assemble};

const VALID: &str = include_str!("../../../examples/scale.spvasm");

static RULEBOOK: LazyLock<Rulebook> = LazyLock::new(built_in::rulebook);

#[test]
fn a_rulebook_may_be_held_in_any_pointer() {
    let (selection, shared) = (Selection::default(), Arc::new(built_in::rulebook()));
    for validator in [Validator::new(&RULEBOOK, &selection), Validator::new(&shared, &selection)] {
        assert!(validator.unwrap().validate("a", VALID.as_bytes()).valid);
    }
    assert!(Requirements::of(&RULEBOOK, &selection, "a", VALID.as_bytes()).unwrap().is_ok());
}

#[test]
fn words_give_the_report_of_their_bytes_and_are_never_taken_for_text() {
    let validator = Validator::new(&RULEBOOK, &Selection::default()).unwrap();
    let words = assemble(validator.rulebook().grammar(), VALID, Version::new(1, 3)).unwrap().words;
    let bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_be_bytes()));
    assert_eq!(validator.validate_words("a", &words), validator.validate("a", &bytes));

    let padded = format!("{VALID}   ");
    let text = Vec::from_iter(padded.as_bytes().as_chunks().0.iter().map(|&it| u32::from_ne_bytes(it)));
    let alone = validator.validate_words("a", &text);
    let staged = validator.validate_pipeline(&[PipelineModule::from_words("a", &text)]).remove(0);
    for report in [alone, staged] {
        assert!(!report.valid && report.diagnostics[0].message.contains("magic number"));
    }
}
