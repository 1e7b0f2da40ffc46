//! Writes the catalog's documents, editions, cells and enables into the tables.

use spirule_catalog::{Catalog, Document, EditionSet, EnabledBy, Entry};
use spirule_spirv::{Grammar, Version};

use super::bind::{OWN_DOCUMENTS, origin};
use super::emit::Emitter;
use super::tables::{CellRow, DocumentRow, EditionRow, EnableRow, append};
use crate::Origin;
use crate::context::INSTRUCTION_CELLS;

/// The editions of a document that this release has reviewed. One that it does not know has none.
pub(super) fn reviewed_editions(reviewed: &Catalog, document: &str) -> EditionSet {
    match reviewed.document(document) {
        Some(known) => EditionSet((0..known.editions.len()).fold(0, |bits, edition| bits | 1 << edition)),
        None => EditionSet(OWN_DOCUMENTS.iter().any(|own| own.0 == document).into()),
    }
}

pub(super) fn emit(emitter: &mut Emitter, grammar: &Grammar, catalog: &Catalog, reviewed: &Catalog) {
    let mut rows: Vec<(&str, DocumentRow)> = Vec::new();
    for document in &catalog.documents {
        let known = reviewed_editions(reviewed, &document.name);
        let editions = document.editions.iter().enumerate().map(|(at, edition)| EditionRow {
            name: emitter.text(&edition.name),
            date: emitter.text(edition.date.as_deref().unwrap_or_default()),
            url: emitter.text(&edition.url),
            reviewed: known.contains(at).into(),
            awaiting_review: 0,
        });
        let editions: Vec<_> = editions.collect();
        let newest = editions
            .iter()
            .rposition(|edition| edition.reviewed == 1)
            .unwrap_or(editions.len().saturating_sub(1));
        let enables = enables(emitter, document);
        let row = DocumentRow {
            name: emitter.text(&document.name),
            origin: origin(document.kind) as u32,
            editions: append(&mut emitter.tables.editions, editions),
            default_edition: newest as u32,
            enables: append(&mut emitter.tables.enables, enables),
            ..DocumentRow::default()
        };
        rows.push((&document.name, row));
        if origin(document.kind) == Origin::Core {
            let mut cells: Vec<_> =
                document.entries.iter().filter_map(|entry| cells(emitter, grammar, entry)).collect();
            cells.sort_by_key(|cell| (cell.kind, cell.value));
            append(&mut emitter.tables.cells, cells);
        }
    }
    for (name, edition, origin, _) in OWN_DOCUMENTS {
        let edition = EditionRow { name: emitter.text(edition), reviewed: 1, ..EditionRow::default() };
        let editions = append(&mut emitter.tables.editions, [edition]);
        rows.push((
            name,
            DocumentRow {
                name: emitter.text(name),
                origin: origin as u32,
                editions,
                ..DocumentRow::default()
            },
        ));
    }
    rows.sort_by_key(|(name, _)| *name);
    append(&mut emitter.tables.documents, rows.into_iter().map(|(_, row)| row));
}

/// An entry's cells, if they ask for something else than the grammar does.
fn cells(emitter: &mut Emitter, grammar: &Grammar, entry: &Entry) -> Option<CellRow> {
    let (kind, known, since, until) = if entry.kind == "Op" {
        let spec = grammar.instruction(entry.value.try_into().ok()?)?;
        (INSTRUCTION_CELLS, spec.capabilities(), spec.version(), spec.last_version())
    } else {
        let enumerant = grammar.enumerant(&entry.kind, entry.value)?;
        (
            enumerant.kind().id().0.into(),
            enumerant.capabilities(),
            enumerant.version(),
            enumerant.last_version(),
        )
    };
    let capability = grammar.kind_named("Capability")?;
    let mut printed: Vec<u32> = entry
        .capabilities
        .iter()
        .filter_map(|name| Some(capability.enumerant_named(name)?.value()))
        .collect();
    // An edition cannot name the capabilities that later extensions add beside its own.
    let from_extension =
        |value: &&u32| capability.enumerant(**value).is_some_and(|c| c.extensions().len() > 0);
    if !printed.is_empty() || entry.since.is_none() {
        printed.extend(known.iter().filter(from_extension));
    }
    printed.sort_unstable();
    printed.dedup();
    let version = |cell: Option<(u8, u8)>| cell.map(|(major, minor)| Version::new(major, minor));
    let same_capabilities = printed.iter().all(|value| known.contains(value))
        && known.iter().all(|value| printed.contains(value));
    let word = |version: Option<Version>| version.map_or(0, Version::to_word);
    // What an edition reserves may have entered a version that the edition predates.
    let (printed_since, printed_until) = (version(entry.since).or(since), version(entry.until).or(until));
    (!same_capabilities || printed_since != since || printed_until != until).then(|| CellRow {
        kind,
        value: entry.value,
        editions: entry.editions.into(),
        capabilities: emitter.numbers(&printed),
        since: word(printed_since),
        until: word(printed_until),
    })
}

fn enables(emitter: &mut Emitter, document: &Document) -> Vec<EnableRow> {
    let mut enables: Vec<_> = document.enables.iter().collect();
    enables.sort_by_key(|enable| &enable.name);
    let rows = enables.into_iter().map(|enable| {
        let (form, by, value, requires) = match &enable.by {
            EnabledBy::Version(version) => (0, version, "", &[][..]),
            EnabledBy::Extension(extension) => (1, extension, "", &[][..]),
            EnabledBy::Feature { feature, requires, .. } => (2, feature, "", &requires[..]),
            EnabledBy::Property { member, value, requires, .. } => (3, member, value.as_str(), &requires[..]),
        };
        EnableRow {
            name: emitter.text(&enable.name),
            editions: enable.editions.into(),
            form,
            by: emitter.text(by),
            value: emitter.text(value),
            requires: emitter.text(&requires.join(",")),
        }
    });
    rows.collect()
}
