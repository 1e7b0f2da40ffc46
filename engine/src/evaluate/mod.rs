//! The two evaluators: a compiled one for speed, and a naive one for wording failures and for tests.

pub(crate) mod code;
pub(crate) mod compiled;
pub(crate) mod compiler;
pub(crate) mod frame;
pub(crate) mod naive;
pub(crate) mod question;
