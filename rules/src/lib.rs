//! Validate SPIR-V in process against the rules of the Khronos specifications.
//!
//! ```
//! use spirule_rules::{Rulebook, Selection, Validator};
//!
//! let mut selection = Selection::default();
//! selection.target = Some("vulkan1.3".parse()?);
//! let validator = Validator::new(&Rulebook::embedded(), &selection)?;
//!
//! // A header and nothing else.
//! let words: [u32; 5] = [0x0723_0203, 0x0001_0000, 0, 1, 0];
//! let report = validator.validate_words("empty.spv", &words);
//! assert!(!report.valid);
//! for diagnostic in &report.diagnostics {
//!     println!("{}: {}", diagnostic.rule, diagnostic.message);
//! }
//! # Ok::<(), spirule_rules::SelectionError>(())
//! ```
//!
//! [`Validator::validate`] takes the bytes of a file: a binary of either byte order, or assembly text.
//! [`Validator::validate_pipeline`] also matches the stages of a Vulkan pipeline against each other:
//!
//! ```no_run
//! use spirule_rules::{PipelineModule, Rulebook, Selection, Validator};
//!
//! let mut selection = Selection::default();
//! selection.target = Some("vulkan1.3".parse()?);
//! let validator = Validator::new(&Rulebook::embedded(), &selection)?;
//!
//! let (vertex, fragment) = (std::fs::read("sky.vert.spv")?, std::fs::read("sky.frag.spv")?);
//! let modules = [PipelineModule::new("sky.vert.spv", &vertex), PipelineModule::new("sky.frag.spv", &fragment)];
//! for report in validator.validate_pipeline(&modules) {
//!     println!("{}: {} diagnostics", report.name, report.diagnostics.len());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Keep one [`Validator`] for each [`Selection`]; threads may share it. An optimised build validates far faster.
//! Nothing here does I/O, starts a thread or needs a runtime.
//!
//! The items that these pages show are stable. Hidden ones, and the other `spirule-*` crates, are internal.

#[doc(hidden)]
pub mod built_in;
#[doc(hidden)]
pub mod examples;
mod files;
mod native;
mod rulebook;
#[doc(hidden)]
pub mod scaffold;
mod sieve;

pub use rulebook::Rulebook;
#[doc(hidden)]
pub use spirule_engine::limits;
pub use spirule_engine::{
    Citation, Client, Diagnostic, Note, Options, PipelineModule, Place, Profile, ProfileFit, Reason, Report,
    Requirements, RuleError, RuleFile, Selection, SelectionError, Severity, Source, Strictness, Target,
    Validator,
};
