//! Types that may be declared only once.

use spirule_engine::{Context, Findings};
use spirule_spirv::{Instruction, TypeFlags, op};

use super::{clause, repeats};

pub(super) fn check<'a>(context: &Context<'a>, findings: &mut Findings) {
    let (facts, name) = (context.facts, |ty: Instruction| context.name(ty.result_id()));
    let may_repeat = TypeFlags::STRUCT | TypeFlags::ARRAY | TypeFlags::RUNTIME_ARRAY | TypeFlags::POINTER;
    let types =
        facts.types().iter().filter(|ty| !ty.is(may_repeat) && ty.opcode() != op::TypeNodePayloadArrayAMDX);
    let keyed = |ty: Instruction<'a>| ((ty.opcode(), ty.words_after_result()), ty);
    let mut keyed_types = Vec::with_capacity(facts.types().len());
    keyed_types.extend(types.filter_map(|ty| facts.definition(ty.id()?)).map(keyed));
    let same = repeats(&mut keyed_types, |&(key, _)| key).map(|((_, first), (_, again))| (first, again));
    for (first, again) in same.filter(|(first, again)| first != again) {
        let message = || format!("{} is the same type as {}", name(again), name(first));
        findings.report(clause::type_unique, again, message).note(first, "first declared here");
    }
}
