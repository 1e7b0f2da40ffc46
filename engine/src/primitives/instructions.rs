//! Primitives on instructions and where they stand.

use spirule_spirv::facts::{IdFacts, IdKind};
use spirule_spirv::operands::*;
use spirule_spirv::{Instruction, TypeFlags};

use super::{known, maybe, primitives};
use crate::frame::{Frame, Value};

primitives! {
    this() -> instruction, "this instruction", Value(|f, _| maybe(f.instruction.map(Instruction::index)));
    definition(id) -> instruction, "{0}", Value(|f, [x, ..]| maybe(f.ids.definition_index(x)));
    opcode(instruction) -> opcode, "the instruction of {0}", Value(|f, [i, ..]| known(facts(f, i)?.opcode()));
    result(instruction) -> id, "the result of {0}", Value(|f, [i, ..]| maybe(f.context.instruction(i)?.result()));
    word_count(instruction) -> int, "the word count of {0}", Value(|f, [i, ..]| maybe(Some(f.context.instruction(i)?.words().len())));
    extended_number(instruction) -> int, "the number of {0} in this instruction's set", Value(extended_number);
    non_semantic(instruction) -> truth, "{0} is non-semantic", Value(|f, [i, ..]| known(facts(f, i)?.is_non_semantic()));
    declares_type(instruction) -> truth, "{0} is a type", Value(|f, [i, ..]| known(facts(f, i)?.kind() == IdKind::Type));
    declares_object(instruction) -> truth, "{0} is an object", Value(|f, [i, ..]| known(facts(f, i)?.is_object()));
    declares_variable(instruction) -> truth, "{0} is a variable", Value(|f, [i, ..]| known(facts(f, i)?.kind() == IdKind::Variable));
    declares_constant(instruction) -> truth, "{0} is a constant", Value(|f, [i, ..]| known(facts(f, i)?.is_constant()));
    declares_spec_constant(instruction) -> truth, "{0} is a specialization constant", Value(|f, [i, ..]| known(facts(f, i)?.kind() == IdKind::SpecConstant));

    users(id) -> instruction, "the uses of {0}", List(|f, x| Some(f.facts.users(x)));
    next(instruction) -> instruction, "the instruction after {0}", Value(|f, [i, ..]| f.context.instruction(i.checked_add(1)?).and(known(i + 1)));
    previous(instruction) -> instruction, "the instruction before {0}", Value(|_, [i, ..]| maybe(i.checked_sub(1)));
    position(instruction) -> int, "the position of {0}", Value(|_, [i, ..]| known(i));
    function() -> id, "the enclosing function", Value(|f, _| function_of(f, f.instruction?.index() as u32));
    function_of(instruction) -> id, "the function of {0}", Value(|f, [i, ..]| function_of(f, i));
    block(instruction) -> id, "the block of {0}", Value(block);
    first_block(id) -> id, "the first block of {0}", Value(|f, [x, ..]| {
        let facts = f.facts;
        known(facts.blocks()[facts.functions()[facts.function_with_id(x)? as usize].blocks.clone().next()? as usize].label)
    });
    graph() -> id, "the enclosing graph", Value(|f, _| maybe(f.analyses().graph_of(f.instruction?.index())));
    pointer_operand() -> id, "the first operand that points outside PhysicalStorageBuffer", Value(pointer_operand);
    base_pointer(id) -> id, "the pointer that {0} is derived from", Value(|f, [x, ..]| maybe(f.facts.base_pointer(x)));

    entry_points() -> instruction, "the module's entry points", List(|f, _| Some(f.analyses().entry_points()));
    entry_point(id) -> truth, "{0} is an entry point", Value(|f, [x, ..]| f.ids.get(x).and(known(f.facts.is_entry_point(x))));
    entry_point_count() -> int, "the number of entry points", Value(|f, _| maybe(Some(f.facts.entry_points().len())));
    model(instruction) -> ExecutionModel, "the execution model of {0}", Value(|f, [e, ..]| known(f.facts.entry_point(e)?.model));
    has_mode(instruction, ExecutionMode) -> truth, "{0} has the execution mode {1}", Value(|f, [e, mode, _]| {
        let facts = f.facts;
        known(facts.execution_mode(facts.entry_point(e)?.function, mode).is_some())
    });
    mode_id(instruction, ExecutionMode, int) -> id, "operand {2} of the {1} of {0}", Value(mode_operand);
    mode_operand(instruction, ExecutionMode, int) -> int, "operand {2} of the {1} of {0}", Value(mode_operand);
}

#[inline]
fn facts<'a>(frame: &Frame<'a>, instruction: u32) -> Option<&'a IdFacts> {
    frame.ids.of_instruction(instruction as usize)
}

/// An instruction of another set, or of none, has a number that matches nothing.
#[inline]
fn extended_number(frame: &Frame, [instruction, ..]: [u32; 3]) -> Value {
    let own = frame.instruction?.extended()?.0;
    let other = frame.context.instruction(instruction)?.extended();
    known(other.filter(|(set, _)| *set == own).map_or(-1_i64, |(_, number)| number.into()))
}

fn mode_operand(frame: &Frame, [entry, mode, at]: [u32; 3]) -> Value {
    let facts = frame.facts;
    maybe(
        facts
            .execution_mode(facts.entry_point(entry)?.function, mode)?
            .words_from(OpExecutionMode::Parameters)
            .get(at as usize)
            .copied(),
    )
}

fn function_of(frame: &Frame, instruction: u32) -> Value {
    let facts = frame.facts;
    known(facts.functions()[facts.function_of(frame.context.instruction(instruction)?.index())? as usize].id)
}

fn block(frame: &Frame, [instruction, ..]: [u32; 3]) -> Value {
    let facts = frame.facts;
    known(facts.blocks()[facts.block_of(frame.context.instruction(instruction)?.index())? as usize].label)
}

fn pointer_operand(frame: &Frame, _: [u32; 3]) -> Value {
    let points = |&id: &u32| {
        frame.ids.get(id).is_some_and(IdFacts::is_object) && frame.ids.ty(id).is(TypeFlags::OTHER_POINTER)
    };
    maybe(frame.instruction?.used_ids().find(points))
}
