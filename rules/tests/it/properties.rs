//! What must not change a verdict, tried on the example of every rule.

use std::collections::BTreeSet;

use spirule_rules::Validator;
use spirule_spirv::{Category, Module};

use crate::for_each_example;

const BOUND: usize = 3;

/// A linear congruential generator, so that each run tries the same modules.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }
}

/// Each rule that is broken, and where.
fn verdict(
    validator: &Validator,
    words: &[u32],
    bytes: fn(u32) -> [u8; 4],
) -> BTreeSet<(String, Option<usize>)> {
    let report = validator.validate("module", &words.iter().copied().flat_map(bytes).collect::<Vec<_>>());
    report.diagnostics.into_iter().map(|it| (it.rule, it.instruction.map(|place| place.index))).collect()
}

/// The module with its ids shuffled, and `gap` apart.
fn renumbered(module: &Module, gap: u32, random: &mut Random) -> Vec<u32> {
    let mut ids: Vec<u32> = (0..module.bound()).map(|id| id * gap).collect();
    for at in 2..ids.len() {
        ids.swap(at, 1 + random.below(at));
    }
    let mut words = module.words().to_vec();
    words[BOUND] *= gap;
    for instruction in module.instructions() {
        for operand in
            instruction.operands().filter(|it| it.category().uses_id() || it.category() == Category::Result)
        {
            let word = &mut words[instruction.offset() + operand.offset()];
            *word = ids.get(*word as usize).copied().unwrap_or(u32::MAX);
        }
    }
    words
}

#[test]
fn renumbering_ids_and_swapping_bytes_change_no_verdict() {
    let mut random = Random(1);
    for_each_example(|rule, validator, module| {
        let wanted = verdict(validator, module.words(), u32::to_le_bytes);
        assert_eq!(verdict(validator, module.words(), u32::to_be_bytes), wanted, "{rule}, big-endian");
        for gap in [1, 1, 9_973] {
            let words = renumbered(module, gap, &mut random);
            assert_eq!(verdict(validator, &words, u32::to_le_bytes), wanted, "{rule}, with ids {gap} apart");
        }
    });
}

#[test]
fn a_damaged_module_gets_a_verdict_whatever_its_byte_order() {
    let mut random = Random(2);
    for_each_example(|rule, validator, module| {
        for _ in 0..20 {
            let mut words = module.words().to_vec();
            for _ in 0..=random.below(3) {
                let (at, from) = (1 + random.below(words.len() - 1), random.below(words.len()));
                words[at] = [0, u32::MAX, words[from], random.below(module.bound() as usize + 1) as u32]
                    [random.below(4)];
            }
            assert_eq!(
                verdict(validator, &words, u32::to_le_bytes),
                verdict(validator, &words, u32::to_be_bytes),
                "{rule}"
            );
        }
    });
}
