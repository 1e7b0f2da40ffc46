//! Any binaries, one after another, get a verdict each as the stages of a pipeline.
#![no_main]

use std::sync::LazyLock;

use spirule_fuzz::GENERATOR;
use spirule_rules::{PipelineModule, Profile, Selection, Validator, built_in};

/// Without a device, and with one.
static VALIDATORS: LazyLock<[Validator; 2]> = LazyLock::new(|| {
    [None, Some(Profile::named("VP_KHR_roadmap_2026").unwrap().into())].map(|profile| {
        let mut selection = Selection::default();
        (selection.target, selection.profile) = ("vulkan1.4".parse().ok(), profile);
        Validator::new(&built_in::rulebook(), &selection).unwrap()
    })
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let validator = &VALIDATORS[usize::from(*input.get(GENERATOR).unwrap_or(&0)) % 2];
    let stages: Vec<_> =
        spirule_spirv::concatenated(input).into_iter().map(|it| PipelineModule::new("", it)).collect();
    let reports = validator.validate_pipeline(&stages);
    assert_eq!(reports.len(), stages.len());
    for report in reports {
        assert!(report.valid || report.diagnostics.len() + report.omitted > 0, "it is invalid for no reason");
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    spirule_fuzz::mutate(data, size, most, seed)
});
