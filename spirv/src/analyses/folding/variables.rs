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

/// By their place after the function's first instruction.
#[derive(Default)]
pub(super) struct Variables {
    start: usize,
    all: Vec<Variable>,
}

impl Variables {
    pub fn of(facts: &Facts, function: &Function) -> Self {
        let (module, start) = (facts.module(), function.instructions.start);
        let first_block = function.blocks.clone().next().map(|at| facts.blocks()[at as usize].instructions());
        let last =
            first_block.and_then(|it| it.rev().find(|&at| facts.result_of(at).opcode() == op::Variable));
        let Some(last) = last else { return Self::default() };
        let mut variables = Self { start, all: vec![Variable::default(); last + 1 - start] };
        for instruction in module.instructions_in(function.instructions.clone()) {
            match instruction.opcode() {
                op::Load | op::LifetimeStart | op::LifetimeStop => {}
                op::Store => {
                    if let Some(variable) = variables.behind(facts, instruction.word(OpStore::Pointer)) {
                        variable.last_store = instruction.index();
                    }
                    variables.let_escape(facts, instruction.word(OpStore::Object));
                }
                _ if only_names_memory(instruction) => {}
                _ => instruction.used_ids().for_each(|id| variables.let_escape(facts, id)),
            }
        }
        variables
    }

    #[inline]
    fn let_escape(&mut self, facts: &Facts, id: u32) {
        if facts.ty(id).is(Flags::POINTER)
            && let Some(variable) = self.behind(facts, id)
        {
            variable.escapes = true;
        }
    }

    /// The variable that a pointer points into, unless it escapes.
    #[inline]
    pub fn behind(&mut self, facts: &Facts, pointer: u32) -> Option<&mut Variable> {
        let index = facts.module().definition_index(facts.base_pointer(pointer)?)?;
        let variable = self.all.get_mut(index.checked_sub(self.start)?)?;
        (facts.result_of(index).opcode() == op::Variable && !variable.escapes).then_some(variable)
    }
}

/// An access chain, whose own uses count as its base's, or debug information.
fn only_names_memory(instruction: Instruction) -> bool {
    let is_debug_info =
        || instruction.extended_spec().is_some_and(|it| it.set().name().contains("DebugInfo"));
    instruction.is(Traits::ACCESS_CHAIN) || instruction.is_extended() && is_debug_info()
}
