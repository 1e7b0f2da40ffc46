//! Any house rules compile or are refused. After a NUL comes a module for them to run on and to word faults of.
#![no_main]

use std::sync::LazyLock;

use spirule_rules::built_in::{self, Rulebook};
use spirule_rules::{RuleFile, Selection, Validator};

static RULEBOOK: LazyLock<Rulebook> = LazyLock::new(built_in::rulebook);

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (text, module) = input.split_once('\0').unwrap_or((input, ""));
    let mut selection = Selection::default();
    selection.house_rules.push(RuleFile { name: "house.rules".into(), text: text.into() });
    match Validator::new(&RULEBOOK, &selection) {
        Ok(validator) => drop(validator.validate("", module.as_bytes())),
        Err(error) => drop(error.to_string()),
    }
});
