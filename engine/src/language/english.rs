//! Prints terms as English.

use spirule_spirv::Grammar;

use super::claim::{Claim, Mood};
use super::names;
use super::syntax::{Connective, Operator, Quantifier};
use super::template::{self, Reading, Verb};
use super::term::{Form, Term, Type};
use crate::access::MEMBER;

/// Gives operands and variables the names that they have in one module.
pub(crate) type Naming<'a> = &'a dyn Fn(&Term) -> Option<String>;

#[derive(Clone, Copy)]
pub(crate) struct Phraser<'a> {
    grammar: &'a Grammar,
    naming: Naming<'a>,
}

impl<'a> Phraser<'a> {
    pub fn new(grammar: &'a Grammar) -> Self {
        Self { grammar, naming: &|_| None }
    }

    pub fn naming(grammar: &'a Grammar, naming: Naming<'a>) -> Self {
        Self { grammar, naming }
    }

    pub fn claim(self, term: &Term, mood: Mood) -> Claim {
        let fact = |term| self.claim(term, Mood::FACT);
        let is = |subject, mood, rest| Claim::new(self.phrase(subject), Verb::Is, mood, rest);
        match &term.form {
            Form::Not(inner) => self.claim(inner, mood.opposite()),
            Form::Logic(Connective::Implies, a, b) if mood.negated => {
                self.claim(a, mood.opposite()).before(&format!(" and {}", self.claim(b, mood)))
            }
            Form::Logic(Connective::Implies, a, b) => self.claim(b, mood).after(format!("if {}, ", fact(a))),
            Form::Logic(connective, a, b) => {
                let word = if (*connective == Connective::And) != mood.negated { "and" } else { "or" };
                let side = |side: &Term| match &side.form {
                    Form::Logic(inner, ..) if inner != connective => {
                        Claim::whole(format!("({})", self.claim(side, mood)))
                    }
                    _ => self.claim(side, mood),
                };
                if mood.negated {
                    side(a).before(&format!(" {word} {}", side(b)))
                } else {
                    side(a).joined(word, side(b))
                }
            }
            Form::If([condition, a, b]) => {
                let then = self.claim(a, mood).after(format!("if {}, ", fact(condition)));
                then.before(&format!("; otherwise {}", self.claim(b, mood)))
            }
            Form::Binary(operator, a, b) => {
                let (mood, relation) = relation(*operator, mood);
                is(a, mood, format!("{relation} {}", self.compared(b, a.of)))
            }
            Form::Quantified { quantifier, name, list, body, .. } => {
                let which = if (*quantifier == Quantifier::All) != mood.negated { "each" } else { "some" };
                self.claim(body, mood).after(format!("for {which} {}, ", self.ranging(name, list)))
            }
            Form::Call(primitive, arguments) => {
                self.conjugated(primitive.signature().english, arguments, mood)
            }
            Form::Described { reading, arguments, .. } => match reading {
                Reading::Template(template) => self.conjugated(template, arguments, mood),
                Reading::Is(complement) => {
                    is(&arguments[0], mood, format!(" {}", self.filled(complement, arguments)))
                }
                Reading::Present if is_decorated_member(&arguments[0]) => {
                    self.conjugated("the decoration is on a member of a structure", &[], mood)
                }
                Reading::Present => is(&arguments[0], mood, " present".into()),
                Reading::Known => is(&arguments[0], mood, " known".into()),
            },
            Form::Constant(value) => Claim::whole(match (mood.must, (*value != 0) != mood.negated) {
                (true, false) => "the instruction must not be used".into(),
                (_, holds) => holds.to_string(),
            }),
            _ => is(term, mood, " true".into()),
        }
    }

    /// A condition's template, with its verb in the mood.
    fn conjugated(self, template: &str, arguments: &[Term], mood: Mood) -> Claim {
        let filled = |part| self.filled(part, arguments);
        match template::around_verb(template) {
            Some((subject, verb, rest)) => Claim::new(filled(subject), verb, mood, filled(rest)),
            None if !mood.must && !mood.negated => Claim::whole(filled(template)),
            None => Claim::new("it".into(), Verb::Is, mood, format!(" the case that {}", filled(template))),
        }
    }

    /// A value as a noun phrase.
    pub fn phrase(self, term: &Term) -> String {
        if let Some(name) = (self.naming)(term) {
            return name;
        }
        match &term.form {
            Form::Constant(value) => self.constant(*value, term.of),
            Form::Text(text) | Form::Absent(text) => text.clone(),
            Form::Operand { name, .. } | Form::Variable { name, .. } => name.clone(),
            _ if term.of == Type::Truth => format!("whether {}", self.claim(term, Mood::FACT)),
            Form::Field { name, instruction, .. } => format!("the {name} of {}", self.owner(instruction)),
            Form::Call(primitive, arguments) => match arguments.first().map(|argument| &argument.form) {
                // Such an operand is a type already.
                Some(Form::Field { name, .. } | Form::Operand { name, .. })
                    if primitive.name() == "type" && name.ends_with("Type") =>
                {
                    self.phrase(&arguments[0])
                }
                _ => self.filled(primitive.signature().english, arguments),
            },
            Form::Described { reading: Reading::Template(template), arguments, .. } => {
                self.filled(template, arguments)
            }
            Form::Binary(operator, a, b) => {
                let word = ["plus", "minus", "times", "divided by", "modulo", "masked with"]
                    [*operator as usize - Operator::Add as usize];
                let side = |side: &Term| match side.form {
                    Form::Binary(inner, ..) if inner != *operator => format!("({})", self.phrase(side)),
                    _ => self.phrase(side),
                };
                format!("{} {word} {}", side(a), side(b))
            }
            Form::If([condition, a, b]) => {
                format!(
                    "({} if {}, else {})",
                    self.phrase(a),
                    self.claim(condition, Mood::FACT),
                    self.phrase(b)
                )
            }
            Form::Length(list) if matches!(list.form, Form::Operand { .. }) => {
                format!("the number of {} operands", self.phrase(list))
            }
            Form::Length(list) => format!("the number of {}", self.without_article(list)),
            Form::Index(list, index) => {
                let (noun, owner) = match &list.form {
                    Form::Call(primitive, of) if primitive.name() == "members" => {
                        ("member", self.phrase(&of[0]))
                    }
                    _ => ("item", self.phrase(list)),
                };
                let is_one_word = match &index.form {
                    Form::Operand { name, .. } => !name.contains(' '),
                    form => matches!(form, Form::Constant(_) | Form::Variable { .. }),
                };
                match self.phrase(index) {
                    _ if is_decorated_member(index) => format!("the decorated {noun} of {owner}"),
                    index if is_one_word => format!("{noun} {index} of {owner}"),
                    index => format!("the {noun} of {owner} at {index}"),
                }
            }
            Form::Quantified { quantifier: Quantifier::Sum, name, list, body, .. } => {
                format!("the sum over each {name} in {} of {}", self.phrase(list), self.phrase(body))
            }
            Form::Quantified { name, list, body, .. } => {
                format!(
                    "the number of {name} in {} where {}",
                    self.phrase(list),
                    self.claim(body, Mood::FACT)
                )
            }
            Form::Described { value: inner, .. }
            | Form::Not(inner)
            | Form::Logic(_, inner, _)
            | Form::OneOf(inner, _)
            | Form::Shape(inner, _)
            | Form::Known(inner) => self.phrase(inner),
        }
    }

    fn without_article(self, list: &Term) -> String {
        let bare = |template, arguments| self.filled(template::without_article(template), arguments);
        match &list.form {
            Form::Call(primitive, arguments) => bare(primitive.signature().english, arguments),
            Form::Described { reading: Reading::Template(template), arguments, .. } => {
                bare(template, arguments)
            }
            Form::Field { name, instruction, .. } => format!("{name} of {}", self.owner(instruction)),
            _ => self.phrase(list),
        }
    }

    /// A quantifier's variable, and what it ranges over.
    fn ranging(self, name: &str, list: &Term) -> String {
        match &list.form {
            Form::Call(primitive, arguments) if let Some(item) = primitive.signature().item => {
                self.filled(&item.replace("{item}", name), arguments)
            }
            _ => format!("{name} in {}", self.phrase(list)),
        }
    }

    /// The id behind a step that only the evaluator needs: "the Dim of Image", not "of the type of Image".
    fn owner(self, term: &Term) -> String {
        match &term.form {
            Form::Call(primitive, arguments) if matches!(primitive.name(), "type" | "definition") => {
                self.owner(&arguments[0])
            }
            _ => self.phrase(term),
        }
    }

    /// A number reads in the terms of what it is compared with.
    pub fn compared(self, term: &Term, with: Type) -> String {
        match term.form {
            Form::Constant(value) if term.of == Type::Integer => self.constant(value, with),
            _ => self.phrase(term),
        }
    }

    pub fn constant(self, value: i64, of: Type) -> String {
        let name = match (of, u32::try_from(value)) {
            (Type::Truth, _) => Some((value != 0).to_string()),
            (Type::Real, _) => Some(crate::real::print(value)),
            (Type::Version, _) => Some(format!("{}.{}", value >> 16, value >> 8 & 0xff)),
            (Type::Enumerant(kind), Ok(value)) => names::enumerant_name(self.grammar, kind, value),
            (Type::Opcode, Ok(value)) => names::opcode_name(self.grammar, value).map(str::to_owned),
            _ => None,
        };
        name.unwrap_or_else(|| value.to_string())
    }

    pub fn filled(self, template: &str, arguments: &[Term]) -> String {
        let mut filled = String::with_capacity(template.len() + 32);
        for (text, argument) in template::pieces(template, arguments) {
            match (text.strip_suffix("member "), argument) {
                (Some(start), Some(it)) if is_decorated_member(it) => {
                    filled.extend([start, "the decorated member"])
                }
                _ => filled.extend([text, &argument.map(|it| self.phrase(it)).unwrap_or_default()]),
            }
        }
        filled
    }
}

/// Whether it is a decoration's `Member`, which reads better as what it selects than as a number.
fn is_decorated_member(term: &Term) -> bool {
    matches!(term.form, Form::Variable { slot: MEMBER, .. })
}

/// What follows `is` in a comparison, and the mood of that verb.
pub(crate) fn relation(operator: Operator, mood: Mood) -> (Mood, &'static str) {
    match operator {
        Operator::NotEqual => (mood.opposite(), ""),
        Operator::Less => (mood, " less than"),
        Operator::LessOrEqual => (mood, " at most"),
        Operator::Greater => (mood, " greater than"),
        Operator::GreaterOrEqual => (mood, " at least"),
        _ => (mood, ""),
    }
}
