//! What the command line and the service share, so that their reports are identical.
//!
//! Flags, `spirule.toml` and query parameters all become [`Choices`]. A [`Checker`] validates under them,
//! with the rulebook of a [`Library`].
//!
//! This crate is internal, and any release may change it. The stable API is that of `spirule-rules`.

mod checker;
mod library;
pub mod overlay;
mod schedule;
mod stage_names;

pub use checker::{Checker, choices_of_job};
pub use library::Library;
pub use schedule::{Collector, Member, Round};
pub use spirule_choices::{Arity, Choices, Parameter, parameters};

/// Why nothing could be validated.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Selection(#[from] spirule_rules::SelectionError),
    #[error("{0}")]
    Database(String),
}

impl From<spirule_store::Error> for Error {
    fn from(error: spirule_store::Error) -> Self {
        Self::Database(error.to_string())
    }
}
