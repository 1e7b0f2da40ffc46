//! A selection as users spell it, and validation under it.
//!
//! Flags, `spirule.toml`, query parameters, and the options of the C and Python libraries all become [`Choices`].
//! [`Validators`] then give the same report to each of them.
//!
//! This crate is internal, and any release may change it. The stable API is that of `spirule-rules`.

mod auto_target;
mod choices;
mod profiles;
mod validators;

pub use choices::{Arity, Choices, Parameter, parameters};
pub use validators::{Device, NEWEST_VULKAN, Validators};
