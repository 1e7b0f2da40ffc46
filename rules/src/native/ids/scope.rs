//! Tells the uses of ids that are plainly right, as nearly all are, in one walk and with no control flow.

use spirule_spirv::facts::{Facts, Ids};
use spirule_spirv::operands::*;
use spirule_spirv::{IdKind, Instruction, op};

// What `Scope::usable_until` has for an id that is no value in a function.
const NOT_YET_DEFINED: u32 = 0;
const TYPE: u32 = 1;
const NO_PLAIN_VALUE: u32 = 2;
const GLOBAL: u32 = u32::MAX;

pub(super) struct Scope<'a> {
    facts: &'a Facts<'a>,
    ids: Ids<'a>,
    /// For each id, the index of the instruction before which any use of it as a value is right.
    usable_until: Vec<u32>,
    /// That index for the values that are defined now.
    end: u32,
}

impl<'a> Scope<'a> {
    pub fn new(facts: &'a Facts<'a>) -> Self {
        let ids = facts.ids();
        Self { facts, ids, usable_until: vec![NOT_YET_DEFINED; ids.slot_count()], end: NO_PLAIN_VALUE }
    }

    #[inline(always)]
    pub fn is_plain_use(&self, user: Instruction, word: usize, id: u32) -> bool {
        let until = *self.usable_until.get(self.ids.slot(id)).unwrap_or(&NOT_YET_DEFINED);
        if word == ResultType && user.has_result_type() {
            return until == TYPE;
        }
        // An OpPhi uses its values in other blocks.
        until == GLOBAL
            || until > NO_PLAIN_VALUE.max(user.index() as u32) && user.opcode() != op::Phi
            || self.is_plain_mention(user, word, id, until)
    }

    /// Whether an id that is no value here may still be named, as labels, types and the targets of annotations are.
    #[inline(never)]
    fn is_plain_mention(&self, user: Instruction, word: usize, id: u32, until: u32) -> bool {
        let (facts, Some(used)) = (self.facts, self.ids.get(id)) else { return false };
        match (user.opcode(), word, used.kind()) {
            (op::Name | op::MemberName | op::Decorate | op::MemberDecorate | op::EntryPoint, ..) => true,
            (op::Phi..=op::Switch, _, IdKind::Label) => {
                self.ids.definition_index(id).and_then(|at| facts.function_of(at))
                    == facts.function_of(user.index())
            }
            _ if until == NOT_YET_DEFINED => false,
            (op::ExtInst | op::ExtInstWithForwardRefsKHR, OpExtInst::Set, IdKind::Other)
            | (op::Line, OpLine::File, IdKind::Other)
            | (op::FunctionCall, OpFunctionCall::Function, IdKind::Function) => true,
            _ if !used.is_global() => false,
            (op::Function, OpFunction::FunctionType, IdKind::Type) => true,
            (_, _, IdKind::Type) if facts.result_of(user.index()).kind() == IdKind::Type => true,
            _ => user.is_non_semantic(),
        }
    }

    /// `false` if the id is out of bounds, or already defined.
    #[inline(always)]
    pub fn define(&mut self, instruction: Instruction, id: u32) -> bool {
        let result = self.facts.result_of(instruction.index());
        let until = match result.kind() {
            IdKind::Variable | IdKind::Value if result.is_non_semantic() => NO_PLAIN_VALUE,
            IdKind::Variable | IdKind::Value if !result.is_global() => self.end,
            IdKind::Variable | IdKind::Value | IdKind::Constant | IdKind::SpecConstant => GLOBAL,
            IdKind::Type => TYPE,
            IdKind::Function | IdKind::Label => {
                self.end = self
                    .end_after(instruction.index())
                    .map_or(NO_PLAIN_VALUE, |end| NO_PLAIN_VALUE.max(end as u32));
                NO_PLAIN_VALUE
            }
            _ => NO_PLAIN_VALUE,
        };
        let Some(entry @ &mut NOT_YET_DEFINED) = self.usable_until.get_mut(self.ids.slot(id)) else {
            return false;
        };
        *entry = until;
        (1..self.facts.module().bound()).contains(&id)
    }

    /// How far the values after an `OpFunction` or an `OpLabel` are seen. The first block dominates the rest.
    #[inline(never)]
    fn end_after(&self, opener: usize) -> Option<usize> {
        let function = &self.facts.functions()[self.facts.function_of(opener)? as usize];
        let block = self.facts.block_of(opener).filter(|&block| block != function.blocks.start);
        Some(
            block.map_or(function.instructions.end, |at| self.facts.blocks()[at as usize].instructions().end),
        )
    }
}
