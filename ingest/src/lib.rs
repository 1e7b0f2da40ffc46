//! Turns the Khronos documents into spirule's catalog.
//!
//! A page becomes blocks (`markup`), the blocks become sentences under their sections (`scrape`), and formulaic
//! ones get checks (`derive`). Each sentence is followed through the editions (`follow`) and gets its id (`ids`).
//! Last, `interpret` reads what opcodes are, and which rules an extension amends.
//!
//! This crate is internal, and any release may change it. The stable API is that of `spirule-rules`.

mod derive;
mod download;
mod editions;
mod error;
mod fingerprint;
mod follow;
mod force;
mod grades;
pub mod grammar;
mod ids;
mod interpret;
mod markup;
mod novelty;
mod scrape;
mod sentences;
mod sources;
mod stored;

use std::collections::BTreeMap;

pub use download::Downloader;
use editions::Known;
pub use error::Error;
pub use ids::Numbering;
pub use interpret::{edited_sections, interpret};
pub use novelty::{NewEdition, new_editions};
use rayon::prelude::*;
pub use sources::{ListedPage, Page};
use spirule_catalog::{Catalog, Document};
use spirule_spirv::Grammar;
pub use stored::remove;

/// A regular expression that is compiled once.
macro_rules! lazy_regex {
    ($pattern:literal) => {{
        static REGEX: std::sync::LazyLock<::regex::Regex> = std::sync::LazyLock::new(|| {
            // ASCII word boundaries keep the fast engine on text that has other characters too.
            ::regex::Regex::new(&$pattern.replace(r"\b", r"(?-u:\b)")).expect("the pattern is valid")
        });
        &*REGEX
    }};
}
pub(crate) use lazy_regex as regex;

/// The catalog of these pages. `pinned` fixes the ids, and supplies the documents and editions that they lack.
pub fn ingest(pages: &[Page], pinned: &Catalog, numbering: Numbering) -> Result<Catalog, Error> {
    read(pages, pinned, &Catalog::default(), numbering)
}

/// A database's next catalog: these pages, and all of `stored` that they do not replace.
pub fn ingest_over(pages: &[Page], pinned: &Catalog, stored: &Catalog) -> Result<Catalog, Error> {
    read(pages, pinned, stored, Numbering::Hash)
}

fn read(pages: &[Page], pinned: &Catalog, stored: &Catalog, numbering: Numbering) -> Result<Catalog, Error> {
    let files = pages.iter().map(|page| (&page.source.document[..], &page.text[..]));
    let files: Vec<_> = files.filter(|(document, _)| grammar::is_grammar(document)).collect();
    let grammar = match files[..] {
        [] => stored::merged_grammar(&stored.grammar, &pinned.grammar),
        _ => {
            let imported = grammar::import(&files).map_err(|error| Error::Grammar(error.to_string()))?;
            stored::merged_grammar(&imported, &stored.grammar)
        }
    };
    let parsed = Grammar::parse(&grammar).map_err(|error| Error::Grammar(error.to_string()))?;
    let mut by_document: BTreeMap<&str, Vec<&Page>> = BTreeMap::new();
    for page in pages {
        if let Some(name) = editions::document_of(page) {
            by_document.entry(name).or_default().push(page);
        }
    }
    let read = |(&document, pages): (&&str, &Vec<&Page>)| -> Result<Document, Error> {
        let (kind, follows_release) = (editions::kind_of(document), !pinned.documents.is_empty());
        let pinned = pinned.document(document);
        let stored = stored.document(document).map(|stored| stored::renumbered(stored, pinned));
        let mut issues =
            editions::issues(document, pages, Known { pinned, stored: stored.as_ref() }, &parsed)?;
        let threads = follow::follow(&issues, pinned);
        grades::grade(&mut issues, &threads, pinned);
        Ok(ids::Namer { document, kind, issues: &issues, pinned, numbering, follows_release }
            .document(threads))
    };
    // Collected twice, so that the error is the first in order whichever thread met it.
    let documents: Vec<_> = by_document.par_iter().map(read).collect();
    let mut documents = documents.into_iter().collect::<Result<Vec<_>, _>>()?;
    let unstored = pinned.documents.iter().filter(|old| stored.document(&old.name).is_none());
    let old = stored.documents.iter().chain(unstored);
    documents.extend(old.filter(|old| !by_document.contains_key(&old.name[..])).cloned());
    documents.sort_by(|a, b| a.name.cmp(&b.name));
    editions::date_vulkan_chapters(&mut documents);
    let mut catalog = Catalog { grammar, documents };
    interpret(&mut catalog, |_| true);
    Ok(catalog)
}
