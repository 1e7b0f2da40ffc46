//! Adds a layer's rules to the tables: their wordings, each with its status, and the units that enforce them.

use std::collections::BTreeMap;
use std::rc::Rc;

use spirule_spirv::identifier;

use super::bind::{Bound, BoundWording, FiledBlock, Heritage};
use super::checks::Checks;
use super::emit::Emitter;
use super::inherit::Standing;
use super::rows::{AliasRow, BlockRow, COVERED, Editions, NONE, RuleRow, UncheckedRow, UnitRow, WordingRow};
use super::tables::{Tables, with_added};
use crate::bucket::Bucket;
use crate::language::block::{Excuse, Header, Sentence};
use crate::{Grade, Origin, RuleError, Status};

/// Gives the standing blocks of this layer: the `unattached` ones, and the amendments that its sentences make.
pub(super) fn add(
    emitter: &mut Emitter,
    checks: &mut Checks,
    below: &Tables,
    rules: &BTreeMap<String, Bound>,
    unattached: Vec<Rc<FiledBlock>>,
    errors: &mut Vec<RuleError>,
) -> Vec<Standing> {
    let standing = unattached.into_iter().map(|filed| (filed, NONE)).collect();
    let mut adder = Adder { emitter, checks, below, errors, standing, covered: Vec::new() };
    let mut aliases: Vec<_> = below.aliases.iter().copied().collect();
    for (id, rule) in rules.iter().filter(|(_, rule)| rule.wordings.iter().any(BoundWording::is_rule)) {
        let index = adder.add_rule(id, rule) as u32;
        let unknown = rule.aliases.iter().filter(|alias| below.rule_named(alias).is_none());
        aliases.extend(unknown.map(|alias| AliasRow { name: adder.emitter.text(alias), rule: index }));
    }
    let Adder { emitter, standing, covered, .. } = adder;
    for (filed, unit) in &standing {
        let [header, source] = [&filed.block.title, &filed.block.source].map(|text| emitter.text(text));
        emitter.tables.blocks.push(BlockRow { header, source, unit: *unit });
    }

    let tables = &mut emitter.tables;
    aliases.sort_by_key(|alias| tables.text(alias.name));
    tables.aliases.replace(aliases);
    let sorted = tables.sorted(with_added(&tables.rules_by_id, tables.rules.len()), |at| tables.rules[at].id);
    tables.rules_by_id.replace(sorted);
    for (wording, other) in covered {
        let status =
            tables.rule_named(&other).and_then(|rule| tables.wordings_of(rule).map(|it| it.status).min());
        let status = status.map_or(Status::Unchecked, |it| Status::ALL[it as usize].max(Status::Covered));
        tables.wordings.change(wording, |row| row.status = status as u32);
    }
    if tables.editions.len() > below.editions.len() {
        list_unchecked(tables);
    }
    standing
}

struct Adder<'a, 's> {
    emitter: &'a mut Emitter,
    checks: &'a mut Checks<'s>,
    below: &'a Tables,
    errors: &'a mut Vec<RuleError>,
    standing: Vec<Standing>,
    /// Wordings that take their status from another rule.
    covered: Vec<(usize, String)>,
}

impl Adder<'_, '_> {
    fn add_rule(&mut self, id: &str, rule: &Bound) -> usize {
        let index = self.below.rule_named(id).unwrap_or_else(|| {
            let row = RuleRow { id: self.emitter.text(id), document: rule.document, ..RuleRow::default() };
            self.emitter.tables.rules.push(row)
        });
        let earned = self.add_units(index, id, rule);
        let mut rows: Vec<WordingRow> = self.emitter.tables.wordings_of(index).copied().collect();
        let mut covered = Vec::new();
        for bound in rule.wordings.iter().filter(|wording| wording.is_rule()) {
            let editions = Editions::from(bound.wording.editions);
            let status = earned.iter().filter(|it| it.0.overlaps(editions)).map(|it| it.1).min();
            if let (None, Some(Excuse::CoveredBy(other))) = (status, &bound.excuse) {
                covered.push((rows.len(), other.clone()));
            }
            self.carry_units(index, bound);
            let row = self.wording(rule.document, id, bound, status);
            let is_kept = matches!(bound.heritage, Some(Heritage::Kept(_)));
            match rows.iter_mut().find(|old| is_kept && WordingRow { editions, ..**old } == row) {
                Some(same) => same.editions.add(editions),
                None => rows.push(row),
            }
        }
        let tables = &mut self.emitter.tables;
        let mut wordings = tables.rules[index].wordings;
        if rows.len() == wordings.range().len() {
            wordings.range().zip(rows).for_each(|(at, row)| tables.wordings.change(at, |old| *old = row));
        } else {
            wordings = tables.wordings.append(rows);
        }
        tables.rules.change(index, |row| row.wordings = wordings);
        self.covered.extend(covered.into_iter().map(|(at, other)| (wordings.start as usize + at, other)));
        index
    }

    /// Makes a unit of each block, over all the wordings that share it. Gives the statuses that they earn.
    fn add_units(&mut self, index: usize, id: &str, rule: &Bound) -> Vec<(Editions, Status)> {
        let mut units: Vec<(&Rc<FiledBlock>, String, Editions)> = Vec::new();
        for bound in &rule.wordings {
            for filed in &bound.blocks {
                let implied = if filed.is_amendment() {
                    String::new()
                } else {
                    self.implied_trigger(rule.document, bound)
                };
                match units.iter_mut().find(|unit| Rc::ptr_eq(unit.0, filed) && unit.1 == implied) {
                    Some(unit) => unit.2.add(bound.wording.editions.into()),
                    None => units.push((filed, implied, bound.wording.editions.into())),
                }
            }
        }
        units.sort_by_key(|unit| unit.0.is_amendment());
        // spirv-val cannot know a sentence that is newer than this release.
        let is_known = self.below.is_empty() || self.emitter.tables.origin(rule.document) == Origin::Project;
        let loudest = if is_known { Grade::Require } else { Grade::Insist };
        let (mut indexes, mut earned) =
            (self.emitter.tables.units_of(index).map(|it| it as u32).collect::<Vec<_>>(), Vec::new());
        for (filed, implied, editions) in units {
            let at = self.emitter.tables.units.len() as u32;
            let (body, newest) = (&filed.block.body, rule.wordings.last());
            let says = Sentence::of_rule(&body.says, id, newest.map_or("", |it| &it.wording.section));
            let mut row = UnitRow {
                says: self.emitter.text(&says.or(body.about.clone()).unwrap_or_default()),
                rule: index as u32,
                document: rule.document,
                editions,
                source: self.emitter.text(&filed.block.source),
                implied_trigger: self.emitter.text(&implied),
                is_derived: filed.is_derived.into(),
                is_firm: filed.block.body.is_firm.into(),
                is_reviewed: self.below.is_empty().into(),
                loudest: loudest as u32,
                ..UnitRow::default()
            };
            let status = if let Header::Amend { ids, .. } = &filed.block.header {
                row.amends = self.emitter.text(&ids.join(", "));
                self.standing.push((filed.clone(), at));
                Ok(if filed.is_derived { Status::Derived } else { Status::Written })
            } else {
                self.checks.add(self.emitter, at, row, &filed.block.body)
            };
            match status {
                // An amendment gives its status only to a sentence that has no check.
                Ok(_)
                    if filed.is_amendment()
                        && earned.iter().any(|it: &(Editions, _)| it.0.overlaps(editions)) => {}
                Ok(status) => earned.push((editions, status)),
                Err(fault) => {
                    self.errors.push(fault.in_file(&filed.file));
                    continue;
                }
            }
            self.emitter.tables.units.push(row);
            indexes.push(at);
        }
        let tables = &mut self.emitter.tables;
        let units = tables.numbers.share(tables.rules[index].units, &indexes);
        tables.rules.change(index, |row| row.units = units);
        earned
    }

    /// Has the units of an inherited wording apply in the new editions too.
    fn carry_units(&mut self, index: usize, bound: &BoundWording) {
        let Some(heritage @ (Heritage::Kept(old) | Heritage::Lapsed(old))) = bound.heritage else { return };
        let (editions, has_lapsed) = (bound.wording.editions.into(), matches!(heritage, Heritage::Lapsed(_)));
        for at in self.below.units_of(index) {
            let unit = self.below.units[at];
            let is_replaced =
                bound.blocks.iter().any(|new| new.is_amendment() != unit.amends.range().is_empty());
            if unit.editions.overlaps(old.editions) && !is_replaced {
                self.emitter.tables.units.change(at, |unit| {
                    unit.editions.add(editions);
                    unit.lapsed.add(if has_lapsed { editions } else { Editions::default() });
                });
            }
        }
    }

    fn wording(
        &mut self,
        document: u32,
        id: &str,
        bound: &BoundWording,
        earned: Option<Status>,
    ) -> WordingRow {
        let wording = &bound.wording;
        let mut row = match bound.heritage {
            Some(Heritage::Kept(old)) => old,
            _ => {
                let (status, remark) = status(bound, earned);
                let trigger = match &bound.excuse {
                    Some(Excuse::Unchecked { opcode: Some(opcode), .. }) => opcode.clone(),
                    _ => self.implied_trigger(document, bound),
                };
                let bucket =
                    (status == Status::Unchecked).then(|| self.checks.instruction(&trigger)).flatten();
                let blocks = bound.blocks.iter().filter(|it| !it.is_amendment()).chain(&bound.remarks);
                let bodies = blocks.map(|it| &it.block.body);
                let english = |sentences| Sentence::of_rule(sentences, id, &wording.section);
                let says = bodies.clone().find_map(|body| english(&body.says).or(body.about.clone()));
                let help = bodies.clone().find_map(|body| english(&body.help));
                WordingRow {
                    says: self.emitter.text(&says.unwrap_or_default()),
                    help: self.emitter.text(&help.unwrap_or_default()),
                    fingerprint: self.emitter.text(&wording.fingerprint),
                    status: status as u32,
                    remark: self.emitter.text(&remark),
                    erratum: bound.erratum.as_ref().map_or(NONE, |it| it.0),
                    is_reviewed: (self.below.is_empty() || wording.fingerprint.is_empty()).into(),
                    bucket: bucket.unwrap_or(Bucket::Module).key(),
                    ..WordingRow::default()
                }
            }
        };
        for (span, text) in [(&mut row.section, &wording.section), (&mut row.anchor, &wording.anchor)] {
            if self.emitter.tables.text(*span) != text {
                *span = self.emitter.text(text);
            }
        }
        WordingRow { editions: wording.editions.into(), ..row }
    }

    /// What a check is on when it does not say: the subject of its sentence's section.
    fn implied_trigger(&self, document: u32, bound: &BoundWording) -> String {
        let (tables, section) = (&self.emitter.tables, &bound.wording.section);
        match section.split_once(": ") {
            Some((table, enumerant)) => {
                format!("{}.{enumerant}", identifier(table).replace("MemoryOperands", "MemoryAccess"))
            }
            None if tables.origin(document) == Origin::InstructionSet => {
                format!("{section} in {}", tables.text(tables.documents[document as usize].name))
            }
            None => section.into(),
        }
    }
}

/// A wording's status, and the remark that goes with it.
fn status(bound: &BoundWording, earned: Option<Status>) -> (Status, String) {
    let about = bound.blocks.iter().find_map(|filed| filed.block.body.about.clone());
    match (earned, &bound.excuse) {
        (Some(_), Some(Excuse::Runtime(rest))) | (Some(Status::Partial), Some(Excuse::Device(rest))) => {
            (Status::Partial, rest.clone())
        }
        (Some(status), _) => (status, bound.erratum.clone().map(|it| it.1).or(about).unwrap_or_default()),
        (None, Some(Excuse::Runtime(why))) => (Status::Runtime, why.clone()),
        (None, Some(Excuse::Informative(why))) => (Status::Informative, why.clone()),
        (None, Some(Excuse::Device(how))) => (Status::Device, how.clone()),
        (None, Some(Excuse::CoveredBy(other))) => (Status::Unchecked, format!("{COVERED}{other}.")),
        (None, None) if bound.heritage.is_some() => {
            (Status::Unchecked, "The check of its earlier wording still runs, and only warns.".into())
        }
        (None, Some(Excuse::Erratum(evidence))) => (Status::Erratum, evidence.clone()),
        (None, Some(Excuse::Unchecked { why, .. })) => (Status::Unchecked, why.clone()),
        (None, None) => (Status::Unchecked, String::new()),
    }
}

/// Files the wordings without a check under their documents, and counts what each edition has to be reviewed.
fn list_unchecked(tables: &mut Tables) {
    let mut lists = vec![Vec::new(); tables.documents.len()];
    for rule in tables.rules_by_id.whole().to_vec() {
        let RuleRow { document, wordings, .. } = tables.rules[rule as usize];
        for at in wordings.range() {
            let (wording, status) = (tables.wordings[at], Status::ALL[tables.wordings[at].status as usize]);
            if status == Status::Unchecked {
                lists[document as usize].push(UncheckedRow { rule, wording: at as u32 });
            }
            if wording.is_reviewed == 0 && matches!(status, Status::Derived | Status::Unchecked) {
                let editions = tables.documents[document as usize].editions.range().enumerate();
                for (_, edition) in
                    editions.filter(|(position, _)| wording.editions.set().contains(*position))
                {
                    tables.editions.change(edition, |row| row.awaiting_review += 1);
                }
            }
        }
    }
    for (document, list) in lists.iter().enumerate() {
        let unchecked = tables.unchecked.share(tables.documents[document].unchecked, list);
        tables.documents.change(document, |row| row.unchecked = unchecked);
    }
}
