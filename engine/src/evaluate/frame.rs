//! What a check sees while it runs on one instruction, and the steps that both evaluators share.

use spirule_spirv::Instruction;

use crate::language::site::{ANY_SLOT, Access, Bucket, Path, RESERVED_VARIABLES};
use crate::language::syntax::Quantifier;
use crate::{Context, limits};

/// `None` is unknown; a truth is 0 or 1.
pub(crate) type Value = Option<i64>;

/// The values of `Target`, `Member`, `Variable` and `DataType`, where the site has them.
pub(crate) type Subject = [Option<u32>; RESERVED_VARIABLES];

#[derive(Clone)]
pub(crate) struct Frame<'a> {
    pub context: &'a Context<'a>,
    /// `None` for a check of the whole module.
    pub instruction: Option<Instruction<'a>>,
    pub words: &'a [u32],
    pub variables: [Option<u32>; RESERVED_VARIABLES + limits::VARIABLES],
    /// What the checks of one bucket have looked up, and a bit for each slot that holds something.
    slots: [Value; Frame::SLOTS],
    filled: u64,
}

impl<'a> Frame<'a> {
    pub const SLOTS: usize = 64;

    pub fn new(context: &'a Context<'a>, instruction: Option<Instruction<'a>>, subject: Subject) -> Self {
        let mut frame = Self {
            context,
            instruction,
            words: instruction.map_or(&[], Instruction::words),
            variables: Default::default(),
            slots: [None; Frame::SLOTS],
            filled: 0,
        };
        frame.variables[..RESERVED_VARIABLES].copy_from_slice(&subject);
        frame
    }

    #[inline]
    pub fn move_to(&mut self, instruction: Instruction<'a>) {
        (self.instruction, self.words) = (Some(instruction), instruction.words());
    }

    /// Reads an `OpSpecConstantOp` as the instruction that it names, whose opcode this gives.
    pub fn move_to_operation(&mut self) -> Option<u16> {
        let instruction = self.instruction?;
        self.words = self.context.operation(instruction)?;
        instruction.word(3).try_into().ok()
    }

    #[inline]
    pub fn forget_shared(&mut self) {
        self.filled = 0;
    }

    #[inline(always)]
    pub fn shared(&mut self, slot: u8, compute: impl FnOnce(&mut Self) -> Value) -> Value {
        let slot = usize::from(slot) % Self::SLOTS;
        if self.filled >> slot & 1 == 1 {
            return self.slots[slot];
        }
        let value = compute(self);
        (self.slots[slot], self.filled) = (value, self.filled | 1 << slot);
        value
    }

    pub fn subject(&self) -> Subject {
        std::array::from_fn(|slot| self.variables[slot])
    }

    /// The words of the instruction being checked, from an operand on.
    pub fn operand(&self, access: Access) -> Option<&'a [u32]> {
        match access.path {
            Path::Word(offset) => Some(self.words.get(offset as usize..).unwrap_or_default()),
            _ => Some(operand(self.instruction?, access)),
        }
    }

    /// The same of another instruction, if that is in the bucket.
    #[inline]
    pub fn field(&self, instruction: i64, bucket: u32, access: Access) -> Option<&'a [u32]> {
        let instruction = self.context.instruction(instruction.try_into().ok()?)?;
        let extended = || instruction.extended().map(|(set, number)| Bucket::Extended(set, number).key());
        (u32::from(instruction.opcode()) == bucket || extended() == Some(bucket))
            .then(|| operand(instruction, access))
    }

    /// Runs `body` with each item in the variable `slot` and its position in the next.
    #[inline]
    pub fn quantify(
        &mut self,
        quantifier: Quantifier,
        items: &[u32],
        slot: usize,
        mut body: impl FnMut(&mut Self) -> Value,
    ) -> Value {
        self.context.spend(items.len())?;
        // An argument of a definition may quantify over the slots that the definition's own body uses.
        let outer = [self.variables[slot], self.variables[slot + 1]];
        let mut result = Some((quantifier == Quantifier::All).into());
        for (&item, position) in items.iter().zip(0..) {
            (self.variables[slot], self.variables[slot + 1]) = (Some(item), Some(position));
            match (quantifier, body(self)) {
                (Quantifier::All, decisive @ Some(0)) | (Quantifier::Any, decisive @ Some(1)) => {
                    result = decisive;
                    break;
                }
                (_, None) => result = None,
                (Quantifier::Count | Quantifier::Sum, Some(value)) => {
                    result = result.and_then(|sum: i64| sum.checked_add(value))
                }
                _ => {}
            }
        }
        [self.variables[slot], self.variables[slot + 1]] = outer;
        result
    }
}

/// Where an operand starts among its instruction's words.
#[inline]
pub(crate) fn offset(instruction: Instruction, Access { slot, path }: Access) -> Option<usize> {
    let mut in_slot =
        instruction.operands().filter(|operand| operand.slot() == slot as usize || slot == ANY_SLOT);
    let found = match path {
        Path::Word(offset) => return Some(offset as usize),
        Path::Slot => in_slot.next(),
        Path::Parameter { enumerant, position } => in_slot.find(|operand| {
            operand.parameter_of().is_some_and(|(of, at)| of.value() == enumerant && at == position as usize)
        }),
    };
    found.map(|operand| operand.offset())
}

#[inline]
fn operand(instruction: Instruction<'_>, access: Access) -> &[u32] {
    offset(instruction, access).map_or(&[], |offset| instruction.words_from(offset))
}

/// Kleene's `and` (where `decisive` is 0) and `or` (1).
#[inline(always)]
pub(crate) fn connect(decisive: i64, a: Value, b: impl FnOnce() -> Value) -> Value {
    if a == Some(decisive) {
        return a;
    }
    let b = b();
    if b == Some(decisive) { b } else { a.and(b) }
}

/// A value as a primitive takes it: ids, enumerants and positions are all words.
#[inline(always)]
pub(crate) fn word(value: Value) -> Option<u32> {
    value?.try_into().ok()
}

#[inline(always)]
pub(crate) fn item(list: &[u32], index: usize) -> Value {
    list.get(index).map(|&item| item.into())
}
