//! Words the comparisons of sizes and of pointees, which read best as what a thing has, or points to.

use spirule_spirv::op;

use super::witness::Explainer;
use crate::language::claim::Mood;
use crate::language::english::relation;
use crate::language::idioms::{self, call_of};
use crate::language::syntax::Operator;
use crate::language::term::{Form, Term};

impl Explainer<'_> {
    /// A size, as what something has: "X %a has 3 components".
    pub fn amount(&self, term: &Term) -> Option<String> {
        let number = self.value(term)?;
        let counted = |unit: &str| format!("{number} {unit}{}", if number == 1 { "" } else { "s" });
        let (holder, amount) = match &term.form {
            Form::Length(list) if let Form::Operand { name, .. } = &list.form => {
                (self.site.label.clone(), counted(&format!("{name} operand")))
            }
            _ if let Some([of]) = call_of(term, &["width"]) => {
                (self.phrase(of), format!("{number}-bit components"))
            }
            _ => {
                let of = call_of(term, &["count"])?.first()?;
                let unit = match self.context.facts.ty(self.id(of)?).opcode() {
                    op::TypeArray => "element",
                    op::TypeStruct => "member",
                    op::TypeMatrix => "column",
                    _ => "component",
                };
                (self.phrase(of), counted(unit))
            }
        };
        Some(format!("{holder} has {amount}"))
    }

    /// For a size that is not as a comparison wants it.
    pub fn wrong_amount(&self, operator: Operator, a: &Term, b: &Term) -> Option<String> {
        let (mood, relation) = relation(operator, Mood::MUST);
        let fact = self.amount(a).filter(|_| !mood.negated && !self.is_hazard)?;
        let unit = if call_of(a, &["width"]).is_some() { "-bit ones" } else { "" };
        let relation = relation.replace("less", "fewer").replace("greater", "more");
        let wanted = format!("{fact}, but must have{relation} {}{unit}", self.value(b)?);
        Some(match self.amount(b) {
            Some(other) if relation.is_empty() => format!("{fact}, but {other}"),
            _ if !unit.is_empty() && !relation.is_empty() => return None,
            _ if idioms::constant(b).is_some() => wanted,
            _ => format!("{wanted}, which is {}", self.phrase(b)),
        })
    }

    /// What a term is, and the verb of a demand on it: "%p points to a float", "point to".
    pub fn is_or_points(&self, term: &Term, found: &str) -> (String, &'static str) {
        match call_of(term, &["pointee"]) {
            Some([pointer]) => (format!("{} points to {found}", self.phrase(pointer)), "point to"),
            _ => (format!("{} is {found}", self.phrase(term)), "be"),
        }
    }
}
