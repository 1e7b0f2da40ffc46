//! Terms that cancel, as the invocation's id does in `for (i = start + id; i < end + id; i += step)`.

use super::Flow;
use crate::operands::*;
use crate::{IdKind, Instruction, op};

/// Longer sums are taken as they stand.
const MOST_TERMS: usize = 24;

impl Flow<'_> {
    /// If the two sides of an integer comparison or subtraction share a term, those that they do not share.
    pub(super) fn unshared_terms(self, it: Instruction) -> Option<Vec<u32>> {
        if !matches!(it.opcode(), op::ISub | op::IEqual..=op::SLessThanEqual) {
            return None;
        }
        let sides = [OpIAdd::Operand1, OpIAdd::Operand2].map(|word| it.word(word));
        if !sides.iter().all(|&id| self.is_computed(id)) {
            return None;
        }
        let (left, right) = (self.terms(sides[0])?, self.terms(sides[1])?);
        let is_shared = |id: &u32| left.contains(id) && right.contains(id);
        left.iter()
            .any(is_shared)
            .then(|| left.iter().chain(&right).copied().filter(|id| !is_shared(id)).collect())
    }

    fn is_computed(self, id: u32) -> bool {
        self.facts.id(id).is_some_and(|it| it.kind() == IdKind::Value)
    }

    /// What is added up to give an id, without the constants. A loop's counter is its start and its steps.
    fn terms(self, sum: u32) -> Option<Vec<u32>> {
        let (mut seen, mut terms, mut done) = (vec![sum], Vec::new(), 0);
        while let Some(&id) = seen.get(done).filter(|_| seen.len() <= MOST_TERMS) {
            let it = self.facts.definition(id)?;
            let parts = match (it.opcode(), it.words_from(OpPhi::Parents)) {
                (op::IAdd, _) => vec![it.word(OpIAdd::Operand1), it.word(OpIAdd::Operand2)],
                (op::Phi, &[a, _, b, _]) if self.steps_from(a, id) || self.steps_from(b, id) => vec![a, b],
                _ => Vec::new(),
            };
            terms.extend(parts.is_empty().then_some(id));
            for part in parts.into_iter().filter(|&part| self.is_computed(part)) {
                seen.extend((!seen.contains(&part)).then_some(part));
            }
            done += 1;
        }
        self.spend(seen.len())?;
        (done == seen.len()).then_some(terms)
    }

    /// Whether `next` adds something to `counter`.
    fn steps_from(self, next: u32, counter: u32) -> bool {
        self.facts
            .definition(next)
            .is_some_and(|it| it.opcode() == op::IAdd && it.used_ids().any(|id| id == counter))
    }
}
