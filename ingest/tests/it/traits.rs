//! What an opcode is, from the grammar and from sentences.

use std::collections::HashSet;

use spirule_catalog::Catalog;
use spirule_ingest::{Numbering, ingest, interpret};
use spirule_spirv::grammar::Section;
use spirule_spirv::{Grammar, Traits};

use crate::{COMMITTED, extension, mirror};

/// The section and the traits of an instruction that no release knows, given its operands and some sentences.
fn learned(name: &str, fields: &str, sentences: &[(&str, &str)]) -> (Option<Section>, Vec<&'static str>) {
    let grammar = COMMITTED.grammar.replacen("\nset ", &format!("op {name} 60000 {fields}\n\nset "), 1);
    let mut catalog = Catalog { grammar, documents: vec![extension(sentences)] };
    interpret(&mut catalog, |_| true);
    let once = catalog.clone();
    interpret(&mut catalog, |_| true);
    assert!(catalog == once, "a second call changes nothing");
    let grammar = Grammar::parse(&catalog.grammar).unwrap();
    let spec = grammar.instruction(60000).unwrap();
    (spec.section(), spec.traits().words().collect())
}

#[test]
fn the_grammar_alone_gives_constants_variables_and_annotations() {
    let value = "ResultType:IdResultType Result:IdResult";
    let variable = format!("{value} StorageClass:StorageClass DataType:IdRef? Initializer:IdRef?");
    assert_eq!(learned("OpSpecConstantZED", value, &[]), (Some(Section::Globals), vec!["spec-constant"]));
    assert_eq!(learned("OpBoxZED", &variable, &[]).1, ["also-in-blocks", "variable", "untyped"]);
    assert_eq!(
        learned("OpTagZED", "Target:IdRef Decoration:Decoration class=Annotation", &[]),
        (Some(Section::Annotations), vec!["decoration"])
    );
    assert_eq!(learned("OpPlainZED", value, &[]), (None, vec![]));
}

#[test]
fn sentences_give_terminators_shapes_and_opaque_types() {
    for (section, sentence, traits) in [
        ("OpHaltZED", "This instruction must be the last instruction in a block.", &["terminator"][..]),
        (
            "Control Flow",
            "Add OpHaltZED and OpKill to the list of Termination Instructions.",
            &["terminator"],
        ),
        ("Control Flow", "Add OpHaltZED on Sundays to the list of Termination Instructions.", &[]),
        ("Control Flow", "Add OpHaltZED to the list of noisy instructions.", &[]),
    ] {
        assert_eq!(learned("OpHaltZED", "", &[(section, sentence)]).1, traits, "{sentence}");
    }
    for (section, sentence, traits) in [
        ("OpTypeLongThingZED", "Declare a new vector type of any length.", &["type", "vector"][..]),
        ("OpTypeLongThingZED", "Declare a new pointer type.", &["type", "pointer", "untyped"]),
        ("OpTypeLongThingZED", "Declare a new vegetable type.", &["type"]),
        ("Types", "Add Long Thing to the list of opaque types.", &["type", "opaque"]),
    ] {
        assert_eq!(
            learned("OpTypeLongThingZED", "Result:IdResult", &[(section, sentence)]).1,
            traits,
            "{sentence}"
        );
    }
}

/// Renames each KHR and EXT instruction, so that nothing written by hand can name it.
#[test]
#[ignore = "needs ../shared/khronos"]
fn real_extensions_keep_their_traits_under_new_names() {
    let real = ingest(&mirror(), &COMMITTED, Numbering::Ordinal).unwrap();
    let grammar = Grammar::parse(&real.grammar).unwrap();
    let names = grammar.instructions().flat_map(|spec| spec.aliases().chain([spec.name()]));
    let names: HashSet<_> = names.filter(|name| name.ends_with("KHR") || name.ends_with("EXT")).collect();
    let words = regex::Regex::new(r"\bOp\w+| (section|traits)=\S+").unwrap();
    let renamed = |text: &str| {
        let new_word = |found: &regex::Captures| match &found[0] {
            name if names.contains(name) => format!("{name}ZED"),
            field if field.starts_with(' ') => String::new(),
            name => name.into(),
        };
        words.replace_all(text, new_word).into_owned()
    };
    let mut clone = Catalog { grammar: renamed(&real.grammar), ..real.clone() };
    let sentences = clone.documents.iter_mut().flat_map(|document| &mut document.sentences);
    for wording in sentences.flat_map(|sentence| &mut sentence.wordings) {
        (wording.section, wording.text) = (renamed(&wording.section), wording.text.as_deref().map(renamed));
    }
    interpret(&mut clone, |_| true);
    let cloned = Grammar::parse(&clone.grammar).unwrap();
    assert!(cloned.instruction_named("OpAbortKHRZED").unwrap().traits().has(Traits::TERMINATOR));
    for (real, clone) in grammar.instructions().zip(cloned.instructions()) {
        assert_eq!((real.section(), real.traits()), (clone.section(), clone.traits()), "{}", real.name());
    }
}
