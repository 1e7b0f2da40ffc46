//! The values of constants.

use super::{Facts, IdKind, TypeFlags};
use crate::op;
use crate::operands::*;

impl Facts<'_> {
    pub(super) fn finish_nulls(&mut self) {
        let end = self.functions.first().map_or(usize::MAX, |first| first.instructions.start);
        let end = if self.module.has(op::ConstantNull) { end } else { 0 };
        for null in self.module.instructions_in(0..end).filter(|it| it.opcode() == op::ConstantNull) {
            self.null_contents |= self.type_of_result(null.index()).contents();
        }
    }

    /// `false` if no `OpConstantNull` has a type that the id's value could come from.
    #[inline]
    pub(crate) fn may_be_null(&self, id: u32) -> bool {
        self.null_contents.intersects(if self.ty(id).is(TypeFlags::POINTER) {
            TypeFlags::POINTER
        } else {
            TypeFlags::KNOWN
        })
    }

    /// The value of a scalar integer or Boolean constant, read as unsigned. A specialization constant has
    /// none.
    #[inline]
    pub fn constant_value(&self, id: u32) -> Option<u64> {
        self.constant_word(id).map(u64::from).or_else(|| self.other_constant_value(id))
    }

    /// The bits of an `OpConstant` of a 32-bit integer, as most constants are.
    #[inline(always)]
    pub fn constant_word(&self, id: u32) -> Option<u32> {
        let index = self.definitions.index(id);
        let row = self.rows.get(index).filter(|row| row.opcode == op::Constant)?;
        let (flags, wanted) =
            (self.types.get(row.type_row as usize)?.flags(), TypeFlags::INT32 | TypeFlags::SCALAR);
        self.module.word_of(index, OpConstant::Value).filter(|_| flags & wanted == wanted)
    }

    fn other_constant_value(&self, id: u32) -> Option<u64> {
        self.id(id).filter(|id| id.kind == IdKind::Constant).and_then(|_| self.default_value(id))
    }

    /// [`Facts::constant_value`], with the top bit of its width read as a sign.
    #[inline]
    pub fn signed_constant_value(&self, id: u32) -> Option<i64> {
        self.constant_word(id).map(|word| word.cast_signed().into()).or_else(|| self.other_signed_value(id))
    }

    fn other_signed_value(&self, id: u32) -> Option<i64> {
        let (value, unused) =
            (self.other_constant_value(id)?, 64 - self.ty(id).width().unwrap_or(64).clamp(1, 64));
        Some((value << unused) as i64 >> unused)
    }

    /// The parts of a composite constant, specialized or not.
    pub fn constituents(&self, id: u32) -> Option<&[u32]> {
        let constant = self.module.definition(id)?;
        matches!(constant.opcode(), op::ConstantComposite | op::SpecConstantComposite)
            .then(|| constant.words_from(OpConstantComposite::Constituents))
    }

    /// [`Facts::constant_value`], or the default of a specialization constant that states one.
    pub fn default_value(&self, id: u32) -> Option<u64> {
        let index = self.module.definition_index(id)?;
        let (constant, ty) = (self.module.instruction(index), self.type_of_result(index));
        if !ty.is(TypeFlags::SCALAR) {
            return None;
        }
        match constant.opcode() {
            op::Constant | op::SpecConstant if ty.is(TypeFlags::INT) => {
                match (ty.width()?, constant.word(OpConstant::Value)) {
                    (32, word) => Some(word.into()),
                    (width, low) => Some(
                        (u64::from(constant.word(OpConstant::Value + 1)) << 32 | u64::from(low))
                            & u64::MAX >> (64 - width.clamp(1, 64)),
                    ),
                }
            }
            op::ConstantNull if ty.is(TypeFlags::INT | TypeFlags::BOOL) => Some(0),
            op::ConstantTrue | op::SpecConstantTrue if ty.is(TypeFlags::BOOL) => Some(1),
            op::ConstantFalse | op::SpecConstantFalse if ty.is(TypeFlags::BOOL) => Some(0),
            _ => None,
        }
    }
}
