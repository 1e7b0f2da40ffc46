//! Handles to a module's instructions and operands. Both are `Copy`.

use std::borrow::Cow;

use zerocopy::IntoBytes;

use super::{InstructionRow, Module, NON_SEMANTIC, OperandCell};
use crate::grammar::{Enumerant, InstructionSpec, Kind, OperandSpec};
use crate::operands::*;
use crate::{Category, SetId, Traits, op};

/// The words that an instruction's row has a bit for.
const EARLY_WORDS: usize = u16::BITS as usize;

/// One instruction of a module.
#[derive(Clone, Copy)]
pub struct Instruction<'m> {
    module: &'m Module<'m>,
    row: &'m InstructionRow,
}

impl<'m> Instruction<'m> {
    #[inline]
    pub(super) fn new(module: &'m Module, row: &'m InstructionRow) -> Self {
        Self { module, row }
    }

    #[inline]
    fn cells(self) -> &'m [OperandCell] {
        let cells = &self.module.forms.rows[self.form()].operands;
        &self.module.forms.operands[cells.start as usize..cells.end as usize]
    }

    /// The place in [`Module::representatives`] of an instruction that differs only in ids and literals.
    #[inline]
    pub fn form(self) -> usize {
        self.row.form as usize
    }

    #[inline]
    pub fn module(self) -> &'m Module<'m> {
        self.module
    }

    /// Its place in the module, from 0.
    #[inline]
    pub fn index(self) -> usize {
        (std::ptr::from_ref(self.row).addr() - self.module.rows.as_ptr().addr()) / size_of::<InstructionRow>()
    }

    /// The place of its first word in [`Module::words`].
    #[inline]
    pub fn offset(self) -> usize {
        self.row.offset as usize
    }

    #[inline]
    pub fn opcode(self) -> u16 {
        self.row.opcode
    }

    #[inline]
    pub fn spec(self) -> InstructionSpec<'m> {
        self.module.grammar.instruction(self.opcode()).expect("only known opcodes decode")
    }

    /// Whether its opcode has any of these traits.
    #[inline]
    pub fn is(self, traits: Traits) -> bool {
        self.module.forms.rows[self.form()].traits.has(traits)
    }

    /// The opcode's name, such as `OpLoad`.
    pub fn name(self) -> &'m str {
        self.spec().name()
    }

    /// Word 0 holds the opcode and the word count.
    #[inline]
    pub fn words(self) -> &'m [u32] {
        &self.module.words[self.offset()..self.offset() + usize::from(self.row.word_count)]
    }

    /// One of [`Instruction::words`], or 0, which is no id, past the end.
    #[inline]
    pub fn word(self, at: usize) -> u32 {
        if at < self.row.word_count.into() { self.module.words[self.offset() + at] } else { 0 }
    }

    /// The words from `at` on; none past the end.
    #[inline]
    pub fn words_from(self, at: usize) -> &'m [u32] {
        self.words().get(at..).unwrap_or_default()
    }

    #[inline]
    pub fn has_result_type(self) -> bool {
        self.row.result_word == 2
    }

    #[inline]
    pub fn result(self) -> Option<u32> {
        let row = self.row;
        (row.result_word != 0).then(|| self.module.words[row.offset as usize + usize::from(row.result_word)])
    }

    /// Its result, or 0, which is no id.
    #[inline]
    pub fn result_id(self) -> u32 {
        self.result().unwrap_or(0)
    }

    /// The words after its result, or after its opcode if it has none.
    #[inline]
    pub fn words_after_result(self) -> &'m [u32] {
        self.words_from(usize::from(self.row.result_word) + 1)
    }

    /// Its opcode and the operands after its result. For an `OpSpecConstantOp`, those of the operation that it names.
    #[inline]
    pub fn operation(self) -> (u16, &'m [u32]) {
        match (self.opcode(), self.words_after_result()) {
            (crate::op::SpecConstantOp, [opcode, operands @ ..]) => (*opcode as u16, operands),
            own => own,
        }
    }

    #[inline]
    pub fn result_type(self) -> Option<u32> {
        self.has_result_type().then(|| self.module.words[self.offset() + ResultType])
    }

    /// The operands in order, with the result type and the result. An enumerant's parameters follow it, and
    /// each half of a pair is an operand.
    #[inline]
    pub fn operands(self) -> impl ExactSizeIterator<Item = Operand<'m>> + DoubleEndedIterator + Clone {
        self.operands_from(0)
    }

    /// [`Instruction::operands`], without the first so many.
    #[inline]
    pub fn operands_from(
        self,
        start: usize,
    ) -> impl ExactSizeIterator<Item = Operand<'m>> + DoubleEndedIterator + Clone {
        let cells = self.cells();
        (start..cells.len()).map(move |at| Operand { instruction: self, cell: cells[at], index: at as u16 })
    }

    /// One of [`Instruction::operands`].
    #[inline]
    pub fn operand(self, index: usize) -> Option<Operand<'m>> {
        Some(Operand { instruction: self, cell: *self.cells().get(index)?, index: index as u16 })
    }

    /// The operand that starts at this word.
    pub fn operand_at_word(self, offset: usize) -> Option<Operand<'m>> {
        self.operand(self.cells().binary_search_by_key(&offset, |cell| cell.offset.into()).ok()?)
    }

    /// The ids that it refers to, its result type among them.
    #[inline]
    pub fn used_ids(self) -> impl Iterator<Item = u32> + Clone {
        self.used_ids_with_offsets().map(|(_, id)| id)
    }

    /// [`Instruction::used_ids`], each after the place of its word in the instruction.
    #[inline]
    pub fn used_ids_with_offsets(self) -> impl Iterator<Item = (usize, u32)> + Clone {
        let (words, mut early) = (self.words(), self.row.uses);
        let mut late = if words.len() > EARLY_WORDS { self.late_cells() } else { &[] }.iter();
        std::iter::from_fn(move || {
            let offset = match early {
                0 => late.find(|cell| cell.category.uses_id())?.offset.into(),
                _ => early.trailing_zeros() as usize,
            };
            early &= early.wrapping_sub(1);
            Some((offset, words[offset]))
        })
    }

    /// Whether it is short, and `holds` for each id after its result type. This is the quickest way through its ids.
    #[inline(always)]
    pub fn is_short_with_all_operands(self, holds: impl Fn(usize, u32) -> bool) -> bool {
        let (words, mut uses) =
            (self.words(), u32::from(self.row.uses) & !u32::from(self.row.result_word & 2));
        while uses != 0 {
            let at = uses.trailing_zeros() as usize;
            if !words.get(at).is_some_and(|&id| holds(at, id)) {
                return false;
            }
            uses &= uses - 1;
        }
        words.len() <= EARLY_WORDS
    }

    /// Its operands that are enumerants or masks.
    #[inline]
    pub fn enumerant_operands(self) -> impl Iterator<Item = Operand<'m>> {
        let cells = self.cells().iter().enumerate();
        let cells = cells.filter(|(_, cell)| matches!(cell.category, Category::Value | Category::Mask));
        cells.map(move |(at, &cell)| Operand { instruction: self, cell, index: at as u16 })
    }

    #[cold]
    fn late_cells(self) -> &'m [OperandCell] {
        &self.cells()[self.cells().partition_point(|cell| usize::from(cell.offset) < EARLY_WORDS)..]
    }

    #[inline]
    pub(super) fn uses_id_at(self, word: usize) -> bool {
        match word {
            ..EARLY_WORDS => self.row.uses >> word & 1 != 0,
            _ => self.operand_at_word(word).is_some_and(|it| it.category().uses_id()),
        }
    }

    /// Whether it is `OpExtInst` or `OpExtInstWithForwardRefsKHR`.
    #[inline]
    pub fn is_extended(self) -> bool {
        matches!(self.opcode(), op::ExtInst | op::ExtInstWithForwardRefsKHR)
    }

    /// The set and number of an extended instruction, if the grammar has the set.
    #[inline]
    pub fn extended(self) -> Option<(SetId, u32)> {
        let set = self.row.set & !NON_SEMANTIC;
        (set != 0 && self.is_extended()).then(|| (SetId(set.into()), self.word(OpExtInst::Instruction)))
    }

    /// The grammar of an extended instruction. A non-semantic one may have none.
    #[inline]
    pub fn extended_spec(self) -> Option<InstructionSpec<'m>> {
        let (set, number) = self.extended()?;
        self.module.grammar.set(set).instruction(number)
    }

    /// The grammar of an instruction from one of the three sets of debug information.
    pub fn debug_info(self) -> Option<InstructionSpec<'m>> {
        let set = self.module.grammar.set(self.extended()?.0).name();
        let is_debug_info = matches!(set, "OpenCL.DebugInfo.100" | "DebugInfo")
            || set.starts_with("NonSemantic.Shader.DebugInfo");
        is_debug_info.then(|| self.extended_spec())?
    }

    /// Whether it is an instruction, or the import, of a `NonSemantic.` set.
    #[inline]
    pub fn is_non_semantic(self) -> bool {
        self.row.set & NON_SEMANTIC != 0
    }

    /// The literal string that starts at this word.
    pub fn string(self, at: usize) -> Cow<'m, str> {
        string(self.words_from(at))
    }
}

impl PartialEq for Instruction<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.row, other.row)
    }
}

impl Eq for Instruction<'_> {}

impl std::fmt::Debug for Instruction<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "#{} {} {:?}", self.index(), self.name(), self.words_from(1))
    }
}

/// The text up to the first nul.
pub(super) fn string(words: &[u32]) -> Cow<'_, str> {
    fn text(bytes: &[u8]) -> Cow<'_, str> {
        String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default())
    }
    if cfg!(target_endian = "little") {
        return text(words.as_bytes());
    }
    text(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>()).into_owned().into()
}

/// One operand of an instruction.
#[derive(Clone, Copy)]
pub struct Operand<'m> {
    instruction: Instruction<'m>,
    cell: OperandCell,
    index: u16,
}

impl<'m> Operand<'m> {
    /// Its place in [`Instruction::operands`].
    #[inline]
    pub fn index(self) -> usize {
        self.index.into()
    }

    /// The place of its first word in [`Instruction::words`].
    #[inline]
    pub fn offset(self) -> usize {
        self.cell.offset.into()
    }

    /// The place in the grammar's operand list that it fills. All repeats of an operand, both halves of a
    /// pair, and an enumerant and its parameters share one slot. An extended instruction's own operands go
    /// on from slot 4. Those of the opcode inside `OpSpecConstantOp` go on from slot 3.
    #[inline]
    pub fn slot(self) -> usize {
        self.cell.slot.into()
    }

    #[inline]
    pub fn category(self) -> Category {
        self.cell.category
    }

    /// The operand or parameter of the grammar that it stands for.
    #[inline]
    pub fn spec(self) -> OperandSpec<'m> {
        let tables = &self.instruction.module.grammar.tables;
        OperandSpec::new(tables, &tables.operands[usize::from(self.cell.spec)])
    }

    #[inline]
    pub fn kind(self) -> Kind<'m> {
        self.spec().kind()
    }

    /// For an enumerant's parameter: the enumerant, and which of its parameters this is.
    #[inline]
    pub fn parameter_of(self) -> Option<(Enumerant<'m>, usize)> {
        Some((self.spec().enumerant()?, self.spec().position()))
    }

    /// Its first word, which is all of it but for strings and wide numbers.
    #[inline]
    pub fn word(self) -> u32 {
        self.instruction.module.words[self.instruction.offset() + self.offset()]
    }

    #[inline]
    pub fn words(self) -> &'m [u32] {
        let words = self.instruction.words();
        let end = self.instruction.operand(self.index() + 1).map_or(words.len(), Self::offset);
        &words[self.offset()..end]
    }

    /// The low 64 bits of a number, not sign-extended.
    pub fn number(self) -> u64 {
        self.words().iter().take(2).rev().fold(0, |value, &word| value << 32 | u64::from(word))
    }

    pub fn string(self) -> Cow<'m, str> {
        string(self.words())
    }
}
