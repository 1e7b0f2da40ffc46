//! The values of constants.

use super::{Facts, IdKind, TypeFlags};
use crate::op;
use crate::operands::*;

impl Facts<'_> {
    /// The value of a scalar integer or Boolean constant, read as unsigned. A specialization constant has
    /// none.
    #[inline]
    pub fn constant_value(&self, id: u32) -> Option<u64> {
        let index = self.definitions.index(id);
        let row = self.rows.get(index).filter(|row| row.kind == IdKind::Constant)?;
        let flags = self.types[row.type_row as usize].flags();
        match row.opcode {
            op::Constant if flags.intersects(TypeFlags::INT32) && flags.intersects(TypeFlags::SCALAR) => {
                Some(self.module.instruction(index).word(OpConstant::Value).into())
            }
            _ => self.default_value(id),
        }
    }

    /// [`Facts::constant_value`], with the top bit of its width read as a sign.
    pub fn signed_constant_value(&self, id: u32) -> Option<i64> {
        let (value, unused) = (self.constant_value(id)?, 64 - self.ty(id).width().unwrap_or(64).clamp(1, 64));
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
