//! Where an access chain or a cast points, as far as constants tell.

use super::indexing::step;
use super::{Analyses, Constants, Indexes};
use crate::{Instruction, Traits, TypeFlags as Flags, decoration, op};

/// A pointer that is derived in more steps than this is taken as its own base from there on.
const MOST_STEPS: usize = 16;

/// The operands of any kind of access chain.
struct Chain<'m> {
    base: u32,
    /// The type that the indexes walk down.
    base_type: u32,
    element: Option<u32>,
    indexes: &'m [u32],
}

impl Analyses<'_> {
    #[inline(always)]
    fn chain<'m>(&self, instruction: Instruction<'m>) -> Option<Chain<'m>> {
        let (opcode, operands) = instruction.operation();
        let has =
            |traits| self.module.grammar().instruction(opcode).is_some_and(|it| it.traits().has(traits));
        let is_plain = opcode == op::AccessChain;
        let (base_type, base, rest) = match operands {
            _ if !is_plain && !has(Traits::ACCESS_CHAIN) => return None,
            [base_type, base, rest @ ..] if !is_plain && has(Traits::UNTYPED) => (*base_type, *base, rest),
            [base, rest @ ..] => (self.facts.ty(*base).pointee()?, *base, rest),
            [] => return None,
        };
        let has_element = matches!(
            opcode,
            op::PtrAccessChain
                | op::InBoundsPtrAccessChain
                | op::UntypedPtrAccessChainKHR
                | op::UntypedInBoundsPtrAccessChainKHR
        );
        let (element, indexes) = rest.split_at_checked(has_element.into())?;
        Some(Chain { base, base_type, element: element.first().copied(), indexes })
    }

    /// The number of elements, columns or components among which an index of an access chain selects.
    pub fn extent(&self, constants: Constants, chain: Instruction, position: usize) -> Option<u64> {
        let Chain { base_type, indexes, .. } = self.chain(chain)?;
        self.spend(position)?;
        let container = self.selected(base_type, indexes.get(..position)?)?;
        let has_extent = self.facts.ty(container).is(Flags::ARRAY | Flags::VECTOR | Flags::MATRIX);
        has_extent.then(|| constants.count(container))?
    }

    /// The pointer or integer from which casts and constant indexes lead to this one, and how many bytes they add.
    pub fn offset_base(&self, constants: Constants, mut pointer: u32) -> (u32, i64) {
        let mut offset = 0_i64;
        for _ in 0..MOST_STEPS {
            let Some((from, bytes)) = self.step_back(constants, pointer) else { break };
            (pointer, offset) = (from, offset.saturating_add(bytes));
        }
        (pointer, offset)
    }

    fn step_back(&self, constants: Constants, pointer: u32) -> Option<(u32, i64)> {
        let (facts, instruction) = (self.facts, self.facts.definition(pointer)?);
        if let (
            op::CopyObject | op::Bitcast | op::ConvertUToPtr | op::PtrCastToGeneric | op::GenericCastToPtr,
            &[from],
        ) = instruction.operation()
        {
            return Some((from, 0));
        }
        let Chain { base, base_type: mut ty, element, indexes } = self.chain(instruction)?;
        self.spend(indexes.len())?;
        let mut offset =
            element.map_or(Some(0), |element| self.elements(constants, element, facts.type_of(base)?, ty))?;
        for &index in indexes {
            let (whole, part) = (facts.ty(ty), step(facts, facts.ty(ty), index, Indexes::Ids).ok()?);
            offset = offset.checked_add(if whole.is(Flags::STRUCT) {
                facts
                    .decoration_value(ty, Some(facts.constant_value(index)? as u32), decoration::Offset)?
                    .into()
            } else {
                // Where a column lies depends on the member that holds its matrix.
                self.elements(constants, index, ty, part).filter(|_| !whole.is(Flags::MATRIX))?
            })?;
            ty = part;
        }
        Some((base, offset))
    }

    /// The bytes that a number of elements take in an array, a vector, or behind a pointer.
    fn elements(&self, constants: Constants, count: u32, container: u32, element: u32) -> Option<i64> {
        let (count, element) = (constants.signed(count, 0)?, self.facts.ty(element));
        let natural = || Some(element.width()? / 8).filter(|_| element.is(Flags::SCALAR));
        let stride =
            || self.facts.decoration_value(container, None, decoration::ArrayStride).or_else(natural);
        if count == 0 { Some(0) } else { count.checked_mul(stride()?.into()) }
    }
}
