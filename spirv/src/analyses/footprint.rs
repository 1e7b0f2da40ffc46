//! How much of a device's memory and interface each type takes, once specialized.

use super::Analyses;
use crate::{Type, TypeFlags as Flags, decoration};

#[derive(Clone, Copy)]
pub struct Footprint {
    /// By its offsets and strides, or else as in a storage buffer.
    pub bytes: u64,
    pub alignment: u64,
    /// With no padding but what offsets and strides ask for.
    pub packed_bytes: u64,
    pub locations: u64,
    /// One more than the last location of a structure whose members have locations of their own.
    pub located_end: Option<u64>,
}

impl Footprint {
    const POINTER: Self = Self::scalar(8);

    const fn scalar(bytes: u64) -> Self {
        Self { bytes, alignment: bytes, packed_bytes: bytes, locations: 1, located_end: None }
    }

    /// The first place at which it may start, from `offset` on.
    pub fn aligned(&self, offset: u64) -> u64 {
        offset.checked_next_multiple_of(self.alignment).unwrap_or(u64::MAX)
    }
}

/// By the type's place in the facts.
struct Footprints(Vec<Option<Footprint>>);

impl Analyses<'_> {
    /// A type that has no size, or only holds such a one, has none.
    pub fn footprint(&self, id: u32) -> Option<Footprint> {
        let Footprints(all) = self.once(|| {
            let mut known = Vec::new();
            for ty in self.facts.types() {
                known.push(measure(self, &known, ty));
            }
            Footprints(known)
        });
        *all.get(self.facts.type_index(id)?)?
    }

    /// Where the last member of a structure ends. A member of unknown size, such as a runtime array, counts for nothing.
    pub fn members_end(&self, id: u32) -> Option<u64> {
        let (facts, structure) = (self.facts, self.facts.type_of(id)?);
        self.remembered("end of the members", [structure as usize], || {
            let end = |(&ty, member)| {
                let offset = facts.decoration_value(structure, Some(member), decoration::Offset)?;
                Some(self.footprint(ty)?.packed_bytes.saturating_add(offset.into()))
            };
            facts.members(structure)?.iter().zip(0..).filter_map(end).max()
        })
    }
}

fn measure(analyses: &Analyses, known: &[Option<Footprint>], ty: &Type) -> Option<Footprint> {
    let (facts, id) = (analyses.facts, ty.id()?);
    // A structure may hold a pointer that is only declared after it.
    let of = |id| match facts.ty(id).is(Flags::BUFFER_POINTER) {
        true => Some(Footprint::POINTER),
        false => *known.get(facts.type_index(id)?)?,
    };
    if ty.is(Flags::BUFFER_POINTER) {
        return Some(Footprint::POINTER);
    }
    if ty.is(Flags::SCALAR) {
        return Some(Footprint::scalar(ty.width().unwrap_or(32).div_ceil(8).max(1).into()));
    }
    if let Some(members) = facts.members(id) {
        let mut whole =
            Footprint { bytes: 0, alignment: 1, packed_bytes: 0, locations: 0, located_end: None };
        let mut next_location = None;
        for (&member, index) in members.iter().zip(0..) {
            let part = of(member)?;
            let offset = facts.decoration_value(id, Some(index), decoration::Offset).map(u64::from);
            let start = offset.unwrap_or(part.aligned(whole.bytes));
            let location = facts.decoration_value(id, Some(index), decoration::Location).map(u64::from);
            next_location = location.or(next_location).map(|start| start.saturating_add(part.locations));
            whole = Footprint {
                bytes: whole.bytes.max(start.saturating_add(part.bytes)),
                alignment: whole.alignment.max(part.alignment),
                packed_bytes: whole
                    .packed_bytes
                    .max(offset.unwrap_or(whole.packed_bytes).saturating_add(part.packed_bytes)),
                locations: whole.locations.saturating_add(part.locations),
                located_end: whole.located_end.max(next_location),
            };
        }
        return Some(whole);
    }
    if !ty.is(Flags::VECTOR | Flags::MATRIX | Flags::ARRAY) {
        return None;
    }
    let part = of(ty.element()?)?;
    let count = analyses.specialized_count(id)?;
    let stride = facts.decoration_value(id, None, decoration::ArrayStride).map(u64::from);
    let bytes = stride.unwrap_or(part.aligned(part.bytes)).saturating_mul(count);
    let packed_bytes = stride.unwrap_or(part.packed_bytes).saturating_mul(count);
    Some(if ty.is(Flags::VECTOR) {
        let locations = if part.bytes == 8 { count.div_ceil(2) } else { count.div_ceil(4) };
        Footprint {
            bytes,
            alignment: part.alignment * count.clamp(1, 4).next_power_of_two(),
            packed_bytes,
            locations,
            located_end: None,
        }
    } else {
        Footprint {
            bytes,
            alignment: part.alignment,
            packed_bytes,
            locations: part.locations.saturating_mul(count),
            located_end: None,
        }
    })
}
