//! Gives each breach its severity, and keeps those that the report has room for.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use super::book::Book;
use super::doubt::{Doubt, Newer};
use crate::code::Argument;
use crate::door::{Listener, Told};
use crate::evaluate::interpreter::Interpreter;
use crate::frame::{Frame, Subject};
use crate::rulebook::rows::{NativeRow, Span};
use crate::{Context, Grade, Severity, limits};

/// What the checks have found so far in one module.
pub(super) struct Judge<'a> {
    pub context: &'a Context<'a>,
    pub book: &'a Book,
    /// See [`Book::selected`].
    pub selected: Cow<'a, [u64]>,
    pub found: Vec<Finding>,
    /// What native passes said.
    pub told: Vec<Told>,
    /// How many warnings and errors there are, kept or not.
    pub counts: [usize; 2],
    pub poisoned: BTreeSet<usize>,
    /// By rule.
    pub tolerated: BTreeMap<u32, Breaches>,
    /// For a probe, the amendments that allowed each false clause.
    pub excused: Option<Vec<Vec<u32>>>,
    newer: OnceCell<Newer<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct Breach {
    pub unit: u32,
    pub grade: u32,
    pub instruction: Option<usize>,
    pub cause: Cause,
    /// The compilers for whose sake it may be tolerated, in words.
    pub compilers: Option<Span>,
    pub basis: Basis,
}

/// What shows a breach.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Basis {
    /// The module as it is written.
    Text,
    /// The values that operands have when the instruction runs.
    Constants,
    /// The same, if the specialization constants keep their defaults.
    Defaults,
}

#[derive(Clone, Copy)]
pub(super) enum Cause {
    /// Worded later, and only if the report has room.
    Clause {
        bucket: u32,
        check: usize,
        step: usize,
        subject: Subject,
    },
    Native {
        english: Span,
        told: usize,
    },
}

pub(super) struct Finding {
    pub breach: Breach,
    pub severity: Severity,
    pub leniency: Option<Leniency>,
}

/// Why a broken sentence only draws a warning.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Leniency {
    /// The finding stands for all the tolerated breaches of its rule.
    Tolerated,
    /// The selected edition rewords the sentence that the check was made for.
    Lapsed,
    Doubted(Doubt),
}

/// The breaches of one tolerated rule in one module.
pub(super) struct Breaches {
    pub count: usize,
    /// The instruction of the last one.
    pub last: Option<usize>,
}

impl<'a> Judge<'a> {
    pub fn new(context: &'a Context<'a>, book: &'a Book) -> Self {
        let (found, told, counts, poisoned, tolerated, excused, newer) = Default::default();
        Self {
            context,
            book,
            selected: book.selected(context),
            found,
            told,
            counts,
            poisoned,
            tolerated,
            excused,
            newer,
        }
    }

    /// `None` if the breach is silent.
    pub fn weigh(&self, breach: Breach) -> Option<Finding> {
        let unit = &self.book.rulebook.tables().units[breach.unit as usize];
        // A pipeline may give the specialization constants other values.
        let grade = if breach.basis == Basis::Defaults { Grade::Prefer as u32 } else { breach.grade };
        let severity = self.book.severity(unit.rule, grade).filter(|_| !self.never_runs(breach))?;
        // What spirv-val refuses is never tolerated.
        let is_tolerated = breach.compilers.is_some() && breach.grade == Grade::Insist as u32;
        let is_firm = unit.is_firm == 1 && matches!(breach.cause, Cause::Native { .. });
        let leniency = if !self.book.is_lenient(unit.rule, breach.grade) {
            None
        } else if is_tolerated {
            Some(Leniency::Tolerated)
        } else if self.selected[unit.document as usize] & unit.lapsed.set().0 != 0 {
            Some(Leniency::Lapsed)
        } else if severity == Severity::Error && unit.is_reviewed == 1 && !is_firm {
            let newer = || self.is_about_newer(breach).then_some(Doubt::Newer);
            self.book.edit_of(unit.rule, &self.selected).or_else(newer).map(Leniency::Doubted)
        } else {
            None
        };
        Some(Finding { breach, severity: leniency.map_or(severity, |_| Severity::Warning), leniency })
    }

    /// Whether the breach is one only when its instruction runs, and that is dead code.
    fn never_runs(&self, breach: Breach) -> bool {
        let is_hazard =
            Grade::ALL[breach.grade as usize].is_hazard() && !self.book.is_house_rule(breach.unit);
        (is_hazard || breach.basis != Basis::Text)
            && breach.instruction.is_some_and(|at| self.context.analyses.is_dead(at))
    }

    fn is_about_newer(&self, breach: Breach) -> bool {
        let (context, rulebook) = (self.context, &self.book.rulebook);
        let Some(reviewed) = rulebook.reviewed_grammar() else { return false };
        let (newer, tables) = (self.newer.get_or_init(|| Newer::new(context, reviewed)), rulebook.tables());
        let instruction = breach.instruction.map(|index| context.module.instruction(index));
        let Cause::Clause { bucket, check, step, subject } = breach.cause else {
            return instruction.is_some_and(|it| newer.is_in(it));
        };
        let is_client = tables.origin(tables.units[breach.unit as usize].document).is_client();
        self.book.typed(bucket, check).is_some_and(|typed| {
            let steps = typed.steps.get(..=tables.steps[step].ordinal as usize).unwrap_or_default();
            newer.is_asked(&mut Frame::new(context, instruction, subject), steps, is_client)
        })
    }

    /// Counts a finding, and keeps it if there is room. Warnings never crowd out errors, and a tolerated rule is
    /// reported once, however often the compiler's habit breaks it.
    pub fn keep(&mut self, finding: Finding) {
        if finding.leniency == Some(Leniency::Tolerated) {
            let rule = self.book.rulebook.tables().units[finding.breach.unit as usize].rule;
            let breaches = self.tolerated.entry(rule).or_insert(Breaches { count: 0, last: None });
            *breaches = Breaches { count: breaches.count + 1, last: finding.breach.instruction };
            if breaches.count > 1 {
                return;
            }
        }
        let count = &mut self.counts[finding.severity as usize];
        *count += 1;
        if *count <= self.context.selection.max_diagnostics.unwrap_or(limits::DIAGNOSTICS) {
            self.found.push(finding);
        }
    }

    /// Whether the unit's document binds the module, in one of the unit's editions.
    #[inline]
    pub fn binds(&self, unit: u32) -> bool {
        let unit = &self.book.rulebook.tables().units[unit as usize];
        self.selected[unit.document as usize] & unit.editions.set().0 != 0
    }

    fn clauses<'s>(&'s self, name: &str) -> impl Iterator<Item = &'a NativeRow> + use<'a, 's> {
        let tables = self.book.rulebook.tables();
        tables.natives_named(name).iter().filter(move |native| {
            self.binds(native.unit)
                && self.book.severity(tables.units[native.unit as usize].rule, native.grade).is_some()
                && (native.guard == Argument::TRUE || self.holds(native.guard))
        })
    }

    /// Whether a condition on the whole module is true.
    fn holds(&self, condition: Argument) -> bool {
        let mut frame = Frame::new(self.context, None, Subject::default());
        Interpreter(self.book.rulebook.tables()).value(&mut frame, condition) == Some(1)
    }
}

impl Listener for Judge<'_> {
    fn hear(&mut self, name: &str, instruction: Option<usize>, rests_on_defaults: bool) -> Option<&mut Told> {
        let basis = if rests_on_defaults { Basis::Defaults } else { Basis::Text };
        let (tables, before) = (self.book.rulebook.tables(), self.found.len());
        for &NativeRow { unit, grade, english, amendments, .. } in self.clauses(name).collect::<Vec<_>>() {
            let tolerance = tables.amendments[amendments.range()].iter().find(|it| self.holds(it.condition));
            let (cause, compilers) =
                (Cause::Native { english, told: self.told.len() }, tolerance.map(|it| it.compilers));
            let breach = Breach { unit, grade, instruction, cause, compilers, basis };
            if let Some(finding) = self.weigh(breach) {
                self.keep(finding);
            }
        }
        // A probe needs no words.
        (self.found.len() > before && self.excused.is_none()).then(|| self.told.push_mut(Told::default()))
    }

    fn wants(&self, name: &str) -> bool {
        self.clauses(name).next().is_some()
    }

    fn is_stated(&self, name: &str) -> bool {
        self.book.rulebook.tables().natives_named(name).iter().any(|native| self.binds(native.unit))
    }

    fn poison(&mut self, instruction: usize) {
        self.poisoned.insert(instruction);
    }
}
