mod grammar;

use std::sync::LazyLock;

use spirule_spirv::Grammar;

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../rules/catalog/grammar.txt");
    Grammar::parse(&std::fs::read_to_string(path).unwrap()).unwrap()
});
