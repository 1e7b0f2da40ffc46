//! States what is wrong, with the fact first.

use super::witness::Explainer;
use crate::access::TARGET;
use crate::bucket::Bucket;
use crate::door::Told;
use crate::language::claim::Mood;
use crate::language::english::relation;
use crate::language::idioms::{self, Description, call_of, chained, is_decorated_member, stands_for_value};
use crate::language::noun::{Noun, Part, alternatives, folded};
use crate::language::syntax::{Connective, Operator};
use crate::language::template::{Reading, Verb};
use crate::language::term::{Form, Term, Type};
use crate::words::{either, listed};

/// More alternatives than this go in a note, and more than the second number are left to the rule's own sentence.
const FEW: usize = 4;
const MANY: usize = 16;

impl Explainer<'_> {
    /// For the part of a condition that is not as `wanted`.
    pub fn headline(&self, term: &Term, wanted: bool) -> Told {
        if let Some(description) = idioms::description(term, &|id| self.phrase(id)) {
            return self.misfit(term, description, wanted);
        }
        match &term.form {
            Form::Quantified { .. }
                if let (Some(stages), Some(stage)) = (idioms::stages(term), self.stage(term))
                    && stages.is_of_all == wanted =>
            {
                let fact = format!("{stage} uses {}", self.used(&stages));
                match stages.is_of_all != stages.excludes {
                    true if stages.models.len() <= FEW => {
                        Told::new(format!("{fact}, which is only for {} shaders", either(stages.models)))
                    }
                    has_list => {
                        let allowed = format!("it is only for {} shaders", either(stages.models));
                        let details = Vec::from_iter(has_list.then_some(allowed));
                        Told { details, ..Told::new(format!("{fact}, which that stage cannot use")) }
                    }
                }
            }
            Form::Binary(Operator::Equal, a, b)
                if wanted && idioms::image_operand(a).is_some() && idioms::constant(b).is_some() =>
            {
                Told::new(format!(
                    "{}, but it must be {}",
                    self.statement(a),
                    self.worded(|it| it.compared(b, a.of))
                ))
            }
            Form::Binary(operator, a, b)
                if wanted && let Some(message) = self.wrong_amount(*operator, a, self.taken(b)) =>
            {
                Told::new(message)
            }
            Form::Binary(Operator::GreaterOrEqual, a, b) if wanted && call_of(a, &["version"]).is_some() => {
                Told::new(format!(
                    "the module is SPIR-V {}, but needs to be {} or later",
                    self.shown(a),
                    self.shown(b)
                ))
            }
            Form::Binary(operator, a, b) if !matches!(a.form, Form::Constant(_)) => {
                Told::new(self.comparison(*operator, self.taken(a), self.taken(b), wanted))
            }
            Form::Described { reading: Reading::OneOf(values), arguments, .. } => {
                let subject = &arguments[0];
                let fact = match (self.phrase(subject).as_str(), &self.site.enumerant) {
                    ("the instruction", Some(enumerant)) => {
                        format!("{} has {enumerant}", self.shown(subject))
                    }
                    ("the instruction", None) => format!("the instruction is {}", self.shown(subject)),
                    ("Storage Class", _) if let Some(variable) = self.declared_variable() => {
                        format!("{variable} is in the {} storage class", self.shown(subject))
                    }
                    _ => self.amount(subject).unwrap_or_else(|| self.statement(subject)),
                };
                let unit = if fact.ends_with("-bit components") { "-bit ones" } else { "" };
                let link = match &fact {
                    _ if !wanted => return Told::new(self.refused(&fact)),
                    _ if subject.of == Type::Opcode && fact.contains(" has ") => "which is only for",
                    _ if self.is_hazard => "but the instruction is undefined unless that is",
                    _ if self.amount(subject).is_some() => "but must have",
                    _ if fact.contains(" set to ") => "but it must be",
                    _ if fact.contains(" is in the ") => "but must be in",
                    _ if fact.contains(" points into the ") => "but must point into",
                    _ => "but must be",
                };
                self.not_among(fact, link, values, unit)
            }
            Form::Described { reading: Reading::Has(bits), arguments, .. } => Told::new(match wanted {
                true => format!("{}, but must have {}", self.statement(&arguments[0]), either(bits)),
                false => self.refused(&format!(
                    "{} has {}",
                    self.phrase(&arguments[0]),
                    self.set_bits(&arguments[0], bits)
                )),
            }),
            Form::Described { reading: Reading::Present, arguments, .. } => {
                let (holder, operand) = match &arguments[0].form {
                    Form::Field { name, instruction, .. } => {
                        (self.worded(|it| it.owner(instruction)), name.clone())
                    }
                    _ => (
                        self.site.label.clone(),
                        self.worded(|it| it.naming(&|_| None).phrase(&arguments[0])),
                    ),
                };
                let operand = operand.trim_start_matches("the ").trim_end_matches(" operand");
                Told::new(match wanted {
                    true => format!("{holder} has no {operand} operand, but needs one here"),
                    false => self.refused(&format!("{holder} has the operand {operand}")),
                })
            }
            Form::Constant(_) => Told::new(format!("{} is not allowed here", self.site.subject())),
            _ => Told::new(self.unmet(term, wanted)),
        }
    }

    /// The name of the variable that the instruction declares.
    fn declared_variable(&self) -> Option<String> {
        let result = self.frame.borrow().instruction?.result()?;
        self.is_variable(result).then(|| self.context.name(result))
    }

    /// A fact that must not hold.
    fn refused(&self, fact: &str) -> String {
        let verdict = if self.is_hazard { "leaves the instruction undefined" } else { "is not allowed here" };
        format!("{fact}, which {verdict}")
    }

    /// A fact, and the values that would do in its place.
    fn not_among(&self, fact: String, link: &str, values: &[String], unit: &str) -> Told {
        let are_numbers = values.iter().all(|value| value.parse::<u32>().is_ok());
        if values.len() <= FEW || are_numbers {
            return Told::new(format!("{fact}, {link} {}{unit}", either(values)));
        }
        let verb =
            ["but it ", "but ", "which "].iter().find_map(|start| link.strip_prefix(start)).unwrap_or(link);
        let allowed = format!("it {verb} {}{unit}", either(values));
        Told {
            details: Vec::from_iter((values.len() <= MANY && !self.is_hazard).then_some(allowed)),
            ..Told::new(self.refused(&fact))
        }
    }

    /// An id that is not what a pattern asks for, or is what one forbids.
    fn misfit(&self, term: &Term, Description { id, nouns }: Description, wanted: bool) -> Told {
        let is_target = id.is_none() && matches!(self.site.bucket, Bucket::Decoration(_));
        let id = id
            .cloned()
            .unwrap_or_else(|| Form::Variable { name: "Target".into(), slot: TARGET }.typed(Type::Id));
        let (subject, nouns) = (self.phrase(&id), folded(&nouns));
        let asks = |part| nouns.iter().any(|noun: &Noun| !noun.part(part).is_empty());
        let asks_type = nouns.iter().any(|noun| !noun.is_only(Part::Origin) && !noun.is_only(Part::Quality));
        let reads_definition = asks(Part::Origin) || term.summary.reads_definition;
        let is_member =
            self.frame.borrow().subject()[crate::access::MEMBER].is_some() && mentions_member(term);
        let found = match self.origin(&id) {
            _ if is_member => "a member of a structure".into(),
            _ if !wanted && !asks_type && !asks(Part::Origin) && nouns.len() == 1 => alternatives(&nouns),
            origin if origin == "a type" && stands_for_value(&id) && !asks(Part::Origin) && !is_target => {
                format!("a type ({})", self.found(&id))
            }
            origin if origin == "a type" && !asks(Part::Origin) && (asks_type || !is_target) => {
                self.found(&id)
            }
            origin if reads_definition && (!asks_type || self.found(&id) == origin) => origin,
            origin if reads_definition && origin == "a type" => format!("a type ({})", self.found(&id)),
            origin if reads_definition => format!("{} from {origin}", self.found(&id)),
            _ => self.found(&id),
        };
        let (fact, verb) = match self.site.subject() {
            decoration if is_target && is_member => (format!("{decoration} decorates {found}"), "decorate"),
            decoration if is_target => {
                (format!("{decoration} decorates {}, {found}", self.shown(&id)), "decorate")
            }
            _ => self.is_or_points(&id, &found),
        };
        let expected = alternatives(&nouns);
        let choices: usize = nouns
            .iter()
            .map(|it| it.part(Part::Origin).len().max(it.part(Part::Shape).len() / 2).max(1))
            .sum();
        match wanted {
            false => Told::new(self.refused(&fact)),
            true if self.is_hazard => {
                Told::new(format!("{subject} is not {expected}, which leaves the instruction undefined"))
            }
            true if choices > FEW => {
                let details = Vec::from_iter((choices <= MANY).then(|| format!("it must {verb} {expected}")));
                Told { details, ..Told::new(self.refused(&fact)) }
            }
            true => match expected.starts_with('a') || verb == "be" {
                true => Told::new(format!("{fact}, but must {verb} {expected}")),
                false => Told::new(format!("{subject} is {found}, but must be {expected}")),
            },
        }
    }

    fn comparison(&self, operator: Operator, a: &Term, b: &Term, wanted: bool) -> String {
        let (mood, relation) = relation(operator, Mood { must: !self.is_hazard, negated: !wanted });
        let by_name = a.of == Type::Id && b.of == Type::Id;
        let [found, other] = match (self.id(a), self.id(b)) {
            _ if by_name => [self.shown(a), self.shown(b)],
            (Some(x), Some(y)) if !mood.negated && self.context.look_alike(x, y) => {
                self.context.contrast(x, y)
            }
            _ => [self.found(a), self.found(b)],
        };
        if let Some(id) = idioms::same_import(a, b).filter(|_| !mood.negated) {
            let id = self.phrase(id);
            return format!(
                "{id} is from the import {found}, but must be from {other}, as this instruction is"
            );
        }
        let same = idioms::same_attribute(a, b).filter(|_| relation.is_empty());
        let (subject, mut demand) = match &same {
            Some((name, a, b)) if name == "type" => {
                (self.phrase(a), format!("{} the same type as {}", mood.verb(Verb::Has), self.phrase(b)))
            }
            Some((_, _, b)) if !mood.negated => (
                self.phrase(a),
                format!("{} that of {}", if mood.must { "must match" } else { "matches" }, self.phrase(b)),
            ),
            _ => (
                self.phrase(a),
                format!("{}{relation} {}", mood.verb(Verb::Is), self.worded(|it| it.compared(b, a.of))),
            ),
        };
        let is_said = idioms::constant(b).is_some()
            || ends_with_word(&demand, &other)
            || mood.negated && relation.is_empty();
        if !is_said && self.value(b).is_some() {
            demand += &format!(", which is {other}");
        }
        let fact = format!("{subject} is {found}");
        match self.is_hazard {
            _ if mood.negated && relation.is_empty() && by_name => {
                self.refused(&format!("{subject} is the same as {}", self.phrase(b)))
            }
            _ if mood.negated && relation.is_empty() && idioms::constant(b).is_some() => self.refused(&fact),
            true => format!("{fact}, but the instruction is undefined unless it {demand}"),
            false if !mood.negated && same.is_none() && call_of(a, &["pointee"]).is_some() => {
                format!(
                    "{}, but {}",
                    self.is_or_points(a, &found).0,
                    demand.replacen("must be", "must point to", 1)
                )
            }
            false if ends_with_word(&subject, &found) => format!("{subject} {demand}"),
            false => format!("{fact}, but {demand}"),
        }
    }

    /// Any other condition: that it does not hold, or that it does.
    fn unmet(&self, term: &Term, wanted: bool) -> String {
        let claim = |mood| self.worded(|phraser| phraser.claim(term, mood));
        let fact = claim(Mood { must: false, negated: wanted });
        let mut evidence = Vec::new();
        self.gather(term, &mut evidence);
        let is_simple = !matches!(term.form, Form::Quantified { .. } | Form::If(_))
            && chained(term, Connective::Or).iter().all(|part| {
                !matches!(part.form, Form::Logic(..))
                    && self.worded(|it| it.claim(part, Mood::FACT)).subject == fact.subject
            });
        match () {
            _ if !wanted || self.is_hazard => self.refused(&fact.to_string()),
            _ if is_simple
                && ["the module", "the device"].contains(&fact.subject.as_str())
                && fact.is_about_having() =>
            {
                let owner = fact.subject.clone();
                let needed = claim(Mood::FACT).about(String::new()).to_string();
                let needed = needed.trim_start_matches("has ");
                match self.site.subject() {
                    "the module" | "OpCapability" | "OpExtension" => {
                        format!("{owner} lacks {needed}, which is needed here")
                    }
                    subject => format!("{subject} needs {needed} here, which {owner} lacks"),
                }
            }
            _ if is_simple && tells_apart(&evidence) => format!("{fact}: {}", listed(&evidence, "and")),
            _ if is_simple => {
                let (subject, wanted) = (&fact.subject, claim(Mood::FACT).about(String::new()).to_string());
                let needs = self.site.enumerant.as_ref().filter(|name| !subject.contains(*name));
                let which = needs.map(|name| format!(", which {name} needs")).unwrap_or_default();
                match (wanted.strip_prefix("is decorated with "), wanted.strip_prefix("has ")) {
                    (Some(decoration), _) => format!("{subject} lacks the decoration {decoration}{which}"),
                    (_, Some(what)) => format!("{subject} lacks {what}{which}"),
                    _ => claim(Mood::MUST).to_string(),
                }
            }
            _ if evidence.is_empty() => claim(Mood::MUST).to_string(),
            _ => format!("{}, but {}", listed(&evidence, "and"), claim(Mood::MUST)),
        }
    }

    /// What the values that a condition turns on are in this module.
    fn gather(&self, term: &Term, evidence: &mut Vec<String>) {
        const MOST: usize = 3;
        let parts: Vec<&Term> = match &term.form {
            Form::Quantified { .. } => return,
            _ if term.of != Type::Truth => {
                let is_shown =
                    !term.is_list && idioms::constant(term).is_none() && term.of != Type::Instruction;
                if is_shown && self.value(term).is_some() {
                    let fact = self.statement(term);
                    evidence.extend((!evidence.contains(&fact) && evidence.len() < MOST).then_some(fact));
                }
                return;
            }
            // What these find says no more than that they are false.
            Form::Described { reading: Reading::Present | Reading::Known, .. } => return,
            _ if call_of(term, &["decorated", "member_decorated", "has_member_with"]).is_some() => return,
            Form::Described { arguments, .. } => arguments.iter().collect(),
            form => form.children(),
        };
        parts.into_iter().for_each(|part| self.gather(part, evidence));
    }
}

/// Whether a description asks if the decoration is on a member.
fn mentions_member(term: &Term) -> bool {
    match &term.form {
        Form::Described { reading: Reading::Present, arguments, .. } => is_decorated_member(&arguments[0]),
        Form::Logic(_, a, b) => mentions_member(a) || mentions_member(b),
        _ => false,
    }
}

fn ends_with_word(text: &str, word: &str) -> bool {
    text.rsplit(' ').next() == Some(word)
}

/// Whether these facts say different things of their subjects.
fn tells_apart(facts: &[String]) -> bool {
    let predicate = |fact: &String| fact.split_once(" is ").map(|(_, rest)| rest.to_owned());
    facts.iter().any(|fact| predicate(fact) != predicate(&facts[0]))
}
