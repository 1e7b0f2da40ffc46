//! Primitives on what decorations and execution modes carry, and where they stand.

use spirule_spirv::operands::*;
use spirule_spirv::{Category, decoration, op};

use super::{known, maybe, primitives};
use crate::access::TARGET;
use crate::frame::Frame;

primitives! {
    decorated(id, Decoration) -> truth, "{0} is decorated with {1}", Value(|f, [x, decoration, _]| {
        f.ids.get(x).and(known(f.facts.is_decorated(x, decoration)))
    });
    decoration(id, Decoration) -> int, "the {1} of {0}", Value(|f, [x, decoration, _]| maybe(f.facts.decoration_value(x, None, decoration)));
    member_decorated(id, int, Decoration) -> truth, "member {1} of {0} is decorated with {2}", Value(|f, [x, member, decoration]| {
        known(f.facts.decoration(f.ids.ty(x).id()?, Some(member), decoration).is_some())
    });
    member_decoration(id, int, Decoration) -> int, "the {2} of member {1} of {0}", Value(|f, [x, member, decoration]| {
        maybe(f.facts.decoration_value(f.ids.ty(x).id()?, Some(member), decoration))
    });
    has_member_with(id, Decoration) -> truth, "{0} has a member decorated with {1}", Value(|f, [x, decoration, _]| {
        f.ids.ty(x).id().and(known(f.ids.ty(x).has_member_with(decoration)?))
    });
    contains_decoration(id, Decoration) -> truth, "{0} has {1} on it or on a part of it", Value(|f, [x, decoration, _]| {
        f.ids.ty(x).id().and(known(f.ids.ty(x).contains_decoration(decoration)?))
    });
    has_decorations_of(id, id) -> truth, "{0} has each decoration of {1}, and so have their parts", Value(|f, [given, wanted, _]| {
        known(f.analyses().has_decorations_of(given, wanted)?)
    });
    linkage(id) -> LinkageType, "the linkage type of {0}", Value(|f, [x, ..]| {
        maybe(f.facts.decoration(x, None, decoration::LinkageAttributes)?.parameters(f.module).last().copied())
    });
    through_group() -> truth, "a group applies the decoration", Value(|f, _| {
        known(f.facts.opcode(f.instruction?.word(OpDecorate::Target)) == Some(op::DecorationGroup) && f.subject()[TARGET].is_some())
    });
    has_string(instruction) -> truth, "{0} has a string operand", Value(|f, [i, ..]| {
        known(f.context.instruction(i)?.operands().any(|operand| operand.category() == Category::String))
    });
    id_parameters(instruction) -> id, "the extra id operands of {0}", List(id_parameters);
    operand(instruction, int) -> id, "operand {1} of {0}", Value(|f, [i, word, _]| maybe(f.context.instruction(i)?.words().get(word as usize).copied()));
}

fn id_parameters<'a>(frame: &Frame<'a>, instruction: u32) -> Option<&'a [u32]> {
    let instruction = frame.context.instruction(instruction)?;
    let first = instruction.operands_from(2).find(|operand| operand.category().uses_id());
    Some(first.map_or(&[], |first| instruction.words_from(first.offset())))
}
