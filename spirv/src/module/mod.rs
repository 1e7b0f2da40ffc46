//! A module, decoded once into flat arrays.

mod decode;
mod definitions;
mod error;
mod foreign;
mod forms;
mod hex;
mod instruction;

use std::borrow::Cow;
use std::ops::Range;

pub use error::{DecodeError, DecodeErrorKind};
pub use instruction::{Instruction, Operand};
use zerocopy::FromBytes;

use self::definitions::DefinitionTable;
pub(crate) use self::definitions::Definitions;
use crate::{Category, Grammar, Traits, Version, is_binary};

pub(crate) const HEADER_WORDS: usize = 5;

/// A module whose instructions all have the operands that the grammar lists. It may be invalid in any
/// other way: ids may be undefined, defined twice, zero, or past the bound.
pub struct Module<'w> {
    grammar: Grammar,
    words: Cow<'w, [u32]>,
    rows: Vec<InstructionRow>,
    forms: FormTable,
    definitions: DefinitionTable,
}

#[derive(Clone, Copy, Default)]
struct InstructionRow {
    offset: u32,
    form: u32,
    opcode: u16,
    word_count: u16,
    /// A bit for each of the first 16 words that refers to an id.
    uses: u16,
    /// The word that holds the result id: 1, 2 after a result type, or 0 for none.
    result_word: u8,
    /// For an extended instruction or an import, the set, or 0 if the grammar lacks it, and the bit `NON_SEMANTIC`.
    set: u8,
}

const NON_SEMANTIC: u8 = 0x80;

/// The forms of one module.
struct FormTable {
    rows: Vec<FormRow>,
    /// Apart from the rows, so that a search for one is quick.
    opcodes: Vec<u16>,
    operands: Vec<OperandCell>,
}

impl FormTable {
    /// Adds the form whose operands were pushed from `first_operand` on, and gives its number.
    #[inline]
    fn add(&mut self, first_instruction: usize, opcode: u16, traits: Traits, first_operand: usize) -> u32 {
        let operands = first_operand as u32..self.operands.len() as u32;
        self.rows.push(FormRow { first_instruction: first_instruction as u32, operands, traits });
        self.opcodes.push(opcode);
        self.rows.len() as u32 - 1
    }
}

/// What the instructions share that are split alike.
struct FormRow {
    first_instruction: u32,
    operands: Range<u32>,
    traits: Traits,
}

#[derive(Clone, Copy)]
struct OperandCell {
    offset: u16,
    /// The operand's row in the grammar.
    spec: u16,
    slot: u8,
    category: Category,
}

impl<'w> Module<'w> {
    /// The largest module that is read, in bytes.
    pub const MAX_BYTES: usize = 1 << 30;

    /// Decodes a binary of either byte order, or one that is written out in hex. Bytes that are aligned and in
    /// this machine's order are not copied.
    pub fn decode(grammar: &Grammar, bytes: &'w [u8]) -> Result<Self, DecodeError> {
        if !is_binary(bytes) {
            return Module::decode(grammar, &foreign::binary_in(bytes)?).map(Module::into_owned);
        }
        decode::check_size(bytes.len())?;
        let copy = |_| bytes.as_chunks().0.iter().copied().map(u32::from_ne_bytes).collect();
        decode::decode(grammar, <[u32]>::ref_from_bytes(bytes).map_or_else(copy, Cow::Borrowed))
    }

    /// Decodes words of either byte order.
    pub fn from_words(grammar: &Grammar, words: Vec<u32>) -> Result<Self, DecodeError> {
        decode::decode(grammar, words.into())
    }

    pub fn into_owned(self) -> Module<'static> {
        let Self { grammar, words, rows, forms, definitions } = self;
        Module { grammar, words: words.into_owned().into(), rows, forms, definitions }
    }

    #[inline]
    pub fn grammar(&self) -> &Grammar {
        &self.grammar
    }

    /// All words, the header's included, in this machine's byte order.
    #[inline]
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The header's version, which the grammar may not know.
    #[inline]
    pub fn version(&self) -> Version {
        Version::from_word(self.words[1])
    }

    /// The tool's number in the upper half, and its own version in the lower.
    pub fn generator(&self) -> u32 {
        self.words[2]
    }

    pub fn bound(&self) -> u32 {
        self.words[3]
    }

    pub fn schema(&self) -> u32 {
        self.words[4]
    }

    #[inline]
    pub fn instruction_count(&self) -> usize {
        self.rows.len()
    }

    /// # Panics
    /// If `index` is not an instruction's.
    #[inline]
    pub fn instruction(&self, index: usize) -> Instruction<'_> {
        Instruction::new(self, &self.rows[index])
    }

    #[inline]
    pub fn instructions(
        &self,
    ) -> impl ExactSizeIterator<Item = Instruction<'_>> + DoubleEndedIterator + Clone {
        self.instructions_in(0..self.instruction_count())
    }

    /// A word of the instruction with this index.
    #[inline]
    pub(crate) fn word_of(&self, index: usize, at: usize) -> Option<u32> {
        let row = self.rows.get(index).filter(|row| at < row.word_count.into())?;
        self.words.get(row.offset as usize + at).copied()
    }

    /// The instructions whose indexes are in `range`.
    #[inline]
    pub fn instructions_in(
        &self,
        range: Range<usize>,
    ) -> impl ExactSizeIterator<Item = Instruction<'_>> + DoubleEndedIterator + Clone {
        let rows = self.rows.get(range.start..range.end.min(self.rows.len())).unwrap_or_default();
        rows.iter().map(|row| Instruction::new(self, row))
    }

    /// The first instruction of each [`Instruction::form`]. The others have its opcode, its enumerants and its extended
    /// instruction.
    #[inline]
    pub fn representatives(&self) -> impl ExactSizeIterator<Item = Instruction<'_>> + Clone {
        self.forms.rows.iter().map(|form| self.instruction(form.first_instruction as usize))
    }

    /// Whether any instruction has this opcode.
    pub fn has(&self, opcode: u16) -> bool {
        self.forms.opcodes.contains(&opcode)
    }

    /// The instructions with this opcode. It is quick where there is none.
    #[inline]
    pub fn instructions_with(&self, opcode: u16) -> impl Iterator<Item = Instruction<'_>> {
        let end = if self.has(opcode) { usize::MAX } else { 0 };
        self.instructions_in(0..end).filter(move |it| it.opcode() == opcode)
    }

    /// The instructions that `is_wanted` picks by their form. It is quick where it picks none, and where they are late.
    #[inline]
    pub fn instructions_like(
        &self,
        is_wanted: impl Fn(Instruction) -> bool,
    ) -> impl Iterator<Item = Instruction<'_>> {
        let first = self.representatives().position(&is_wanted);
        let (start, wanted): (_, Vec<_>) = first.map_or((usize::MAX, Vec::new()), |form| {
            (
                self.forms.rows[form].first_instruction as usize,
                self.representatives().map(is_wanted).collect(),
            )
        });
        self.instructions_in(start..usize::MAX).filter(move |it| wanted[it.form()])
    }

    /// The uses, by these instructions, of the ids that `is_wanted` picks. It is quick where few words are picked, since
    /// it looks for the instruction only then.
    #[inline]
    pub fn uses_of(
        &self,
        instructions: Range<usize>,
        is_wanted: impl Fn(u32) -> bool,
    ) -> impl Iterator<Item = (usize, u32)> {
        let offset =
            |index| self.rows.get(index).map_or(self.words.len(), |row: &InstructionRow| row.offset as usize);
        let (mut next, end) = (offset(instructions.start), offset(instructions.end));
        std::iter::from_fn(move || {
            loop {
                let at = next + first_wanted(&self.words[next..end], &is_wanted)?;
                let before = self.rows[instructions.clone()].partition_point(|row| row.offset as usize <= at);
                let user = self.instruction(instructions.start + before - 1);
                next = at + 1;
                if user.uses_id_at(at - user.offset()) {
                    return Some((user.index(), self.words[at]));
                }
            }
        })
    }

    /// The first instruction whose result is `id`.
    #[inline]
    pub fn definition(&self, id: u32) -> Option<Instruction<'_>> {
        Some(Instruction::new(self, self.rows.get(self.definitions().index(id))?))
    }

    /// The index of [`Module::definition`].
    #[inline]
    pub fn definition_index(&self, id: u32) -> Option<usize> {
        self.definitions().get(id)
    }

    #[inline]
    pub(crate) fn definitions(&self) -> Definitions<'_> {
        self.definitions.view()
    }
}

/// On its own, the loop keeps all that it needs in registers.
#[inline(never)]
fn first_wanted(words: &[u32], is_wanted: &impl Fn(u32) -> bool) -> Option<usize> {
    position(words, is_wanted)
}

/// [`Iterator::position`], with one branch for eight words.
#[inline(always)]
fn position(words: &[u32], is_wanted: impl Fn(u32) -> bool) -> Option<usize> {
    let has_none = |words: &&[u32; 8]| !words.iter().fold(false, |any, &word| any | is_wanted(word));
    let passed = 8 * words.as_chunks().0.iter().take_while(has_none).count();
    Some(passed + words[passed..].iter().position(|&word| is_wanted(word))?)
}

impl std::fmt::Debug for Module<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Module({}, {} instructions)", self.version(), self.instruction_count())
    }
}
