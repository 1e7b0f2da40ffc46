//! What the checks have found so far, and the door by which native checks report.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use spirule_spirv::{Instruction, Module};

use super::Book;
use super::tolerated::Breaches;
use crate::code::Argument;
use crate::evaluate::interpreter::Interpreter;
use crate::frame::{Frame, Subject};
use crate::rulebook::tables::{Editions, NativeRow, Span};
use crate::{Context, Native, Severity, limits};

/// Rust code that checks a whole module.
pub type Pass = fn(&Context, &mut Findings);

/// Where native checks report, by the names that `require native` clauses give them.
pub struct Findings<'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) book: &'a Book,
    /// See [`Book::selected`].
    pub(super) selected: Cow<'a, [u64]>,
    pub(super) found: Vec<Finding>,
    /// How many warnings and errors there are, kept or not.
    pub(super) counts: [usize; 2],
    pub(super) poisoned: BTreeSet<usize>,
    /// By rule.
    pub(super) tolerated: BTreeMap<u32, Breaches>,
}

pub(super) struct Finding {
    pub unit: u32,
    pub severity: Severity,
    pub instruction: Option<usize>,
    pub cause: Cause,
    /// Whether it stands for all the tolerated breaches of its rule.
    pub is_tolerated: bool,
}

pub(super) enum Cause {
    /// Worded later, and only if the report has room.
    Clause {
        check: usize,
        step: usize,
        subject: Subject,
    },
    Native {
        english: Span,
        told: Told,
    },
}

/// A failure in words.
#[derive(Clone, Default)]
pub(super) struct Told {
    pub message: String,
    /// The word of the instruction that holds the offending operand.
    pub word: Option<usize>,
    pub notes: Vec<(usize, String)>,
}

/// Adds to what was just reported.
pub struct Reported<'f> {
    found: &'f mut [Finding],
    module: &'f Module<'f>,
}

impl<'a> Findings<'a> {
    pub(super) fn new(context: &'a Context<'a>, book: &'a Book) -> Self {
        Self {
            context,
            book,
            selected: book.selected(context),
            found: Vec::new(),
            counts: [0; 2],
            poisoned: BTreeSet::new(),
            tolerated: BTreeMap::new(),
        }
    }

    /// Reports under each selected rule that has this native clause. With `None`, the fault is the module's.
    #[cold]
    pub fn report<'i>(
        &mut self,
        clause: Native,
        at: impl Into<Option<Instruction<'i>>>,
        message: impl FnOnce() -> String,
    ) -> Reported<'_> {
        let (before, instruction) = (self.found.len(), at.into().map(Instruction::index));
        let (mut message, mut told) = (Some(message), Told::default());
        for (native, severity) in self.clauses(clause.name()).collect::<Vec<_>>() {
            let mut cause = || {
                told.message.extend(message.take().map(|message| message()));
                Cause::Native { english: native.english, told: told.clone() }
            };
            let (unit, tables) = (native.unit, self.book.rulebook.tables());
            let tolerance =
                tables.amendments[native.amendments.range()].iter().find(|it| self.holds(it.condition));
            if let Some(tolerance) = tolerance.filter(|_| self.book.tolerates(unit, native.grade)) {
                self.tolerate(unit, tolerance.compilers, instruction, cause);
            } else if self.has_room(severity) {
                self.found.push(Finding { unit, severity, instruction, cause: cause(), is_tolerated: false });
            }
        }
        Reported { found: &mut self.found[before..], module: self.context.module }
    }

    /// Whether reporting the clause would have any effect, so that costly work can be skipped.
    pub fn wants(&self, clause: Native) -> bool {
        self.clauses(clause.name()).next().is_some()
    }

    /// Keeps the rule language's checks off an instruction that is too broken for them to make sense.
    pub fn poison(&mut self, instruction: Instruction) {
        self.poisoned.insert(instruction.index());
    }

    fn clauses<'s>(&'s self, name: &str) -> impl Iterator<Item = (&'a NativeRow, Severity)> + use<'a, 's> {
        let (book, tables) = (self.book, self.book.rulebook.tables());
        tables.natives[tables.named(&tables.natives, name, |native| native.name)].iter().filter_map(
            move |native| {
                let unit = &tables.units[native.unit as usize];
                let document = tables.rules[unit.rule as usize].document;
                let applies = self.binds(document, unit.editions);
                let severity = book.severity(unit.rule, native.grade).filter(|_| applies)?;
                (native.guard == Argument::TRUE || self.holds(native.guard)).then_some((native, severity))
            },
        )
    }

    /// Whether a condition on the whole module is true.
    fn holds(&self, condition: Argument) -> bool {
        let mut frame = Frame::new(self.context, None, Subject::default());
        Interpreter(self.book.rulebook.tables()).value(&mut frame, condition) == Some(1)
    }

    /// Whether the document binds the module, in one of these editions.
    #[inline]
    pub(super) fn binds(&self, document: u32, editions: Editions) -> bool {
        self.selected[document as usize] & editions.set().0 != 0
    }

    /// Counts a finding, and says whether to keep it. Warnings never crowd out errors.
    pub(super) fn has_room(&mut self, severity: Severity) -> bool {
        self.counts[severity as usize] += 1;
        self.counts[severity as usize]
            <= self.context.selection.max_diagnostics.unwrap_or(limits::DIAGNOSTICS)
    }
}

impl Reported<'_> {
    fn edit(self, edit: impl Fn(&mut Told, Option<usize>)) -> Self {
        for finding in self.found.iter_mut() {
            if let Cause::Native { told, .. } = &mut finding.cause {
                edit(told, finding.instruction);
            }
        }
        self
    }

    /// Marks the operand that starts at this word of the instruction.
    pub fn word(self, word: usize) -> Self {
        self.edit(|told, _| told.word = Some(word))
    }

    /// Marks the first operand that refers to this id.
    pub fn operand(self, id: u32) -> Self {
        let module = self.module;
        let word = |index| module.instruction(index).used_ids_with_offsets().find(|&(_, used)| used == id);
        self.edit(|told, instruction| told.word = instruction.and_then(word).map(|(word, _)| word))
    }

    /// Shows another instruction beside it.
    pub fn note(self, instruction: Instruction, message: &str) -> Self {
        self.edit(|told, _| told.notes.push((instruction.index(), message.into())))
    }
}
