//! What the variables of one function hold, as its instructions are passed in module order.

use super::values::Value;
use crate::facts::Function;
use crate::operands::*;
use crate::{Facts, Instruction, Traits, TypeFlags as Flags, op};

#[derive(Clone, Copy, Default)]
pub(super) struct Variable {
    /// Something other than a load or a store gets its address, and may write to it.
    escapes: bool,
    /// The last instruction of the function that stores to it.
    pub last_store: usize,
    /// The latest store so far, and what the whole variable held after it.
    pub store: usize,
    pub value: Value,
}

#[derive(Default)]
pub(super) struct Variables {
    /// The function's first instruction.
    start: usize,
    /// By their place after it.
    pub all: Vec<Variable>,
}

impl Variables {
    /// Moves to another function, and finds out what it does with each of its variables.
    pub fn enter(&mut self, facts: &Facts, function: &Function) {
        self.start = function.instructions.start;
        self.all.clear();
        let first_block = function.blocks.clone().next().map(|at| facts.blocks()[at as usize].instructions());
        let last =
            first_block.and_then(|it| it.rev().find(|&at| facts.result_of(at).opcode() == op::Variable));
        let Some(last) = last else { return };
        self.all.resize(last + 1 - self.start, Variable::default());
        for instruction in facts.module().instructions_in(function.instructions.clone()) {
            match instruction.opcode() {
                op::Store => {
                    if let Some(at) = self.behind(facts, instruction.word(OpStore::Pointer)) {
                        self.all[at].last_store = instruction.index();
                    }
                    self.let_escape(facts, instruction.word(OpStore::Object));
                }
                _ if keeps_no_address(instruction) => {}
                _ => instruction.used_ids().for_each(|id| self.let_escape(facts, id)),
            }
        }
    }

    #[inline]
    fn let_escape(&mut self, facts: &Facts, id: u32) {
        if facts.ty(id).is(Flags::POINTER)
            && let Some(at) = self.behind(facts, id)
        {
            self.all[at].escapes = true;
        }
    }

    /// The place of the variable that a pointer points into, unless it escapes.
    #[inline]
    pub fn behind(&self, facts: &Facts, pointer: u32) -> Option<usize> {
        let index = facts.module().definition_index(facts.base_pointer(pointer)?)?;
        let at = index.checked_sub(self.start)?;
        (!self.all.get(at)?.escapes && facts.result_of(index).opcode() == op::Variable).then_some(at)
    }

    /// The index of a variable's instruction.
    pub fn definition(&self, at: usize) -> usize {
        self.start + at
    }
}

/// Whether an instruction takes no pointer, or only names its memory. The uses of an access chain count as its base's.
#[inline]
fn keeps_no_address(instruction: Instruction) -> bool {
    match instruction.opcode() {
        op::Load | op::AccessChain | op::LifetimeStart | op::LifetimeStop | op::Line => true,
        op::VectorShuffle | op::CompositeExtract | op::LoopMerge..=op::Switch => true,
        op::SNegate..=op::LogicalNot | op::IEqual..=op::BitCount => true,
        op::Variable => instruction.words().len() <= OpVariable::Initializer,
        _ if instruction.is_extended() => instruction.debug_info().is_some(),
        _ => instruction.is(Traits::ACCESS_CHAIN),
    }
}
