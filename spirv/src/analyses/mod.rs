//! What follows from a module's [`Facts`] by a walk or a search, with each specialization constant at its default.
//!
//! An analysis is a file that adds methods to [`Analyses`]. It runs when it is first asked, and keeps what it found
//! with [`Analyses::once`] or [`Analyses::remembered`]. Its answer is `None` where the module leaves something
//! undefined, or the work budget is spent. An `entry` is the index of an `OpEntryPoint`.

mod accesses;
mod addresses;
mod declarations;
mod descriptors;
pub mod flow;
mod folding;
mod footprint;
mod indexing;
mod instructions;
mod interface;
mod matching;
mod memory;
mod streams;
mod usage;
mod workgroup;

pub use accesses::Accesses;
pub use descriptors::Resource;
pub use folding::{Constants, Specialization};
pub use footprint::Footprint;
pub use indexing::{Indexes, Stop};

use crate::{Facts, Module};

/// The analyses of one module.
pub struct Analyses<'a> {
    facts: &'a Facts<'a>,
    module: &'a Module<'a>,
    memory: memory::Memory,
    // These are asked for on every access chain, which is too often to look them up in `memory`.
    last_walk: indexing::LastWalk,
    folded: folding::Folded,
}

impl<'a> Analyses<'a> {
    pub fn new(facts: &'a Facts<'a>) -> Self {
        let (memory, last_walk, folded) = Default::default();
        Self { facts, module: facts.module(), memory, last_walk, folded }
    }

    #[inline]
    pub fn facts(&self) -> &'a Facts<'a> {
        self.facts
    }

    /// Takes steps from the budget. Work that can grow faster than the module calls it, and returns on `None`.
    #[inline]
    fn spend(&self, steps: usize) -> Option<()> {
        self.facts.budget().spend(steps)
    }
}
