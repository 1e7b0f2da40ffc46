//! Any binary gets a verdict. The header's generator word, which no rule reads, picks the selection.
#![no_main]

use std::sync::LazyLock;

use spirule_fuzz::GENERATOR;
use spirule_rules::{Profile, Selection, Strictness, Target, Validator, built_in};
use spirule_spirv::Disassembler;

/// Comparing the evaluators costs as much as many validations, so one input in so many gets it.
const COMPARED: usize = 64;

/// One for each target, in their order, then one with a device and a specialization constant.
static VALIDATORS: LazyLock<Vec<Validator>> = LazyLock::new(|| {
    let mut selections = vec![Selection::default(); Target::ALL.len() + 1];
    for (selection, target) in selections.iter_mut().zip(Target::ALL) {
        (selection.target, selection.strictness) = (Some(*target), Strictness::Strict);
    }
    let on_device = selections.last_mut().unwrap();
    on_device.profile = Some(Profile::named("VP_KHR_roadmap_2026").unwrap().into());
    on_device.spec_constants.insert(0, "7".into());
    selections.iter().map(|selection| Validator::new(&built_in::rulebook(), selection).unwrap()).collect()
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let validator = &VALIDATORS[usize::from(*input.get(GENERATOR).unwrap_or(&0)) % VALIDATORS.len()];
    let report = validator.validate("", input);
    assert!(report.valid || !report.diagnostics.is_empty(), "it is invalid for no reason");
    let is_compared = input.iter().map(|&byte| usize::from(byte)).sum::<usize>() % COMPARED == 0;
    if let Some(module) = is_compared.then(|| validator.load(input)).flatten() {
        Disassembler::new(&module).module(&module);
        validator.compare_evaluators(&module).unwrap();
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    spirule_fuzz::mutate(data, size, most, seed)
});
