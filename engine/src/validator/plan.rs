//! The steps that a bucket's checks come to, for the modules that answer some questions alike.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Book;
use crate::evaluate::compiled::Compiled;
use crate::evaluate::compiler::Compiler;
use crate::evaluate::frame::Value;
use crate::evaluate::question::{Answers, Question, Witness};
use crate::rulebook::tables::GUARD;
use crate::{Origin, Severity, limits};

/// A guard or a clause.
pub(super) struct Planned {
    pub condition: Compiled,
    /// `None` for a guard.
    pub severity: Option<Severity>,
    /// The step after its check.
    pub skip: u32,
    pub check: u32,
    pub step: u32,
    /// Conditions, each with what it does to the clause's grade.
    pub amendments: Box<[(Compiled, u32)]>,
}

/// A book's plans, each made when a module first needs it.
pub(super) struct Plans {
    by_bucket: Box<[OnceLock<Box<Choice>>]>,
    kept_steps: AtomicUsize,
}

/// One plan, and the way to the others. The same answers so far always lead to the same next question.
struct Choice {
    answers: Box<[Answered]>,
    steps: Vec<Planned>,
}

struct Answered {
    question: Question,
    answer: Value,
    /// For the modules that first differ here. Its answers start with this question.
    otherwise: OnceLock<Box<Choice>>,
}

impl Plans {
    pub fn new(buckets: usize) -> Self {
        Self { by_bucket: (0..buckets).map(|_| OnceLock::new()).collect(), kept_steps: AtomicUsize::new(0) }
    }

    /// `None` if the plan is new and there is no room to keep it.
    pub fn find(&self, book: &Book, bucket: usize, witness: Witness) -> Option<&[Planned]> {
        let (mut place, mut agreed) = (&self.by_bucket[bucket], 0);
        loop {
            if place.get().is_none() && self.kept_steps.load(Ordering::Relaxed) > limits::KEPT_STEPS {
                return None;
            }
            let choice = place.get_or_init(|| self.choice(book, bucket, witness, agreed));
            let Some(at) = choice.answers.iter().position(|it| witness.answer(&it.question) != it.answer)
            else {
                return Some(&choice.steps);
            };
            (place, agreed) = (&choice.answers[at].otherwise, agreed + at);
        }
    }

    #[cold]
    fn choice(&self, book: &Book, bucket: usize, witness: Witness, agreed: usize) -> Box<Choice> {
        let (steps, answers) = make(book, bucket, witness);
        self.kept_steps.fetch_add(steps.len() + answers.len(), Ordering::Relaxed);
        let answered = |(question, answer)| Answered { question, answer, otherwise: OnceLock::new() };
        Box::new(Choice { answers: answers.into_iter().skip(agreed).map(answered).collect(), steps })
    }
}

/// A bucket's plan for this module, and what it asked about the module.
pub(super) fn make(book: &Book, bucket: usize, witness: Witness) -> (Vec<Planned>, Vec<(Question, Value)>) {
    let tables = book.rulebook.tables();
    let mut planner =
        Planner { book, compiler: Compiler::new(tables, Answers::new(witness)), witness, plan: Vec::new() };
    tables.buckets[bucket].checks.range().for_each(|check| planner.add(check));
    (planner.plan, planner.compiler.answers.given)
}

struct Planner<'p, 'a> {
    book: &'p Book,
    compiler: Compiler<'p, 'a>,
    witness: Witness<'p, 'a>,
    plan: Vec<Planned>,
}

impl Planner<'_, '_> {
    /// Only an extension binds some of a selection's modules and not others.
    fn binds(&mut self, document: u32) -> bool {
        match self.book.origin(document) {
            Origin::Extension => self.compiler.answers.binds(document),
            _ => self.witness.enabled[document as usize],
        }
    }

    fn add(&mut self, check: usize) {
        let (book, tables, start) = (self.book, self.book.rulebook.tables(), self.plan.len());
        let unit = &tables.units[tables.checks[check].unit as usize];
        let document = tables.rules[unit.rule as usize].document;
        if !book.holds(document, unit.editions) || !self.binds(document) {
            return;
        }
        for step in tables.checks[check].steps.range() {
            let row = &tables.steps[step];
            let severity = (row.grade != GUARD).then(|| book.severity(unit.rule, row.grade));
            if severity == Some(None)
                || row.reads_profile != 0 && self.witness.frame.context.profile.is_none()
            {
                continue;
            }
            let (condition, severity) = (self.compiler.compile(row.condition), severity.flatten());
            match (severity, condition.fixed()) {
                (None, Some(None | Some(0))) => break,
                (_, Some(None | Some(1))) => {}
                _ => {
                    let amendments =
                        severity.map_or_else(Box::default, |_| self.amendments(check, row.clause));
                    self.plan.push(Planned {
                        condition,
                        severity,
                        skip: 0,
                        check: check as u32,
                        step: step as u32,
                        amendments,
                    });
                }
            }
        }
        let end = self.plan[start..]
            .iter()
            .rposition(|step| step.severity.is_some())
            .map_or(start, |last| start + last + 1);
        self.plan.truncate(end);
        self.plan[start..].iter_mut().for_each(|step| step.skip = end as u32);
    }

    fn amendments(&mut self, check: usize, clause: u32) -> Box<[(Compiled, u32)]> {
        let (book, tables, mut compiled) = (self.book, self.book.rulebook.tables(), Vec::new());
        for row in &tables.amendments[tables.checks[check].amendments.range()] {
            if [0, clause].contains(&row.clause)
                && book.holds(row.document, row.editions)
                && self.binds(row.document)
            {
                compiled.push((self.compiler.compile(row.condition), row.effect));
            }
        }
        compiled.into()
    }
}
