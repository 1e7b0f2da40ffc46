//! Compares two types part by part.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};

use super::Analyses;
use crate::operands::*;
use crate::{Facts, TypeFlags as Flags, decoration};

/// The pairs of types that are known to match, and whether that is with their offsets.
#[derive(Default)]
struct Matches(RefCell<BTreeSet<(u32, u32, bool)>>);

impl Analyses<'_> {
    /// Whether two types are the same, or aggregates whose parts match in turn, and if asked, their offsets.
    pub fn types_match(&self, a: u32, b: u32, with_offsets: bool) -> Option<bool> {
        let (a, b) = (self.facts.type_of(a)?, self.facts.type_of(b)?);
        if a == b {
            return Some(true);
        }
        let about = [a as usize, b as usize, with_offsets.into()];
        self.remembered("match", about, || self.match_parts(a, b, with_offsets))
    }

    fn match_parts(&self, a: u32, b: u32, with_offsets: bool) -> Option<bool> {
        let (facts, mut matches) = (self.facts, self.once(Matches::default).0.borrow_mut());
        // Types share their parts, so a pair can be met exponentially often.
        let (mut pairs, mut seen) = (vec![(a, b)], BTreeSet::new());
        while let Some((a, b)) = pairs.pop() {
            if a == b || matches.contains(&(a, b, with_offsets)) || !seen.insert((a, b, with_offsets)) {
                continue;
            }
            let (first, second) = (facts.ty(a), facts.ty(b));
            self.spend(Facts::SORTING * (1 + facts.members(a).map_or(0, <[u32]>::len)))?;
            if first.opcode() != second.opcode() || first.count() != second.count() {
                return Some(false);
            }
            if let (Some(these), Some(those)) = (facts.members(a), facts.members(b)) {
                if with_offsets && (0..these.len() as u32).any(|member| offsets_conflict(facts, a, b, member))
                {
                    return Some(false);
                }
                pairs.extend(these.iter().copied().zip(those.iter().copied()));
            } else if first.is(Flags::ARRAY)
                && (with_offsets && first.count().is_some()
                    || facts.definition(a)?.word(OpTypeArray::Length)
                        == facts.definition(b)?.word(OpTypeArray::Length))
            {
                pairs.push((first.element()?, second.element()?));
            } else {
                return Some(false);
            }
        }
        matches.extend(seen);
        Some(true)
    }

    /// Whether a type has each decoration of another of its shape, from the pointers down.
    pub fn has_decorations_of(&self, given: u32, wanted: u32) -> Option<bool> {
        let [given, wanted] = [self.facts.type_of(given)?, self.facts.type_of(wanted)?];
        self.remembered("has the decorations", [given as usize, wanted as usize], || {
            self.compare_decorations(given, wanted)
        })
    }

    fn compare_decorations(&self, given: u32, wanted: u32) -> Option<bool> {
        let (facts, module) = (self.facts, self.module);
        let (mut pairs, mut seen) = (vec![(given, wanted)], HashSet::new());
        while let Some((given, wanted)) = pairs.pop() {
            if given == wanted || !seen.insert((given, wanted)) {
                continue;
            }
            let (records, members) =
                (facts.all_decorations_of(wanted), |ty| facts.members(ty).unwrap_or_default());
            self.spend(1 + records.len() + members(wanted).len())?;
            for record in records {
                let own = facts.decoration(given, record.member(), record.decoration());
                if own.is_none_or(|own| own.parameters(module) != record.parameters(module)) {
                    return Some(false);
                }
            }
            let below = |ty| facts.ty(ty).pointee().or(facts.ty(ty).element());
            pairs.extend(below(given).zip(below(wanted)));
            pairs.extend(members(given).iter().copied().zip(members(wanted).iter().copied()));
        }
        Some(true)
    }
}

fn offsets_conflict(facts: &Facts, a: u32, b: u32, member: u32) -> bool {
    let offset = |structure| facts.decoration_value(structure, Some(member), decoration::Offset);
    offset(a).zip(offset(b)).is_some_and(|(a, b)| a != b)
}
