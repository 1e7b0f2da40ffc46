//! Any Vulkan Profiles file is read or refused, and a module gets a verdict on the device that it describes.
#![no_main]

use std::sync::LazyLock;

use spirule_rules::built_in::{self, Rulebook};
use spirule_rules::{Profile, Selection, Validator};

static RULEBOOK: LazyLock<Rulebook> = LazyLock::new(built_in::rulebook);
static MODULE: LazyLock<spirule_spirv::Module> = LazyLock::new(|| {
    let validator = Validator::new(&RULEBOOK, &Selection::default()).unwrap();
    validator.load(include_bytes!("../../examples/cooperative-matrix.spvasm")).unwrap()
});

libfuzzer_sys::fuzz_target!(|input: &str| {
    let Ok(profile) = Profile::parse(input, None) else { return };
    let mut selection = Selection::default();
    selection.profile = Some(profile.into());
    if let Ok(validator) = Validator::new(&RULEBOOK, &selection) {
        validator.validate_module("", &MODULE);
    }
});
