//! The block or the function around an instruction.

use crate::grammar::tables::NONE;

/// Where an instruction is: in a block, in a function but no block, or outside both. One word, as each has one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Enclosure(pub(super) u32);

impl Enclosure {
    pub(super) const OUTSIDE: Self = Self(NONE);
    /// Marks a function's number. A module has too few words to count blocks up to here.
    pub(super) const FUNCTION: u32 = 1 << 31;

    #[inline]
    pub(super) fn block(self) -> Option<u32> {
        (self.0 < Self::FUNCTION).then_some(self.0)
    }
}
