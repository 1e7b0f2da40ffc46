//! The calls of each function, and what they pass.

use super::Flow;
use crate::operands::*;
use crate::{Graph, Instruction, op};

pub(super) struct Calls {
    /// By function, the `OpFunctionCall` instructions that name it.
    sites: Graph,
    /// By function, its `OpFunctionParameter` instructions.
    parameters: Graph,
}

impl<'a> Flow<'a> {
    fn calls(self) -> &'a Calls {
        self.kept.calls.get_or_init(|| {
            let count = self.facts.functions().len();
            let site = |&call: &u32| Some((self.callee(self.instruction(call))?, call));
            let sites: Vec<_> = self.facts.calls().iter().filter_map(site).collect();
            let mut parameters = Graph::with_capacity(count);
            for function in 0..count as u32 {
                let head = self.body(function).take_while(|it| it.opcode() != op::Label);
                parameters
                    .push(head.filter(|it| it.opcode() == op::FunctionParameter).map(|it| it.index() as u32));
            }
            Calls { sites: Graph::new(count, &sites), parameters }
        })
    }

    /// The function that an instruction calls, if it is a call and the module has the function's body.
    pub(super) fn callee(self, call: Instruction) -> Option<u32> {
        let id = (call.opcode() == op::FunctionCall).then(|| call.word(OpFunctionCall::Function))?;
        self.facts.function_with_id(id).filter(|&at| !self.facts.functions()[at as usize].blocks.is_empty())
    }

    pub(super) fn call_sites(self, function: u32) -> &'a [u32] {
        self.calls().sites.edges(function)
    }

    /// Each argument of a call, with the id of the parameter that takes it.
    pub(super) fn bindings(self, call: Instruction<'a>) -> impl Iterator<Item = (u32, u32)> {
        let parameters = self.callee(call).map_or(&[][..], |callee| self.calls().parameters.edges(callee));
        let arguments = call.words_from(OpFunctionCall::Arguments).iter().copied();
        arguments.zip(parameters.iter().map(move |&index| self.instruction(index).result_id()))
    }

    /// What a call passes for the parameter with this id.
    pub(super) fn argument(self, call: Instruction, parameter: u32) -> Option<u32> {
        let index = self.module.definition_index(parameter)? as u32;
        let position = self.calls().parameters.edges(self.callee(call)?).binary_search(&index).ok()?;
        call.words_from(OpFunctionCall::Arguments).get(position).copied()
    }
}
