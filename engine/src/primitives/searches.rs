//! Primitives that walk through types, or search the module.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use spirule_spirv::facts::{Facts, TypeFlags as Flags};
use spirule_spirv::op;

use super::{known, maybe, primitives};
use crate::evaluate::frame::{Frame, Value};

primitives! {
    selected(id, list) -> type, "the type that {1} select in {0}", Fold(|f, x, list| maybe(walk(f, x, list, Indexes::Ids).ok()));
    selected_by_literals(id, list) -> type, "the type that {1} select in {0}", Fold(|f, x, list| maybe(walk(f, x, list, Indexes::Literals).ok()));
    indexable(id, list) -> truth, "{0} has a composite for each of {1}", Fold(|f, x, list| avoids(walk(f, x, list, Indexes::Ids), Stop::NoComposite));
    indexable_by_literals(id, list) -> truth, "{0} has a composite for each of {1}", Fold(|f, x, list| avoids(walk(f, x, list, Indexes::Literals), Stop::NoComposite));
    members_by_constants(id, list) -> truth, "each of {1} that selects a structure member of {0} is an integer OpConstant", Fold(|f, x, list| avoids(walk(f, x, list, Indexes::Ids), Stop::NoConstant));
    members_in_bounds(id, list) -> truth, "each of {1} that selects a structure member of {0} is less than the number of members", Fold(|f, x, list| avoids(walk(f, x, list, Indexes::Ids), Stop::OutOfBounds));
    literals_in_bounds(id, list) -> truth, "each of {1} is in bounds for {0}", Fold(|f, x, list| avoids(walk(f, x, list, Indexes::Literals), Stop::OutOfBounds));
    container(id) -> type, "the composite that {0} selects a part of", Value(container);

    logically_match(id, id) -> truth, "{0} is a logical match for {1}", Value(|f, [a, b, _]| matching(f, a, b, false));
    same_layout(id, id) -> truth, "{0} is laid out as {1} is", Value(|f, [a, b, _]| matching(f, a, b, true));

    uses_storage_class(StorageClass) -> truth, "the module has a pointer type into {0}", Value(|f, [class, ..]| {
        f.context.remembered("uses a storage class", [class as usize], || known(f.facts.types().iter().any(|ty| ty.storage_class() == Some(class))))
    });
    has_extension_for(Capability) -> truth, "the module has an extension that adds {0}", Value(|f, [capability, ..]| {
        known(f.context.grammar.enumerant("Capability", capability)?.extensions().any(|name| f.facts.has_extension(name)))
    });
    declares_built_in(BuiltIn) -> truth, "the module has the built-in {0}", Value(|f, [name, ..]| known(!f.facts.uses_of_built_in(name).is_empty()));
}

#[derive(Clone, Copy, PartialEq)]
enum Indexes {
    /// As in an access chain, where only a structure's index has to be in bounds.
    Ids,
    Literals,
}

/// Why a walk down a type's hierarchy ends early.
#[derive(Clone, Copy, PartialEq)]
enum Stop {
    Unknown,
    NoComposite,
    NoConstant,
    OutOfBounds,
}

/// The last walk, since an instruction's checks ask several things about the same one.
#[derive(Default)]
pub(crate) struct LastWalk(Cell<Option<(Start, Result<u32, Stop>)>>);

/// The type, the address and the number of the indexes, and what they are.
type Start = (u32, usize, usize, Indexes);

fn walk(frame: &Frame, from: u32, indexes: &[u32], given_as: Indexes) -> Result<u32, Stop> {
    let (last, start) =
        (&frame.context.last_walk.0, (from, indexes.as_ptr().addr(), indexes.len(), given_as));
    if let Some((_, end)) = last.get().filter(|(its, _)| *its == start) {
        return end;
    }
    let end = walk_anew(frame.facts, from, indexes, given_as);
    last.set(Some((start, end)));
    end
}

#[inline(never)]
fn walk_anew(facts: &Facts, from: u32, indexes: &[u32], given_as: Indexes) -> Result<u32, Stop> {
    indexes.iter().try_fold(facts.type_of(from).ok_or(Stop::Unknown)?, |at, &index| {
        let ty = facts.ty(at);
        if ty.is(Flags::STRUCT) {
            let no_constant = || if facts.id(index).is_some() { Stop::NoConstant } else { Stop::Unknown };
            let constant = || {
                facts.constant_value(index).filter(|_| facts.ty(index).is(Flags::INT)).ok_or_else(no_constant)
            };
            let member = if given_as == Indexes::Ids { constant()? } else { index.into() };
            let member = facts.members(at).and_then(|members| members.get(usize::try_from(member).ok()?));
            return facts.type_of(*member.ok_or(Stop::OutOfBounds)?).ok_or(Stop::Unknown);
        }
        if given_as == Indexes::Literals
            && !ty.is(Flags::SCALAR)
            && ty.count().is_some_and(|count| u64::from(index) >= count)
        {
            return Err(Stop::OutOfBounds);
        }
        ty.element().filter(|_| !ty.is(Flags::OPAQUE)).ok_or(Stop::NoComposite)
    })
}

/// The type that the last index of an access chain selects from.
fn container(frame: &Frame, [pointer, ..]: [u32; 3]) -> Value {
    let chain = frame.module.definition(pointer)?;
    let indexes = match chain.opcode() {
        op::AccessChain | op::InBoundsAccessChain => chain.words_from(4),
        op::PtrAccessChain | op::InBoundsPtrAccessChain => chain.words_from(5),
        _ => return None,
    };
    let (base, (_, leading)) = (frame.ids.ty(chain.word(3)).pointee()?, indexes.split_last()?);
    frame.context.spend(leading.len())?;
    maybe(walk_anew(frame.facts, base, leading, Indexes::Ids).ok())
}

fn avoids(walked: Result<u32, Stop>, stop: Stop) -> Value {
    if walked == Err(Stop::Unknown) { None } else { known(walked != Err(stop)) }
}

/// The pairs of types that are known to match, and whether that is with their offsets.
#[derive(Default)]
pub(crate) struct Matches(RefCell<BTreeSet<(u32, u32, bool)>>);

/// Whether two types are the same, or aggregates whose parts match in turn.
fn matching(frame: &Frame, a: u32, b: u32, with_offsets: bool) -> Value {
    let (a, b) = (frame.facts.type_of(a)?, frame.facts.type_of(b)?);
    if a == b {
        return known(true);
    }
    let about = [a as usize, b as usize, with_offsets.into()];
    frame.context.remembered("match", about, || match_parts(frame, a, b, with_offsets))
}

fn match_parts(frame: &Frame, a: u32, b: u32, with_offsets: bool) -> Value {
    let (facts, mut matches) = (frame.facts, frame.context.matches.0.borrow_mut());
    // Types share their parts, so a pair can be met exponentially often.
    let (mut pairs, mut seen) = (vec![(a, b)], BTreeSet::new());
    while let Some((a, b)) = pairs.pop() {
        if a == b || matches.contains(&(a, b, with_offsets)) || !seen.insert((a, b, with_offsets)) {
            continue;
        }
        let (first, second) = (facts.ty(a), facts.ty(b));
        frame.context.spend(Facts::SORTING * (1 + facts.members(a).map_or(0, <[u32]>::len)))?;
        if first.opcode() != second.opcode() || first.count() != second.count() {
            return known(false);
        }
        if let (Some(these), Some(those)) = (facts.members(a), facts.members(b)) {
            if with_offsets && (0..these.len() as u32).any(|member| offsets_conflict(facts, a, b, member)) {
                return known(false);
            }
            pairs.extend(these.iter().copied().zip(those.iter().copied()));
        } else if first.is(Flags::ARRAY)
            && (with_offsets && first.count().is_some()
                || facts.definition(a)?.word(3) == facts.definition(b)?.word(3))
        {
            pairs.push((first.element()?, second.element()?));
        } else {
            return known(false);
        }
    }
    matches.extend(seen);
    known(true)
}

fn offsets_conflict(facts: &Facts, a: u32, b: u32, member: u32) -> bool {
    let offset =
        |structure| facts.decoration_value(structure, Some(member), spirule_spirv::decoration::Offset);
    offset(a).zip(offset(b)).is_some_and(|(a, b)| a != b)
}
