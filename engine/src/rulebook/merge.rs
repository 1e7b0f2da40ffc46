//! Lays a user's ingest over the reviewed catalog, which wins wherever both hold an edition.

use std::collections::HashMap;

use spirule_catalog::{Catalog, Document, EditionSet, Sentence, Wording};

/// The reviewed catalog, with the editions and documents that only `ingested` has after its own.
pub(super) fn merge(reviewed: &Catalog, ingested: &Catalog) -> Catalog {
    let mut merged = reviewed.clone();
    // Grammars only grow, so the longer is the newer.
    if ingested.grammar.lines().count() > reviewed.grammar.lines().count() {
        merged.grammar.clone_from(&ingested.grammar);
    }
    for document in &ingested.documents {
        match merged.documents.iter_mut().find(|known| known.name == document.name) {
            Some(known) => add_editions(known, document),
            None => merged.documents.push(document.clone()),
        }
    }
    merged
}

fn add_editions(known: &mut Document, ingested: &Document) {
    let mut moves = Vec::new();
    for (from, edition) in ingested.editions.iter().enumerate() {
        if known.edition(&edition.name).is_none() && known.editions.len() < EditionSet::CAPACITY {
            moves.push((from, known.editions.len()));
            known.editions.push(edition.clone());
        }
    }
    let moved = |set: EditionSet| {
        let bits =
            moves.iter().filter(|(from, _)| set.contains(*from)).fold(0, |bits, (_, to)| bits | 1 << to);
        (bits != 0).then_some(EditionSet(bits))
    };
    let names = |(at, sentence): (usize, &Sentence)| {
        sentence.aliases.iter().chain([&sentence.id]).map(|id| (id.clone(), at)).collect::<Vec<_>>()
    };
    let mut by_id: HashMap<String, usize> = known.sentences.iter().enumerate().flat_map(names).collect();
    for sentence in &ingested.sentences {
        for wording in &sentence.wordings {
            let Some(editions) = moved(wording.editions) else { continue };
            let at = *by_id.entry(sentence.id.clone()).or_insert_with(|| {
                known.sentences.push(Sentence { wordings: Vec::new(), ..sentence.clone() });
                known.sentences.len() - 1
            });
            let wordings = &mut known.sentences[at].wordings;
            // An unchanged sentence keeps the check that was reviewed, whichever release derived the database's.
            let same = wordings
                .iter()
                .rev()
                .find(|old| old.fingerprint == wording.fingerprint && old.section == wording.section);
            let derived = same.unwrap_or(wording).derived.clone();
            wordings.push(Wording { editions, derived, ..wording.clone() });
        }
    }
    for entry in &ingested.entries {
        known.entries.extend(
            moved(entry.editions).map(|editions| spirule_catalog::Entry { editions, ..entry.clone() }),
        );
    }
    for enable in &ingested.enables {
        known.enables.extend(
            moved(enable.editions).map(|editions| spirule_catalog::Enable { editions, ..enable.clone() }),
        );
    }
}
