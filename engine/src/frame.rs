//! What a check sees while it runs on one instruction.

use spirule_spirv::facts::{Facts, Ids, Type, TypeFlags};
use spirule_spirv::{Analyses, Instruction, Module, op};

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
        let (facts, ids) = (context.facts, context.facts.ids());
        let mut frame = Self {
            context,
            module: context.module,
            facts,
            ids,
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

    /// The same, but an `OpSpecConstantOp` reads as the instruction that it names.
    #[inline]
    pub(crate) fn move_to_named(&mut self, instruction: Instruction<'a>) {
        self.move_to(instruction);
        if instruction.opcode() == op::SpecConstantOp {
            self.words = self.analyses().operation(instruction).unwrap_or_default();
        }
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
    pub(crate) fn type_of_word(&self, at: usize) -> Value {
        id_of(self.ty(self.word(at)))
    }

    #[inline]
    pub fn variable(&self, slot: usize) -> Value {
        self.variables[slot].map(i64::from)
    }

    /// An unknown id has the unknown type.
    #[inline]
    pub fn ty(&self, id: Value) -> &'a Type {
        word(id).map_or(&Type::UNKNOWN, |id| self.ids.ty(id))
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

#[inline(always)]
pub fn id_of(ty: &Type) -> Value {
    ty.id().map(i64::from)
}

/// Its flags, of which `shape.rs` names the first.
#[inline(always)]
pub fn shape(ty: &Type) -> Value {
    ty.is(TypeFlags::KNOWN).then_some(ty.flags().0 as i64)
}

#[inline(always)]
pub fn contents(ty: &Type) -> Value {
    ty.contains(TypeFlags::KNOWN).then_some(ty.contents().0 as i64)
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
