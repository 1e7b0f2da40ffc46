//! Remembers how instructions were split into operands. A module repeats a few forms many times.

use super::InstructionRow;

const SLOTS: usize = 256;

/// The places of the words, beside the first, on which an instruction's split depends: an enumerant, an extended set
/// and number, a constant's type. Place 0 stands for none.
pub(super) type Deciders = [u8; 2];

#[derive(Clone, Copy, Default)]
struct Form {
    /// The first word and the deciding words. No instruction starts with 0.
    key: [u32; 3],
    deciders: Deciders,
    /// Where a string starts that takes up the rest of the words, or 0.
    string: u8,
    row: InstructionRow,
}

/// A cache: a form may be pushed out by another, and is then worked out again.
pub(super) struct Forms {
    /// By the first word, where the last such instruction had its deciding words.
    hints: [Deciders; SLOTS],
    forms: [Form; SLOTS],
}

#[inline]
fn slot(hash: u32) -> usize {
    (hash.wrapping_mul(0x9e37_79b1) >> 24) as usize
}

#[inline]
fn key(words: &[u32], [a, b]: Deciders) -> Option<([u32; 3], usize)> {
    let key = [*words.first()?, *words.get(usize::from(a))?, *words.get(usize::from(b))?];
    Some((key, slot(key[0] ^ key[1].rotate_left(9) ^ key[2].rotate_left(21))))
}

/// How many words the string takes that starts here.
#[inline]
pub(super) fn string_words(words: &[u32]) -> Option<usize> {
    let has_nul = |word: &u32| word.wrapping_sub(0x0101_0101) & !word & 0x8080_8080 != 0;
    Some(words.iter().position(has_nul)? + 1)
}

impl Forms {
    pub(super) fn new() -> Self {
        Self { hints: [[0; 2]; SLOTS], forms: [Form::default(); SLOTS] }
    }

    /// The row of an earlier instruction that is split as this one is.
    #[inline]
    pub(super) fn find(&self, words: &[u32]) -> Option<&InstructionRow> {
        let deciders = self.hints[slot(*words.first()?)];
        let (key, slot) = key(words, deciders)?;
        let form = &self.forms[slot];
        let string_fits =
            || words.get(form.string.into()..).is_some_and(|rest| string_words(rest) == Some(rest.len()));
        (form.key == key && form.deciders == deciders && (form.string == 0 || string_fits()))
            .then_some(&form.row)
    }

    pub(super) fn insert(&mut self, words: &[u32], deciders: Deciders, string: u8, row: InstructionRow) {
        if let Some((key, at)) = key(words, deciders) {
            self.hints[slot(key[0])] = deciders;
            self.forms[at] = Form { key, deciders, string, row };
        }
    }
}
