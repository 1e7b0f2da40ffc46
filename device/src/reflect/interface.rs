//! A stage's inputs and outputs, location by location.

use spirule_spirv::facts::EntryPoint;
use spirule_spirv::{Analyses, TypeFlags, decoration};

use super::layouts::scalar;
use crate::values::Scalar;

/// No device has nearly this many parts in an interface.
const MAX_PARTS: usize = 4096;

/// A scalar or a vector in an input or output variable that is no built-in.
pub(crate) struct Slot {
    pub variable: u32,
    /// The indexes that lead to it, without that of an array over vertices.
    pub path: Vec<u32>,
    pub location: u32,
    pub component: u32,
    pub scalar: Scalar,
    pub count: u32,
}

/// The type of one vertex's part of a variable.
pub(crate) fn per_vertex_type(analyses: &Analyses, entry: EntryPoint, variable: u32) -> Option<u32> {
    let ty = analyses.facts().data_type(variable)?;
    if analyses.is_arrayed(entry.model, variable) { analyses.facts().ty(ty).element() } else { Some(ty) }
}

pub(crate) fn slots(analyses: &Analyses, entry: EntryPoint, class: u32) -> Vec<Slot> {
    let facts = analyses.facts();
    let mut variables = entry.interface(facts.module()).to_vec();
    variables.sort_unstable();
    variables.dedup();
    let (mut slots, mut parts) = (Vec::new(), 0);
    for variable in variables.into_iter().filter(|&id| facts.ty(id).storage_class() == Some(class)) {
        let place = |id, member| {
            [decoration::Location, decoration::Component].map(|by| facts.decoration_value(id, member, by))
        };
        let whole =
            per_vertex_type(analyses, entry, variable).map(|ty| (ty, Vec::new(), place(variable, None)));
        // A part without a location of its own takes the next one. A built-in never gets any.
        let (mut pending, mut next) = (Vec::from_iter(whole), None);
        while let Some((ty, path, [location, component])) = pending.pop().filter(|_| parts < MAX_PARTS) {
            next = location.or(next);
            let (of, below) = (facts.ty(ty), |index| [&path[..], &[index]].concat());
            let inner: Vec<_> = if let Some(members) = facts.members(ty) {
                (0..)
                    .zip(members)
                    .map(|(index, &member)| (member, below(index), place(ty, Some(index))))
                    .collect()
            } else if let Some(element) = of.element().filter(|_| of.is(TypeFlags::ARRAY | TypeFlags::MATRIX))
            {
                let count = analyses.specialized_count(ty).unwrap_or(1).min(MAX_PARTS as u64) as u32;
                (0..count).map(|index| (element, below(index), [None, component])).collect()
            } else {
                if let Some((location, scalar)) = next.zip(scalar(facts, ty)) {
                    let count = of.count().filter(|_| of.is(TypeFlags::VECTOR)).unwrap_or(1) as u32;
                    next = location.checked_add((count * scalar.width()).div_ceil(128));
                    slots.push(Slot {
                        variable,
                        path,
                        location,
                        component: component.unwrap_or(0),
                        scalar,
                        count,
                    });
                }
                continue;
            };
            parts += inner.len();
            pending.extend(inner.into_iter().rev());
        }
    }
    slots
}
