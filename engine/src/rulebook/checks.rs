//! Compiles bound statements into checks, and hangs amendments on them.

use std::collections::HashMap;

use super::bind::{Amendment, By, Source, names_native, split_clause};
use super::emit::Emitter;
use super::tables::{
    ALLOW, AmendmentRow, BucketRow, CheckRow, Editions, GUARD, NativeRow, Span, StepRow, TOLERATE, Tables,
    append,
};
use crate::bucket::Bucket;
use crate::code::Argument;
use crate::language::block::{Check, Statement};
use crate::language::check::{Scope, Step};
use crate::language::site::Site;
use crate::language::syntax::{Connective, Expr};
use crate::language::{AtLine, Fault, glob};
use crate::words::listed;
use crate::{Grade, Status};

/// One check at one site, not yet in its bucket.
struct Pending {
    unit: usize,
    ordinal: usize,
    site: Site,
    site_ordinal: usize,
    derived: bool,
    steps: Vec<StepRow>,
    amendments: Vec<AmendmentRow>,
}

/// One native clause, not yet in the table.
struct PendingNative {
    name: String,
    row: NativeRow,
    amendments: Vec<AmendmentRow>,
}

pub(super) struct Checks<'a> {
    scope: Scope<'a>,
    pending: Vec<Pending>,
    natives: Vec<PendingNative>,
    /// How many more terms may be typed.
    budget: usize,
}

impl<'a> Checks<'a> {
    pub fn new(scope: Scope<'a>, budget: usize) -> Self {
        Self { scope, pending: Vec::new(), natives: Vec::new(), budget }
    }

    /// Compiles a unit's statements, none louder than `loudest`, and gives the status that they earn.
    pub fn add(
        &mut self,
        emitter: &mut Emitter,
        unit: usize,
        source: &Source,
        implied: &str,
        loudest: Grade,
    ) -> Result<Status, Fault> {
        let (mut pending, mut natives, mut statuses) = (Vec::new(), Vec::new(), Vec::new());
        for (ordinal, check) in source.body.checks.iter().enumerate() {
            let sites = self.scope.sites(check, implied)?;
            let before = pending.len() + natives.len();
            for (site_ordinal, site) in sites.iter().enumerate() {
                let (mut rows, mut guard, mut clause, mut reads_profile) =
                    (Vec::new(), Argument::TRUE, 0, false);
                for (step, at) in self.scope.steps(check, site, &sites)?.into_iter().zip(0..) {
                    let (term, grade) = match step {
                        Step::When(term) => (term, GUARD),
                        Step::Clause { grade, condition, .. } => (condition, grade.max(loudest) as u32),
                        Step::Native { grade, name, english, grammar } => {
                            let (unit, english) = (unit as u32, emitter.text(&english));
                            let (grade, amendments) = (grade as u32, Span::default());
                            let row = NativeRow {
                                name: emitter.text(&name),
                                unit,
                                guard,
                                grade,
                                english,
                                amendments,
                            };
                            natives.push(PendingNative { name, row, amendments: Vec::new() });
                            statuses.push(if reads_profile {
                                Status::Device
                            } else if grammar {
                                Status::Grammar
                            } else {
                                Status::Native
                            });
                            continue;
                        }
                        Step::Allow(_) => {
                            return Err("`allow` stands only in an `amend` block".to_owned()).at(check.line);
                        }
                    };
                    self.budget = self
                        .budget
                        .checked_sub(term.summary.size)
                        .ok_or("the rules are too large".to_owned())
                        .at(check.line)?;
                    let (condition, summary) = (emitter.term(&term), term.summary);
                    if grade == GUARD {
                        guard = emitter.logic(Connective::And, guard, condition);
                        reads_profile |= summary.reads_profile;
                    } else {
                        clause += 1;
                        let written = if source.derived { Status::Derived } else { Status::Written };
                        statuses.push(if reads_profile || summary.reads_profile {
                            Status::Device
                        } else {
                            written
                        });
                    }
                    let (operands, first_operand) = (summary.operands, summary.first_operand);
                    let reads_profile = (reads_profile || summary.reads_profile).into();
                    rows.push(StepRow {
                        condition,
                        grade,
                        ordinal: at,
                        clause,
                        operands,
                        first_operand,
                        reads_profile,
                    });
                }
                if prune(&mut rows) {
                    let (site, derived) = (site.clone(), source.derived);
                    pending.push(Pending {
                        unit,
                        ordinal,
                        site,
                        site_ordinal,
                        derived,
                        steps: rows,
                        amendments: Vec::new(),
                    });
                }
            }
            if pending.len() + natives.len() == before {
                return Err("this check can never fail".to_owned()).at(check.line);
            }
        }
        self.pending.extend(pending);
        self.natives.extend(natives);
        statuses.into_iter().min().ok_or("this rule has no check".to_owned()).at(source.line)
    }

    /// The one instruction that a trigger names, if it does.
    pub fn instruction(&self, trigger: &str) -> Option<Bucket> {
        match &Site::of_trigger(self.scope.grammar, self.scope.vocabulary, trigger).ok()?[..] {
            [site] if matches!(site.bucket, Bucket::Opcode(_) | Bucket::Extended(..)) => Some(site.bucket),
            _ => None,
        }
    }

    pub fn amend(&mut self, emitter: &mut Emitter, amendment: &Amendment) -> Result<(), Fault> {
        let tables = &emitter.tables;
        let rule_of = |unit: usize| &tables.rules[tables.units[unit].rule as usize];
        let mut named = HashMap::new();
        let mut targets = Vec::new();
        for (at, pending) in self.pending.iter().enumerate() {
            let rule = rule_of(pending.unit);
            let clauses: &Vec<u32> = named.entry(rule.id).or_insert_with(|| {
                let ids = amendment.ids.iter().filter(|id| !names_native(id)).map(|id| split_clause(id));
                ids.filter(|(pattern, _)| glob(pattern, tables.text(rule.id)))
                    .map(|(_, clause)| clause)
                    .collect()
            });
            // A written clause says its own grade, so only a block with a condition lowers it.
            if pending.derived
                || !matches!(amendment.by, By::Grade(_))
                || !amendment.source.body.checks.is_empty()
            {
                targets.extend(clauses.iter().map(|&clause| (at, clause, rule.document)));
            }
        }
        let (gate, effect) = match &amendment.by {
            By::Rule(id, editions) => (
                tables.rule_named(id).map(|rule| (tables.rules[rule].document, Editions::from(*editions))),
                ALLOW,
            ),
            By::Option(_) => (None, ALLOW),
            By::Grade(grade) => (None, *grade as u32),
            By::Compilers => (None, TOLERATE),
        };
        let compilers = compilers(emitter, &amendment.source);
        for check in statements(amendment) {
            let buckets = check.trigger.as_ref().map(|_| self.scope.sites(&check, "")).transpose()?;
            let listed = |site: &Site| {
                buckets.as_ref().is_none_or(|sites| sites.iter().any(|listed| listed.bucket == site.bucket))
            };
            let chosen: Vec<_> = targets.iter().filter(|(at, ..)| listed(&self.pending[*at].site)).collect();
            let sites: Vec<Site> = chosen.iter().map(|(at, ..)| self.pending[*at].site.unguarded()).collect();
            for (&&(at, clause, own), site) in chosen.iter().zip(&sites) {
                let condition = excusing(emitter, self.scope.steps(&check, site, &sites)?, effect == ALLOW)
                    .at(check.line)?;
                let (document, editions) = gate.unwrap_or((own, Editions::ALL));
                let pending = &mut self.pending[at];
                if matches!(amendment.by, By::Grade(_)) && condition == Argument::TRUE {
                    let graded = pending
                        .steps
                        .iter_mut()
                        .filter(|step| step.grade != GUARD && [0, step.clause].contains(&clause));
                    graded.for_each(|step| step.grade = step.grade.max(effect));
                } else if condition != Argument::FALSE && condition != Argument::UNKNOWN {
                    pending.amendments.push(AmendmentRow {
                        document,
                        editions,
                        condition,
                        clause,
                        effect,
                        compilers,
                    });
                }
            }
        }
        if effect == TOLERATE {
            self.tolerate_natives(emitter, amendment, compilers)?;
        }
        // Last, so that the other ids are amended in a catalog that lacks the edition with this clause.
        self.find_clauses(&emitter.tables, &amendment.ids).at(amendment.source.line)
    }

    /// A native clause is named `ID:NAME`, or with all of its rule. Its `when` sees the module.
    fn tolerate_natives(
        &mut self,
        emitter: &mut Emitter,
        amendment: &Amendment,
        compilers: Span,
    ) -> Result<(), Fault> {
        for id in &amendment.ids {
            let (pattern, name) = id.split_once(':').unwrap_or((id, "*"));
            let (tables, mut chosen) = (&emitter.tables, Vec::new());
            for native in &mut self.natives {
                let rule = tables.rules[tables.units[native.row.unit as usize].rule as usize];
                if glob(pattern, tables.text(rule.id)) && glob(name, &native.name) {
                    chosen.push((native, rule.document));
                }
            }
            if chosen.is_empty() && name != "*" && split_clause(id).1 == 0 {
                return Err(format!("{pattern} has no native clause {name}")).at(amendment.source.line);
            }
            for (native, document) in chosen {
                for check in statements(amendment).iter().filter(|check| check.trigger.is_none()) {
                    let sites = self.scope.sites(check, "module")?;
                    let steps = self.scope.steps(check, &sites[0], &sites)?;
                    let condition = excusing(emitter, steps, false).at(check.line)?;
                    let (editions, clause, effect) = (Editions::ALL, 0, TOLERATE);
                    native.amendments.push(AmendmentRow {
                        document,
                        editions,
                        condition,
                        clause,
                        effect,
                        compilers,
                    });
                }
            }
        }
        Ok(())
    }

    fn find_clauses(&self, tables: &Tables, ids: &[String]) -> Result<(), String> {
        let is_missing = |&(pattern, clause): &(&str, u32)| {
            let id =
                |pending: &Pending| tables.text(tables.rules[tables.units[pending.unit].rule as usize].id);
            let mut named = self.pending.iter().filter(|pending| glob(pattern, id(pending)));
            clause != 0 && !named.any(|pending| pending.steps.iter().any(|step| step.clause >= clause))
        };
        let missing = ids.iter().map(|id| split_clause(id)).find(is_missing);
        missing.map_or(Ok(()), |(pattern, clause)| Err(format!("{pattern} has no clause {clause}")))
    }

    pub fn finish(mut self, emitter: &mut Emitter) {
        let tables = &mut emitter.tables;
        self.natives.sort_by(|a, b| a.name.cmp(&b.name));
        for PendingNative { row, amendments, .. } in self.natives {
            let amendments = append(&mut tables.amendments, amendments);
            append(&mut tables.natives, [NativeRow { amendments, ..row }]);
        }
        // The core's checks come first, and of a document's, those with no guard: they get to blame an operand.
        self.pending.sort_by_key(|pending| {
            let document = tables.rules[tables.units[pending.unit].rule as usize].document;
            let guard = pending.steps.first().filter(|step| step.grade == GUARD).map(|step| step.condition);
            (pending.site.bucket.key(), tables.documents[document as usize].origin, document, guard)
        });
        for bucket in self.pending.chunk_by(|a, b| a.site.bucket == b.site.bucket) {
            let start = tables.checks.len();
            for pending in bucket {
                let unit = tables.units[pending.unit];
                let row = CheckRow {
                    unit: pending.unit as u32,
                    document: tables.rules[unit.rule as usize].document,
                    editions: unit.editions,
                    ordinal: pending.ordinal as u32,
                    site: pending.site_ordinal as u32,
                    steps: append(&mut tables.steps, pending.steps.iter().copied()),
                    amendments: append(&mut tables.amendments, pending.amendments.iter().copied()),
                };
                append(&mut tables.checks, [row]);
            }
            let key = bucket[0].site.bucket.key();
            append(&mut tables.buckets, [BucketRow { key, checks: Span::new(start, tables.checks.len()) }]);
        }
    }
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

/// The compilers of a block's evidence, as in "glslang 16.6 and DXC 1.8".
fn compilers(emitter: &mut Emitter, source: &Source) -> Span {
    let mut names: Vec<_> = source.body.evidence.iter().map(|it| it.compiler.clone()).collect();
    names.dedup();
    emitter.text(&listed(&names, "and"))
}

/// An amendment's statements, with its option as their first condition.
fn statements(amendment: &Amendment) -> Vec<Check> {
    let mut checks = amendment.source.body.checks.clone();
    if checks.is_empty() {
        checks.push(Check { line: amendment.source.line, trigger: None, statements: Vec::new() });
    }
    if let By::Option(option) = &amendment.by {
        for check in &mut checks {
            let set = Expr::Call("option".into(), vec![Expr::Text(option.clone())]);
            check.statements.insert(0, (check.line, Statement::When(set)));
        }
    }
    checks
}

/// The condition under which an amendment takes effect.
fn excusing(emitter: &mut Emitter, steps: Vec<Step>, needs_allow: bool) -> Result<Argument, String> {
    let (mut guard, mut allowed) = (Argument::TRUE, None);
    for step in steps {
        match step {
            Step::When(term) => {
                let term = emitter.term(&term);
                guard = emitter.logic(Connective::And, guard, term);
            }
            Step::Allow(term) if needs_allow => {
                let term = emitter.term(&term);
                let term = emitter.logic(Connective::And, guard, term);
                allowed = Some(emitter.logic(Connective::Or, allowed.unwrap_or(Argument::FALSE), term));
            }
            _ => {
                return Err(
                    "an `amend` block takes `allow`, and a `grade` or `tolerate` block only `when`".into()
                );
            }
        }
    }
    if needs_allow { allowed.ok_or("this amendment has no `allow`".into()) } else { Ok(guard) }
}
