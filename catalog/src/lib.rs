//! The documents, editions and sentences that spirule knows.
//!
//! This is plain data. Ingest produces it, the store keeps it, and the engine compiles it.
//! Its text form, one file a document, is what `rules/catalog/` holds:
//!
//! ```
//! # use spirule_catalog::Document;
//! let text = "\
//! document Demo core format 1
//! edition r1 2020-01-31 https://example.org/r1.html
//! edition r2 - https://example.org/r2.html
//!
//! @ OpDemo #OpDemo
//! Demo-OpDemo-01 0badf00d N r2..
//!   on OpDemo
//!   require ResultType is Int
//!
//! entry Op OpDemo 7 r1.. since=1.3 capabilities=Shader
//! ";
//! let document = Document::parse(text)?;
//! assert!(document.sentences[0].wording(0).is_none());
//! assert_eq!(document.to_string(), text);
//! # Ok::<(), spirule_catalog::ParseError>(())
//! ```
//!
//! This crate is internal, and any release may change it. The stable API is that of `spirule-rules`.

mod files;
mod model;
mod parse;
mod print;

pub use files::Error;
pub use model::*;
pub use parse::ParseError;

/// The version of the text form, and of the way in which fingerprints are computed.
pub const FORMAT: u32 = 1;

/// Stands for a sentence's id in an anchor, so that a run of VUIDs shares one `@` line.
const ID_PLACEHOLDER: &str = "{id}";
