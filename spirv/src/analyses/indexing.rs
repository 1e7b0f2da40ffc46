//! Follows indexes down a composite type.

use std::cell::Cell;

use super::Analyses;
use crate::operands::*;
use crate::{Facts, Type, TypeFlags as Flags, op};

#[derive(Clone, Copy, PartialEq)]
pub enum Indexes {
    /// As in an access chain, where only a structure's index has to be in bounds.
    Ids,
    Literals,
}

/// Why a walk down a type's hierarchy ends early.
#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    Unknown,
    NoComposite,
    NoConstant,
    OutOfBounds,
}

/// The last walk, since an instruction's checks ask several things about the same one.
#[derive(Default)]
pub(super) struct LastWalk(Cell<Option<(Start, Result<u32, Stop>)>>);

/// The type, the address and the number of the indexes, and what they are.
type Start = (u32, usize, usize, Indexes);

impl Analyses<'_> {
    /// The type that the indexes select in the type of `from`.
    #[inline]
    pub fn walk(&self, from: u32, indexes: &[u32], given_as: Indexes) -> Result<u32, Stop> {
        let (last, start) = (&self.last_walk.0, (from, indexes.as_ptr().addr(), indexes.len(), given_as));
        if let Some((_, end)) = last.get().filter(|(its, _)| *its == start) {
            return end;
        }
        let end = walk_anew(self.facts, from, indexes, given_as);
        last.set(Some((start, end)));
        end
    }

    /// The type that the indexes of an access chain select in a type.
    pub(super) fn selected(&self, ty: u32, indexes: &[u32]) -> Option<u32> {
        walk_anew(self.facts, ty, indexes, Indexes::Ids).ok()
    }

    /// The type that the last index of an access chain selects from.
    pub fn container(&self, pointer: u32) -> Option<u32> {
        let chain = self.module.definition(pointer)?;
        let indexes = match chain.opcode() {
            op::AccessChain | op::InBoundsAccessChain => chain.words_from(OpAccessChain::Indexes),
            op::PtrAccessChain | op::InBoundsPtrAccessChain => chain.words_from(OpPtrAccessChain::Indexes),
            _ => return None,
        };
        let (base, (_, leading)) =
            (self.facts.ty(chain.word(OpAccessChain::Base)).pointee()?, indexes.split_last()?);
        self.spend(leading.len())?;
        self.selected(base, leading)
    }
}

#[inline(never)]
fn walk_anew(facts: &Facts, from: u32, indexes: &[u32], given_as: Indexes) -> Result<u32, Stop> {
    let from = facts.type_of(from).ok_or(Stop::Unknown)?;
    indexes.iter().try_fold(from, |at, &index| step(facts, facts.ty(at), index, given_as))
}

/// The type that one index selects.
#[inline(always)]
pub(super) fn step(facts: &Facts, ty: &Type, index: u32, given_as: Indexes) -> Result<u32, Stop> {
    if let Some(members) = facts.members_of(ty) {
        let member = if given_as == Indexes::Ids { member_number(facts, index)? } else { index.into() };
        let member = usize::try_from(member).ok().and_then(|member| members.get(member));
        return facts.type_of(*member.ok_or(Stop::OutOfBounds)?).ok_or(Stop::Unknown);
    }
    if given_as == Indexes::Literals
        && !ty.is(Flags::SCALAR)
        && ty.count().is_some_and(|count| u64::from(index) >= count)
    {
        return Err(Stop::OutOfBounds);
    }
    ty.element().filter(|_| !ty.is(Flags::OPAQUE)).ok_or(Stop::NoComposite)
}

#[inline(always)]
fn member_number(facts: &Facts, index: u32) -> Result<u64, Stop> {
    let of_other_width = || facts.constant_value(index).filter(|_| facts.ty(index).is(Flags::INT));
    let no_constant = || if facts.id(index).is_some() { Stop::NoConstant } else { Stop::Unknown };
    facts.constant_word(index).map(u64::from).or_else(of_other_width).ok_or_else(no_constant)
}
