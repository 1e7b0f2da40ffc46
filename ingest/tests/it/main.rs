//! Tests of the ingest, on pages that were written for them.

mod derivation;
mod download;
mod editions;
mod freshness;

use std::sync::LazyLock;

use spirule_catalog::Catalog;
use spirule_ingest::{ListedPage, Page};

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
