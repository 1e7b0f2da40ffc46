//! Any text assembles or is refused, and the disassembly of what assembles gives the same words again.
#![no_main]

use std::sync::LazyLock;

use spirule_rules::built_in::{self, Rulebook};
use spirule_spirv::{Disassembler, Module, Version, assemble, assembly_text};

static RULEBOOK: LazyLock<Rulebook> = LazyLock::new(built_in::rulebook);

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let assemble = |text: &str| assemble(RULEBOOK.grammar(), text, Version::new(1, 6));
    let Some(text) = assembly_text(input) else { return };
    let Ok(assembly) = assemble(&text).map_err(|error| error.to_string()) else { return };
    let Ok(module) = Module::from_words(RULEBOOK.grammar(), assembly.words) else { return };
    Disassembler::with_names(&module, &assembly.names).module(&module);
    let again = Disassembler::numeric().module(&module);
    let words = assemble(&again).unwrap_or_else(|error| panic!("{error}, in:\n{again}")).words;
    // The header's bound may shrink, and raw words can hide bytes in a string's padding.
    assert!(words[5..] == module.words()[5..] || text.contains('!'), "{again}");
});
