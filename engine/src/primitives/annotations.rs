//! Primitives on what decorations and execution modes carry, and where they stand.

use std::collections::HashSet;

use spirule_spirv::{Category, decoration, op};

use super::{known, maybe, primitives};
use crate::evaluate::frame::{Frame, Value};
use crate::language::site::TARGET;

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
        let [given, wanted] = [f.facts.type_of(given)?, f.facts.type_of(wanted)?];
        f.context.remembered("has the decorations", [given as usize, wanted as usize], || has_decorations_of(f, given, wanted))
    });
    linkage(id) -> LinkageType, "the linkage type of {0}", Value(|f, [x, ..]| {
        maybe(f.facts.decoration(x, None, decoration::LinkageAttributes)?.parameters(f.module).last().copied())
    });
    through_group() -> truth, "a group applies the decoration", Value(|f, _| {
        known(f.facts.opcode(f.instruction?.word(1)) == Some(op::DecorationGroup) && f.subject()[TARGET].is_some())
    });
    has_string(instruction) -> truth, "{0} has a string operand", Value(|f, [i, ..]| {
        known(f.context.instruction(i)?.operands().any(|operand| operand.category() == Category::String))
    });
    id_parameters(instruction) -> id, "the extra id operands of {0}", List(id_parameters);
    operand(instruction, int) -> id, "operand {1} of {0}", Value(|f, [i, word, _]| maybe(f.context.instruction(i)?.words().get(word as usize).copied()));
}

/// Compares two types of one shape, from the pointers down.
fn has_decorations_of(frame: &Frame, given: u32, wanted: u32) -> Value {
    let (facts, module) = (frame.facts, frame.module);
    let (mut pairs, mut seen) = (vec![(given, wanted)], HashSet::new());
    while let Some((given, wanted)) = pairs.pop() {
        if given == wanted || !seen.insert((given, wanted)) {
            continue;
        }
        let (records, members) =
            (facts.all_decorations_of(wanted), |ty| facts.members(ty).unwrap_or_default());
        frame.context.spend(1 + records.len() + members(wanted).len())?;
        for record in records {
            let own = facts.decoration(given, record.member(), record.decoration());
            if own.is_none_or(|own| own.parameters(module) != record.parameters(module)) {
                return known(false);
            }
        }
        let below = |ty| facts.ty(ty).pointee().or(facts.ty(ty).element());
        pairs.extend(below(given).zip(below(wanted)));
        pairs.extend(members(given).iter().copied().zip(members(wanted).iter().copied()));
    }
    known(true)
}

fn id_parameters<'a>(frame: &Frame<'a>, instruction: u32) -> Option<&'a [u32]> {
    let instruction = frame.context.instruction(instruction)?;
    let first = instruction.operands().skip(2).find(|operand| operand.category().uses_id());
    Some(first.map_or(&[], |first| instruction.words_from(first.offset())))
}
