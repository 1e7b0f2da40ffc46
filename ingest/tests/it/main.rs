//! Tests of the ingest, on pages that were written for them.

mod amendments;
mod derivation;
mod download;
mod editions;
mod freshness;
mod traits;

use std::path::Path;
use std::sync::LazyLock;

use spirule_catalog::{Catalog, Document, DocumentKind, EditionSet, Force, Sentence, Wording};
use spirule_ingest::{ListedPage, Page, Pages};

const CORE: &str = include_str!("../mirror/core.html");
const EXTENSION: &str = include_str!("../mirror/extension.html");

static COMMITTED: LazyLock<Catalog> =
    LazyLock::new(|| Catalog::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../rules/catalog")).unwrap());

/// The real grammar, and no document.
fn blank() -> Catalog {
    Catalog { grammar: COMMITTED.grammar.clone(), documents: Vec::new() }
}

fn page(document: &str, edition: &str, html: &str) -> Page {
    let row = format!("{document}\t{edition}\t{edition}.html\thttps://example.org/{edition}");
    Page::new(ListedPage::parse_list("the test's list", &row).unwrap().remove(0), html.into()).unwrap()
}

/// The real pages.
fn mirror() -> Vec<Page> {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared");
    let folder = std::env::var_os("SPIRULE_SHARED").map_or_else(beside, Into::into).join("khronos");
    Pages::read_folder(&folder).and_then(Pages::whole).unwrap()
}

/// An extension as a database holds it, from its sections and sentences.
fn extension(sentences: &[(&str, &str)]) -> Document {
    let sentence = |(number, &(section, text)): (usize, &(&str, &str))| Sentence {
        id: format!("SPV_ZED_new-{number}"),
        aliases: Vec::new(),
        wordings: vec![Wording {
            editions: EditionSet(1),
            fingerprint: String::new(),
            section: section.into(),
            anchor: String::new(),
            force: Force::Normative,
            derived: None,
            text: Some(text.into()),
        }],
    };
    let sentences = sentences.iter().enumerate().map(sentence).collect();
    Document { sentences, ..Document::new("SPV_ZED_new", DocumentKind::Extension) }
}
