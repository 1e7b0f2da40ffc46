//! Runs a book's compiled checks over a module.

use spirule_spirv::facts::Facts;
use spirule_spirv::op;

use super::findings::{Cause, Finding, Findings};
use crate::Severity;
use crate::bucket::Bucket;
use crate::evaluate::interpreter::Interpreter;
use crate::frame::{Frame, Subject};
use crate::rulebook::tables::{ALLOW, CheckRow, GUARD, Span, StepRow, TOLERATE};

impl<'a> Findings<'a> {
    pub(super) fn run_passes(&mut self) {
        let (context, passes) = (self.context, self.book.rulebook.passes());
        passes.iter().take_while(|_| context.spend(0).is_some()).for_each(|pass| pass(context, self));
    }

    pub(super) fn run_checks(&mut self) {
        let (context, sieve) = (self.context, self.book.rulebook.sieve());
        visit(context.facts, Frame::new(context, None, Subject::default()), |bucket, frame| {
            let suspects = sieve(bucket.key(), frame, &self.selected);
            if suspects != 0 {
                self.run(bucket, suspects, frame);
            }
        });
    }

    #[inline(never)]
    fn run(&mut self, bucket: Bucket, suspects: u64, frame: &mut Frame<'a>) {
        let (tables, mut blamed) = (self.book.rulebook.tables(), 0);
        if frame.instruction.is_some_and(|it| self.poisoned.contains(&it.index())) {
            return;
        }
        for check in
            tables.checks_in(bucket.key()).filter(|&check| tables.checks[check].bit() & suspects != 0)
        {
            let Some(()) = self.context.meter(tables.checks[check].steps.range().len()) else { return };
            self.run_check(check, frame, &mut blamed);
        }
    }

    /// `blamed` has a bit for each operand that an error has been found in.
    fn run_check(&mut self, index: usize, frame: &mut Frame<'a>, blamed: &mut u32) {
        let tables = self.book.rulebook.tables();
        let check = &tables.checks[index];
        if !self.binds(check.document, check.editions) {
            return;
        }
        let (rule, mut rows) = (tables.units[check.unit as usize].rule, &tables.steps[check.steps.range()]);
        // Without a profile, the guards of its clauses need no work either.
        while let [earlier @ .., last] = rows
            && self.context.profile.is_none()
            && (last.reads_profile != 0 || last.grade == GUARD)
        {
            rows = earlier;
        }
        for (step, row) in check.steps.range().zip(rows) {
            let is_silent = || row.grade != GUARD && self.book.severity(rule, row.grade).is_none();
            if row.reads_profile != 0 && (self.context.profile.is_none() || is_silent()) {
                continue;
            }
            match (row.grade, Interpreter(tables).value(frame, row.condition)) {
                (GUARD, None | Some(0)) => return,
                (_, Some(0)) => {}
                _ => continue,
            }
            let Some((grade, compilers)) = self.amended(check, row, frame) else { continue };
            let Some(severity) = self.book.severity(rule, grade) else { continue };
            // An operand that is already wrong would only break the sentences that compare others with it. A
            // client's rule is reported anyway: its id is what users search for.
            let follows = *blamed & row.operands != 0 && !self.book.origin(check.document).is_client();
            let is_news = !follows || self.context.selection.cascades;
            let (unit, instruction) = (check.unit, frame.instruction.map(|it| it.index()));
            let cause = Cause::Clause { check: index, step, subject: frame.subject() };
            if let Some(compilers) = compilers.filter(|_| self.book.tolerates(unit, grade)) {
                if is_news {
                    self.tolerate(unit, compilers, instruction, || cause);
                }
                continue;
            }
            if is_news && self.has_room(severity) {
                self.found.push(Finding { unit, severity, instruction, cause, is_tolerated: false });
            }
            if severity == Severity::Error {
                return *blamed |= row.first_operand;
            }
        }
    }

    /// A false clause's grade, and the compilers for whose sake it is tolerated. `None` if an amendment allows it.
    fn amended(&self, check: &CheckRow, step: &StepRow, frame: &mut Frame) -> Option<(u32, Option<Span>)> {
        let tables = self.book.rulebook.tables();
        let mut applying = tables.amendments[check.amendments.range()].iter().filter(|amendment| {
            [0, step.clause].contains(&amendment.clause)
                && self.binds(amendment.document, amendment.editions)
                && Interpreter(tables).value(frame, amendment.condition) == Some(1)
        });
        applying.try_fold((step.grade, None), |(grade, compilers), it| match it.effect {
            ALLOW => None,
            TOLERATE => Some((grade, compilers.or(Some(it.compilers)))),
            lower => Some((grade.max(lower), compilers)),
        })
    }
}

/// Moves the frame to the module, each instruction, each applied decoration and each use of a built-in.
#[inline]
pub(super) fn visit<'a>(
    facts: &Facts<'a>,
    mut frame: Frame<'a>,
    mut run: impl FnMut(Bucket, &mut Frame<'a>),
) {
    let module = facts.module();
    run(Bucket::Module, &mut frame);
    for instruction in module.instructions() {
        frame.move_to(instruction);
        run(Bucket::Opcode(instruction.opcode()), &mut frame);
        if let Some((set, number)) = instruction.extended() {
            run(Bucket::Extended(set, number), &mut frame);
        } else if instruction.opcode() == op::SpecConstantOp
            && let Some(operation) = frame.move_to_operation()
        {
            run(Bucket::Opcode(operation), &mut frame);
        }
    }
    for it in facts.decorations() {
        frame.move_to(module.instruction(it.instruction()));
        frame.set_subject([Some(it.target()), it.member(), None, None]);
        run(Bucket::Decoration(it.decoration()), &mut frame);
    }
    for it in facts.built_ins() {
        frame.move_to(module.instruction(it.decoration.instruction()));
        frame.set_subject([Some(it.decoration.target()), it.decoration.member(), it.variable, it.data_type]);
        run(Bucket::BuiltIn(it.built_in), &mut frame);
    }
}
