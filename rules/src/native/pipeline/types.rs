//! Compares types across modules, whose ids have nothing in common.

use std::collections::HashMap;

use spirule_engine::Linked;
use spirule_spirv::TypeFlags;

/// For each module, a number for each of its types. Types that are declared alike have the same one.
///
/// Decorations and names do not count, nor does what a pointer points to. A length is taken as specialized.
pub(super) fn numbered(modules: &[Linked]) -> Vec<Vec<u64>> {
    let (mut known, mut all) = (HashMap::new(), Vec::new());
    for Linked { context, .. } in modules {
        let (facts, mut numbers) = (context.facts, Vec::new());
        for ty in facts.types() {
            let id = ty.id().unwrap_or_default();
            let number = |id| numbers.get(facts.type_index(id)?).copied();
            let parts = match (facts.members(id), ty.element()) {
                (Some(members), _) => members.iter().map(|&member| number(member)).collect(),
                _ if ty.is(TypeFlags::POINTER) => vec![ty.storage_class().map(u64::from)],
                (_, Some(element)) => vec![number(element), context.analyses.specialized_count(id)],
                _ => {
                    let literals = facts.definition(id).map_or(&[][..], |it| it.words_after_result());
                    literals.iter().map(|&word| Some(word.into())).collect()
                }
            };
            let next = known.len() as u64;
            numbers.push(*known.entry((ty.opcode(), parts)).or_insert(next));
        }
        all.push(numbers);
    }
    all
}
