//! Runs a book's compiled checks over a module.

use spirule_spirv::facts::Facts;

use super::book::Planned;
use super::findings::{Cause, Finding, Findings};
use crate::Severity;
use crate::evaluate::compiled::Program;
use crate::evaluate::frame::{Frame, Subject};
use crate::language::site::Bucket;
use crate::rulebook::tables::{ALLOW, StepRow};

impl<'a> Findings<'a> {
    pub(super) fn run_checks(&mut self) {
        let (context, book) = (self.context, self.book);
        let (module, by_opcode) = (context.module, &book.rulebook.tables().by_opcode[..]);
        let mut frame = Frame::new(context, None, Subject::default());
        self.run(self.plan_of(Bucket::Module), &mut frame);
        for instruction in module.instructions() {
            if !self.poisoned.is_empty() && self.poisoned.contains(&instruction.index()) {
                continue;
            }
            frame.move_to(instruction);
            self.run(
                by_opcode
                    .get(usize::from(instruction.opcode()))
                    .map_or(&[], |&bucket| book.plan(bucket as usize)),
                &mut frame,
            );
            if let Some((set, number)) = instruction.extended() {
                self.run(self.plan_of(Bucket::Extended(set, number)), &mut frame);
            } else if instruction.opcode() == spirule_spirv::op::SpecConstantOp
                && let Some(operation) = frame.move_to_operation()
            {
                self.run(self.plan_of(Bucket::Opcode(operation)), &mut frame);
            }
        }
        for (bucket, instruction, subject) in subjects(context.facts) {
            self.run_on(bucket, instruction, subject);
        }
    }

    fn plan_of(&self, bucket: Bucket) -> &'a [Planned] {
        let found = self.book.rulebook.tables().buckets.binary_search_by_key(&bucket.key(), |row| row.key);
        found.map_or(&[], |at| self.book.plan(at))
    }

    fn run_on(&mut self, bucket: Bucket, instruction: usize, subject: Subject) {
        let plan = self.plan_of(bucket);
        if !plan.is_empty() && !self.poisoned.contains(&instruction) {
            self.run(
                plan,
                &mut Frame::new(self.context, Some(self.context.module.instruction(instruction)), subject),
            );
        }
    }

    #[inline]
    fn run(&mut self, plan: &[Planned], frame: &mut Frame<'a>) {
        let program = Program::new(self.book.rulebook.tables());
        let (mut at, mut blamed) = (0, 0);
        while let Some(step) = plan.get(at) {
            if !self.enabled[step.document as usize] {
                at = step.next_document as usize;
                continue;
            }
            let value = program.value(frame, step.condition);
            let goes_on = match step.severity {
                None => value == Some(1),
                Some(_) => value != Some(0) || !self.fail(step, frame, &mut blamed),
            };
            at = if goes_on { at + 1 } else { step.skip as usize };
        }
    }

    /// Records a false clause, unless an amendment excuses it. Gives whether it is an error, which ends its check.
    #[inline(never)]
    fn fail(&mut self, planned: &Planned, frame: &mut Frame<'a>, blamed: &mut u32) -> bool {
        let tables = self.book.rulebook.tables();
        let (step, unit) = (&tables.steps[planned.step as usize], tables.checks[planned.check as usize].unit);
        let grade = self.amended_grade(planned.check, step, frame);
        let Some(severity) =
            grade.and_then(|grade| self.book.severity(tables.units[unit as usize].rule, grade))
        else {
            return false;
        };
        // An operand that is already wrong would only break the sentences that compare others with it. A client's
        // rule is reported anyway: its id is what users search for.
        let follows = *blamed & step.operands != 0 && !self.book.origin(planned.document).is_client();
        if severity == Severity::Error {
            *blamed |= step.first_operand;
        }
        if (!follows || self.context.selection.cascades) && self.has_room(severity) {
            let cause = Cause::Clause { check: planned.check, step: planned.step, subject: frame.subject() };
            self.found.push(Finding {
                unit,
                severity,
                instruction: frame.instruction.map(|it| it.index()),
                cause,
            });
        }
        severity == Severity::Error
    }

    /// `None` if an amendment allows the instruction.
    fn amended_grade(&self, check: u32, step: &StepRow, frame: &mut Frame<'a>) -> Option<u32> {
        let tables = self.book.rulebook.tables();
        let mut grade = step.grade;
        for amendment in &tables.amendments[tables.checks[check as usize].amendments.range()] {
            let applies = self.enabled[amendment.document as usize]
                && self.book.holds(amendment.document, amendment.editions)
                && [0, step.clause].contains(&amendment.clause);
            if applies && Program::new(tables).value(frame, amendment.condition) == Some(1) {
                if amendment.effect == ALLOW {
                    return None;
                }
                grade = grade.max(amendment.effect);
            }
        }
        Some(grade)
    }
}

/// Each applied decoration and each use of a built-in, with the instruction that holds it.
pub(super) fn subjects<'a>(facts: &'a Facts) -> impl Iterator<Item = (Bucket, usize, Subject)> + 'a {
    let decorations = facts.decorations().iter().map(|it| {
        (Bucket::Decoration(it.decoration()), it.instruction(), [Some(it.target()), it.member(), None, None])
    });
    decorations.chain(facts.built_ins().iter().map(|used| {
        let subject =
            [Some(used.decoration.target()), used.decoration.member(), used.variable, used.data_type];
        (Bucket::BuiltIn(used.built_in), used.decoration.instruction(), subject)
    }))
}
