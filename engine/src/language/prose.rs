//! Prints a whole check as sentences, saying as much as it can in each.

use super::check::Step;
use super::claim::{Claim, Mood};
use super::english::Phraser;
use super::idioms::{self, attribute, bare, call_of, chained, constant, simplified};
use super::noun::{Noun, Part, alternatives};
use super::syntax::{Connective, Operator};
use super::template::{Reading, Verb};
use super::term::{Form, Term};
use crate::bucket::Bucket;
use crate::words::{capitalized, either, listed};

/// Demands that hold under the same conditions.
struct Passage {
    conditions: Vec<Term>,
    demands: Vec<Term>,
    is_hazard: bool,
}

/// One thing that is said, before it is put into words.
enum Said {
    /// The id with this name is one of these.
    Described(String, Vec<Noun>),
    Other(Claim),
}

impl Phraser<'_> {
    pub fn check(self, steps: &[Step]) -> String {
        let (mut conditions, mut passages, mut sentences) = (Vec::new(), Vec::<Passage>::new(), Vec::new());
        let is_in_instructions =
            self.site().is_some_and(|it| it.enumerant.is_some() && matches!(it.bucket, Bucket::Opcode(_)));
        for step in steps.iter().skip(self.site().map_or(0, |site| site.guard.iter().count())) {
            match step {
                // An enumerant's check runs in many instructions, so which one it is stays worth saying.
                Step::When(condition) if is_in_instructions => conditions.push(condition.clone()),
                Step::When(condition) => match simplified(condition) {
                    never if constant(&never) == Some(0) => break,
                    open => conditions.extend(constant(&open).is_none().then_some(open)),
                },
                Step::Clause { grade, condition, .. } => {
                    let (demand, is_hazard) = (simplified(condition), grade.is_hazard());
                    let is_new = |last: &Passage| {
                        (last.conditions.len(), last.is_hazard) != (conditions.len(), is_hazard)
                    };
                    if passages.last().is_none_or(is_new) {
                        passages.push(Passage {
                            conditions: conditions.clone(),
                            demands: Vec::new(),
                            is_hazard,
                        });
                    }
                    if let Some(passage) = passages.last_mut().filter(|_| constant(&demand) != Some(1)) {
                        passage.demands.push(demand);
                    }
                }
                Step::Native { english, .. } => sentences.push(english.clone()),
                Step::Allow(condition) => sentences.push(self.allowance(condition)),
            }
        }
        sentences.splice(..0, passages.iter().flat_map(|passage| self.passage(passage)));
        sentences.dedup();
        sentences.join(" ")
    }

    /// The end of a sentence that names the rules which it amends.
    fn allowance(self, condition: &Term) -> String {
        let condition = simplified(condition);
        match &self.all(std::slice::from_ref(&condition), Mood::FACT)[..] {
            _ if constant(&condition).is_some() => "every case is allowed.".into(),
            [fact] if fact.matches(" is ").count() == 1 && !fact.contains("module") => {
                format!("{}.", fact.replace(" is used only", " is used").replace(" is ", " may be "))
            }
            facts => format!("a module is also valid if {}.", listed(facts, "and")),
        }
    }

    fn passage(self, Passage { conditions, demands, is_hazard }: &Passage) -> Vec<String> {
        let (facts, mut demands) = (self.all(conditions, Mood::FACT), self.all(demands, Mood::MUST));
        // A condition or a consequence must be seen to go with every demand.
        if !demands.is_empty() && (!facts.is_empty() || *is_hazard) {
            demands = vec![demands.join(", and ")];
        }
        let sentence = |demand: String| {
            let when =
                if facts.is_empty() { String::new() } else { format!("when {}, ", listed(&facts, "and")) };
            let text = format!(
                "{when}{demand}{}.",
                if *is_hazard { ", or else the outcome is undefined" } else { "" }
            );
            match self.site().and_then(|site| site.enumerant.as_deref()).filter(|name| !text.contains(name)) {
                Some(enumerant) => format!("With {enumerant}, {text}"),
                None => capitalized(&text),
            }
        };
        demands.into_iter().map(sentence).collect()
    }

    /// Conditions that all hold, in as few clauses as can say them.
    fn all(self, conditions: &[Term], mood: Mood) -> Vec<String> {
        let mut said: Vec<Said> = Vec::new();
        let parts: Vec<&Term> = conditions.iter().flat_map(|it| chained(it, Connective::And)).collect();
        let names_target =
            |part: &&Term| idioms::description(part, &|id| self.phrase(id)).is_some_and(|it| it.id.is_none());
        for part in parts.iter().filter(|it| !(excludes_members(it) && parts.iter().any(names_target))) {
            if !said.iter_mut().any(|known| self.absorb(known, part)) {
                said.push(match idioms::description(part, &|id| self.phrase(id)) {
                    Some(it) => Said::Described(self.described(it.id), it.nouns),
                    None => Said::Other(self.claim(part, mood)),
                });
            }
        }
        let claims = said.into_iter().map(|it| match it {
            Said::Described(name, nouns) => {
                // "Pointer must be a pointer" would read as saying nothing.
                let what = format!(" {}", alternatives(&nouns));
                let is_namesake = what.split(' ').skip(2).eq(name.to_lowercase().split(' '));
                Claim::new(
                    if is_namesake { format!("the {name} operand") } else { name },
                    Verb::Is,
                    mood,
                    what,
                )
            }
            Said::Other(claim) => claim,
        });
        Claim::merged(claims.collect()).iter().map(Claim::to_string).collect()
    }

    /// Makes a condition part of an id's description, if it is about that id.
    fn absorb(self, known: &mut Said, condition: &Term) -> bool {
        let Said::Described(name, nouns) = known else { return false };
        let more = self.more_of(name, nouns, condition).and_then(|more| Noun::all_of(nouns, &more));
        more.map(|all| *nouns = all).is_some()
    }

    /// What a condition adds to the description of the id with this name.
    fn more_of(self, name: &str, known: &[Noun], condition: &Term) -> Option<Vec<Noun>> {
        let is_it = |id: &Term| self.phrase(bare(id)) == name;
        let is_variable = known.iter().all(|noun| !noun.part(Part::Origin).is_empty());
        let refinement = || idioms::outside_storage(condition).filter(|_| is_variable);
        let described = idioms::description(condition, &|id| self.phrase(id)).or_else(refinement);
        if let Some(it) = &described {
            if self.described(it.id) == name {
                return Some(it.nouns.clone());
            }
            if it.id.and_then(|id| call_of(id, &["component"])).is_some_and(|of| is_it(&of[0])) {
                let is_shaped = known.iter().all(|noun| !noun.part(Part::Shape).is_empty());
                return it
                    .nouns
                    .iter()
                    .map(|noun| noun.clone().of_components().filter(|_| is_shaped))
                    .collect();
            }
        }
        if let [noun] = known
            && let Some(inner) = self.more_inside(name, noun, condition)
        {
            return Some(vec![Noun::holding(inner)]);
        }
        let (subject, values) = match &condition.form {
            Form::Described { reading: Reading::OneOf(values), arguments, .. } => {
                (&arguments[0], Some(values.clone()))
            }
            Form::Binary(Operator::Equal, a, b) if constant(b).is_some() => {
                (a, Some(vec![self.compared(b, a.of)]))
            }
            Form::Described { reading: Reading::Matches(_) | Reading::Present, arguments, .. } => {
                (&arguments[0], None)
            }
            _ => return None,
        };
        let part = [("width", Part::Width), ("count", Part::Count), ("storage", Part::Storage)]
            .into_iter()
            .find(|(primitive, _)| call_of(subject, &[primitive]).is_some_and(|of| is_it(&of[0])));
        let has_noun = known
            .iter()
            .all(|noun| !noun.part(Part::Shape).is_empty() || !noun.part(Part::Origin).is_empty());
        if let (Some((_, part)), Some(values)) = (part, values.clone()) {
            let is_shaped = known.iter().all(|noun| !noun.part(Part::Shape).is_empty());
            return (is_shaped || part == Part::Storage && has_noun).then(|| vec![Noun::of(part, values)]);
        }
        let attribute = match &subject.form {
            Form::Field { name: field, instruction, .. } if self.owner(instruction) == name => field.clone(),
            _ => attribute(subject).filter(|(_, of)| is_it(of))?.0,
        };
        let clause = match self.claim(condition, Mood::FACT) {
            _ if let Some(values) = values => format!("{attribute} is {}", either(&values)),
            claim => claim.about(attribute).to_string(),
        };
        has_noun.then(|| vec![Noun::whose(clause)])
    }

    /// What a condition adds to the description of what a pointer, an array or a matrix holds.
    fn more_inside(self, name: &str, noun: &Noun, condition: &Term) -> Option<Vec<Noun>> {
        let inner = match noun.part(Part::Shape) {
            [shape] if shape == "pointer" => format!("the type that {name} points to"),
            [shape] if shape == "array" || shape == "matrix" => format!("the element type of {name}"),
            _ => return None,
        };
        match &condition.form {
            Form::Binary(Operator::Equal, a, b) if noun.inner.is_empty() && self.phrase(a) == inner => {
                let is_pointer = noun.part(Part::Shape) == ["pointer"];
                is_pointer.then(|| vec![Noun::of(Part::Quality, vec![self.phrase(b)])])
            }
            _ if noun.inner.is_empty() => {
                let it = idioms::description(condition, &|id| self.phrase(id))?;
                (self.described(it.id) == inner).then_some(it.nouns)
            }
            _ => self.more_of(&inner, &noun.inner, condition),
        }
    }
}

/// That a decoration is not on a member goes without saying, beside what its target must be.
fn excludes_members(condition: &Term) -> bool {
    let Form::Not(inner) = &condition.form else { return false };
    matches!(&inner.form, Form::Described { reading: Reading::Present, arguments, .. } if idioms::is_decorated_member(&arguments[0]))
}
