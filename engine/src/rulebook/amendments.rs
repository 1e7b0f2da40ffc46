//! Hangs the `amend`, `grade` and `tolerate` blocks on the checks that they name.

use super::checks::{Checks, is_revived};
use super::emit::Emitter;
use super::rows::{ALLOW, AmendmentRow, GUARD, NativeRow, Span, TOLERATE};
use super::tables::Tables;
use crate::code::Argument;
use crate::language::block::{Amender, Block, Check, Header, Statement, split_clause};
use crate::language::check::Step;
use crate::language::site::Site;
use crate::language::sites::Sites;
use crate::language::syntax::{Connective, Expr};
use crate::language::{AtLine, Fault, glob};
use crate::words::listed;

/// The ids that a block amends, and what it does to their clauses.
fn effect(block: &Block) -> Option<(&[String], u32)> {
    match &block.header {
        Header::Amend { ids, .. } => Some((ids, ALLOW)),
        Header::Grade { ids, grade } => Some((ids, *grade as u32)),
        Header::Tolerate { ids } => Some((ids, TOLERATE)),
        _ => None,
    }
}

/// Whether it is `ID:NAME`, which means a native clause.
fn names_native(id: &str) -> bool {
    id.contains(':') && split_clause(id).1 == 0
}

impl Checks<'_> {
    /// Compiles again the units below that this layer may change: those that its `blocks` amend, or with a new
    /// grammar all, since a trigger or a pattern may take in a new instruction.
    pub fn reopen(
        &mut self,
        emitter: &mut Emitter,
        below: &Tables,
        has_new_grammar: bool,
        blocks: &[&Block],
    ) {
        let patterns: Vec<_> = blocks.iter().filter_map(|it| effect(it)).flat_map(|it| it.0).collect();
        for (at, unit) in (0..).zip(below.units.iter()) {
            let is_amended = || patterns.iter().any(|id| glob(split_clause(id).0, below.id_of_unit(at)));
            if unit.amends.range().is_empty()
                && (has_new_grammar || is_revived(&emitter.tables, below, at) || is_amended())
            {
                self.add_again(emitter, at);
            }
        }
    }

    /// `unit` says where the block applies.
    pub fn amend(&mut self, emitter: &mut Emitter, block: &Block, unit: u32) -> Result<(), Fault> {
        let Some((ids, effect)) = effect(block) else { return Ok(()) };
        let targets = self.targets(&emitter.tables, block, ids);
        let row =
            AmendmentRow { unit, effect, compilers: compilers(emitter, block), ..AmendmentRow::default() };
        for check in statements(block) {
            let listed = check.trigger.as_ref().map(|_| self.scope.sites(&check, "")).transpose()?;
            let is_listed =
                |site: &Site| listed.as_ref().is_none_or(|all| all.iter().any(|it| it.bucket == site.bucket));
            let chosen: Vec<_> =
                targets.iter().filter(|(at, _)| is_listed(&self.pending[*at].site)).collect();
            let sites = Sites::new(chosen.iter().map(|(at, _)| self.pending[*at].site.unguarded()).collect());
            for (&&(at, clause), site) in chosen.iter().zip(sites.iter()) {
                let steps = self.scope.steps(&check, site, &sites)?;
                let (condition, pending) =
                    (excusing(emitter, steps, effect == ALLOW).at(check.line)?, &mut self.pending[at]);
                if matches!(block.header, Header::Grade { .. }) && condition == Argument::TRUE {
                    let graded = pending
                        .steps
                        .iter_mut()
                        .filter(|it| it.grade != GUARD && [0, it.clause].contains(&clause));
                    graded.for_each(|step| step.grade = step.grade.max(effect));
                } else if condition != Argument::FALSE && condition != Argument::UNKNOWN {
                    pending.amendments.push(AmendmentRow { condition, clause, ..row });
                }
            }
            if effect == TOLERATE && check.trigger.is_none() {
                self.tolerate_natives(emitter, ids, &check, row)?;
            }
        }
        Ok(())
    }

    /// The clauses that a block names, each after the place of its pending check.
    fn targets(&self, tables: &Tables, block: &Block, ids: &[String]) -> Vec<(usize, u32)> {
        // Every block looks at every unit, in a build script that is not optimised. Few ids even start alike.
        let starts: Vec<_> = ids.iter().filter_map(|id| id.split(['*', ':']).next()).collect();
        let (mut targets, mut first) = (Vec::new(), 0);
        for of_unit in self.pending.chunk_by(|one, other| one.row.unit == other.row.unit) {
            let (unit, places) = (of_unit[0].row.unit, first..first + of_unit.len());
            let id = tables.id_of_unit(unit);
            first = places.end;
            if starts.iter().any(|start| id.starts_with(start)) {
                let clauses = clauses(tables, block, ids, unit);
                targets.extend(places.flat_map(|at| clauses.iter().map(move |&clause| (at, clause))));
            }
        }
        targets
    }

    /// A native clause is named `ID:NAME`, or with all of its rule. Its `when` sees the module.
    fn tolerate_natives(
        &mut self,
        emitter: &mut Emitter,
        ids: &[String],
        check: &Check,
        row: AmendmentRow,
    ) -> Result<(), Fault> {
        for native in &mut self.natives {
            if ids.iter().any(|id| is_native_named(&emitter.tables, id, native.row)) {
                let sites = self.scope.sites(check, "module")?;
                let condition =
                    excusing(emitter, self.scope.steps(check, &sites[0], &sites)?, false).at(check.line)?;
                native.amendments.push(AmendmentRow { condition, ..row });
            }
        }
        Ok(())
    }

    /// Fails if the block names a clause that no edition has.
    pub fn find_clauses(&self, tables: &Tables, block: &Block) -> Result<(), String> {
        let Some((ids, effect)) = effect(block) else { return Ok(()) };
        let is_found = |id: &String| match split_clause(id) {
            _ if names_native(id) => {
                effect == TOLERATE && self.natives.iter().any(|it| is_native_named(tables, id, it.row))
            }
            (_, 0) => true,
            (pattern, clause) => {
                let mut named =
                    self.pending.iter().filter(|it| glob(pattern, tables.id_of_unit(it.row.unit)));
                named.any(|pending| pending.steps.iter().any(|step| step.clause >= clause))
            }
        };
        let missing = ids.iter().find(|id| !is_found(id)).and_then(|id| id.split_once(':'));
        missing.map_or(Ok(()), |(pattern, clause)| Err(format!("{pattern} has no clause {clause}")))
    }
}

/// The clauses of a unit that a block names, with 0 for all. A grade is for the wordings that it reads.
fn clauses(tables: &Tables, block: &Block, ids: &[String], index: u32) -> Vec<u32> {
    let named = ids.iter().filter(|id| !names_native(id)).map(|id| split_clause(id));
    let unit = tables.units[index as usize];
    let is_read = || {
        let mut wordings =
            tables.wordings_of(unit.rule as usize).filter(|it| it.editions.overlaps(unit.editions));
        let fingerprint = |span| tables.text(span).to_owned();
        wordings
            .any(|it| it.fingerprint.range().is_empty() || block.reads.contains(&fingerprint(it.fingerprint)))
    };
    let applies = |pattern| {
        glob(pattern, tables.id_of_unit(index))
            && (!matches!(block.header, Header::Grade { .. }) || is_read())
    };
    named.filter(|(pattern, _)| applies(pattern)).map(|(_, clause)| clause).collect()
}

fn is_native_named(tables: &Tables, id: &str, native: NativeRow) -> bool {
    let (pattern, name) = id.split_once(':').unwrap_or((id, "*"));
    glob(pattern, tables.id_of_unit(native.unit)) && glob(name, tables.text(native.name))
}

/// The compilers of a block's evidence, as in "glslang 16.6 and DXC 1.8".
fn compilers(emitter: &mut Emitter, block: &Block) -> Span {
    let mut names: Vec<_> = block.body.evidence.iter().map(|it| it.compiler.clone()).collect();
    names.dedup();
    emitter.text(&listed(&names, "and"))
}

/// A block's statements, with its option as their first condition.
fn statements(block: &Block) -> Vec<Check> {
    let mut checks = block.body.checks.clone();
    if checks.is_empty() {
        checks.push(Check { line: block.line, trigger: None, statements: Vec::new() });
    }
    if let Header::Amend { by: Amender::Option(option), .. } = &block.header {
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
