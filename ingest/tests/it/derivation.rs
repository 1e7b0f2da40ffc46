//! English to the rule language.

use spirule_ingest::{Numbering, ingest};

use crate::{CORE, blank, page};

/// The clauses of a sentence that stands first in an entry with a result type and two operands.
fn derived(sentence: &str) -> Option<String> {
    let html = CORE.replace("Adds two things up.", sentence);
    let catalog = ingest(&[page("SPIRV", "r1", &html)], &blank(), Numbering::Ordinal).unwrap();
    let check = catalog.documents[0].sentences[0].wordings[0].derived.as_ref()?;
    Some(check.strip_prefix("on OpIAdd\n").unwrap().replace("insist ", "").replace('\n', "; "))
}

#[test]
fn formulaic_sentences_become_checks() {
    for (sentence, check) in [
        (
            "Result Type must be a 16-bit or 64-bit integer scalar.",
            "ResultType is 16-bit int scalar | 64-bit int scalar",
        ),
        ("Operand 1 must be a three-component Boolean vector.", "Operand1 is bool 3-vector"),
        ("Operand 1 and Operand 2 must be matrix types.", "Operand1 is matrix; Operand2 is matrix"),
        (
            "Before version 1.2, Operand 2 must come from a constant instruction.",
            "when version < 1.2; Operand2 is constant",
        ),
        (
            "Operand 1 must point to the Private Storage Class.",
            "Operand1 is pointer; storage(Operand1) is Private",
        ),
    ] {
        assert_eq!(derived(sentence).as_deref(), Some(check), "{sentence}");
    }
}

#[test]
fn a_sentence_is_read_whole_or_not_at_all() {
    for sentence in [
        "Operand 1 must be an integer scalar on weekdays.",
        "Operand 1 must be an integer scalar, unless it is shy.",
        "If it rains, Operand 1 must be an integer scalar.",
        "Operand 1 must be an integer scalar or a poem.",
        "Operand 1 must be an integer scalar (enabled by luck) or a poem (enabled by effort).",
        "Operand 1 must be a 32-bit scalar 16-bit integer.",
        "Operand 3 must be an integer scalar.",
    ] {
        assert_eq!(derived(sentence), None, "{sentence}");
    }
}

#[test]
fn a_pronoun_stands_for_the_last_subject() {
    let catalog = ingest(&[page("SPIRV", "r1", CORE)], &blank(), Numbering::Ordinal).unwrap();
    let wording = &catalog.documents[0].sentences[3].wordings[0];
    assert_eq!(wording.text.as_deref(), Some("It [Operand 1] must have the same bit width as Operand 2."));
    assert_eq!(wording.derived.as_deref(), Some("on OpIAdd\ninsist width(Operand1) == width(Operand2)"));
}

#[test]
fn a_clause_keeps_its_pinned_keyword_while_its_wording_stays() {
    let mut pinned = ingest(&[page("SPIRV", "r1", CORE)], &blank(), Numbering::Ordinal).unwrap();
    let lowered = "on OpIAdd\nexpect width(Operand1) == width(Operand2)";
    pinned.documents[0].sentences[3].wordings[0].derived = Some(lowered.into());

    let reworded = CORE.replace("same bit width", "same component width");
    let pages = [page("SPIRV", "r2", CORE), page("SPIRV", "r3", &reworded)];
    let catalog = ingest(&pages, &pinned, Numbering::Ordinal).unwrap();
    let wordings = catalog.documents[0].sentences[3].wordings.iter();
    let checks: Vec<_> = wordings.map(|it| (it.editions.0, it.derived.clone().unwrap())).collect();
    assert_eq!(checks, [(0b011, lowered.into()), (0b100, lowered.replace("expect", "insist"))]);
}
