//! Any text is read as hex or refused. A module that was read gives the same words in each other spelling.
#![no_main]

use std::sync::LazyLock;

use spirule_rules::built_in::{self, Rulebook};
use spirule_spirv::Module;

static RULEBOOK: LazyLock<Rulebook> = LazyLock::new(built_in::rulebook);

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(module) = Module::decode(RULEBOOK.grammar(), input) else { return };
    let spell = |word: fn(&u32) -> String| module.words().iter().map(word).collect::<String>();
    for text in [
        spell(|word| format!("{word:#x},\r\n")),
        spell(|word| format!("{word:08x} ")),
        spell(|word| word.to_le_bytes().map(|byte| format!("{byte:#04x} ")).concat()),
        format!("const uint32_t code[] = {{ {} }};", spell(|word| format!("{word}u, "))),
    ] {
        assert_eq!(Module::decode(RULEBOOK.grammar(), text.as_bytes()).unwrap().words(), module.words());
    }
});
