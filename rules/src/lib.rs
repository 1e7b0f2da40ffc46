//! Validate SPIR-V in process against the rules of the Khronos specifications.
//!
//! ```
//! use spirule_rules::{Rulebook, Selection, Validator};
//!
//! let mut selection = Selection::default();
//! selection.target = Some("vulkan1.3".parse()?);
//! let validator = Validator::new(&Rulebook::embedded(), &selection)?;
//!
//! let report = validator.validate("empty.spv", &[]);
//! assert!(!report.valid);
//! for diagnostic in &report.diagnostics {
//!     println!("{}: {}", diagnostic.rule, diagnostic.message);
//! }
//! # Ok::<(), spirule_rules::SelectionError>(())
//! ```

#[doc(hidden)]
pub mod examples;
mod files;
mod native;
mod rulebook;
#[doc(hidden)]
pub mod scaffold;

pub use rulebook::Rulebook;
pub use spirule_engine::{
    Citation, Client, Diagnostic, Note, Options, Place, Profile, Report, Requirements, RuleError, RuleFile,
    Selection, SelectionError, Severity, Source, Strictness, Target, Validator, limits,
};
