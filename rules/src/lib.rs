//! Validate SPIR-V in process against the rules of the Khronos specifications.

#[doc(hidden)]
pub mod scaffold;
