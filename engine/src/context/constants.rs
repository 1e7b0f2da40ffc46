//! Gives checks the folded constants, and tells the judge what a breach rests on.

use spirule_spirv::analyses::{Constants, Specialization};

use super::Context;

impl Context<'_> {
    #[inline]
    pub fn constants(&self) -> Constants<'_> {
        self.has_read_constants.set(true);
        self.analyses.constants(self.specialization.get())
    }

    /// What `ask` answers if no specialization constant has a value.
    pub(crate) fn without_defaults<T>(&self, ask: impl FnOnce() -> T) -> T {
        self.specialization.set(Specialization::Unknown);
        let answer = ask();
        self.specialization.set(Specialization::Default);
        answer
    }
}
