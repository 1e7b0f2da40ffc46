//! The user-defined inputs or outputs of a stage, taken apart into what has a location.

use spirule_spirv::analyses::Accesses;
use spirule_spirv::{TypeFlags, decoration};

use super::stage::Stage;

/// The decorations that an input and its output are compared by. `Location` and `Component` pair the two.
pub(super) const COMPARED: [u32; 3] = [decoration::Patch, decoration::PerPrimitiveEXT, decoration::Invariant];

/// The steps that a part, or one word of it, takes from the budget. That bounds their memory.
const STEPS: usize = 64;

/// A variable that one stage passes to the next.
pub(super) struct Varying {
    pub variable: u32,
    pub holds_structure: bool,
    pub awaits_specialization: bool,
    pub accesses: Accesses,
    pub parts: Vec<Part>,
}

/// A whole variable or a member, with no structure left in it.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub ty: u32,
    /// The member of the outermost structure that it lies in.
    pub member: Option<u32>,
    pub start: Word,
    /// Which of [`COMPARED`] it has, itself or from what holds it.
    pub decorations: [bool; COMPARED.len()],
    /// The scalar type at its bottom.
    pub scalar: u32,
    /// It is so many scalars or vectors, each of so many words.
    rows: u64,
    row_words: u64,
}

/// A 32-bit slot of the interface.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Word {
    pub location: u64,
    pub component: u64,
}

impl Part {
    fn row_locations(&self) -> u64 {
        (self.start.component + self.row_words).div_ceil(4)
    }

    pub fn words(&self) -> impl Iterator<Item = Word> {
        let Word { location, component } = self.start;
        let rows = (0..self.rows).map(move |row| location + row * self.row_locations());
        rows.flat_map(move |row| {
            (component..component + self.row_words)
                .map(move |at| Word { location: row + at / 4, component: at % 4 })
        })
    }
}

impl Varying {
    /// Those of the variables that are no built-ins. `None` if one of them cannot be taken apart.
    pub fn all(stage: &Stage, variables: Vec<u32>) -> Option<Vec<Self>> {
        let user_defined = variables.into_iter().filter(|&id| !stage.has_decoration(id, decoration::BuiltIn));
        user_defined.map(|variable| Self::new(stage, variable)).collect()
    }

    fn new(stage: &Stage, variable: u32) -> Option<Self> {
        let (context, held) = (stage.context, stage.held_by_one(variable)?);
        Some(Self {
            variable,
            holds_structure: context.facts.ty(held).contains(TypeFlags::STRUCT),
            awaits_specialization: stage.awaits_specialization(held),
            accesses: context.analyses.accesses(stage.entry.instruction, variable)?,
            parts: parts(stage, variable, held)?,
        })
    }
}

/// A type that is still to be taken apart.
#[derive(Clone, Copy)]
struct Pending {
    ty: u32,
    /// The variable or the member that has the type. An array's element has none.
    owner: Option<(u32, Option<u32>)>,
    member: Option<u32>,
    decorations: [bool; COMPARED.len()],
}

/// Assigns locations depth first, as "Location and Component Assignment" does.
fn parts(stage: &Stage, variable: u32, ty: u32) -> Option<Vec<Part>> {
    let (context, facts) = (stage.context, stage.context.facts);
    let (mut parts, mut next_location) = (Vec::new(), None);
    let mut stack =
        vec![Pending { ty, owner: Some((variable, None)), member: None, decorations: Default::default() }];
    while let Some(Pending { mut ty, owner, member, mut decorations }) = stack.pop() {
        let own =
            |decoration| owner.and_then(|(target, member)| facts.decoration(target, member, decoration));
        let value = |decoration| own(decoration)?.value(context.module).map(u64::from);
        decorations.iter_mut().zip(COMPARED).for_each(|(has, decoration)| *has |= own(decoration).is_some());
        next_location = value(decoration::Location).or(next_location);
        if own(decoration::PerViewNV).is_some() {
            ty = facts.ty(ty).element()?;
        }
        if let Some(members) = facts.members(ty) {
            context.spend(STEPS * members.len())?;
            stack.extend((0..members.len() as u32).zip(members).rev().map(|(at, &its_type)| Pending {
                ty: its_type,
                owner: Some((ty, Some(at))),
                member: member.or(Some(at)),
                decorations,
            }));
        } else if facts.ty(ty).contains(TypeFlags::STRUCT) {
            let element = Pending { ty: facts.ty(ty).element()?, owner: None, member, decorations };
            let count = usize::try_from(length(stage, ty)).ok()?;
            context.spend(STEPS.saturating_mul(count))?;
            stack.extend(std::iter::repeat_n(element, count));
        } else {
            let (rows, row) = rows(stage, ty)?;
            let row_words =
                length(stage, row).saturating_mul(if facts.ty(row).width()? == 64 { 2 } else { 1 });
            context
                .spend(usize::try_from(rows.saturating_mul(row_words.max(1))).ok()?.saturating_mul(STEPS))?;
            let start = Word {
                location: next_location?,
                component: value(decoration::Component).unwrap_or(0).min(3),
            };
            let part =
                Part { ty, member, start, decorations, scalar: facts.ty(row).component()?, rows, row_words };
            next_location = Some(start.location + rows * part.row_locations());
            parts.push(part);
        }
    }
    Some(parts)
}

/// How many scalars or vectors arrays and matrices hold, and their type.
fn rows(stage: &Stage, mut ty: u32) -> Option<(u64, u32)> {
    let (facts, mut rows) = (stage.context.facts, 1_u64);
    while facts.ty(ty).is(TypeFlags::ARRAY | TypeFlags::MATRIX) {
        stage.context.spend(1)?;
        (rows, ty) = (rows.saturating_mul(length(stage, ty)), facts.ty(ty).element()?);
    }
    Some((rows, ty))
}

/// A scalar counts as one element, and so does an array whose length cannot be worked out.
fn length(stage: &Stage, ty: u32) -> u64 {
    stage.context.analyses.specialized_count(ty).unwrap_or(1)
}
