//! The values of constants, with each specialization constant at its default.

use std::collections::HashMap;

use super::Analyses;
use crate::operands::*;
use crate::{Facts, Instruction, TypeFlags as Flags, op};

impl Analyses<'_> {
    /// The value of an integer or Boolean constant.
    pub fn specialized(&self, id: u32) -> Option<u64> {
        self.facts.constant_value(id).or_else(|| self.once(|| Folded::new(self.facts)).value(self.facts, id))
    }

    /// The same, with the top bit of its width read as a sign.
    pub fn signed_specialized(&self, id: u32) -> Option<i64> {
        Some(sign_extended(self.facts, id, self.specialized(id)?))
    }

    /// The length of an array, or the number of components in a vector.
    pub fn specialized_count(&self, ty: u32) -> Option<u64> {
        self.facts
            .ty(ty)
            .count()
            .or_else(|| self.specialized(self.facts.definition(ty)?.word(OpTypeArray::Length)))
    }

    /// The scalars of a constant that is a scalar, a vector, or an array of vectors.
    pub fn scalars(&self, id: u32) -> Option<Vec<i64>> {
        let parts = |id| self.facts.constituents(id).map_or_else(|| vec![id], <[u32]>::to_vec);
        let mut scalars = Vec::new();
        for vector in parts(id) {
            let ids = parts(vector);
            self.spend(ids.len())?;
            scalars.extend(ids.into_iter().filter_map(|id| self.signed_specialized(id)));
        }
        Some(scalars)
    }
}

/// The longest vector that is folded. A longer one stays unknown, so that the work is linear.
const MOST_COMPONENTS: u64 = 16;

/// The values of the integer and Boolean `OpSpecConstantOp` results, given the defaults, by id and component.
#[derive(Default)]
struct Folded(HashMap<(u32, usize), u64>);

impl Folded {
    fn new(facts: &Facts) -> Self {
        let mut folded = Self::default();
        let globals = facts.module().instructions().take_while(|it| it.opcode() != op::Function);
        for operation in globals.filter(|it| it.opcode() == op::SpecConstantOp) {
            let (id, ty) = (operation.result_id(), facts.ty(operation.result_id()));
            let count = if ty.is(Flags::VECTOR) { ty.count() } else { Some(ty.is(Flags::SCALAR).into()) };
            for component in 0..count.filter(|&count| count <= MOST_COMPONENTS).unwrap_or(0) as usize {
                if let Some(value) = folded.fold(facts, operation, component) {
                    folded.0.insert((id, component), value & u64::MAX >> unused_bits(facts, id));
                }
            }
        }
        folded
    }

    /// The value of a scalar.
    fn value(&self, facts: &Facts, id: u32) -> Option<u64> {
        facts
            .default_value(id)
            .or_else(|| self.0.get(&(id, 0)).copied().filter(|_| facts.ty(id).is(Flags::SCALAR)))
    }

    /// One component of a vector. A scalar stands for all of them.
    fn component(&self, facts: &Facts, id: u32, component: usize) -> Option<u64> {
        match facts.constituents(id) {
            _ if !facts.ty(id).is(Flags::VECTOR) => self.value(facts, id),
            Some(parts) => self.value(facts, *parts.get(component)?),
            None if facts.definition(id)?.opcode() == op::ConstantNull => Some(0),
            None => self.0.get(&(id, component)).copied(),
        }
    }

    fn fold(&self, facts: &Facts, operation: Instruction, component: usize) -> Option<u64> {
        // Its opcode puts each operand one word later than the instruction itself has it.
        let operand = |at: usize| operation.word(at + 1);
        let unsigned = |at| self.component(facts, operand(at), component);
        let signed = |at| Some(sign_extended(facts, operand(at), unsigned(at)?));
        let operands = [OpIAdd::Operand1, OpIAdd::Operand2];
        let ([a, b], [x, y]) = (operands.map(unsigned), operands.map(signed));
        Some(match u16::try_from(operation.word(OpSpecConstantOp::Opcode)).ok()? {
            op::IAdd => a?.wrapping_add(b?),
            op::ISub => a?.wrapping_sub(b?),
            op::IMul => a?.wrapping_mul(b?),
            op::UDiv => a?.checked_div(b?)?,
            op::UMod => a?.checked_rem(b?)?,
            op::SDiv => x?.checked_div(y?)? as u64,
            op::SRem => x?.checked_rem(y?)? as u64,
            op::SMod => x?.checked_rem(y?)?.checked_add(y?)?.checked_rem(y?)? as u64,
            op::SNegate => a?.wrapping_neg(),
            op::Not => !a?,
            op::UConvert => a?,
            op::SConvert => x? as u64,
            op::ShiftLeftLogical => a?.checked_shl(b?.try_into().ok()?)?,
            op::ShiftRightLogical => a?.checked_shr(b?.try_into().ok()?)?,
            op::ShiftRightArithmetic => x?.checked_shr(b?.try_into().ok()?)? as u64,
            op::BitwiseOr | op::LogicalOr => a? | b?,
            op::BitwiseAnd | op::LogicalAnd => a? & b?,
            op::BitwiseXor => a? ^ b?,
            op::LogicalNot => (a? == 0).into(),
            op::IEqual | op::LogicalEqual => (a? == b?).into(),
            op::INotEqual | op::LogicalNotEqual => (a? != b?).into(),
            op::ULessThan => (a? < b?).into(),
            op::ULessThanEqual => (a? <= b?).into(),
            op::UGreaterThan => (a? > b?).into(),
            op::UGreaterThanEqual => (a? >= b?).into(),
            op::SLessThan => (x? < y?).into(),
            op::SLessThanEqual => (x? <= y?).into(),
            op::SGreaterThan => (x? > y?).into(),
            op::SGreaterThanEqual => (x? >= y?).into(),
            op::Select => unsigned(if a? == 0 { OpSelect::Object2 } else { OpSelect::Object1 })?,
            op::CompositeExtract => {
                let (mut part, mut component) = (operand(OpCompositeExtract::Composite), component);
                for &index in operation.words_from(OpCompositeExtract::Indexes + 1) {
                    if facts.ty(part).is(Flags::VECTOR) {
                        component = index as usize;
                    } else {
                        part = *facts.constituents(part)?.get(index as usize)?;
                    }
                }
                self.component(facts, part, component)?
            }
            op::CompositeInsert => {
                if operand(OpCompositeInsert::Indexes) as usize == component {
                    a?
                } else {
                    b?
                }
            }
            op::VectorShuffle => {
                let [first, second] = [OpVectorShuffle::Vector1, OpVectorShuffle::Vector2].map(operand);
                let chosen = *operation.words_from(OpVectorShuffle::Components + 1).get(component)? as usize;
                match chosen.checked_sub(facts.ty(first).count()? as usize) {
                    None => self.component(facts, first, chosen)?,
                    Some(chosen) => self.component(facts, second, chosen)?,
                }
            }
            _ => return None,
        })
    }
}

fn sign_extended(facts: &Facts, id: u32, value: u64) -> i64 {
    let unused = unused_bits(facts, id);
    (value << unused) as i64 >> unused
}

fn unused_bits(facts: &Facts, id: u32) -> u32 {
    64 - facts.ty(id).width().unwrap_or(64).clamp(1, 64)
}
