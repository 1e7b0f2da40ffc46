//! The bare verdict, for a search that validates one module against many profiles.

use std::collections::BTreeSet;

use spirule_spirv::facts::Facts;

use super::Validator;
use super::judge::Judge;
use crate::{Context, Diagnostic, Native, Severity};

pub(crate) struct Fit {
    pub is_valid: bool,
    /// What the checks asked for and the profile does not state.
    pub unstated: BTreeSet<String>,
    /// The steps that it took.
    pub work: u64,
}

impl Validator {
    /// Words nothing. The native passes read no limit, so a change of one needs none of them. `None` past the work limit.
    pub(crate) fn fit(&self, facts: &Facts, runs_passes: bool) -> Option<Fit> {
        let context = Context::new(facts, None, &self.selection, &self.book.printed);
        let (allowed, mut judge) = (context.allowed_work(), Judge::new(&context, &self.book));
        if runs_passes {
            judge.run_passes();
        }
        judge.run_checks();
        context.spend(0)?;
        let (is_valid, work) =
            (judge.counts[Severity::Error as usize] == 0, allowed - facts.budget().renew(allowed));
        context.note_unstated_layouts();
        Some(Fit { is_valid, unstated: context.not_checked.take(), work })
    }

    /// The refusal of a module whose checks have used up their budget.
    pub(crate) fn past_work_limit(&self) -> Option<Diagnostic> {
        let message = "the checks take more work than the work limit allows a module of this size";
        self.book.fatal(Native::input_limits, message, None)
    }
}
