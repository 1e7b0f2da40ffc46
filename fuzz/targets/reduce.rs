//! Any module that decodes shrinks to one that is no larger, and that still breaks the first rule that it broke.
#![no_main]

// The whole crate would bring the search for witnesses.
#[path = "../../suite/src/reduce/mod.rs"]
mod reduce;

use std::convert::Infallible;
use std::sync::LazyLock;

use spirule_rules::{Selection, Validator, built_in};
use spirule_spirv::Module;

static VALIDATOR: LazyLock<Validator> =
    LazyLock::new(|| Validator::new(&built_in::rulebook(), &Selection::default()).unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(module) = VALIDATOR.load(input) else { return };
    let broken =
        |module: &Module| VALIDATOR.validate_module("", module).diagnostics.into_iter().map(|it| it.rule);
    // A module that breaks no rule has to stay so.
    let (first, size) = (broken(&module).next(), module.words().len());
    let is_interesting = |module: &Module| match &first {
        Some(first) => broken(module).any(|rule| rule == *first),
        None => broken(module).len() == 0,
    };
    let Ok(small) = reduce::reduce(module, |module| Ok::<_, Infallible>(is_interesting(module)));
    assert!(small.words().len() <= size && is_interesting(&small));
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    spirule_fuzz::mutate(data, size, most, seed)
});
