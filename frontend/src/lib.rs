//! What the command line and the service share, so that their reports are identical.
//!
//! Flags, `spirule.toml` and query parameters all become [`Choices`]. A [`Checker`] validates under them,
//! with the embedded catalog or the one in a [`Library`]'s database.
//!
//! This crate is internal, and any release may change it. The stable API is that of `spirule-rules`.

mod checker;
mod choices;
mod library;
mod profiles;

pub use checker::{Checked, Checker};
pub use choices::{Arity, Choices, Parameter, parameters};
pub use library::Library;

/// Why nothing could be validated.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Selection(#[from] spirule_rules::SelectionError),
    #[error("{0}")]
    Database(String),
}
