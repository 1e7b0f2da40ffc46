//! Builds composites, and reads and replaces their parts.

use super::values::{MOST_PARTS, Table, Value};
use crate::{Facts, TypeFlags as Flags};

/// A part that lies deeper is not replaced, which bounds the recursion.
pub(super) const DEEPEST: usize = 4;

/// The number of parts in a composite that is small enough to copy.
pub(super) fn part_count(facts: &Facts, ty: u32) -> Option<usize> {
    let has_parts = facts.ty(ty).is(Flags::VECTOR | Flags::MATRIX | Flags::ARRAY | Flags::STRUCT);
    Some(facts.ty(ty).count()? as usize).filter(|&count| has_parts && count <= MOST_PARTS)
}

impl Table {
    /// A vector may be made of smaller vectors.
    pub fn construct(&mut self, facts: &Facts, ty: u32, constituents: &[u32]) -> Option<Value> {
        let mut parts = Vec::new();
        for &id in constituents {
            let value = self.value(facts, id);
            if facts.ty(ty).is(Flags::VECTOR) && facts.ty(id).is(Flags::VECTOR) {
                parts.extend((0..part_count(facts, id)?).map(|at| self.part(value, at)));
            } else {
                parts.push(value);
            }
        }
        Some(self.composite(&parts))
    }

    /// The composite whose parts `part` gives.
    pub fn assemble(&mut self, count: usize, part: impl Fn(&Self, usize) -> Option<Value>) -> Value {
        let mut parts = [Value::Unknown; MOST_PARTS];
        for (at, place) in parts[..count].iter_mut().enumerate() {
            *place = part(self, at).unwrap_or_default();
        }
        self.composite(&parts[..count])
    }

    pub fn extract(&self, whole: Value, path: &[u32]) -> Value {
        path.iter().fold(whole, |whole, &index| self.part(whole, index as usize))
    }

    pub fn insert(
        &mut self,
        facts: &Facts,
        ty: u32,
        whole: Value,
        path: &[u32],
        new: Value,
    ) -> Option<Value> {
        let Some((&index, rest)) = path.split_first() else { return Some(new) };
        let (index, count) = (index as usize, part_count(facts, ty).filter(|_| path.len() <= DEEPEST)?);
        let part_type = facts.members(ty).map_or(facts.ty(ty).element(), |it| it.get(index).copied())?;
        let edited = self.insert(facts, part_type, self.part(whole, index), rest, new);
        Some(self.assemble(count, |table, at| if at == index { edited } else { Some(table.part(whole, at)) }))
    }
}
