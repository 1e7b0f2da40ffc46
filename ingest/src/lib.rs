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
mod live;
mod markup;
mod novelty;
mod scrape;
mod sentences;
mod sources;
mod stored;

use std::collections::{BTreeMap, HashSet};

pub use download::{Downloader, proxy_for};
use editions::Known;
pub use error::Error;
pub use ids::Numbering;
pub use interpret::{edited_sections, interpret};
pub use live::follow_khronos;
pub use novelty::{NewEdition, new_editions, new_grammar_entries};
use rayon::prelude::*;
pub use sources::{ListedPage, Page, Pages};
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

/// A catalog, and the pages that it lacks because they were not understood.
pub struct Ingested {
    pub catalog: Catalog,
    pub faults: Vec<Error>,
}

/// The catalog of these pages, each of which must be understood. `pinned` fixes the ids, and supplies the documents and
/// editions that they lack.
pub fn ingest(pages: &[Page], pinned: &Catalog, numbering: Numbering) -> Result<Catalog, Error> {
    let mut faults = Vec::new();
    let grammar = imported_grammar(pages, &mut faults).unwrap_or_else(|| pinned.grammar.clone());
    let catalog = read(pages, grammar, pinned, &Catalog::default(), numbering, &mut faults)?;
    faults.into_iter().next().map_or(Ok(catalog), Err)
}

/// A database's next catalog: these pages, and all of `stored` that they do not replace.
pub fn ingest_over(pages: &[Page], pinned: &Catalog, stored: &Catalog) -> Result<Ingested, Error> {
    let mut faults = Vec::new();
    let known = stored::merged_grammar(&stored.grammar, &pinned.grammar);
    let grammar =
        imported_grammar(pages, &mut faults).map_or(known.clone(), |it| stored::merged_grammar(&it, &known));
    Ok(Ingested { catalog: read(pages, grammar, pinned, stored, Numbering::Hash, &mut faults)?, faults })
}

/// Of several pages for one grammar, the last that is understood counts.
fn imported_grammar(pages: &[Page], faults: &mut Vec<Error>) -> Option<String> {
    let mut pages: Vec<_> =
        pages.iter().rev().filter(|page| grammar::is_grammar(&page.source.document)).collect();
    while !pages.is_empty() {
        let mut seen = HashSet::new();
        let files = pages.iter().map(|page| (&page.source.document[..], &page.text[..]));
        match grammar::import(&files.filter(|(document, _)| seen.insert(*document)).collect::<Vec<_>>()) {
            Ok(grammar) => return Some(grammar),
            Err(error) => match pages.iter().position(|page| page.source.document == error.document) {
                Some(at) => faults.push(pages.remove(at).error(error.message)),
                None => {
                    faults.push(Error::Grammar(error.to_string()));
                    break;
                }
            },
        }
    }
    None
}

fn read(
    pages: &[Page],
    grammar: String,
    pinned: &Catalog,
    stored: &Catalog,
    numbering: Numbering,
    faults: &mut Vec<Error>,
) -> Result<Catalog, Error> {
    let parsed = Grammar::parse(&grammar).map_err(|error| Error::Grammar(error.to_string()))?;
    let mut by_document: BTreeMap<&str, Vec<&Page>> = BTreeMap::new();
    for page in pages {
        if let Some(name) = editions::document_of(page) {
            by_document.entry(name).or_default().push(page);
        }
    }
    let read = |(&document, pages): (&&str, &Vec<&Page>)| -> (Option<Document>, Vec<Error>) {
        let (kind, follows_release) = (editions::kind_of(document), !pinned.documents.is_empty());
        let (pinned, mut faults) = (pinned.document(document), Vec::new());
        let stored = stored.document(document).map(|stored| stored::renumbered(stored, pinned));
        let issues = editions::issues(
            document,
            pages,
            Known { pinned, stored: stored.as_ref() },
            &parsed,
            &mut faults,
        );
        let issues = issues.map_err(|fault| faults.push(fault)).ok().filter(|issues| !issues.is_empty());
        let document = issues.map(|mut issues| {
            let threads = follow::follow(&issues, pinned);
            grades::grade(&mut issues, &threads, pinned);
            ids::Namer { document, kind, issues: &issues, pinned, numbering, follows_release }
                .document(threads)
        });
        (document, faults)
    };
    let (documents, own_faults): (Vec<_>, Vec<_>) = by_document.par_iter().map(read).unzip();
    faults.extend(own_faults.into_iter().flatten());
    let mut documents: Vec<_> = documents.into_iter().flatten().collect();
    for old in stored.documents.iter().chain(&pinned.documents) {
        if documents.iter().all(|it| it.name != old.name) {
            documents.push(old.clone());
        }
    }
    documents.sort_by(|a, b| a.name.cmp(&b.name));
    editions::date_vulkan_chapters(&mut documents);
    let mut catalog = Catalog { grammar, documents };
    interpret(&mut catalog, |_| true);
    Ok(catalog)
}
