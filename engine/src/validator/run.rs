//! Runs a book's compiled checks over a module.

use std::collections::HashMap;
use std::rc::Rc;

use spirule_spirv::facts::Facts;
use spirule_spirv::op;

use super::findings::{Cause, Finding, Findings};
use super::plan::{self, Planned};
use crate::Severity;
use crate::evaluate::frame::{Frame, Subject};
use crate::evaluate::question::Witness;
use crate::language::site::Bucket;
use crate::rulebook::tables::ALLOW;

/// The plans that one module has needed so far.
struct Needed<'a> {
    /// The latest of each hash, by its bucket's key.
    recent: [(u32, &'a [Planned]); 256],
    /// Those that the book had no room to keep, by bucket.
    own: HashMap<usize, Rc<[Planned]>>,
}

impl<'a> Findings<'a> {
    pub(super) fn run_checks(&mut self) {
        let (context, module) = (self.context, self.context.module);
        let mut needed = Needed { recent: [(u32::MAX, &[]); 256], own: HashMap::new() };
        let mut frame = Frame::new(context, None, Subject::default());
        self.run_bucket(Bucket::Module, &mut needed, &mut frame);
        for instruction in module.instructions() {
            if self.is_poisoned(instruction.index()) {
                continue;
            }
            frame.move_to(instruction);
            self.run_bucket(Bucket::Opcode(instruction.opcode()), &mut needed, &mut frame);
            if let Some((set, number)) = instruction.extended() {
                self.run_bucket(Bucket::Extended(set, number), &mut needed, &mut frame);
            } else if instruction.opcode() == op::SpecConstantOp
                && let Some(operation) = frame.move_to_operation()
            {
                self.run_bucket(Bucket::Opcode(operation), &mut needed, &mut frame);
            }
        }
        subjects(context.facts).for_each(|(bucket, instruction, subject)| {
            if !self.is_poisoned(instruction) {
                frame.move_to(module.instruction(instruction));
                frame.variables[..subject.len()].copy_from_slice(&subject);
                self.run_bucket(bucket, &mut needed, &mut frame);
            }
        });
    }

    #[inline]
    fn is_poisoned(&self, instruction: usize) -> bool {
        !self.poisoned.is_empty() && self.poisoned.contains(&instruction)
    }

    #[inline(always)]
    fn run_bucket(&mut self, bucket: Bucket, needed: &mut Needed<'a>, frame: &mut Frame<'a>) {
        let key = bucket.key();
        let slot = (key.wrapping_mul(0x9e37_79b9) >> 24) as usize;
        match needed.recent[slot] {
            (its, []) if its == key => {}
            (its, plan) if its == key => self.run(plan, frame),
            _ => self.find_and_run(key, slot, needed, frame),
        }
    }

    fn find_and_run(&mut self, key: u32, slot: usize, needed: &mut Needed<'a>, frame: &mut Frame<'a>) {
        let (book, witness) = (self.book, Witness { frame, enabled: &self.enabled });
        let Some(bucket) = book.rulebook.tables().bucket(key) else {
            return needed.recent[slot] = (key, &[]);
        };
        if let Some(plan) = book.plans.find(book, bucket, witness) {
            needed.recent[slot] = (key, plan);
            self.run(plan, frame);
        } else {
            let plan = needed
                .own
                .entry(bucket)
                .or_insert_with(|| plan::make(book, bucket, witness).0.into())
                .clone();
            self.run(&plan, frame);
        }
    }

    #[inline(never)]
    fn run(&mut self, plan: &[Planned], frame: &mut Frame<'a>) {
        let (mut at, mut blamed) = (0, 0);
        frame.forget_shared();
        while let Some(step) = plan.get(at) {
            let value = step.condition.value(frame);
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
        let rule = tables.units[unit as usize].rule;
        let Some(severity) =
            amended_grade(planned, step.grade, frame).and_then(|grade| self.book.severity(rule, grade))
        else {
            return false;
        };
        // An operand that is already wrong would only break the sentences that compare others with it. A client's
        // rule is reported anyway: its id is what users search for.
        let follows = *blamed & step.operands != 0
            && !self.book.origin(tables.rules[rule as usize].document).is_client();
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
}

/// `None` if an amendment allows the instruction.
fn amended_grade(planned: &Planned, grade: u32, frame: &mut Frame) -> Option<u32> {
    let mut effects = planned.amendments.iter().filter(|(condition, _)| condition.value(frame) == Some(1));
    effects.try_fold(grade, |grade, &(_, effect)| (effect != ALLOW).then(|| grade.max(effect)))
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
