//! Witnesses of the rules, and what is done with them.
//!
//! [`Witnesses`] finds, for each rule, a module that breaks it and a valid twin. [`Directory`] writes such pairs as a
//! conformance suite, and [`Audit`] runs another [`Verifier`] over them. [`reduce`] shrinks a module while it keeps a fault.
//!
//! This crate is internal, and any release may change it. The stable API is that of `spirule-rules`.

mod audit;
mod directory;
mod filter;
mod pair;
mod reduce;
mod verifier;
mod witness;

pub use audit::{Audit, AuditFormat, Baseline, Finding, Outcome};
pub use directory::Directory;
pub use filter::Filter;
pub use pair::{Amendment, Lack, Pair, Witness};
pub use reduce::reduce;
pub use verifier::{Answer, Verdict, Verifier};
pub use witness::{Amending, Witnesses};
