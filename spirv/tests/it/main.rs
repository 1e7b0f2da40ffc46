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

const GRAMMAR_TEXT: &str = include_str!("../../../rules/catalog/grammar.txt");

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::parse(GRAMMAR_TEXT).unwrap());

/// A module with one of each kind of operand.
const SAMPLE: &str = include_str!("sample.spvasm");

fn words(text: &str) -> Vec<u32> {
    assemble(&GRAMMAR, text, Version::new(1, 6)).unwrap().words
}

fn module(text: &str) -> Module<'static> {
    Module::from_words(&GRAMMAR, words(text)).unwrap()
}
