//! The bare verdict, for a search that validates one module against many profiles.

use std::collections::BTreeSet;

use spirule_spirv::facts::Facts;

use super::{Findings, Validator};
use crate::{Context, Diagnostic, Severity, limits};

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
        let (context, words) =
            (Context::new(facts, None, &self.selection, &self.book.printed), facts.module().words().len());
        let (mut is_valid, mut work) = (true, 0);
        for (book, allowed) in [
            (Some(&self.book), limits::work(words)),
            (self.house_rules.as_ref(), limits::house_rule_work(words)),
        ] {
            let Some(book) = book else { continue };
            facts.budget().renew(allowed);
            let mut findings = Findings::new(&context, book);
            if runs_passes {
                findings.run_passes();
            }
            context.meters_terms.set(!std::ptr::eq(book, &self.book));
            findings.run_checks();
            context.spend(0)?;
            work += allowed - facts.budget().renew(allowed);
            is_valid &= findings.counts[Severity::Error as usize] == 0;
        }
        context.note_unstated_layouts();
        Some(Fit { is_valid, unstated: context.not_checked.take(), work })
    }

    /// The refusal of a module whose checks have used up their budget.
    pub(crate) fn past_work_limit(&self) -> Option<Diagnostic> {
        let message = "the checks take more work than the work limit allows a module of this size";
        self.book.fatal("input_limits", message, None)
    }
}
