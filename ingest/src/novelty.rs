//! What an ingest adds to the catalog that a release has reviewed.

use std::collections::HashSet;

use spirule_catalog::{Catalog, Document, Force};

/// An edition that the reviewed catalog lacks, and what becomes of its rules.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct NewEdition {
    pub document: String,
    pub edition: String,
    /// A new document applies at once. A new edition of a known one applies when it is selected.
    pub is_new_document: bool,
    /// Worded as in a reviewed edition, so they keep their checks.
    pub carried_over: usize,
    /// New or reworded, with a check derived from the words.
    pub newly_derived: usize,
    /// New or reworded, with no check.
    pub awaiting_review: usize,
}

/// The editions that only `ingested` has.
pub fn new_editions(reviewed: &Catalog, ingested: &Catalog) -> Vec<NewEdition> {
    let mut found = Vec::new();
    for document in &ingested.documents {
        let known = reviewed.document(&document.name);
        let is_new =
            |index: &usize| known.is_none_or(|it| it.edition(&document.editions[*index].name).is_none());
        found.extend((0..document.editions.len()).filter(is_new).map(|index| tally(known, document, index)));
    }
    found
}

/// The instructions, enumerants and sets that only the grammar of `ingested` has, such as `OpFoo` and `Capability Bar`.
pub fn new_grammar_entries(known: &Catalog, ingested: &Catalog) -> Vec<String> {
    let known: HashSet<_> = grammar_entries(&known.grammar).collect();
    grammar_entries(&ingested.grammar).filter(|entry| !known.contains(entry)).collect()
}

fn grammar_entries(grammar: &str) -> impl Iterator<Item = String> {
    let mut set = String::new();
    grammar.lines().filter_map(move |line| match line.splitn(4, ' ').collect::<Vec<_>>()[..] {
        ["set", name, ..] => {
            set = format!(" in {name}");
            Some(name.into())
        }
        ["op", name, ..] => Some(format!("{name}{set}")),
        ["enumerant", kind, name, ..] => Some(format!("{kind} {name}{set}")),
        _ => None,
    })
}

fn tally(known: Option<&Document>, document: &Document, edition: usize) -> NewEdition {
    let sentences = known.iter().flat_map(|known| &known.sentences);
    let reviewed: HashSet<_> =
        sentences.flat_map(|it| it.wordings.iter().map(|wording| (&it.id, &wording.fingerprint))).collect();
    let mut tally = NewEdition {
        document: document.name.clone(),
        edition: document.editions[edition].name.clone(),
        is_new_document: known.is_none(),
        ..NewEdition::default()
    };
    for sentence in &document.sentences {
        match sentence.wording(edition).filter(|wording| wording.force != Force::Descriptive) {
            None => {}
            Some(wording) if reviewed.contains(&(&sentence.id, &wording.fingerprint)) => {
                tally.carried_over += 1
            }
            Some(wording) if wording.derived.is_some() => tally.newly_derived += 1,
            Some(_) => tally.awaiting_review += 1,
        }
    }
    tally
}
