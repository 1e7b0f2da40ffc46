//! The documents, editions and sentences that spirule knows.
//!
//! This is plain data. Ingest produces it, the store keeps it, and the engine compiles it.

mod model;

pub use model::*;
