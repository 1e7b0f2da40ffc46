//! Remembers how instructions were split into operands. Modules repeat a few forms many times.
//!
//! A split depends on the first word, and on deciding words: an enumerant, an extended set and number, a constant's
//! type. Which word decides next follows from those before it, so the forms make a tree. Each thread keeps its tree
//! from one module to the next.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use super::{FormTable, InstructionRow, OperandCell, position};
use crate::{Grammar, Traits};

const SLOTS: usize = 4096;
/// Past this, all is forgotten.
const MOST_NODES: usize = 4096;
/// Longer paths are rare, and not remembered.
const MOST_DECIDERS: usize = 8;
/// A form with more operands is not kept for later modules, which bounds what a thread holds on to.
const MOST_OPERANDS: usize = 32;

const ROOT: u16 = 0;

/// Which other instructions are split as one is, if they have the same deciding words.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    None,
    /// A deciding word is an id.
    InModule,
    Anywhere,
}

/// What reading an instruction has shown about its form.
pub(super) struct Lesson<'a> {
    pub likeness: Likeness,
    /// The places of the deciding words, in the order in which they were read.
    pub deciders: &'a [u16],
    /// Where a string starts that takes up the rest of the words, or 0.
    pub string: u16,
    pub row: InstructionRow,
    pub operands: &'a [OperandCell],
    pub traits: Traits,
}

#[derive(Clone, Default)]
struct Node {
    /// See [`key`].
    key: u64,
    /// The place of the next deciding word, or 0 in a leaf. The fields after it are for leaves.
    next: u16,
    string: u16,
    /// The last module that had this form. The form's number in `row` is that module's.
    module: u64,
    row: InstructionRow,
    traits: Traits,
    /// A run of [`Forms::operands`], if the form holds in any module.
    operands: Option<Range<u32>>,
}

/// A cache: a node may be pushed out by another, and is then worked out again.
pub(super) struct Forms {
    grammar: Grammar,
    /// Counts the modules, so that each has a number of its own.
    module: u64,
    /// By the hash of a key. An empty one leads to the root, which is nobody's child.
    slots: [u16; SLOTS],
    nodes: Vec<Node>,
    operands: Vec<OperandCell>,
}

thread_local! {
    static KEPT: Cell<Option<Box<Forms>>> = const { Cell::new(None) };
}

/// A node's parent, and the word that leads from there to it.
#[inline]
fn key(parent: u16, word: u32) -> u64 {
    u64::from(parent) << 32 | u64::from(word)
}

#[inline]
fn slot(key: u64) -> usize {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOTS.ilog2())) as usize
}

/// How many words the string takes that starts here.
#[inline]
pub(super) fn string_words(words: &[u32]) -> Option<usize> {
    let has_nul = |word: u32| word.wrapping_sub(0x0101_0101) & !word & 0x8080_8080 != 0;
    Some(position(words, has_nul)? + 1)
}

impl Forms {
    /// Lends this thread's forms to the reader of one module.
    pub(super) fn lend<T>(grammar: &Grammar, read: impl FnOnce(&mut Self) -> T) -> T {
        // A thread that is ending has nowhere to keep them.
        let kept = KEPT.try_with(Cell::take).ok().flatten();
        let kept = kept.filter(|kept| Arc::ptr_eq(&kept.grammar.tables, &grammar.tables));
        let mut forms = kept.unwrap_or_else(|| Self::new(grammar));
        forms.module += 1;
        let result = read(&mut forms);
        _ = KEPT.try_with(|kept| kept.set(Some(forms)));
        result
    }

    fn new(grammar: &Grammar) -> Box<Self> {
        let (mut nodes, operands) = (Vec::with_capacity(256), Vec::with_capacity(512));
        nodes.push(Node { key: u64::MAX, ..Node::default() });
        Box::new(Self { grammar: grammar.clone(), module: 0, slots: [ROOT; SLOTS], nodes, operands })
    }

    #[inline]
    fn child(&self, parent: u16, word: u32) -> Option<(u16, &Node)> {
        let at = self.slots[slot(key(parent, word))];
        Some((at, self.nodes.get(usize::from(at)).filter(|it| it.key == key(parent, word))?))
    }

    /// The row of an earlier instruction that is split as this one is. A form that is new to the module is added to
    /// its `table`, with the instruction's `index`.
    #[inline]
    pub(super) fn find(
        &mut self,
        words: &[u32],
        index: usize,
        table: &mut FormTable,
    ) -> Option<&InstructionRow> {
        let (mut at, mut node) = self.child(ROOT, *words.first()?)?;
        while node.next != 0 {
            (at, node) = self.child(at, *words.get(usize::from(node.next))?)?;
        }
        if node.string != 0 && !is_one_string(words.get(node.string.into()..)?) {
            return None;
        }
        if node.module == self.module {
            Some(&self.nodes[usize::from(at)].row)
        } else {
            self.adopt(at, index, table)
        }
    }

    #[inline(never)]
    fn adopt(&mut self, leaf: u16, index: usize, table: &mut FormTable) -> Option<&InstructionRow> {
        let (node, first_operand) = (&mut self.nodes[usize::from(leaf)], table.operands.len());
        let Range { start, end } = node.operands.clone()?;
        table.operands.extend_from_slice(&self.operands[start as usize..end as usize]);
        node.row.form = table.add(index, node.row.opcode, node.traits, first_operand);
        node.module = self.module;
        Some(&node.row)
    }

    pub(super) fn learn(&mut self, words: &[u32], lesson: Lesson) {
        let Lesson { likeness, deciders, string, row, operands, traits } = lesson;
        if likeness == Likeness::None || deciders.len() > MOST_DECIDERS {
            return;
        }
        if self.nodes.len() > MOST_NODES {
            self.nodes.truncate(1);
            self.operands.clear();
        }
        let (mut parent, mut word) = (ROOT, words[0]);
        for &next in deciders {
            let known = self.child(parent, word).filter(|(_, node)| node.next == next).map(|(at, _)| at);
            parent =
                known.unwrap_or_else(|| self.put(Node { key: key(parent, word), next, ..Node::default() }));
            word = words[usize::from(next)];
        }
        let operands = (likeness == Likeness::Anywhere && operands.len() <= MOST_OPERANDS).then(|| {
            let start = self.operands.len() as u32;
            self.operands.extend_from_slice(operands);
            start..self.operands.len() as u32
        });
        self.put(Node {
            key: key(parent, word),
            next: 0,
            string,
            module: self.module,
            row,
            traits,
            operands,
        });
    }

    fn put(&mut self, node: Node) -> u16 {
        let at = self.nodes.len() as u16;
        self.slots[slot(node.key)] = at;
        self.nodes.push(node);
        at
    }
}

#[inline]
fn is_one_string(words: &[u32]) -> bool {
    string_words(words) == Some(words.len())
}
