//! Tells the uses of ids that are plainly right, as nearly all are, in one walk and with no control flow.

use std::ops::Range;

use spirule_spirv::facts::{Facts, IdFacts, Ids};
use spirule_spirv::operands::*;
use spirule_spirv::{IdKind, Instruction, Module, op};

// What an id is at this point of the walk. A value in a function has [`local`] instead.
const NOT_YET_DEFINED: u32 = 0;
const NOT_PLAIN: u32 = 1;
/// Of the function at hand.
const LABEL: u32 = 2;
const TYPE: u32 = 3;
/// A string or an import.
const GLOBAL_WITHOUT_TYPE: u32 = 4;
const GLOBAL_NON_SEMANTIC: u32 = 5;
const GLOBAL_VALUE: u32 = u32::MAX;

/// Stands for a value that any instruction before the one with this index may use. It is above all else but globals.
#[inline]
fn local(end: usize) -> u32 {
    GLOBAL_NON_SEMANTIC + 1 + end as u32
}

pub(super) struct Scope<'a> {
    facts: &'a Facts<'a>,
    /// By the slot of an id.
    standings: Vec<u32>,
    /// That of the values that are defined now.
    here: u32,
    /// The blocks of the function at hand.
    blocks: Range<u32>,
}

impl<'a> Scope<'a> {
    pub fn new(facts: &'a Facts<'a>) -> Self {
        Self {
            facts,
            standings: vec![NOT_YET_DEFINED; facts.ids().slot_count()],
            here: NOT_PLAIN,
            blocks: 0..0,
        }
    }

    /// Passes the instructions from `start` on whose ids are all plainly right, and gives the first other one. It
    /// makes no call, so that all it needs stays in registers.
    #[inline(never)]
    pub fn next_doubtful<'m>(&mut self, module: &'m Module, start: usize) -> Option<Instruction<'m>> {
        let (ids, mut rest) = (self.facts.ids(), module.instructions_in(start..usize::MAX));
        if !ids.are_dense() {
            return rest.next();
        }
        rest.find(|&user| {
            let is_plain = user.result_type().is_none_or(|ty| self.standing(ids, ty) == TYPE)
                && user.is_short_with_all_operands(|word, id| self.is_plain_operand(ids, user, word, id))
                && !matches!(user.opcode(), op::Function | op::ExtInstWithForwardRefsKHR);
            !(is_plain && user.result().is_none_or(|id| self.define(ids, user, id)))
        })
    }

    pub fn is_plain_use(&self, user: Instruction, word: usize, id: u32) -> bool {
        let (ids, is_result_type) = (self.facts.ids(), word == ResultType && user.has_result_type());
        if is_result_type {
            self.standing(ids, id) == TYPE
        } else {
            self.is_plain_operand(ids, user, word, id)
        }
    }

    /// Moves past an instruction that [`Scope::next_doubtful`] gave. `false` if its result is out of bounds, or
    /// already defined.
    pub fn pass(&mut self, instruction: Instruction, id: u32) -> bool {
        let facts = self.facts;
        if let (op::Function, Some(function)) = (instruction.opcode(), facts.function_of(instruction.index()))
        {
            let function = &facts.functions()[function as usize];
            self.set_labels(NOT_PLAIN);
            (self.blocks, self.here) = (function.blocks.clone(), local(function.instructions.end));
            self.set_labels(LABEL);
        }
        self.define(facts.ids(), instruction, id) && id < facts.module().bound()
    }

    fn set_labels(&mut self, standing: u32) {
        let (ids, blocks) = (self.facts.ids(), self.blocks.start as usize..self.blocks.end as usize);
        for block in &self.facts.blocks()[blocks] {
            if ids.definition_index(block.label) == Some(block.instructions().start) {
                self.standings[ids.slot(block.label)] = standing;
            }
        }
    }

    #[inline(always)]
    fn standing(&self, ids: Ids, id: u32) -> u32 {
        self.standings.get(ids.slot(id)).map_or(NOT_YET_DEFINED, |&standing| standing)
    }

    #[inline(always)]
    fn is_plain_operand(&self, ids: Ids, user: Instruction, word: usize, id: u32) -> bool {
        let standing = self.standing(ids, id);
        // An OpPhi uses its values in other blocks.
        if standing > local(user.index()) && (user.opcode() != op::Phi || standing == GLOBAL_VALUE) {
            return true;
        }
        match (user.opcode(), standing) {
            (op::Name | op::MemberName | op::Decorate | op::MemberDecorate | op::EntryPoint, _) => {
                ids.definition_index(id).is_some()
            }
            (op::Phi..=op::Switch, LABEL) | (op::Line, GLOBAL_WITHOUT_TYPE) => true,
            (op::ExtInst, GLOBAL_WITHOUT_TYPE) if word == OpExtInst::Set => true,
            (op::ExtInst, TYPE..=GLOBAL_NON_SEMANTIC) => user.is_non_semantic(),
            (op::TypeVector..=op::TypeFunction, TYPE) => true,
            _ => false,
        }
    }

    /// `false` if the id is 0, has no slot, or is already defined. It may then be called again.
    #[inline(always)]
    fn define(&mut self, ids: Ids, instruction: Instruction, id: u32) -> bool {
        let (index, Some(result)) = (instruction.index(), ids.of_instruction(instruction.index())) else {
            return false;
        };
        if let (IdKind::Label, Some(block)) = (result.kind(), self.facts.block_of(index)) {
            // The first block dominates the rest, so its values are seen as far as the parameters are.
            if block != self.blocks.start {
                self.here = local(self.facts.blocks()[block as usize].instructions().end);
            }
            return id != 0 && ids.definition_index(id) == Some(index);
        }
        let standing = self.standing_of(result);
        let Some(entry @ &mut NOT_YET_DEFINED) = self.standings.get_mut(ids.slot(id)) else { return false };
        *entry = standing;
        id != 0
    }

    #[inline(always)]
    fn standing_of(&self, result: &IdFacts) -> u32 {
        match (result.kind(), result.is_global()) {
            (IdKind::Variable | IdKind::Value, false) if !result.is_non_semantic() => self.here,
            (IdKind::Value, true) if result.is_non_semantic() => GLOBAL_NON_SEMANTIC,
            (IdKind::Variable | IdKind::Value, true) | (IdKind::Constant | IdKind::SpecConstant, _) => {
                GLOBAL_VALUE
            }
            (IdKind::Type, _) => TYPE,
            (IdKind::Other, true) => GLOBAL_WITHOUT_TYPE,
            _ => NOT_PLAIN,
        }
    }
}
