//! Types that may be declared only once.

use spirule_engine::{Context, Findings};
use spirule_spirv::{Instruction, TypeFlags, op};

use super::{clause, repeats};

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let (facts, name) = (context.facts, |ty: Instruction| context.name(ty.result_id()));
    let may_repeat = TypeFlags::STRUCT | TypeFlags::ARRAY | TypeFlags::RUNTIME_ARRAY | TypeFlags::POINTER;
    let types =
        facts.types().iter().filter(|ty| !ty.is(may_repeat) && ty.opcode() != op::TypeNodePayloadArrayAMDX);
    let mut types: Vec<_> = types.filter_map(|ty| facts.definition(ty.id()?)).collect();
    let same = repeats(&mut types, |ty| (ty.opcode(), ty.words_after_result()));
    for (first, again) in same.filter(|(first, again)| first != again) {
        let message = || format!("{} is the same type as {}", name(again), name(first));
        findings.report(clause::type_unique, again, message).note(first, "first declared here");
    }
}
