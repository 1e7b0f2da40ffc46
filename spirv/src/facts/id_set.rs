//! A set of ids that a search can try every word of a module on.

use std::cell::Cell;
use std::ops::Range;

use super::{Facts, Ids};
use crate::Module;

/// It may change while [`IdSet::uses_in`] runs.
pub struct IdSet<'f> {
    module: &'f Module<'f>,
    ids: Ids<'f>,
    /// By slot. The last is never set, and stands for all that follow, so that a look-up takes no branch.
    marks: Vec<Cell<bool>>,
}

impl<'f> IdSet<'f> {
    pub fn new(facts: &'f Facts) -> Self {
        let ids = facts.ids();
        Self { module: facts.module(), ids, marks: vec![Cell::new(false); ids.slot_count() + 1] }
    }

    /// Adds or removes an id that the module defines.
    #[inline]
    pub fn set(&self, id: u32, is_member: bool) {
        self.marks[self.ids.slot(id)].set(is_member);
    }

    /// The index of each of these instructions that uses a member, and the member.
    #[inline]
    pub fn uses_in(&self, instructions: Range<usize>) -> impl Iterator<Item = (usize, u32)> {
        let (ids, marks) = (self.ids, &self.marks[..]);
        self.module.uses_of(instructions, move |word| marks[ids.slot(word).min(marks.len() - 1)].get())
    }
}
