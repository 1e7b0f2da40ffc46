//! Remembers how instructions were split into operands. A module repeats a few forms many times.
//!
//! A split depends on the first word, and on deciding words: an enumerant, an extended set and number, a constant's
//! type. Which word decides next follows from those before it, so the forms make a tree.

use super::{InstructionRow, position};

const SLOTS: usize = 1024;
/// Past this, all is forgotten.
const MOST_NODES: usize = 4096;
/// Longer paths are rare, and not remembered.
const MOST_DECIDERS: usize = 8;

const ROOT: u16 = 0;

#[derive(Clone, Copy)]
struct Node {
    parent: u16,
    word: u32,
    /// The place of the next deciding word, or 0 in a leaf.
    next: u16,
    /// In a leaf: where a string starts that takes up the rest of the words, or 0.
    string: u16,
    row: InstructionRow,
}

/// A cache: a node may be pushed out by another, and is then worked out again.
pub(super) struct Forms {
    /// By the hash of a parent and a word. An empty one leads to the root, which is nobody's child.
    slots: [u16; SLOTS],
    nodes: Vec<Node>,
}

#[inline]
fn slot(parent: u16, word: u32) -> usize {
    ((word ^ u32::from(parent) << 20).wrapping_mul(0x9e37_79b1) >> (32 - SLOTS.ilog2())) as usize
}

/// How many words the string takes that starts here.
#[inline]
pub(super) fn string_words(words: &[u32]) -> Option<usize> {
    let has_nul = |word: u32| word.wrapping_sub(0x0101_0101) & !word & 0x8080_8080 != 0;
    Some(position(words, has_nul)? + 1)
}

impl Forms {
    #[inline]
    pub(super) fn new() -> Self {
        let mut nodes = Vec::with_capacity(128);
        nodes.push(Node { parent: u16::MAX, word: 0, next: 0, string: 0, row: InstructionRow::default() });
        Self { slots: [ROOT; SLOTS], nodes }
    }

    #[inline]
    fn child(&self, parent: u16, word: u32) -> Option<(u16, &Node)> {
        let at = self.slots[slot(parent, word)];
        Some((at, self.nodes.get(usize::from(at)).filter(|it| it.parent == parent && it.word == word)?))
    }

    /// The row of an earlier instruction that is split as this one is.
    #[inline]
    pub(super) fn find(&self, words: &[u32]) -> Option<&InstructionRow> {
        let (mut at, mut node) = self.child(ROOT, *words.first()?)?;
        while node.next != 0 {
            (at, node) = self.child(at, *words.get(usize::from(node.next))?)?;
        }
        let string_fits =
            || words.get(node.string.into()..).is_some_and(|rest| string_words(rest) == Some(rest.len()));
        (node.string == 0 || string_fits()).then_some(&node.row)
    }

    /// `deciders` has the places of the deciding words, in the order in which they were read.
    #[inline]
    pub(super) fn insert(&mut self, words: &[u32], deciders: &[u16], string: u16, row: InstructionRow) {
        if deciders.len() > MOST_DECIDERS {
            return;
        }
        if self.nodes.len() > MOST_NODES {
            self.nodes.truncate(1);
        }
        let (mut parent, mut word) = (ROOT, words[0]);
        for &next in deciders.iter().chain(&[0]) {
            parent = match self.child(parent, word) {
                Some((at, node)) if next != 0 && node.next == next => at,
                _ => {
                    self.slots[slot(parent, word)] = self.nodes.len() as u16;
                    self.nodes.push(Node { parent, word, next, string, row });
                    self.nodes.len() as u16 - 1
                }
            };
            word = words[usize::from(next)];
        }
    }
}
