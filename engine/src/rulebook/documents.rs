//! Adds a layer's documents and editions to the tables, with their cells and enables.

use spirule_catalog::{Document, DocumentKind, EditionSet, Enable, EnabledBy, Entry, Sentence, Wording};
use spirule_spirv::{Grammar, KindId, Version};

use super::emit::Emitter;
use super::rows::{CellRow, DocumentRow, EditionRow, EnableRow};
use super::tables::with_added;
use crate::Origin;
use crate::context::INSTRUCTION_CELLS;

/// The documents that no ingest provides: name, edition, origin, and how their ids start.
pub(super) const OWN_DOCUMENTS: [(&str, &str, Origin, &str); 3] = [
    ("spirv-val", "2026.4", Origin::SpirvVal, "spirv-val-"),
    ("spirule", "1", Origin::Project, "spirule-"),
    (HOUSE, "1", Origin::Project, ""),
];

/// The document of house rules.
pub(crate) const HOUSE: &str = "project";

/// Gives the sentences of the editions that are new, each with its document's index.
pub(super) fn add(emitter: &mut Emitter, grammar: &Grammar, documents: &[Document]) -> Vec<(u32, Sentence)> {
    let (is_reviewed, mut sentences) = (emitter.tables.is_empty(), Vec::new());
    for document in documents {
        let known = emitter.tables.document_named(&document.name);
        let index = known.unwrap_or_else(|| push(emitter, &document.name, origin(document.kind)));
        let moves = add_editions(emitter, index, document, is_reviewed);
        // The document counts its editions in another order than the tables do.
        let moved = |set: EditionSet| {
            let bits =
                moves.iter().filter(|(from, _)| set.contains(*from)).fold(0, |bits, (_, to)| bits | 1 << to);
            (bits != 0).then_some(EditionSet(bits))
        };
        if moves.is_empty() {
            continue;
        }
        for Sentence { id, aliases, wordings } in &document.sentences {
            let wordings = wordings
                .iter()
                .filter_map(|it| Some(Wording { editions: moved(it.editions)?, ..it.clone() }));
            let sentence =
                Sentence { id: id.clone(), aliases: aliases.clone(), wordings: wordings.collect() };
            sentences.push((index as u32, sentence));
        }
        add_enables(emitter, index, document.enables.iter().filter_map(|it| Some((it, moved(it.editions)?))));
        if document.kind == DocumentKind::Core {
            let mut cells: Vec<_> = emitter.tables.cells.iter().copied().collect();
            cells.extend(
                document.entries.iter().filter_map(|it| cell(emitter, grammar, it, moved(it.editions)?)),
            );
            cells.sort_by_key(|cell| (cell.kind, cell.value));
            emitter.tables.cells.replace(cells);
        }
    }
    for (name, edition, origin, _) in OWN_DOCUMENTS.into_iter().filter(|_| is_reviewed) {
        let index = push(emitter, name, origin);
        let edition = EditionRow { name: emitter.text(edition), is_reviewed: 1, ..EditionRow::default() };
        let editions = emitter.tables.editions.append([edition]);
        emitter.tables.documents.change(index, |row| row.editions = editions);
    }
    let tables = &mut emitter.tables;
    let indexes = with_added(&tables.documents_by_name, tables.documents.len());
    let sorted = tables.sorted(indexes, |at| tables.documents[at].name);
    tables.documents_by_name.replace(sorted);
    sentences
}

fn push(emitter: &mut Emitter, name: &str, origin: Origin) -> usize {
    let row = DocumentRow { name: emitter.text(name), origin: origin as u32, ..DocumentRow::default() };
    emitter.tables.documents.push(row)
}

/// Gives the position of each new edition in the document, and its position in the tables.
fn add_editions(
    emitter: &mut Emitter,
    index: usize,
    document: &Document,
    is_reviewed: bool,
) -> Vec<(usize, usize)> {
    let known = emitter.tables.documents[index].editions.range();
    let (mut rows, mut moves) = (known.map(|at| emitter.tables.editions[at]).collect::<Vec<_>>(), Vec::new());
    for (from, edition) in document.editions.iter().enumerate() {
        if rows.iter().all(|row| emitter.tables.text(row.name) != edition.name)
            && rows.len() < EditionSet::CAPACITY
        {
            moves.push((from, rows.len()));
            rows.push(EditionRow {
                name: emitter.text(&edition.name),
                date: emitter.text(edition.date.as_deref().unwrap_or_default()),
                url: emitter.text(&edition.url),
                is_reviewed: is_reviewed.into(),
                awaiting_review: 0,
            });
        }
    }
    if !moves.is_empty() {
        let default = rows.iter().rposition(|row| row.is_reviewed == 1).unwrap_or(rows.len() - 1);
        let editions = emitter.tables.editions.append(rows);
        emitter
            .tables
            .documents
            .change(index, |row| (row.editions, row.default_edition) = (editions, default as u32));
    }
    moves
}

fn add_enables<'e>(
    emitter: &mut Emitter,
    index: usize,
    enables: impl Iterator<Item = (&'e Enable, EditionSet)>,
) {
    let known = emitter.tables.documents[index].enables;
    let mut rows = emitter.tables.enables[known.range()].to_vec();
    for (enable, editions) in enables {
        let (by, value, requires) = match &enable.by {
            EnabledBy::Version(name) | EnabledBy::Extension(name) => (name, "", &[][..]),
            EnabledBy::Feature { feature, requires, .. } => (feature, "", &requires[..]),
            EnabledBy::Property { member, value, requires, .. } => (member, value.as_str(), &requires[..]),
        };
        let [name, by, value, requires] =
            [&enable.name, by, value, &requires.join(",")].map(|it| emitter.text(it));
        rows.push(EnableRow { name, editions: editions.into(), by, value, requires });
    }
    let tables = &mut emitter.tables;
    rows.sort_by_key(|row| tables.text(row.name));
    let enables = tables.enables.share(known, &rows);
    tables.documents.change(index, |row| row.enables = enables);
}

/// What the grammar asks for an instruction or an enumerant: capabilities, and the first and last versions.
fn demands(grammar: &Grammar, kind: u32, value: u32) -> Option<(&[u32], Option<Version>, Option<Version>)> {
    if kind == INSTRUCTION_CELLS {
        let spec = grammar.instruction(value.try_into().ok()?)?;
        return Some((spec.capabilities(), spec.version(), spec.last_version()));
    }
    let enumerant = grammar.kind(KindId(kind as u16)).enumerant(value)?;
    Some((enumerant.capabilities(), enumerant.version(), enumerant.last_version()))
}

/// An entry's cells, if they ask for something else than the grammar does.
fn cell(emitter: &mut Emitter, grammar: &Grammar, entry: &Entry, editions: EditionSet) -> Option<CellRow> {
    let kind =
        if entry.kind == "Op" { INSTRUCTION_CELLS } else { grammar.kind_named(&entry.kind)?.id().0.into() };
    let (known, since, until) = demands(grammar, kind, entry.value)?;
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
        editions: editions.into(),
        capabilities: emitter.numbers(&printed),
        since: word(printed_since),
        until: word(printed_until),
    })
}

/// Lets each edition's cells take the capabilities that a newer grammar adds.
pub(super) fn widen_cells(emitter: &mut Emitter, old: &Grammar, new: &Grammar) {
    let mut cells: Vec<_> = emitter.tables.cells.iter().copied().collect();
    for cell in cells.iter_mut().filter(|cell| !cell.capabilities.range().is_empty()) {
        let [old, new] = [old, new].map(|it| demands(it, cell.kind, cell.value).map_or(&[][..], |it| it.0));
        if old != new {
            let mut printed = emitter.tables.numbers[cell.capabilities.range()].to_vec();
            printed.extend(new.iter().filter(|capability| !old.contains(capability)));
            cell.capabilities = emitter.numbers(&printed);
        }
    }
    emitter.tables.cells.replace(cells);
}

fn origin(kind: DocumentKind) -> Origin {
    match kind {
        DocumentKind::Core => Origin::Core,
        DocumentKind::InstructionSet => Origin::InstructionSet,
        DocumentKind::Extension => Origin::Extension,
        DocumentKind::Vulkan => Origin::Vulkan,
        DocumentKind::OpenCl => Origin::OpenCl,
    }
}
