//! Runs a book's compiled checks over a module.

use super::judge::{Basis, Breach, Cause, Judge};
use super::visit::{Sieved, visit};
use crate::evaluate::interpreter::Interpreter;
use crate::frame::{Frame, Subject};
use crate::rulebook::rows::{ALLOW, CheckRow, GUARD, NONE, Span, StepRow, TOLERATE};
use crate::{Findings, Origin, Severity};

impl<'a> Judge<'a> {
    pub(super) fn run_passes(&mut self) {
        let (context, passes) = (self.context, self.book.rulebook.passes().of_module);
        passes
            .iter()
            .take_while(|_| context.spend(0).is_some())
            .for_each(|pass| pass(context, &mut Findings(self)));
    }

    pub(super) fn run_checks(&mut self) {
        let (frame, book) = (Frame::new(self.context, None, Subject::default()), self.book);
        let (whole, selected) = (frame.clone(), self.selected.clone());
        let selected = &selected[..];
        visit(
            frame,
            #[inline(always)]
            |bucket| Sieved::of(book, bucket, &whole, selected),
            |sieved, frame| {
                let suspects = sieved.suspects(frame, selected);
                if suspects != 0 {
                    self.run(sieved.key, suspects, frame);
                }
            },
        );
    }

    #[inline(never)]
    fn run(&mut self, bucket: u32, suspects: u64, frame: &mut Frame<'a>) {
        let (tables, mut blamed) = (self.book.rulebook.tables(), 0);
        if frame.instruction.is_some_and(|it| self.poisoned.contains(&it.index())) {
            return;
        }
        let checks = tables.checks_in(bucket).range();
        for (index, check) in checks.clone().zip(&tables.checks[checks]) {
            if check.bit() & suspects != 0 && self.binds(check.unit) {
                self.context.meters_terms.set(self.book.is_house_rule(check.unit));
                let Some(()) = self.context.meter(check.steps.range().len()) else { break };
                self.run_check(bucket, index, frame, &mut blamed);
            }
        }
        self.context.meters_terms.set(false);
    }

    /// `blamed` has a bit for each operand that an error has been found in.
    fn run_check(&mut self, bucket: u32, index: usize, frame: &mut Frame<'a>, blamed: &mut u32) {
        let tables = self.book.rulebook.tables();
        let (check, mut rows) = (&tables.checks[index], &tables.steps[tables.checks[index].steps.range()]);
        let unit = &tables.units[check.unit as usize];
        let is_skipped = |judge: &Self, row: &StepRow| {
            let is_silent = || row.grade != GUARD && judge.book.severity(unit.rule, row.grade).is_none();
            row.reads_profile != 0 && judge.context.profile.is_none()
                || (row.reads_profile != 0 || row.is_hazard()) && is_silent()
        };
        // The guards of skipped clauses need no work either.
        while let [earlier @ .., last] = rows
            && (last.grade == GUARD || is_skipped(self, last))
        {
            rows = earlier;
        }
        let mut guard_read_constants = false;
        for (at, (step, row)) in check.steps.range().zip(rows).enumerate() {
            if is_skipped(self, row) {
                continue;
            }
            self.context.has_read_constants.set(guard_read_constants);
            match (row.grade, Interpreter(tables).value(frame, row.condition)) {
                (GUARD, None | Some(0)) => return,
                (GUARD, _) => {
                    guard_read_constants = self.context.has_read_constants.get();
                    continue;
                }
                (_, Some(0)) => {}
                _ => continue,
            }
            let basis = self.basis(&rows[..=at], frame);
            let Some((grade, compilers)) = self.amended(check, row, frame) else { continue };
            let instruction = frame.instruction.map(|it| it.index());
            let cause = Cause::Clause { bucket, check: index, step, subject: frame.subject() };
            let breach = Breach { unit: check.unit, grade, instruction, cause, compilers, basis };
            let Some(finding) = self.weigh(breach) else { continue };
            // An operand that is already wrong would only break the sentences that compare others with it. A
            // client's rule and a house rule are reported anyway: their ids are what users search for.
            let (origin, is_error) = (tables.origin(unit.document), finding.severity == Severity::Error);
            let follows = *blamed & row.operands != 0 && !origin.is_client() && origin != Origin::Project;
            if !follows || self.context.selection.cascades {
                self.keep(finding);
            }
            if is_error {
                *blamed |= row.first_operand;
                return;
            }
        }
    }

    /// What the last of these steps, a clause that was just found false, rests on.
    fn basis(&self, steps: &[StepRow], frame: &mut Frame) -> Basis {
        let (context, interpreter) = (self.context, Interpreter(self.book.rulebook.tables()));
        let (Some((clause, earlier)), true) = (steps.split_last(), context.has_read_constants.get()) else {
            return Basis::Text;
        };
        let is_still_false = || {
            let mut guards = earlier.iter().filter(|it| it.grade == GUARD);
            guards.all(|guard| interpreter.value(frame, guard.condition) == Some(1))
                && interpreter.value(frame, clause.condition) == Some(0)
        };
        if context.is_specialized() || context.without_defaults(is_still_false) {
            Basis::Constants
        } else {
            Basis::Defaults
        }
    }

    /// A false clause's grade, and the compilers for whose sake it is tolerated. `None` if an amendment allows it.
    fn amended(
        &mut self,
        check: &CheckRow,
        step: &StepRow,
        frame: &mut Frame,
    ) -> Option<(u32, Option<Span>)> {
        let tables = self.book.rulebook.tables();
        let applying = tables.amendments[check.amendments.range()].iter().filter(|amendment| {
            [0, step.clause].contains(&amendment.clause)
                && (amendment.unit == NONE || self.binds(amendment.unit))
                && Interpreter(tables).value(frame, amendment.condition) == Some(1)
        });
        let (mut grade, mut compilers, mut excuses) = (step.grade, None, Vec::new());
        for amendment in applying {
            match amendment.effect {
                // Only a probe asks which others allow it too.
                ALLOW if self.excused.is_none() || amendment.unit == NONE => return None,
                ALLOW => excuses.push(amendment.unit),
                TOLERATE => compilers = compilers.or(Some(amendment.compilers)),
                lower => grade = grade.max(lower),
            }
        }
        if excuses.is_empty() {
            return Some((grade, compilers));
        }
        self.excused.get_or_insert_default().push(excuses);
        None
    }
}
