//! What a variable pointer may point to. That depends on every pointer that can flow into it.

use spirule_engine::{Context, Findings};
use spirule_spirv::facts::TypeFlags as Flags;
use spirule_spirv::operands::*;
use spirule_spirv::{Graph, Instruction, addressing_model, capability, op, storage_class};

use super::clause;

/// Only later editions forbid it, so it has a clause of its own.
const BLOCK_ARRAY: &str = "to an array of blocks";

/// What is known of the pointer that an instruction makes. It only ever grows, so the flow settles in linear time.
#[derive(Clone, Copy, Default, PartialEq)]
struct Pointer {
    is_variable: bool,
    is_in_matrix: bool,
    origin: Origin,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Origin {
    #[default]
    None,
    Variable(u32),
    Several,
}

impl Pointer {
    fn joined(self, other: Self) -> Self {
        let origin = match (self.origin, other.origin) {
            (Origin::None, origin) | (origin, Origin::None) => origin,
            (a, b) if a == b => a,
            _ => Origin::Several,
        };
        Self {
            is_variable: self.is_variable | other.is_variable,
            is_in_matrix: self.is_in_matrix | other.is_in_matrix,
            origin,
        }
    }
}

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let facts = context.facts;
    let is_logical = matches!(
        facts.addressing_model(),
        Some(addressing_model::Logical | addressing_model::PhysicalStorageBuffer64)
    );
    if !is_logical || !facts.has_capability(capability::VariablePointersStorageBuffer) {
        return;
    }
    let pointers = flow(context);
    let variable = |id| context.module.definition_index(id).is_some_and(|at| pointers[at].is_variable);
    for instruction in context.module.instructions() {
        let mut refuse = |id, fault: &str| {
            let clause = if fault == BLOCK_ARRAY {
                clause::variable_pointer_to_blocks
            } else {
                clause::variable_pointer_target
            };
            findings
                .report(clause, instruction, || format!("{} is a variable pointer {fault}", context.name(id)))
                .operand(id);
        };
        let accessed = match instruction.opcode() {
            op::Load => Some((instruction.word(OpLoad::Pointer), instruction.word(OpLoad::ResultType))),
            op::Store => Some((instruction.word(OpStore::Pointer), instruction.word(OpStore::Object))),
            _ => None,
        };
        if let op::ArrayLength | op::UntypedArrayLengthKHR = instruction.opcode() {
            instruction
                .used_ids()
                .filter(|&id| variable(id))
                .for_each(|id| refuse(id, "whose length is asked for"));
        } else if let Some((pointer, data)) = accessed
            .filter(|(pointer, _)| variable(*pointer) && facts.ty(*pointer).is(Flags::UNTYPED_POINTER))
        {
            target_fault(context, data).into_iter().for_each(|fault| refuse(pointer, fault));
        }
        let (Some(id), pointer) = (instruction.result(), pointers[instruction.index()]) else { continue };
        if !pointer.is_variable || instruction.opcode() == op::Function {
            continue;
        }
        let is_untyped_chain = instruction.name().starts_with("OpUntyped") && base(instruction).is_some();
        let selected =
            instruction.used_ids().skip(1).filter(|_| matches!(instruction.opcode(), op::Select | op::Phi));
        let held = selected
            .filter(|&id| facts.opcode(id) == Some(op::UntypedVariableKHR))
            .find_map(|id| facts.data_type(id));
        let data = facts
            .ty(id)
            .pointee()
            .or(is_untyped_chain.then(|| instruction.word(OpUntypedAccessChainKHR::BaseType)))
            .or(held);
        let in_matrix = pointer.is_in_matrix.then_some("to a column or a component of a matrix");
        data.and_then(|data| target_fault(context, data))
            .or(in_matrix)
            .into_iter()
            .for_each(|fault| refuse(id, fault));
        let selects = matches!(instruction.opcode(), op::Select | op::Phi);
        if selects && pointer.origin == Origin::Several && !facts.has_capability(capability::VariablePointers)
        {
            findings.report(clause::variable_pointer_origin, instruction, || {
                format!("{} is selected from pointers into different variables", context.name(id))
            });
        }
    }
}

fn target_fault(context: &Context, data: u32) -> Option<&'static str> {
    let ty = context.facts.ty(data);
    let is_block = |element| context.facts.ty(element).is(Flags::BLOCK | Flags::BUFFER_BLOCK);
    if ty.is(Flags::ARRAY | Flags::RUNTIME_ARRAY) && ty.element().is_some_and(is_block) {
        Some(BLOCK_ARRAY)
    } else {
        ty.contains(Flags::MATRIX).then_some("to an object that is or holds a matrix")
    }
}

fn is_logical_pointer(context: &Context, id: u32) -> bool {
    context.facts.ty(id).storage_class().is_some_and(|class| class != storage_class::PhysicalStorageBuffer)
}

/// Where an access chain has its base, and where its indexes start.
fn base(instruction: Instruction) -> Option<(usize, usize)> {
    match instruction.opcode() {
        op::AccessChain | op::InBoundsAccessChain => Some((OpAccessChain::Base, OpAccessChain::Indexes)),
        op::PtrAccessChain | op::InBoundsPtrAccessChain => {
            Some((OpPtrAccessChain::Base, OpPtrAccessChain::Indexes))
        }
        op::UntypedAccessChainKHR | op::UntypedInBoundsAccessChainKHR => {
            Some((OpUntypedAccessChainKHR::Base, OpUntypedAccessChainKHR::Indexes))
        }
        op::UntypedPtrAccessChainKHR | op::UntypedInBoundsPtrAccessChainKHR => {
            Some((OpUntypedPtrAccessChainKHR::Base, OpUntypedPtrAccessChainKHR::Indexes))
        }
        _ => None,
    }
}

fn indexes_a_matrix(context: &Context, chain: Instruction) -> Option<bool> {
    let (facts, (base, first)) = (context.facts, base(chain)?);
    let mut at = if base == OpAccessChain::Base {
        facts.ty(chain.word(OpAccessChain::Base)).pointee()?
    } else {
        chain.word(OpUntypedAccessChainKHR::BaseType)
    };
    for &index in chain.words_from(first) {
        if facts.ty(at).is(Flags::MATRIX) {
            return Some(true);
        }
        at = match facts.members(at) {
            Some(members) => *members.get(facts.constant_value(index)? as usize)?,
            None => facts.ty(at).element()?,
        };
    }
    Some(false)
}

/// By instruction. An `OpFunction` stands for what it returns, and a second row of places for what variables hold.
fn flow(context: &Context) -> Vec<Pointer> {
    let (module, count) = (context.module, context.module.instruction_count());
    let (mut pointers, mut edges) = (vec![Pointer::default(); 2 * count], Vec::new());
    let place = |id| module.definition_index(id);
    // All that one variable holds shares a place.
    let contents = |id| place(context.facts.base_pointer(id)?).map(|at| count + at);
    for instruction in module.instructions() {
        let (here, opcode) = (Some(instruction.index()), instruction.opcode());
        let mut link = |id, from: Option<usize>, to: Option<usize>| {
            edges.extend(
                from.zip(to)
                    .filter(|_| is_logical_pointer(context, id))
                    .map(|(from, to)| (from as u32, to as u32)),
            );
        };
        let word = |at| instruction.word(at);
        match opcode {
            op::Store => {
                link(word(OpStore::Object), place(word(OpStore::Object)), contents(word(OpStore::Pointer)))
            }
            op::Load => link(word(OpLoad::ResultType), contents(word(OpLoad::Pointer)), here),
            op::Variable if instruction.words().len() > OpVariable::Initializer => link(
                word(OpVariable::Initializer),
                place(word(OpVariable::Initializer)),
                contents(word(OpVariable::Result)),
            ),
            op::ReturnValue => {
                let function = context.facts.function_of(instruction.index());
                link(
                    word(OpReturnValue::Value),
                    place(word(OpReturnValue::Value)),
                    function.and_then(|at| place(context.facts.functions()[at as usize].id)),
                );
            }
            op::FunctionCall => {
                link(word(OpFunctionCall::ResultType), place(word(OpFunctionCall::Function)), here);
                let after =
                    place(word(OpFunctionCall::Function)).into_iter().flat_map(|callee| callee + 1..count);
                let parameters =
                    after.take_while(|&at| module.instruction(at).opcode() == op::FunctionParameter);
                instruction
                    .words_from(OpFunctionCall::Arguments)
                    .iter()
                    .zip(parameters)
                    .for_each(|(&id, to)| link(id, place(id), Some(to)));
            }
            op::Select | op::Phi | op::CopyObject => {
                instruction.words_after_result().iter().for_each(|&id| link(id, place(id), here))
            }
            _ => {
                base(instruction).into_iter().for_each(|(base, _)| link(word(base), place(word(base)), here))
            }
        }
        if let Some(id) = instruction
            .result()
            .filter(|&id| instruction.result_type().is_some() && is_logical_pointer(context, id))
        {
            pointers[instruction.index()] = Pointer {
                is_variable: matches!(
                    opcode,
                    op::Select
                        | op::Phi
                        | op::FunctionCall
                        | op::PtrAccessChain
                        | op::UntypedPtrAccessChainKHR
                        | op::Load
                        | op::ConstantNull
                ),
                is_in_matrix: indexes_a_matrix(context, instruction).unwrap_or(false),
                origin: if matches!(opcode, op::Variable | op::UntypedVariableKHR) {
                    Origin::Variable(id)
                } else {
                    Origin::None
                },
            };
        }
    }
    let graph = Graph::new(2 * count, &edges);
    let mut changed: Vec<u32> =
        (0..count as u32).filter(|&at| pointers[at as usize] != Pointer::default()).collect();
    while let Some(from) = changed.pop() {
        for &to in graph.edges(from) {
            let joined = pointers[to as usize].joined(pointers[from as usize]);
            if std::mem::replace(&mut pointers[to as usize], joined) != joined {
                changed.push(to);
            }
        }
    }
    pointers
}
