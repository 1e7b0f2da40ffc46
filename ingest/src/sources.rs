//! The list of pages to ingest: `sources.tsv`, the built-in one or a folder's own.

use std::fs;
use std::path::Path;

use spirule_spirv::decode_text;

use crate::fingerprint::sha256;
use crate::{Error, regex};

/// One row of a `sources.tsv`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ListedPage {
    pub document: String,
    /// An edition's name, or the date of a registry page that states its own revision.
    pub edition: String,
    /// Where it lies in a mirror.
    pub path: String,
    pub url: String,
    /// None for a live page, whose bytes may change.
    pub sha256: Option<String>,
}

/// A source with its content.
#[derive(Debug, Clone)]
pub struct Page {
    pub(crate) source: ListedPage,
    pub(crate) text: String,
    /// For a page that states none itself.
    pub(crate) revision: Option<String>,
}

/// The pages of a list that could be read, and what is wrong with the others.
#[derive(Debug, Default)]
pub struct Pages {
    pub read: Vec<Page>,
    pub faults: Vec<Error>,
}

impl FromIterator<Result<Page, Error>> for Pages {
    fn from_iter<T: IntoIterator<Item = Result<Page, Error>>>(results: T) -> Self {
        let mut faults = Vec::new();
        let read = results.into_iter().filter_map(|it| it.map_err(|fault| faults.push(fault)).ok()).collect();
        Self { read, faults }
    }
}

impl Pages {
    /// Reads the pages that a folder's `sources.tsv` lists.
    pub fn read_folder(folder: &Path) -> Result<Self, Error> {
        let read = |path: &Path| fs::read(path).map_err(|cause| Error::Read { path: path.into(), cause });
        let list = folder.join("sources.tsv");
        let sources = ListedPage::parse_list(&list.to_string_lossy(), &decode_text(&read(&list)?))?;
        let page =
            |source: ListedPage| read(&folder.join(&source.path)).and_then(|bytes| Page::new(source, bytes));
        Ok(sources.into_iter().map(page).collect())
    }

    /// All of them, or the first fault.
    pub fn whole(self) -> Result<Vec<Page>, Error> {
        self.faults.into_iter().next().map_or(Ok(self.read), Err)
    }
}

impl ListedPage {
    /// The sources from which this release's catalog was made.
    pub fn pinned() -> Result<Vec<Self>, Error> {
        Self::parse_list("the built-in sources.tsv", include_str!("../sources.tsv"))
    }

    /// What an address holds on a day.
    pub(crate) fn live(document: &str, url: &str, day: &str) -> Self {
        Self {
            document: document.into(),
            edition: day.into(),
            path: url.into(),
            url: url.into(),
            sha256: None,
        }
    }

    /// A renamed extension leaves a stub at its old address, and the page behind that is another document.
    pub(crate) fn moved_to(&self, url: &str) -> Self {
        let name = regex!(r"/(SPV_[A-Za-z0-9_]+)\.html$")
            .captures(url)
            .filter(|_| self.sha256.is_none() && url != self.url);
        name.map_or(self.clone(), |name| Self::live(&name[1], url, &self.edition))
    }

    /// Whether it is listed by date, and so takes its edition from the revision that it states.
    pub(crate) fn is_dated(&self) -> bool {
        regex!(r"^\d{4}-\d\d(-\d\d)?$").is_match(&self.edition)
    }

    /// Reads a `sources.tsv`, which errors call `name`.
    pub fn parse_list(name: &str, tsv: &str) -> Result<Vec<Self>, Error> {
        let rows = (1..).zip(tsv.trim_start_matches('\u{feff}').lines());
        let rows = rows.filter(|(_, row)| !row.trim().is_empty() && !row.starts_with("document\t"));
        let error = |line, why| Error::Sources { list: name.into(), line, why };
        let sources: Vec<Self> = rows
            .map(|(line, row)| Self::parse(row).map_err(|why| error(line, why)))
            .collect::<Result<_, _>>()?;
        if sources.is_empty() { Err(error(1, "it lists no source".into())) } else { Ok(sources) }
    }

    fn parse(row: &str) -> Result<Self, String> {
        let cells: Vec<&str> = row.trim_end().split('\t').map(str::trim).collect();
        let ([document, edition, path, url] | [document, edition, path, url, _]) = cells[..] else {
            return Err("expected document, edition, path, url and sha256, separated by tabs".into());
        };
        for name in [document, edition] {
            if !regex!(r"^[A-Za-z0-9_]+([.-][A-Za-z0-9_]+)*$").is_match(name) || name == "grammar" {
                return Err(format!("{name:?} is no name for a document or an edition"));
            }
        }
        if url.is_empty() || url.contains(char::is_whitespace) {
            return Err(format!("{url:?} is not a URL"));
        }
        let sha256 = cells.get(4).map(|sum| sum.to_ascii_lowercase());
        Ok(Self {
            document: document.into(),
            edition: edition.into(),
            path: path.into(),
            url: url.into(),
            sha256,
        })
    }
}

impl Page {
    /// Checks the bytes against the source's checksum.
    pub fn new(source: ListedPage, bytes: Vec<u8>) -> Result<Self, Error> {
        let (page, found) = (source.path.clone(), sha256(&bytes));
        if let Some(expected) = source.sha256.clone().filter(|expected| *expected != found) {
            return Err(Error::Checksum { page, expected, found });
        }
        Ok(Self { source, text: decode_text(&bytes).into_owned(), revision: None })
    }

    pub(crate) fn error(&self, why: String) -> Error {
        Error::Page { page: self.source.path.clone(), why }
    }
}
