//! Any binary gets a verdict. The header's generator word, which no rule reads, picks the selection.
#![no_main]

use std::sync::LazyLock;

use spirule_rules::{Profile, Selection, Strictness, Target, Validator, built_in};
use spirule_spirv::Disassembler;

const HEADER_WORDS: usize = 5;
/// The word that holds the id bound, and the byte at which the generator's starts.
const BOUND: usize = 3;
const GENERATOR: usize = 8;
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

// Most changes to bytes break the framing and stop at the reader, so three in four change whole words or instructions.
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    let mut state = u64::from(seed);
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    };
    let mut words: Vec<_> = data[..size].as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let at = |start: usize| Some(start..start + (*words.get(start)? >> 16) as usize);
    let instructions: Vec<_> = std::iter::successors(at(HEADER_WORDS), |last| at(last.end))
        .take_while(|range| !range.is_empty() && range.end <= words.len())
        .collect();
    if instructions.is_empty() || below(4) == 0 {
        return libfuzzer_sys::fuzzer_mutate(data, size, most);
    }
    let [one, other] = [(); 2].map(|()| instructions[below(instructions.len())].clone());
    let operand = one.end - 1 - below(one.len().max(2) - 1);
    match below(7) {
        0 => drop(words.drain(one)),
        1 => drop(words.splice(other.start..other.start, words[one].to_vec())),
        2 if one.start < other.start => words[one.start..other.end].rotate_left(one.len()),
        3 => {
            words[one.start] =
                words[one.start] & !0xffff | ((words[other.start] & 0xffff) + below(3) as u32) & 0xffff
        }
        4 => words[operand] = words[other.start + below(other.len())],
        _ => words[operand] = below(words[BOUND].clamp(1, 500) as usize) as u32,
    }
    let bytes: Vec<_> = words.into_iter().flat_map(u32::to_le_bytes).take(most).collect();
    data[..bytes.len()].copy_from_slice(&bytes);
    bytes.len()
});
