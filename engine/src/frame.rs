//! What a check sees while it runs on one instruction.

use spirule_spirv::facts::{Facts, Ids};
use spirule_spirv::operands::*;
use spirule_spirv::{Analyses, Instruction, Module};

use crate::access::{Access, Path, RESERVED_VARIABLES, offset};
use crate::bucket::Bucket;
use crate::{Context, limits};

/// `None` is unknown; a truth is 0 or 1.
pub type Value = Option<i64>;

/// The values of `Target`, `Member`, `Variable` and `DataType`, where the site has them.
pub(crate) type Subject = [Option<u32>; RESERVED_VARIABLES];

#[derive(Clone)]
pub struct Frame<'a> {
    pub(crate) context: &'a Context<'a>,
    // Copies of what the context leads to. The compiler may assume that nothing changes these during a check.
    pub(crate) module: &'a Module<'a>,
    pub(crate) facts: &'a Facts<'a>,
    pub(crate) ids: Ids<'a>,
    shapes: &'a [u32],
    /// `None` for a check of the whole module.
    pub(crate) instruction: Option<Instruction<'a>>,
    pub(crate) words: &'a [u32],
    pub(crate) variables: [Option<u32>; RESERVED_VARIABLES + limits::VARIABLES],
}

impl<'a> Frame<'a> {
    pub(crate) fn new(
        context: &'a Context<'a>,
        instruction: Option<Instruction<'a>>,
        subject: Subject,
    ) -> Self {
        let words = instruction.map_or(&[][..], Instruction::words);
        let (facts, ids, shapes) = (context.facts, context.facts.ids(), &context.shapes[..]);
        let mut frame = Self {
            context,
            module: context.module,
            facts,
            ids,
            shapes,
            instruction,
            words,
            variables: Default::default(),
        };
        frame.set_subject(subject);
        frame
    }

    #[inline]
    pub(crate) fn analyses(&self) -> &'a Analyses<'a> {
        &self.context.analyses
    }

    #[inline]
    pub(crate) fn move_to(&mut self, instruction: Instruction<'a>) {
        (self.instruction, self.words) = (Some(instruction), instruction.words());
    }

    /// Reads an `OpSpecConstantOp` as the instruction that it names, whose opcode this gives.
    pub(crate) fn move_to_operation(&mut self) -> Option<u16> {
        let instruction = self.instruction?;
        self.words = self.analyses().operation(instruction)?;
        instruction.word(OpSpecConstantOp::Opcode).try_into().ok()
    }

    #[inline]
    pub fn word(&self, at: usize) -> Value {
        item(self.words, at)
    }

    #[inline]
    pub fn words_from(&self, at: usize) -> Option<&'a [u32]> {
        Some(self.words.get(at..).unwrap_or_default())
    }

    #[inline]
    pub fn type_of_word(&self, at: usize) -> Value {
        self.ids.ty(*self.words.get(at)?).id().map(i64::from)
    }

    #[inline]
    pub fn variable(&self, slot: usize) -> Value {
        self.variables[slot].map(i64::from)
    }

    #[inline]
    pub fn shape(&self, id: i64) -> Value {
        let row = self.ids.type_row(id.try_into().ok()?);
        (row != 0).then_some(i64::from(*self.shapes.get(row).unwrap_or(&0)))
    }

    #[inline]
    pub fn contents(&self, id: i64) -> Value {
        let ty = self.ids.ty(id.try_into().ok()?);
        ty.id().map(|_| ty.contents().0 as i64)
    }

    #[inline]
    pub(crate) fn set_subject(&mut self, subject: Subject) {
        self.variables[..RESERVED_VARIABLES].copy_from_slice(&subject);
    }

    #[inline]
    pub(crate) fn subject(&self) -> Subject {
        std::array::from_fn(|slot| self.variables[slot])
    }

    /// The words of the instruction being checked, from an operand on.
    #[inline]
    pub(crate) fn operand(&self, access: Access) -> Option<&'a [u32]> {
        match access.path {
            Path::Word(offset) => self.words_from(offset as usize),
            _ => Some(operand(self.instruction?, access)),
        }
    }

    /// The same of another instruction, if that is in the bucket.
    #[inline]
    pub(crate) fn field(&self, instruction: i64, bucket: u32, access: Access) -> Option<&'a [u32]> {
        let instruction = self.context.instruction(instruction.try_into().ok()?)?;
        let extended = || instruction.extended().map(|(set, number)| Bucket::Extended(set, number).key());
        (u32::from(instruction.opcode()) == bucket || extended() == Some(bucket))
            .then(|| operand(instruction, access))
    }
}

#[inline]
fn operand(instruction: Instruction<'_>, access: Access) -> &[u32] {
    offset(instruction, access).map_or(&[], |offset| instruction.words_from(offset))
}

/// A value as a primitive takes it: ids, enumerants and positions are all words.
#[inline(always)]
pub fn word(value: Value) -> Option<u32> {
    value?.try_into().ok()
}

#[inline(always)]
pub fn item(list: &[u32], index: usize) -> Value {
    list.get(index).map(|&item| item.into())
}
