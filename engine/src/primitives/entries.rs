//! The lists of entry points that reach an instruction or use a variable.
//!
//! Most checks ask only for models and modes, so `entries` names one entry point of each kind. Where a quantifier can
//! tell two of a kind apart, the typer gives it the whole list instead: see [`Primitive::whole_list`](super::Primitive::whole_list).

use spirule_spirv::facts::Entries::{self, All, OneOfEachKind};
use spirule_spirv::op;
use spirule_spirv::operands::*;

use super::primitives;
use crate::frame::Frame;

primitives! {
    entries() -> instruction, "the entry points that use it" | "entry point {item} that uses it",
        List(|f, _| entries(f, OneOfEachKind));
    entries_of(id) -> instruction, "the entry points that use {0}" | "entry point {item} that uses {0}",
        List(|f, x| entries_of(f, x, OneOfEachKind));
    accessors(id) -> instruction, "the entry points that statically use {0}" | "entry point {item} that statically uses {0}",
        List(|f, x| f.facts.entry_points_accessing(x, OneOfEachKind));

    all_entries() -> instruction, "the entry points that use it" | "entry point {item} that uses it",
        List(|f, _| entries(f, All));
    all_entries_of(id) -> instruction, "the entry points that use {0}" | "entry point {item} that uses {0}",
        List(|f, x| entries_of(f, x, All));
    all_accessors(id) -> instruction, "the entry points that statically use {0}" | "entry point {item} that statically uses {0}",
        List(|f, x| f.facts.entry_points_accessing(x, All));
}

fn entries<'a>(frame: &Frame<'a>, which: Entries) -> Option<&'a [u32]> {
    let (facts, instruction) = (frame.facts, frame.instruction?);
    if let [Some(target), _, variable, _] = frame.subject() {
        return entries_of(frame, variable.unwrap_or(target), which);
    }
    match instruction.opcode() {
        op::EntryPoint => {
            Some(std::slice::from_ref(&facts.entry_point(instruction.index() as u32)?.instruction))
        }
        op::ExecutionMode | op::ExecutionModeId => {
            Some(facts.entry_points_naming(instruction.word(OpExecutionMode::EntryPoint)))
        }
        _ => match facts.function_of(instruction.index()) {
            Some(function) => facts.entry_points_reaching(function, which),
            None => entries_of(frame, instruction.result()?, which),
        },
    }
}

fn entries_of<'a>(frame: &Frame<'a>, id: u32, which: Entries) -> Option<&'a [u32]> {
    match frame.facts.function_of(frame.ids.definition_index(id)?) {
        Some(function) => frame.facts.entry_points_reaching(function, which),
        None => frame.facts.entry_points_using(id, which),
    }
}
