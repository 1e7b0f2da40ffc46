use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use spirule_spirv::facts::Entries;
use spirule_spirv::{Disassembler, Dominators, Facts, Graph, Module, Version, assemble};

use crate::{GRAMMAR, SAMPLE, words};

fn read_all_facts(module: &Module) {
    let facts = Facts::new(module);
    let disassembler = Disassembler::new(module);
    let _ = (facts.built_ins(), facts.control_flow(), facts.entry_points_reaching(0, Entries::OneOfEachKind));
    for instruction in module.instructions() {
        let _ = (facts.source_line(instruction.index()), disassembler.instruction(instruction));
        for id in instruction.used_ids() {
            let _ = (
                facts.users(id),
                facts.entry_points_using(id, Entries::All),
                facts.signed_constant_value(id),
            );
            let _ = (facts.source_text(id), facts.members(id), facts.data_type(id));
        }
    }
}

/// Whether a path from node 0 or 1 reaches `goal` without passing `avoided`.
fn reaches(graph: &Graph, goal: u32, avoided: Option<u32>) -> bool {
    let (mut seen, mut stack) = (Vec::from_iter(avoided), vec![0, 1]);
    while let Some(node) = stack.pop() {
        if !seen.contains(&node) {
            seen.push(node);
            stack.extend(graph.edges(node));
        }
    }
    Some(goal) != avoided && seen.contains(&goal)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_corrupt_module_is_refused_or_round_trips(
        changes in vec((any::<Index>(), prop_oneof![4 => 1..45u32, 1 => any::<u32>()], any::<bool>()), 1..4),
    ) {
        let mut corrupt = words(SAMPLE);
        for (place, value, keeps_count) in changes {
            let at = 5 + place.index(corrupt.len() - 5);
            corrupt[at] = value | if keeps_count { corrupt[at] & 0xFFFF_0000 } else { 0 };
        }
        let swapped: Vec<u8> = corrupt.iter().flat_map(|word| word.to_be_bytes()).collect();
        let decoded = Module::from_words(&GRAMMAR, corrupt.clone());
        let unswapped = Module::decode(&GRAMMAR, &swapped);
        prop_assert_eq!(decoded.as_ref().map(Module::words), unswapped.as_ref().map(Module::words));
        if let Ok(module) = decoded {
            read_all_facts(&module);
            // A result outside this range is renumbered.
            if module.instructions().filter_map(|it| it.result()).all(|id| (1..0x3F_FFFF).contains(&id)) {
                prop_assert_eq!(&words(&Disassembler::numeric().module(&module))[5..], &corrupt[5..]);
            }
        }
    }

    #[test]
    fn corrupt_text_is_refused_at_a_line_that_it_has(place: Index, cut in 0..9usize, inserted in "[ \"\\\\%!=;|.0-9a-zé\n-]{0,4}") {
        let mut text: Vec<char> = SAMPLE.chars().collect();
        let at = place.index(text.len());
        text.splice(at..(at + cut).min(text.len()), inserted.chars());
        let text = String::from_iter(text);
        if let Err(error) = assemble(&GRAMMAR, &text, Version::new(1, 0)) {
            prop_assert!(error.line as usize <= text.lines().count());
        }
    }

    #[test]
    fn dominators_meet_their_definition(edges in vec((0..10u32, 0..10u32), 0..24)) {
        let graph = Graph::new(10, &edges);
        let dominators = Dominators::new(&graph, &graph.reversed(), [0, 1]);
        for (above, below) in (0..10).flat_map(|above| (0..10).map(move |below| (above, below))) {
            let expected = reaches(&graph, below, None) && !reaches(&graph, below, Some(above));
            prop_assert_eq!(dominators.dominates(above, below), expected, "{} over {}", above, below);
        }
    }
}
