//! Finds what the sentences of a new edition take over from the layers below.

use std::rc::Rc;

use spirule_catalog::{EditionSet, Force, Wording};

use super::bind::{Binder, Bound, BoundWording, FiledBlock, Heritage};
use super::rows::{MISSING, WordingRow};
use super::tables::Tables;
use crate::language::block::{Header, parse_file};
use crate::language::glob;

/// A block that later layers need. An amendment by a sentence comes with the unit that says where it applies.
pub(super) type Standing = (Rc<FiledBlock>, u32);

pub(super) fn standing_blocks(below: &Tables) -> Vec<Standing> {
    let parsed = below.blocks.iter().filter_map(|row| {
        let block = parse_file(&[below.text(row.header), below.text(row.source)].join("\n")).ok()?.pop()?;
        Some((FiledBlock::new("the built-in rules", block), row.unit))
    });
    parsed.collect()
}

pub(super) fn inherit(binder: &mut Binder, below: &Tables, standing: &[Standing]) {
    let mut new_editions = vec![0; below.documents.len()];
    for (id, rule) in &mut binder.rules {
        let known = below.rule_named(id);
        for wording in &mut rule.wordings {
            if let Some(editions) = new_editions.get_mut(rule.document as usize) {
                *editions |= wording.wording.editions.0;
            }
            wording.heritage = known.and_then(|known| heritage(below, known, &wording.wording));
            if !matches!(wording.heritage, Some(Heritage::Kept(_))) {
                let blocks = standing.iter().map(|(filed, _)| filed);
                blocks
                    .filter(|filed| names(below, filed, id, rule.document))
                    .for_each(|filed| take(wording, filed));
            }
        }
    }
    if new_editions.iter().any(|&editions| editions != 0) {
        keep_errata(binder, below, &new_editions);
    }
}

fn heritage(below: &Tables, rule: usize, new: &Wording) -> Option<Heritage> {
    // A derived check is on its section's instruction, so a sentence that moved is derived anew.
    let is_same = |old: &&WordingRow| {
        below.text(old.fingerprint) == new.fingerprint
            && old.erratum != MISSING
            && (new.derived.is_none() || below.text(old.section) == new.section)
    };
    if let Some(same) = below.wordings_of(rule).rfind(is_same) {
        return Some(Heritage::Kept(*same));
    }
    let old = in_default_edition(below, rule)?;
    below
        .units_of(rule)
        .any(|unit| below.units[unit].editions.overlaps(old.editions))
        .then_some(Heritage::Lapsed(old))
}

fn in_default_edition(below: &Tables, rule: usize) -> Option<WordingRow> {
    let default = below.documents[below.rules[rule].document as usize].default_edition;
    below.wordings_of(rule).find(|wording| wording.editions.set().contains(default as usize)).copied()
}

/// Whether a `rule` block's pattern, or its `and alike`, takes in a sentence that came after it.
fn names(below: &Tables, filed: &FiledBlock, id: &str, document: u32) -> bool {
    match &filed.block.header {
        Header::Rule { ids, alike: true } => {
            below.rule_named(&ids[0]).is_some_and(|it| below.rules[it].document == document)
        }
        Header::Rule { ids, .. } => ids.iter().any(|pattern| glob(pattern, id)),
        _ => false,
    }
}

fn take(wording: &mut BoundWording, filed: &Rc<FiledBlock>) {
    if wording.is_read_by(&filed.block.reads) {
        wording.take(filed);
    }
}

/// A sentence that the default edition lost by mistake still binds in each new edition that lacks it too.
fn keep_errata(binder: &mut Binder, below: &Tables, new_editions: &[u64]) {
    for (index, row) in below.rules.iter().enumerate() {
        let Some(lost) = in_default_edition(below, index).filter(|it| it.erratum == MISSING) else {
            continue;
        };
        let unbound = || Bound { document: row.document, ..Bound::default() };
        let rule = binder.rules.entry(below.text(row.id).into()).or_insert_with(unbound);
        let editions = new_editions[row.document as usize];
        let missing = rule.wordings.iter().fold(editions, |bits, it| bits & !it.wording.editions.0);
        let [fingerprint, section, anchor] =
            [lost.fingerprint, lost.section, lost.anchor].map(|it| below.text(it).into());
        let (editions, force) = (EditionSet(missing), Force::Normative);
        let wording = Wording { editions, fingerprint, section, anchor, force, derived: None, text: None };
        rule.wordings.extend(
            (missing != 0)
                .then(|| BoundWording { heritage: Some(Heritage::Kept(lost)), ..BoundWording::new(wording) }),
        );
    }
}
