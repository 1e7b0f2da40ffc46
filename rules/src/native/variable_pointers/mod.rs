//! What a variable pointer may point to. That depends on every pointer that can flow into it.

mod flow;

use spirule_engine::{Context, Findings, Native};
use spirule_spirv::facts::{Facts, TypeFlags as Flags};
use spirule_spirv::operands::*;
use spirule_spirv::{Instruction, Traits, addressing_model, capability, op};

use self::flow::Origin;
use super::clause;

/// A clause, and the words for the pointer that breaks it.
type Fault = (Native, &'static str);

const LENGTH: Fault = (clause::variable_pointer_target, "whose length is asked for");
const MATRIX: Fault = (clause::variable_pointer_target, "to an object that is or holds a matrix");
const IN_MATRIX: Fault = (clause::variable_pointer_target, "to a column or a component of a matrix");
const BLOCKS: Fault = (clause::variable_pointer_to_blocks, "to an array of blocks");

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let facts = context.facts;
    let is_logical = matches!(
        facts.addressing_model(),
        Some(addressing_model::Logical | addressing_model::PhysicalStorageBuffer64)
    );
    if !is_logical || !facts.has_capability(capability::VariablePointersStorageBuffer) {
        return;
    }
    let pointers = flow::pointers(facts);
    let is_variable = |id| context.module.definition_index(id).is_some_and(|at| pointers[at].is_variable);
    for it in context.module.instructions() {
        let mut refuse = |id, (name, says): Fault| {
            findings
                .report(name, it, || format!("{} is a variable pointer {says}", context.name(id)))
                .operand(id);
        };
        if let op::ArrayLength | op::UntypedArrayLengthKHR = it.opcode() {
            it.used_ids().filter(|&id| is_variable(id)).for_each(|id| refuse(id, LENGTH));
        } else if let Some([pointer, data]) = access(it)
            && is_variable(pointer)
            && facts.ty(pointer).is(Flags::UNTYPED_POINTER)
            && let Some(fault) = target_fault(facts, data)
        {
            refuse(pointer, fault);
        }
        let (Some(id), pointer) = (it.result(), pointers[it.index()]) else { continue };
        if !pointer.is_variable || it.opcode() == op::Function {
            continue;
        }
        let fault = target(facts, it).and_then(|data| target_fault(facts, data));
        if let Some(fault) = fault.or(pointer.is_in_matrix.then_some(IN_MATRIX)) {
            refuse(id, fault);
        }
        if selects(it)
            && pointer.origin == Origin::Several
            && !facts.has_capability(capability::VariablePointers)
        {
            let message =
                || format!("{} is selected from pointers into different variables", context.name(id));
            findings.report(clause::variable_pointer_origin, it, message);
        }
    }
}

fn selects(instruction: Instruction) -> bool {
    matches!(instruction.opcode(), op::Select | op::Phi)
}

/// The pointer of a load or a store, and an id that has the type of the data.
fn access(instruction: Instruction) -> Option<[u32; 2]> {
    let places = match instruction.opcode() {
        op::Load => [OpLoad::Pointer, OpLoad::ResultType],
        op::Store => [OpStore::Pointer, OpStore::Object],
        _ => return None,
    };
    Some(places.map(|at| instruction.word(at)))
}

/// The type that a result points to. For an untyped pointer, that of the chain's base or of a selected variable.
fn target(facts: &Facts, it: Instruction) -> Option<u32> {
    let is_untyped_chain = it.is(Traits::UNTYPED) && it.is(Traits::ACCESS_CHAIN);
    let base_type = is_untyped_chain.then(|| it.word(OpUntypedAccessChainKHR::BaseType));
    let selected = it.words_after_result().iter().copied().filter(|_| selects(it));
    let mut variables = selected.filter(|&id| facts.opcode(id) == Some(op::UntypedVariableKHR));
    facts.ty(it.result_id()).pointee().or(base_type).or_else(|| variables.find_map(|id| facts.data_type(id)))
}

fn target_fault(facts: &Facts, data: u32) -> Option<Fault> {
    let (ty, is_block) = (facts.ty(data), |element| facts.ty(element).is(Flags::BLOCK | Flags::BUFFER_BLOCK));
    if ty.is(Flags::ARRAY | Flags::RUNTIME_ARRAY) && ty.element().is_some_and(is_block) {
        Some(BLOCKS)
    } else {
        ty.contains(Flags::MATRIX).then_some(MATRIX)
    }
}
