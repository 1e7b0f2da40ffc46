//! Follows values and control through a module: through branches, variables and calls.
//!
//! Each question is answered backwards from the instruction that it is about, so a module pays only for the code that
//! leads there. An answer rests on something that was found. What is not known, such as the contents of a buffer, leads
//! to no finding.

mod branches;
mod calls;
mod causes;
mod dependence;
mod hashing;
mod order;
mod paths;
mod places;
mod search;
mod sources;
mod sums;
mod survey;
mod uniformity;
mod unwritten;
mod writes;

use std::cell::{Cell, OnceCell, RefCell};

pub use causes::{Cause, Subject};
pub use order::{Order, States};
pub use sources::Among;

use super::Analyses;
use crate::{Facts, Instruction, Module};

/// The steps that all questions about a module may take: so many, and so many more for each instruction.
const ALLOWANCE: (usize, usize) = (2_000_000, 24);

/// The steps that an entry in a hash map counts for.
const ENTRY: usize = 16;

/// The questions about a module's flow, with what has been found so far.
#[derive(Clone, Copy)]
pub struct Flow<'a> {
    analyses: &'a Analyses<'a>,
    facts: &'a Facts<'a>,
    module: &'a Module<'a>,
    kept: &'a Kept,
}

#[derive(Default)]
struct Kept {
    steps_left: Cell<usize>,
    /// How far the searches for the users of loads have gone.
    instructions_searched: Cell<usize>,
    survey: OnceCell<survey::Survey>,
    functions: OnceCell<Vec<OfFunction>>,
    calls: OnceCell<calls::Calls>,
    writes: writes::Known,
    unwritten: RefCell<search::Search<writes::Target>>,
    chains: RefCell<dependence::Chains>,
    /// By [`Among`].
    differences: [RefCell<search::Search<dependence::Node>>; 4],
}

#[derive(Default)]
struct OfFunction {
    paths: OnceCell<paths::Paths>,
    branches: OnceCell<branches::Branches>,
    handlers: OnceCell<writes::Handlers>,
}

impl Analyses<'_> {
    pub fn flow(&self) -> Flow<'_> {
        let steps = ALLOWANCE.0 + ALLOWANCE.1 * self.module.instruction_count();
        let kept = self.once(|| Kept { steps_left: Cell::new(steps), ..Kept::default() });
        Flow { analyses: self, facts: self.facts, module: self.module, kept }
    }
}

impl<'a> Flow<'a> {
    /// `None` once the allowance is used up, after which nothing more is found. The allowance is apart from the work
    /// budget, because a valid module must not be refused for the sake of a warning.
    fn spend(self, steps: usize) -> Option<()> {
        let left = self.kept.steps_left.get().saturating_sub(steps);
        self.kept.steps_left.set(left);
        self.analyses.spend(0).filter(|()| left > 0)
    }

    fn of_function(self, function: u32) -> &'a OfFunction {
        let empty = || self.facts.functions().iter().map(|_| OfFunction::default()).collect();
        &self.kept.functions.get_or_init(empty)[function as usize]
    }

    fn instruction(self, index: u32) -> Instruction<'a> {
        self.module.instruction(index as usize)
    }

    fn body(self, function: u32) -> impl Iterator<Item = Instruction<'a>> {
        self.module.instructions_in(self.facts.functions()[function as usize].instructions.clone())
    }
}
