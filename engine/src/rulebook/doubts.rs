//! Notes the reviewed rules that a new extension may relax, in a way that was not understood.

use std::collections::{BTreeMap, HashMap};

use spirule_catalog::{Document, DocumentKind, EditionSet};

use super::rows::DoubtRow;
use super::tables::Tables;
use crate::Origin;

/// Gives the sections that an extension edits in such a way, each with the editions that do.
pub type EditedSections = fn(&Document) -> BTreeMap<String, EditionSet>;

pub(super) fn add(tables: &mut Tables, below: &Tables, documents: &[Document], edited: EditedSections) {
    let mut editors = HashMap::<String, Vec<_>>::new();
    for document in documents.iter().filter(|it| it.kind == DocumentKind::Extension) {
        // A new document has its editions in the same order in the tables.
        if let (None, Some(index)) =
            (below.document_named(&document.name), tables.document_named(&document.name))
        {
            for (section, editions) in edited(document) {
                editors.entry(section).or_default().push((index as u32, editions.into()));
            }
        }
    }
    let mut rows: Vec<_> = below.doubts.iter().copied().collect();
    for (rule, row) in (0..).zip(below.rules.iter()).take_while(|_| !editors.is_empty()) {
        let section = below.wordings_of(rule as usize).next_back().map_or("", |it| below.text(it.section));
        // Extensions share headings such as "Validation Rules", so of theirs only an instruction's entry is meant.
        if matches!(below.origin(row.document), Origin::Core | Origin::InstructionSet)
            || section.starts_with("Op")
        {
            let editors = editors.get(section).into_iter().flatten();
            rows.extend(editors.map(|&(document, editions)| DoubtRow { rule, document, editions }));
        }
    }
    rows.sort_by_key(|row| row.rule);
    tables.doubts.replace(rows);
}
