//! spirule's rule language, its compiler and its evaluator.
//!
//! A [`Rulebook`] is a catalog compiled with rule files. A [`Validator`] applies one [`Selection`] of it to modules
//! and gives a [`Report`] for each. The engine knows no single rule, and does no I/O.
//!
//! This crate is internal, and any release may change it. The stable API is that of `spirule-rules`.

mod access;
mod bucket;
mod code;
mod context;
mod door;
mod error;
mod evaluate;
mod frame;
mod language;
pub mod limits;
mod native;
mod primitives;
mod profile;
mod real;
mod report;
mod requirements;
mod rulebook;
mod selection;
mod shape;
mod specialize;
mod status;
mod strength;
mod target;
mod validator;
pub mod words;

pub use bucket::Bucket;
pub use context::{Cells, Context, Enable};
pub use door::{Findings, Linked, Pass, Passes, PipelineFindings, PipelinePass, Reported};
pub use error::{RuleError, SelectionError};
#[doc(hidden)]
pub use evaluate::sieve;
pub use language::block::{Evidence, Sample};
pub use native::Native;
pub use profile::Profile;
pub use report::{Citation, Diagnostic, Note, Place, ProfileFit, Reason, Report, Severity, Source};
pub use requirements::{Requirements, portability};
pub use rulebook::{
    AsRulebook, Check, Clause, Document, EditedSections, Edition, Rule, Rulebook, Ruleset, Tolerance, Wording,
};
pub use selection::{Options, RuleFile, Selection, Strictness};
pub use status::{Grade, Origin, Status};
pub use target::{Client, Target};
pub use validator::{Broken, PipelineModule, Probe, Validator};
