//! spirule's rule language, its compiler and its evaluator.
//!
//! A [`Rulebook`] is a catalog compiled with rule files. A [`Validator`] applies one [`Selection`] of it to modules
//! and gives a [`Report`] for each. The engine knows no single rule, and does no I/O.
//!
//! This crate is internal, and any release may change it. The stable API is that of `spirule-rules`.

mod context;
mod describe;
mod evaluate;
mod footprint;
mod language;
pub mod limits;
mod primitives;
mod profile;
mod report;
mod rulebook;
mod selection;
mod shape;
mod specialize;
mod status;
mod strength;
mod target;
mod validator;

pub use context::{Cells, Context};
#[doc(hidden)]
pub use evaluate::sieve;
pub use language::RuleError;
pub use language::block::{Evidence, Sample};
pub use profile::{Enable, Profile, Requirements};
pub use report::{Citation, Diagnostic, Note, Place, Report, Severity, Source};
pub use rulebook::{Check, Document, Edition, Rule, Rulebook, Tolerance, Wording};
pub use selection::{Options, RuleFile, Selection, SelectionError, Strictness};
pub use status::{Grade, Origin, Status};
pub use target::{Client, Target};
pub use validator::{Findings, Pass, Reported, Validator};
