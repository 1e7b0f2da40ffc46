//! Prints terms as English.

use spirule_spirv::Grammar;

use super::names;
use super::syntax::{Connective, Operator, Quantifier};
use super::term::{Form, Term, Type};
use crate::access::MEMBER;

/// How a condition is put: as a fact or a demand, and as it stands or negated.
#[derive(Clone, Copy)]
pub(crate) struct Mood {
    pub must: bool,
    pub negated: bool,
}

impl Mood {
    pub const FACT: Self = Self { must: false, negated: false };
    pub const MUST: Self = Self { must: true, negated: false };

    pub fn opposite(self) -> Self {
        Self { negated: !self.negated, ..self }
    }

    /// The form of `is` or `has`.
    pub fn verb(self, verb: &str) -> &'static str {
        let forms = match verb {
            "is" => ["is", "is not", "must be", "must not be"],
            _ => ["has", "does not have", "must have", "must not have"],
        };
        forms[usize::from(self.must) * 2 + usize::from(self.negated)]
    }
}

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

    /// A condition as a clause.
    pub fn claim(self, term: &Term, mood: Mood) -> String {
        let fact = |term| self.claim(term, Mood::FACT);
        match &term.form {
            Form::Not(inner) => self.claim(inner, mood.opposite()),
            Form::Logic(Connective::Implies, a, b) if mood.negated => {
                format!("{} and {}", self.claim(a, mood.opposite()), self.claim(b, mood))
            }
            Form::Logic(Connective::Implies, a, b) => format!("if {}, {}", fact(a), self.claim(b, mood)),
            Form::Logic(connective, a, b) => {
                let word = if (*connective == Connective::And) != mood.negated { "and" } else { "or" };
                let side = |side: &Term| match &side.form {
                    Form::Logic(inner, ..) if inner != connective => format!("({})", self.claim(side, mood)),
                    _ => self.claim(side, mood),
                };
                let (a, b) = (side(a), side(b));
                format!("{a} {word} {}", if mood.negated { &b } else { without_repeat(&a, &b) })
            }
            Form::If([condition, a, b]) => {
                format!("if {}, {}; otherwise {}", fact(condition), self.claim(a, mood), self.claim(b, mood))
            }
            Form::Binary(operator, a, b) => {
                format!("{} {} {}", self.phrase(a), relation(*operator, mood), self.compared(b, a.of))
            }
            Form::Quantified { quantifier, name, list, body, .. } => {
                let which = if (*quantifier == Quantifier::All) != mood.negated { "each" } else { "some" };
                format!("for {which} {}, {}", self.ranging(name, list), self.claim(body, mood))
            }
            Form::Call(primitive, arguments) => {
                self.filled(&conjugated(primitive.signature().english, mood), arguments)
            }
            Form::Described { english, arguments, .. } => match arguments.first() {
                Some(first) if is_decorated_member(first) && english == "{0} is present" => {
                    conjugated("the decoration is on a member of a structure", mood)
                }
                _ => self.filled(&conjugated(english, mood), arguments),
            },
            Form::Constant(value) => match (mood.must, (*value != 0) != mood.negated) {
                (true, false) => "the instruction must not be used".into(),
                (_, holds) => holds.to_string(),
            },
            _ => format!("{} {} true", self.phrase(term), mood.verb("is")),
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
            Form::Described { english, arguments, .. } => self.filled(english, arguments),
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
            Form::Length(list) => format!("the number of {}", self.phrase(list).trim_start_matches("the ")),
            Form::Index(list, index) => {
                let list = self.phrase(list);
                let (noun, owner) =
                    list.strip_prefix("the members of ").map_or(("item", &*list), |it| ("member", it));
                match self.phrase(index) {
                    _ if is_decorated_member(index) => format!("the decorated {noun} of {owner}"),
                    index if index.contains(' ') => format!("the {noun} of {owner} at {index}"),
                    index => format!("{noun} {index} of {owner}"),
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
            Form::Not(inner)
            | Form::Logic(_, inner, _)
            | Form::OneOf(inner, _)
            | Form::Shape(inner, _)
            | Form::Known(inner) => self.phrase(inner),
        }
    }

    /// A quantifier's variable, and what it ranges over.
    fn ranging(self, name: &str, list: &Term) -> String {
        let list = self.phrase(list);
        match list.strip_prefix("the entry points that ") {
            Some(which) => format!("entry point {name} that {}", which.replacen("use ", "uses ", 1)),
            None => format!("{name} in {list}"),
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
            (Type::Version, _) => Some(format!("{}.{}", value >> 16, value >> 8 & 0xff)),
            (Type::Enumerant(kind), Ok(value)) => names::enumerant_name(self.grammar, kind, value),
            (Type::Opcode, Ok(value)) => names::opcode_name(self.grammar, value).map(str::to_owned),
            _ => None,
        };
        name.unwrap_or_else(|| value.to_string())
    }

    pub fn filled(self, template: &str, arguments: &[Term]) -> String {
        // One pass, so that braces in a module's names stay text.
        let (mut parts, mut text) = (template.split('{'), String::with_capacity(template.len() + 32));
        text += parts.next().unwrap_or_default();
        for part in parts {
            match part
                .split_once('}')
                .and_then(|(at, rest)| Some((arguments.get(at.parse::<usize>().ok()?)?, rest)))
            {
                Some((argument, rest)) => match text.strip_suffix("member ") {
                    Some(start) if is_decorated_member(argument) => {
                        text = [start, "the decorated member", rest].concat()
                    }
                    _ => text.extend([&self.phrase(argument), rest]),
                },
                None => text.extend(["{", part]),
            }
        }
        text
    }
}

/// Whether it is a decoration's `Member`, which reads better as what it selects than as a number.
fn is_decorated_member(term: &Term) -> bool {
    matches!(term.form, Form::Variable { slot: MEMBER, .. })
}

pub(crate) fn relation(operator: Operator, mood: Mood) -> String {
    let (mood, words) = match operator {
        Operator::NotEqual => (mood.opposite(), ""),
        Operator::Less => (mood, " less than"),
        Operator::LessOrEqual => (mood, " at most"),
        Operator::Greater => (mood, " greater than"),
        Operator::GreaterOrEqual => (mood, " at least"),
        _ => (mood, ""),
    };
    format!("{}{words}", mood.verb("is"))
}

/// "with X, when A and B, DEMAND".
pub(crate) fn conditioned(conditions: &[String], demand: &str) -> String {
    let length = conditions.iter().map(|condition| condition.len() + 2).sum::<usize>() + demand.len();
    let (mut text, mut follows_when) = (String::with_capacity(length), false);
    for condition in conditions {
        match condition.strip_prefix("when ") {
            Some(fact) if follows_when => text.extend([" and ", fact]),
            _ if text.is_empty() => text.push_str(condition),
            _ => text.extend([", ", condition]),
        }
        follows_when = condition.starts_with("when ");
    }
    text.extend([if text.is_empty() { "" } else { ", " }, demand]);
    text
}

/// The second of two claims, less the subject and verb that it shares with the first.
fn without_repeat<'t>(first: &str, second: &'t str) -> &'t str {
    let shared = [" must be ", " must have "].into_iter().find_map(|verb| {
        let end = second.find(verb)? + verb.len();
        (first.starts_with(&second[..end]) && first.matches(" must ").count() == 1).then_some(end)
    });
    &second[shared.unwrap_or(0)..]
}

/// Puts the template's first `is` or `has` in the mood.
fn conjugated(template: &str, mood: Mood) -> String {
    let mut start = 0;
    for word in template.as_bytes().split(|&byte| byte == b' ') {
        let end = start + word.len();
        if matches!(word, b"is" | b"has") {
            return [&template[..start], mood.verb(&template[start..end]), &template[end..]].concat();
        }
        start = end + 1;
    }
    if mood.must || mood.negated {
        format!("it {} the case that {template}", mood.verb("is"))
    } else {
        template.into()
    }
}
