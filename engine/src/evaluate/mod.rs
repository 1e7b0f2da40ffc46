//! Three ways to evaluate a condition.
//!
//! The built-in rules are translated to Rust, as a `sieve` that names the checks which may fail. The `interpreter`
//! decides those, and all checks that are compiled at run time. The `naive` one words failures, and is the oracle.

pub(crate) mod interpreter;
mod logic;
mod long_lists;
pub(crate) mod naive;
pub mod sieve;
mod translate;
