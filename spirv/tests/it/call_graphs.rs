//! What is shared along a call graph gives the same answers as a walk from each entry point.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use spirule_spirv::Facts;
use spirule_spirv::facts::{Entries, StaticUses};

use crate::module;

const FUNCTIONS: u32 = 24;
const GLOBALS: u32 = 60;

/// Each function's callees and globals, and each entry point's function and whether it is a vertex shader.
type Program = (Vec<(Vec<u32>, Vec<u32>)>, Vec<(u32, bool)>);

fn programs() -> impl Strategy<Value = Program> {
    use prop::collection::vec;
    let function = (vec(0..FUNCTIONS, 0..3), vec(0..GLOBALS, 0..8));
    (vec(function, FUNCTIONS as usize), vec((0..FUNCTIONS, any::<bool>()), 1..12))
}

fn text((functions, entries): &Program) -> String {
    let mut text = String::new();
    for (at, (function, is_vertex)) in entries.iter().enumerate() {
        text += &format!(
            "OpEntryPoint {} %f{function} \"{at}\"\n",
            if *is_vertex { "Vertex" } else { "Fragment" }
        );
    }
    text += "%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%p = OpTypePointer Private %void\n";
    text.extend((0..GLOBALS).map(|at| format!("%g{at} = OpVariable %p Private\n")));
    for (at, (callees, globals)) in functions.iter().enumerate() {
        text += &format!("%f{at} = OpFunction %void None %fn\n%l{at} = OpLabel\n");
        text.extend(
            callees
                .iter()
                .zip(0..)
                .map(|(callee, nth)| format!("%r{at}_{nth} = OpFunctionCall %void %f{callee}\n")),
        );
        text.extend(globals.iter().map(|global| format!("OpStore %g{global} %g{global}\n")));
        text += "OpReturn\nOpFunctionEnd\n";
    }
    text
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn shared_sets_match_plain_walks(program in programs()) {
        let module = module(&text(&program));
        let facts = Facts::new(&module);
        let mut uses = StaticUses::new(&facts, |_| true);
        let mut reaching = vec![Vec::new(); FUNCTIONS as usize];
        let mut accessing = vec![Vec::new(); GLOBALS as usize];
        for (entry, &(root, _)) in facts.entry_points().iter().zip(&program.1) {
            let tree = facts.call_graph().postorder([root], |_, _| {});
            let globals: BTreeSet<_> = tree.iter().flat_map(|&function| &program.0[function as usize].1).collect();
            tree.iter().for_each(|&function| reaching[function as usize].push(entry.instruction));
            globals.iter().for_each(|&&global| accessing[global as usize].push(entry.instruction));
            let ids = globals.iter().map(|&&global| facts.global_variables()[global as usize]).collect();
            prop_assert_eq!(uses.of(&facts, entry.function), Some(ids));
        }
        for (function, mut all) in (0..).zip(reaching) {
            prop_assert_eq!(facts.entry_points_reaching(function, Entries::All), Some(&all[..]));
            let mut models = BTreeSet::new();
            all.retain(|&entry| models.insert(facts.entry_point(entry).unwrap().model));
            prop_assert_eq!(facts.entry_points_reaching(function, Entries::OneOfEachKind), Some(&all[..]));
        }
        for (&variable, all) in facts.global_variables().iter().zip(accessing) {
            prop_assert_eq!(facts.entry_points_accessing(variable, Entries::All), Some(&all[..]));
        }
    }
}
