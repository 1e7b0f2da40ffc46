//! Why an ingest failed.

use std::io;
use std::path::PathBuf;

use spirule_catalog::EditionSet;

/// Each error names the source that caused it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{list}: line {line}: {why}")]
    Sources { list: String, line: usize, why: String },
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot download {url}: {why}")]
    Download { url: String, why: String },
    #[error("gave up on the pages of {host}: {why}")]
    Host { host: String, why: String },
    #[error("{page} has the SHA-256 {found}, but its row in sources.tsv has {expected}")]
    Checksum { page: String, expected: String, found: String },
    #[error("cannot understand {page}: {why}")]
    Page { page: String, why: String },
    #[error("cannot understand the grammars: {0}")]
    Grammar(String),
    #[error("the database holds no {0}; `spirule specs` lists what it does hold")]
    NotStored(String),
    #[error(
        "{document} has more than {} editions; --remove DOCUMENT@EDITION makes room",
        EditionSet::CAPACITY
    )]
    TooManyEditions { document: String },
}
