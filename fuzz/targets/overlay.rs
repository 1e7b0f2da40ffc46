//! Any ingested document makes an overlay or is refused. After a NUL comes a module for it to judge.
//!
//! The packed overlay must judge as the one that it was packed from, and must be refused once it is damaged.
#![no_main]

use std::collections::BTreeMap;
use std::sync::LazyLock;

use spirule_catalog::{Catalog, Document};
use spirule_rules::built_in::{self, Rulebook};
use spirule_rules::{Selection, Validator};

static RULEBOOK: LazyLock<Rulebook> = LazyLock::new(built_in::rulebook);

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (text, module) = input.split_once('\0').unwrap_or((input, ""));
    let Ok(document) = Document::parse(text) else { return };
    let catalog = Catalog { grammar: built_in::GRAMMAR.into(), documents: vec![document] };
    let Ok(compiled) = RULEBOOK.with_ingested(&catalog, |_| BTreeMap::new()) else { return };
    let mut packed = compiled.to_overlay();
    let unpacked = RULEBOOK.with_overlay(&packed).expect("it was just packed");
    let [before, after] = [compiled, unpacked].map(|rulebook| {
        Validator::new(&rulebook, &Selection::default()).unwrap().validate("", module.as_bytes())
    });
    assert_eq!(before, after);
    let damaged = input.bytes().map(usize::from).sum::<usize>() % packed.len();
    packed[damaged] ^= 1;
    assert!(RULEBOOK.with_overlay(&packed).is_none());
});
