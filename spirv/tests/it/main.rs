mod analyses;
mod call_graphs;
mod corpus;
mod decode;
mod facts;
mod folding;
mod grammar;
mod operands;
mod properties;
mod text;

use std::sync::LazyLock;

use spirule_spirv::{Grammar, Module, Version, assemble};

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../rules/catalog/grammar.txt");
    Grammar::parse(&std::fs::read_to_string(path).unwrap()).unwrap()
});

/// A module with one of each kind of operand.
const SAMPLE: &str = include_str!("sample.spvasm");

fn words(text: &str) -> Vec<u32> {
    assemble(&GRAMMAR, text, Version::new(1, 6)).unwrap().words
}

fn module(text: &str) -> Module<'static> {
    Module::from_words(&GRAMMAR, words(text)).unwrap()
}
