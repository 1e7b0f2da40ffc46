//! Reports a tolerated rule once for a module, however often the compiler's habit breaks it.

use super::findings::{Cause, Finding, Findings};
use crate::Severity;
use crate::rulebook::tables::Span;

/// The breaches of one tolerated rule in one module.
pub(super) struct Breaches {
    /// The compilers that emit it, in words.
    pub compilers: Span,
    pub count: usize,
    /// The instruction of the last one.
    pub last: Option<usize>,
}

impl Findings<'_> {
    /// Counts a breach, and keeps it if it is the rule's first.
    pub(super) fn tolerate(
        &mut self,
        unit: u32,
        compilers: Span,
        instruction: Option<usize>,
        cause: impl FnOnce() -> Cause,
    ) {
        let rule = self.book.rulebook.tables().units[unit as usize].rule;
        if let Some(breaches) = self.tolerated.get_mut(&rule) {
            (breaches.count, breaches.last) = (breaches.count + 1, instruction);
            return;
        }
        self.tolerated.insert(rule, Breaches { compilers, count: 1, last: instruction });
        if self.has_room(Severity::Warning) {
            let (severity, cause) = (Severity::Warning, cause());
            self.found.push(Finding { unit, severity, instruction, cause, is_tolerated: true });
        }
    }
}
