//! What checks take from the module's work budget.

use super::Context;
use crate::limits;

impl Context<'_> {
    pub(crate) fn allowed_work(&self) -> u64 {
        let words = self.module.words().len();
        limits::work(words)
            + if self.selection.house_rules.is_empty() { 0 } else { limits::house_rule_work(words) }
    }

    /// Takes steps from the budget. `None` once that is spent: the module is then refused, and a pass should return.
    #[inline]
    pub fn spend(&self, steps: usize) -> Option<()> {
        self.facts.budget().spend(steps)
    }

    /// Spends work on the terms of a check, if it is a house rule. `None` once no check should run any more.
    #[inline]
    pub(crate) fn meter(&self, terms: usize) -> Option<()> {
        self.spend(if self.meters_terms.get() { terms } else { 0 })
    }

    /// Whether the work was spent. Wording the failures then gets a fresh allowance.
    pub(crate) fn renew_work(&self) -> bool {
        self.facts.budget().renew(limits::house_rule_work(self.module.words().len())) == 0
    }
}
