//! spirule's rule language, its compiler and its evaluator.

#[path = "language/error.rs"]
mod error;
mod profile;
mod report;
mod selection;
mod target;

pub use error::RuleError;
pub use profile::Profile;
pub use report::{Citation, Diagnostic, Note, Place, Report, Severity, Source};
pub use selection::{Options, RuleFile, Selection, SelectionError, Strictness};
pub use target::{Client, Target};
