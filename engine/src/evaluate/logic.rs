//! Three-valued connectives and quantifiers.

use crate::frame::{Frame, Value};
use crate::language::syntax::Quantifier;

/// Kleene's `and` (where `decisive` is 0) and `or` (1).
#[inline(always)]
pub(crate) fn connect(decisive: i64, a: Value, b: impl FnOnce() -> Value) -> Value {
    if a == Some(decisive) {
        return a;
    }
    let b = b();
    if b == Some(decisive) { b } else { a.and(b) }
}

impl Frame<'_> {
    /// Runs `body` with each item in the variable `slot` and its position in the next.
    #[inline]
    pub(super) fn quantify(
        &mut self,
        quantifier: Quantifier,
        items: &[u32],
        slot: usize,
        mut body: impl FnMut(&mut Self) -> Value,
    ) -> Value {
        self.context.spend(items.len())?;
        // An argument of a definition may quantify over the slots that the definition's own body uses.
        let outer = [self.variables[slot], self.variables[slot + 1]];
        let mut result = Some((quantifier == Quantifier::All).into());
        for (&item, position) in items.iter().zip(0..) {
            (self.variables[slot], self.variables[slot + 1]) = (Some(item), Some(position));
            match (quantifier, body(self)) {
                (Quantifier::All, decisive @ Some(0)) | (Quantifier::Any, decisive @ Some(1)) => {
                    result = decisive;
                    break;
                }
                (_, None) => result = None,
                (Quantifier::Count | Quantifier::Sum, Some(value)) => {
                    result = result.and_then(|sum: i64| sum.checked_add(value))
                }
                _ => {}
            }
        }
        [self.variables[slot], self.variables[slot + 1]] = outer;
        result
    }
}
