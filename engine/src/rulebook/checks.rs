//! Compiles the statements of units into checks, and files those in their buckets.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::emit::Emitter;
use super::rows::{AmendmentRow, BucketRow, CheckRow, GUARD, NativeRow, Span, StepRow, UnitRow, UnsievedRow};
use super::tables::Tables;
use crate::bucket::Bucket;
use crate::code::Argument;
use crate::language::block::{Body, parse_body};
use crate::language::check::{Scope, Step};
use crate::language::site::Site;
use crate::language::syntax::Connective;
use crate::language::{AtLine, Fault};
use crate::{Grade, Origin, Status};

/// One check at one site, not yet in its bucket.
pub(super) struct Pending {
    pub row: CheckRow,
    pub site: Site,
    pub steps: Vec<StepRow>,
    pub amendments: Vec<AmendmentRow>,
}

/// One native clause, not yet in the table.
pub(super) struct PendingNative {
    pub row: NativeRow,
    pub amendments: Vec<AmendmentRow>,
}

pub(super) struct Checks<'a> {
    pub scope: Scope<'a>,
    pub pending: Vec<Pending>,
    pub natives: Vec<PendingNative>,
    /// How many more terms may be typed.
    budget: usize,
}

/// What a unit has compiled to so far.
#[derive(Default)]
struct Compiled {
    pending: Vec<Pending>,
    natives: Vec<PendingNative>,
    statuses: Vec<Status>,
}

impl<'a> Checks<'a> {
    pub fn new(scope: Scope<'a>, budget: usize) -> Self {
        Self { scope, pending: Vec::new(), natives: Vec::new(), budget }
    }

    /// Compiles the statements of the unit with this index, whole or not at all. Gives the status that they earn.
    pub fn add(
        &mut self,
        emitter: &mut Emitter,
        index: u32,
        unit: UnitRow,
        body: &Body,
    ) -> Result<Status, Fault> {
        let (mut compiled, implied) =
            (Compiled::default(), emitter.tables.text(unit.implied_trigger).to_owned());
        for (ordinal, check) in (0..).zip(&body.checks) {
            let (sites, mut in_bucket) = (self.scope.sites(check, &implied)?, HashMap::<u32, u32>::new());
            let before = compiled.pending.len() + compiled.natives.len();
            for site in sites.iter() {
                let steps = self.scope.steps(check, site, &sites)?;
                let mut steps = self.steps(emitter, (index, unit), steps, &mut compiled).at(check.line)?;
                let seen = in_bucket.entry(site.bucket.key()).or_default();
                let row = CheckRow { unit: index, ordinal, site: *seen, ..CheckRow::default() };
                *seen += 1;
                if prune(&mut steps) {
                    compiled.pending.push(Pending { row, site: site.clone(), steps, amendments: Vec::new() });
                }
            }
            if compiled.pending.len() + compiled.natives.len() == before {
                return Err("this check can never fail".to_owned()).at(check.line);
            }
        }
        self.pending.extend(compiled.pending);
        self.natives.extend(compiled.natives);
        compiled.statuses.into_iter().min().ok_or("this rule has no check".to_owned()).at(body.line)
    }

    /// Compiles a unit of a layer below once more. If that fails, it stays as it is.
    pub fn add_again(&mut self, emitter: &mut Emitter, index: u32) {
        let unit = emitter.tables.units[index as usize];
        let _ = parse_body(emitter.tables.text(unit.source), 1)
            .and_then(|body| self.add(emitter, index, unit, &body));
    }

    fn steps(
        &mut self,
        emitter: &mut Emitter,
        (index, unit): (u32, UnitRow),
        steps: Vec<Step>,
        compiled: &mut Compiled,
    ) -> Result<Vec<StepRow>, String> {
        let (mut rows, mut guard, mut clause, mut guard_reads_profile) =
            (Vec::new(), Argument::TRUE, 0, false);
        let is_of_sentence =
            ![Origin::Project, Origin::SpirvVal].contains(&emitter.tables.origin(unit.document));
        let earned = |status, grade: u32, reads_profile| match status {
            _ if reads_profile => Status::Device,
            _ if is_of_sentence && Grade::ALL[grade as usize].is_hazard() => Status::Partial,
            _ => status,
        };
        for (ordinal, step) in (0..).zip(steps) {
            let (term, grade) = match step {
                Step::When(term) => (term, GUARD),
                Step::Clause { grade, condition, .. } => (condition, unit.loudest.max(grade as u32)),
                Step::Native { grade, name, english, grammar } => {
                    let ([name, english], grade) =
                        ([name, english].map(|it| emitter.text(&it)), grade as u32);
                    let row =
                        NativeRow { name, unit: index, guard, grade, english, amendments: Span::default() };
                    compiled.natives.push(PendingNative { row, amendments: Vec::new() });
                    let status = if grammar { Status::Grammar } else { Status::Native };
                    compiled.statuses.push(earned(status, grade, guard_reads_profile));
                    continue;
                }
                Step::Allow(_) => return Err("`allow` stands only in an `amend` block".into()),
            };
            self.budget = self.budget.checked_sub(term.summary.size).ok_or("the rules are too large")?;
            let (condition, summary) = (emitter.term(&term), term.summary);
            let reads_profile = guard_reads_profile || summary.reads_profile;
            if grade == GUARD {
                (guard, guard_reads_profile) =
                    (emitter.logic(Connective::And, guard, condition), reads_profile);
            } else {
                clause += 1;
                let status = if unit.is_derived == 1 { Status::Derived } else { Status::Written };
                compiled.statuses.push(earned(status, grade, reads_profile));
            }
            let (operands, first_operand, reads_profile) =
                (summary.operands, summary.first_operand, reads_profile.into());
            rows.push(StepRow { condition, grade, ordinal, clause, operands, first_operand, reads_profile });
        }
        Ok(rows)
    }

    /// The one instruction that a trigger names, if it does.
    pub fn instruction(&self, trigger: &str) -> Option<Bucket> {
        let grammar = self.scope.grammar;
        match trigger.split_once(" in ") {
            Some((name, set)) => Site::bucket_named(grammar, Some(grammar.set_named(set)?.id()), name),
            None => Site::bucket_named(grammar, None, trigger),
        }
    }

    /// Puts the checks in the tables, in place of those that their units had below.
    pub fn finish(mut self, tables: &mut Tables, below: &Tables) {
        let units =
            self.pending.iter().map(|it| it.row.unit).chain(self.natives.iter().map(|it| it.row.unit));
        let compiled: HashSet<u32> = units.collect();
        let mut natives: Vec<_> =
            below.natives.iter().filter(|it| !compiled.contains(&it.unit)).copied().collect();
        for PendingNative { row, amendments } in self.natives {
            natives
                .push(NativeRow { amendments: tables.amendments.share(Span::default(), &amendments), ..row });
        }
        natives.sort_by_key(|native| (tables.text(native.name), native.unit));
        tables.natives.replace(natives);

        let mut buckets: BTreeMap<_, _> = below.buckets.iter().map(|it| (it.key, it.checks)).collect();
        let mut unsieved: BTreeMap<_, _> =
            below.unsieved.iter().map(|it| (it.key, below.unsieved_in(it.key))).collect();
        self.pending.sort_by_key(|pending| pending.site.bucket.key());
        for bucket in self.pending.chunk_by(|a, b| a.site.bucket.key() == b.site.bucket.key()) {
            let key = bucket[0].site.bucket.key();
            let old = &below.checks[below.checks_in(key).range()];
            let mut rows: Vec<_> = old.iter().filter(|it| !compiled.contains(&it.unit)).copied().collect();
            for Pending { row, steps, amendments, .. } in bucket {
                let same =
                    old.iter().find(|it| (it.unit, it.ordinal, it.site) == (row.unit, row.ordinal, row.site));
                let same = same.copied().unwrap_or_default();
                let steps = tables.steps.share(same.steps, steps);
                rows.push(CheckRow {
                    steps,
                    amendments: tables.amendments.share(same.amendments, amendments),
                    ..*row
                });
                // The sieve is made from the lowest layer.
                if !below.is_empty() && (steps != same.steps || is_revived(tables, below, row.unit)) {
                    *unsieved.entry(key).or_default() |= row.bit();
                }
            }
            // The core's checks come first, and of a document's, those with no guard: they get to blame an operand.
            rows.sort_by_key(|row| {
                let (document, first) =
                    (tables.units[row.unit as usize].document, tables.steps[row.steps.start as usize]);
                (
                    tables.origin(document) as u32,
                    document,
                    (first.grade == GUARD).then_some(first.condition),
                    row.unit,
                )
            });
            buckets.insert(key, tables.checks.share(below.checks_in(key), &rows));
        }
        tables.buckets.replace(buckets.into_iter().map(|(key, checks)| BucketRow { key, checks }).collect());
        let unsieved =
            unsieved.into_iter().map(|(key, bits)| UnsievedRow { key, bits: zerocopy::transmute!(bits) });
        tables.unsieved.replace(unsieved.collect());
    }
}

/// Whether a new edition goes back to a wording that the default one lacks. The sieve tries such a unit only in
/// the editions that it knows.
pub(super) fn is_revived(tables: &Tables, below: &Tables, unit: u32) -> bool {
    let (old, new) = (below.units[unit as usize], tables.units[unit as usize]);
    let default = below.documents[old.document as usize].default_edition;
    new.editions != old.editions && !old.editions.set().contains(default as usize)
}

/// Drops the steps that constants decide. Gives whether a clause is left that can fail.
fn prune(steps: &mut Vec<StepRow>) -> bool {
    let never = |step: &StepRow| {
        step.grade == GUARD && [Argument::FALSE, Argument::UNKNOWN].contains(&step.condition)
    };
    steps.truncate(steps.iter().position(never).unwrap_or(steps.len()));
    steps.retain(|step| ![Argument::TRUE, Argument::UNKNOWN].contains(&step.condition));
    steps.truncate(steps.iter().rposition(|step| step.grade != GUARD).map_or(0, |last| last + 1));
    !steps.is_empty()
}
