//! Prints terms as English.

use spirule_spirv::Grammar;

use super::claim::{Claim, Mood};
use super::idioms::{self, Stages, bare, call_of, chained, is_decorated_member};
use super::names;
use super::noun::alternatives;
use super::site::Site;
use super::syntax::{Connective, Operator, Quantifier};
use super::template::{self, Reading, Verb};
use super::term::{Form, Term, Type};
use crate::access::{DATA_TYPE, TARGET, VARIABLE};
use crate::bucket::Bucket;
use crate::words::either;

/// Gives operands and variables the names that they have in one module.
pub(crate) type Naming<'a> = &'a dyn Fn(&Term) -> Option<String>;

#[derive(Clone, Copy)]
pub(crate) struct Phraser<'a> {
    grammar: &'a Grammar,
    site: Option<&'a Site>,
    naming: Naming<'a>,
}

impl<'a> Phraser<'a> {
    pub fn new(grammar: &'a Grammar) -> Self {
        Self { grammar, site: None, naming: &|_| None }
    }

    /// Calls the instruction or the enumerant of this site by its name.
    pub fn at(self, site: &'a Site) -> Self {
        Self { site: Some(site), ..self }
    }

    pub fn naming(self, naming: Naming<'a>) -> Self {
        Self { naming, ..self }
    }

    pub fn site(self) -> Option<&'a Site> {
        self.site
    }

    /// What the check is about.
    pub fn subject(self) -> &'a str {
        self.site.map_or("the instruction", Site::subject)
    }

    pub fn claim(self, term: &Term, mood: Mood) -> Claim {
        let fact = |term| self.claim(term, Mood::FACT);
        let is = |subject, mood, rest| Claim::new(self.phrase(subject), Verb::Is, mood, rest);
        if let Some(it) = idioms::description(term, &|id| self.phrase(id)) {
            return Claim::new(
                self.described(it.id),
                Verb::Is,
                mood,
                format!(" {}", alternatives(&it.nouns)),
            );
        }
        match &term.form {
            Form::Not(inner) => self.claim(inner, mood.opposite()),
            Form::Logic(Connective::Implies, a, b) if mood.negated => {
                Claim::all(vec![self.claim(a, mood.opposite()), self.claim(b, mood)])
            }
            Form::Logic(Connective::Implies, a, b) => self.claim(b, mood).after(format!("if {}, ", fact(a))),
            Form::Logic(connective, ..) => {
                let side = |side: &Term| match &side.form {
                    Form::Logic(..) => Claim::whole(format!("({})", self.claim(side, mood))),
                    _ => self.claim(side, mood),
                };
                let sides = chained(term, *connective).into_iter().map(side).collect();
                if (*connective == Connective::And) != mood.negated {
                    Claim::all(sides)
                } else {
                    Claim::any(sides)
                }
            }
            Form::If([condition, a, b]) => {
                let then = self.claim(a, mood).after(format!("if {}, ", fact(condition)));
                then.before(&format!("; otherwise {}", self.claim(b, mood)))
            }
            Form::Binary(operator, a, b) => self.comparison(*operator, a, b, mood),
            Form::Quantified { .. } if let Some(stages) = idioms::stages(term) => self.stages(stages, mood),
            Form::Quantified { quantifier, name, slot, list, body } => {
                let is_each = (*quantifier == Quantifier::All) != mood.negated;
                self.quantified(if is_each { "each" } else { "some" }, (name, *slot), list, body, mood)
            }
            Form::Call(primitive, arguments) => {
                self.conjugated(primitive.signature().english, arguments, mood)
            }
            Form::Described { reading: Reading::Template(template), arguments, .. } => {
                self.conjugated(template, arguments, mood)
            }
            Form::Described { reading: Reading::OneOf(values), arguments, .. } => {
                match self
                    .site
                    .and_then(|site| site.enumerant.as_ref())
                    .filter(|_| arguments[0].of == Type::Opcode)
                {
                    Some(enumerant) if mood.must && self.phrase(&arguments[0]) == "the instruction" => {
                        let only = if mood.negated { "" } else { " only" };
                        Claim::new(
                            enumerant.clone(),
                            Verb::IsOnly,
                            mood,
                            format!(" used{only} with {}", either(values)),
                        )
                    }
                    _ => self.equality(&arguments[0], &either(values), mood),
                }
            }
            Form::Described { reading: Reading::Has(bits), arguments, .. } => {
                Claim::new(self.phrase(&arguments[0]), Verb::Has, mood, format!(" {}", either(bits)))
            }
            Form::Described { reading: Reading::Present, arguments, .. } => {
                is(&arguments[0], mood, " given".into())
            }
            Form::Described { reading: Reading::Known, arguments, .. } => {
                is(&arguments[0], mood, " known".into())
            }
            Form::Constant(value) => {
                let mood = Mood { negated: (*value != 0) == mood.negated, ..mood };
                Claim::new(self.subject().into(), Verb::IsOnly, mood, " used".into())
            }
            _ => is(term, mood, " true".into()),
        }
    }

    /// The id of a [`Description`](idioms::Description).
    pub fn described(self, id: Option<&Term>) -> String {
        self.phrase(
            &id.cloned()
                .unwrap_or_else(|| Form::Variable { name: "Target".into(), slot: TARGET }.typed(Type::Id)),
        )
    }

    fn comparison(self, operator: Operator, a: &Term, b: &Term, mood: Mood) -> Claim {
        let (mood, relation) = relation(operator, mood);
        if let Some(other) = idioms::same_import(a, b) {
            let rest = format!(" from the same OpExtInstImport as {}", self.subject());
            return Claim::new(self.owner(other), Verb::Is, mood, rest);
        }
        match idioms::same_attribute(a, b).filter(|_| relation.is_empty()) {
            Some((name, a, b)) => {
                let [a, b] = [a, b].map(|it| match self.phrase(it) {
                    result if result == "Result Type" && name == "type" => "the result".into(),
                    other => other,
                });
                Claim::new(a, Verb::Has, mood, format!(" the same {name} as {b}"))
            }
            None if relation.is_empty() && idioms::constant(b).is_some() => {
                self.equality(a, &self.compared(b, a.of), mood)
            }
            None => match (&a.form, &b.form) {
                (Form::Field { name, instruction, .. }, Form::Operand { name: own, .. }) if name == own => {
                    Claim::new(
                        self.owner(instruction),
                        Verb::Has,
                        mood,
                        format!(" the same {name} as {}", self.subject()),
                    )
                }
                _ => {
                    let relation =
                        if relation.is_empty() && a.of == Type::Integer { " equal to" } else { relation };
                    Claim::new(
                        self.phrase(a),
                        Verb::Is,
                        mood,
                        format!("{relation} {}", self.compared(b, a.of)),
                    )
                }
            },
        }
    }

    /// "Width is 32", or of an image, "Image has Dim set to 2D".
    pub fn equality(self, term: &Term, value: &str, mood: Mood) -> Claim {
        match idioms::image_operand(term) {
            Some((name, image)) => {
                Claim::new(self.owner(image), Verb::Has, mood, format!(" {name} set to {value}"))
            }
            None => Claim::new(self.phrase(term), Verb::Is, mood, format!(" {value}")),
        }
    }

    fn stages(self, Stages { used, models, is_of_all, excludes }: Stages, mood: Mood) -> Claim {
        // That all have one of the models is that none has another.
        let is_about_others = is_of_all != excludes;
        let (place, negated) = match (is_about_others, is_of_all != mood.negated) {
            (true, true) => ("only in", false),
            (true, false) => ("outside", false),
            (false, is_none) => ("in", is_none),
        };
        let subject = used.map_or(self.subject().into(), |id| self.phrase(id));
        let verb = if is_about_others || negated { Verb::IsOnly } else { Verb::Is };
        Claim::new(
            subject,
            verb,
            Mood { negated, ..mood },
            format!(" used {place} the {} execution model", either(models)),
        )
    }

    /// "Each Index operand must be…" where the body is about the item, and else "for each…, …".
    fn quantified(
        self,
        which: &str,
        (name, slot): (&str, usize),
        list: &Term,
        body: &Term,
        mood: Mood,
    ) -> Claim {
        if call_of(list, &["components"]).is_some() {
            return self.claim(body, mood);
        }
        let item = match &list.form {
            Form::Call(primitive, _) if primitive.signature().item.is_some() => {
                format!(
                    "{which} {}",
                    self.ranging("", list)
                        .replace("  ", " ")
                        .replace("uses it", &format!("uses {}", self.subject()))
                )
            }
            Form::Operand { name, .. } => format!("{which} {name} operand"),
            _ => format!("{which} of {}", self.phrase(list)),
        };
        let naming = |term: &Term| match term.form {
            Form::Variable { slot: its, .. } if its == slot => Some(item.clone()),
            _ => (self.naming)(term),
        };
        let claim = Phraser { naming: &naming, ..self }.claim(body, mood);
        if claim.subject.ends_with(&item) && claim.to_string().matches(&item).count() == 1 {
            claim.before("")
        } else {
            self.claim(body, mood).after(format!("for {which} {}, ", self.ranging(name, list)))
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
            Form::Variable { slot: TARGET | VARIABLE | DATA_TYPE, .. }
                if let Some(name) = self.decorated(term, "") =>
            {
                name
            }
            Form::Operand { name, .. } | Form::Variable { name, .. } => name.clone(),
            Form::Described { reading: Reading::Cast, value, .. } => {
                self.phrase(idioms::valued(value).unwrap_or(value))
            }
            Form::Call(primitive, _) if primitive.name() == "this" => {
                self.site.map_or("the instruction", |it| &it.label).into()
            }
            _ if term.of == Type::Truth => format!("whether {}", self.claim(term, Mood::FACT)),
            // "The base type of X" needs no word of the pointer that holds it.
            _ if let Some([held]) =
                call_of(term, &["innermost"]).and_then(|of| call_of(&of[0], &["pointee", "data_type"])) =>
            {
                format!("the base type of {}", self.phrase(held))
            }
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
            Form::Length(list) if matches!(&list.form, Form::Operand { name, .. } if name.ends_with('s')) => {
                format!("the number of {}", self.phrase(list))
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

    /// "The Dim of Image" says as much as "the Dim of the image type of the type of Image".
    pub fn owner(self, term: &Term) -> String {
        match idioms::attribute(bare(term)) {
            Some((name, of)) if name == "image type" || name == "base type" => self.owner(of),
            _ => self.phrase(call_of(bare(term), &["pointee", "data_type"]).map_or(bare(term), |of| &of[0])),
        }
    }

    /// What a decoration or a built-in is on. `id` is empty, or its name after a space.
    pub fn decorated(self, variable: &Term, id: &str) -> Option<String> {
        let (Form::Variable { slot, .. }, site) = (&variable.form, self.site?) else { return None };
        Some(match (*slot, site.bucket) {
            (DATA_TYPE, _) => format!("the declared type of {}", site.label),
            (TARGET, Bucket::Decoration(_)) => format!("the target{id} of {}", site.label),
            (TARGET, _) => format!("the {} built-in{id}", site.label),
            _ => format!("the {} variable{id}", site.label),
        })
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
