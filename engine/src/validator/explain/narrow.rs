//! Finds the part of a condition that fails, and the facts that make it apply.

use super::witness::Explainer;
use crate::access::MEMBER;
use crate::evaluate::naive;
use crate::language::claim::Mood;
use crate::language::idioms::{self, call_of, chained};
use crate::language::noun::alternatives;
use crate::language::syntax::{Connective, Quantifier};
use crate::language::template::Reading;
use crate::language::term::{Form, Term, Type};

/// In bytes. A longer reason would confuse more than it tells.
const LONGEST_REASON: usize = 160;

/// The operands that are named after what they are, and read better as plain words.
const KINDS: [&str; 6] =
    ["Storage Class", "Addressing Model", "Memory Model", "Execution Model", "Capability", "Decoration"];

impl Explainer<'_> {
    /// The smallest part of a condition that is not as wanted, and what is wanted of that part.
    pub fn narrow<'t>(&self, term: &'t Term, wanted: bool, reasons: &mut Vec<String>) -> (&'t Term, bool) {
        match &term.form {
            Form::Not(inner) => self.narrow(inner, !wanted, reasons),
            Form::Logic(Connective::Implies, a, b) if wanted => {
                reasons.extend(self.reasons(a, true));
                self.narrow(b, true, reasons)
            }
            Form::Logic(connective @ (Connective::And | Connective::Or), a, b)
                if (*connective == Connective::And) == wanted =>
            {
                self.narrow(if self.is(a, !wanted) { a } else { b }, wanted, reasons)
            }
            // An alternative that only the site or a quantifier's position decides is no choice of the module's.
            Form::Logic(Connective::Or, a, b) if is_settled(a) != is_settled(b) => {
                self.narrow(if is_settled(a) { b } else { a }, wanted, reasons)
            }
            Form::If([condition, a, b]) => {
                let holds = self.is(condition, true);
                reasons.extend(self.reasons(condition, holds));
                self.narrow(if holds { a } else { b }, wanted, reasons)
            }
            Form::Quantified { quantifier, body, .. } if (*quantifier == Quantifier::All) == wanted => {
                self.find_item(term, !wanted);
                if idioms::stages(term).is_some() {
                    (term, wanted)
                } else {
                    self.narrow(body, wanted, reasons)
                }
            }
            _ => (term, wanted),
        }
    }

    /// Sets a quantifier's variables to the first item for which its body has this truth.
    fn find_item(&self, term: &Term, truth: bool) {
        let Form::Quantified { slot, list, body, .. } = &term.form else { return };
        let items = naive::list(&mut self.frame.borrow_mut(), list).unwrap_or_default();
        for (&item, position) in items.iter().zip(0..) {
            self.frame.borrow_mut().variables[*slot..*slot + 2]
                .copy_from_slice(&[Some(item), Some(position)]);
            if self.is(body, truth) {
                return;
            }
        }
    }

    /// The facts by which a condition has this truth, but for those that go without saying.
    pub fn reasons(&self, term: &Term, truth: bool) -> Vec<String> {
        let variables = self.frame.borrow().variables;
        let parts = chained(term, if truth { Connective::And } else { Connective::Or });
        let reasons = parts.into_iter().filter_map(|part| {
            let (cause, negated) = self.narrow(part, !truth, &mut Vec::new());
            self.reason(cause, negated).filter(|reason| reason.len() < LONGEST_REASON)
        });
        let reasons = reasons.collect();
        self.frame.borrow_mut().variables = variables;
        reasons
    }

    /// Of a list of alternatives, it names only the one that holds.
    fn reason(&self, cause: &Term, negated: bool) -> Option<String> {
        if let Some(stages) = idioms::stages(cause) {
            let Form::Quantified { quantifier, .. } = &cause.form else { return None };
            if (*quantifier == Quantifier::All) == negated {
                return Some(format!("{} uses {}", self.stage(cause)?, self.used(&stages)));
            }
        }
        match &cause.form {
            _ if is_settled(cause) => None,
            Form::Described { reading: Reading::Present | Reading::Matches(_), .. } if negated => None,
            Form::Described { reading: Reading::Known, .. } => None,
            Form::Described { reading: Reading::Present, arguments, .. }
                if self.id(&arguments[0]).is_some() =>
            {
                None
            }
            _ if negated && call_of(cause, &["option", "vulkan", "opencl", "opengl"]).is_some() => None,
            Form::Described { reading: Reading::OneOf(_), arguments, .. } => {
                Some(self.statement(&arguments[0]))
            }
            Form::Described { reading: Reading::Has(bits), arguments, .. } if !negated => {
                Some(format!("{} has {}", self.phrase(&arguments[0]), self.set_bits(&arguments[0], bits)))
            }
            Form::Described { reading: Reading::Matches(nouns), arguments, value } => {
                let tests = if nouns.len() > 1 { chained(value, Connective::Or) } else { vec![value] };
                let at = tests.iter().position(|test| self.is(test, true)).filter(|&at| at < nouns.len())?;
                let noun = alternatives(&nouns[at..=at]);
                let noun = if noun.contains(" or ") && noun.contains(" Op") {
                    self.origin(&arguments[0])
                } else {
                    noun
                };
                Some(format!("{} is {noun}", self.phrase(&arguments[0])))
            }
            _ => Some(self.worded(|phraser| phraser.claim(cause, Mood { must: false, negated })).to_string()),
        }
    }

    /// What a value is: "%x is in the Input storage class", "Width is 16".
    pub fn statement(&self, term: &Term) -> String {
        let (subject, found) = (self.phrase(term), self.found(term));
        match call_of(term, &["storage"]).and_then(|of| Some((&of[0], self.id(&of[0])?))) {
            Some((of, id)) => {
                let verb = if self.is_variable(id) { "is in" } else { "points into" };
                format!("{} {verb} the {found} storage class", self.phrase(of))
            }
            None if KINDS.contains(&subject.as_str()) => format!("the {} is {found}", subject.to_lowercase()),
            None => self.worded(|phraser| phraser.equality(term, &found, Mood::FACT)).to_string(),
        }
    }

    pub fn is_variable(&self, id: u32) -> bool {
        self.context.facts.id(id).is_some_and(|facts| facts.kind() == spirule_spirv::facts::IdKind::Variable)
    }

    /// Those of the bits that a mask has.
    pub fn set_bits(&self, mask: &Term, bits: &[String]) -> String {
        let shown = self.shown(mask);
        // A check may call a bit by its alias, which adds a vendor's name.
        let is_named = |bit: &str, name: &str| {
            bit.strip_prefix(name).is_some_and(|rest| rest.chars().all(char::is_uppercase))
        };
        let set: Vec<String> =
            bits.iter().filter(|bit| shown.split('|').any(|it| is_named(bit, it))).cloned().collect();
        if set.is_empty() { crate::words::either(bits) } else { crate::words::listed(&set, "and") }
    }

    /// The entry point at which a quantifier stopped: `the Vertex entry point "main"`.
    pub fn stage(&self, quantified: &Term) -> Option<String> {
        let Form::Quantified { slot, .. } = &quantified.form else { return None };
        let entry = Form::Variable { name: String::new(), slot: *slot }.typed(Type::Instruction);
        let model = self.context.facts.entry_point(self.value(&entry)?.try_into().ok()?)?.model;
        Some(format!(
            "the {} {}",
            self.context.grammar.enumerant("ExecutionModel", model)?.name(),
            self.shown(&entry)
        ))
    }

    /// What the entry points of a condition on stages use.
    pub fn used(&self, stages: &idioms::Stages) -> String {
        let own = || self.frame.borrow().instruction?.result().filter(|_| self.site.enumerant.is_none());
        let variable = stages.used.map_or_else(own, |term| self.id(term)).filter(|&id| self.is_variable(id));
        let class =
            |id| self.context.grammar.enumerant("StorageClass", self.context.facts.ty(id).storage_class()?);
        match (variable.and_then(|id| Some((id, class(id)?))), stages.used) {
            (Some((id, class)), _) if self.decorated().is_none() => {
                format!("the {} variable {}", class.name(), self.context.name(id))
            }
            (_, Some(term)) => self.phrase(term),
            _ => self.site.subject().into(),
        }
    }
}

/// Whether a condition is first of all about a quantifier's position, or is the same in every module.
fn is_settled(term: &Term) -> bool {
    idioms::constant(term).is_some() || counts_positions(term)
}

fn counts_positions(term: &Term) -> bool {
    match &term.form {
        Form::Constant(_) => term.of == Type::Integer,
        Form::Variable { slot, .. } => term.of == Type::Integer && *slot != MEMBER,
        Form::Binary(_, first, _) | Form::Logic(_, first, _) | Form::Not(first) => counts_positions(first),
        Form::Described { reading: Reading::OneOf(_), arguments, .. } => counts_positions(&arguments[0]),
        _ => false,
    }
}
