//! What the code takes the members of blocks for, where their types do not tell.

use std::collections::{BTreeSet, HashMap};

use spirule_spirv::operands::*;
use spirule_spirv::{Facts, Instruction, TypeFlags, op, storage_class};

#[derive(Default)]
pub(super) struct Addresses {
    /// By structure and member, the type of pointer that it becomes.
    pub members: HashMap<(u32, u32), u32>,
    /// Whether any pointer is computed, so that it may lead past the first value of its type.
    pub are_computed: bool,
}

impl Addresses {
    /// Follows each conversion to a pointer back to the loads that it comes from. An offset that is added to an
    /// address is nearly always a product, or widened, and the search stops at those.
    pub fn find(facts: &Facts) -> Self {
        let conversions = facts.module().instructions().filter(|it| {
            matches!(it.opcode(), op::ConvertUToPtr | op::Bitcast)
                && facts.ty(it.result_id()).is(TypeFlags::BUFFER_POINTER)
        });
        let mut pending: Vec<_> = conversions.map(|it| (it.result_id(), it.word(ResultType))).collect();
        let (mut found, mut seen) =
            (Self { are_computed: !pending.is_empty(), ..Self::default() }, BTreeSet::new());
        while let Some((id, pointer)) = pending.pop() {
            let Some(made) = facts.definition(id).filter(|_| seen.insert(id)) else { continue };
            let sources = match (made.opcode(), made.words_after_result()) {
                (op::IAdd, both) => both.to_vec(),
                (
                    op::ConvertUToPtr
                    | op::ConvertPtrToU
                    | op::Bitcast
                    | op::CopyObject
                    | op::ISub
                    | op::Load,
                    &[source, ..],
                ) => vec![source],
                (op::Variable, &[storage_class::Function | storage_class::Private, ..]) => {
                    let users = facts.users(id).iter().map(|&user| facts.module().instruction(user as usize));
                    users
                        .filter(|user| user.opcode() == op::Store)
                        .map(|store| store.word(OpStore::Object))
                        .collect()
                }
                (op::FunctionParameter, _) => super::uses::arguments(facts, made).unwrap_or_default(),
                _ => {
                    found.members.extend(member(facts, made).map(|member| (member, pointer)));
                    continue;
                }
            };
            pending.extend(sources.into_iter().map(|source| (source, pointer)));
        }
        found
    }
}

/// The structures and members that are locks or counters: atomic instructions work on them.
pub(super) fn counters(facts: &Facts) -> BTreeSet<(u32, u32)> {
    let atomics = facts.module().instructions().filter(|it| it.name().starts_with("OpAtomic"));
    atomics.filter_map(|it| member(facts, facts.definition(*it.words_after_result().first()?)?)).collect()
}

/// The structure and the member that an access chain or an extraction ends at.
fn member(facts: &Facts, made: Instruction) -> Option<(u32, u32)> {
    let (&base, indexes) = made.words_after_result().split_first()?;
    let (mut ty, indexes): (_, Vec<_>) = match made.opcode() {
        op::AccessChain | op::InBoundsAccessChain => (
            facts.ty(base).pointee()?,
            indexes.iter().map(|&id| facts.constant_value(id).unwrap_or(0) as u32).collect(),
        ),
        op::CompositeExtract => (facts.type_of(base)?, indexes.into()),
        _ => return None,
    };
    let (&last, before) = indexes.split_last()?;
    for &index in before {
        ty = facts
            .members(ty)
            .map_or(facts.ty(ty).element(), |members| members.get(index as usize).copied())?;
    }
    facts.members(ty).map(|_| (ty, last))
}
