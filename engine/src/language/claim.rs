//! Clauses of English, kept in parts so that they can be joined and compared.

use std::fmt;

use super::template::Verb;
use crate::words::{factored, listed};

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

    pub fn verb(self, verb: Verb) -> &'static str {
        let forms = match verb {
            Verb::Is => ["is", "is not", "must be", "must not be"],
            Verb::IsOnly => ["is", "is not", "can be", "cannot be"],
            Verb::Has => ["has", "does not have", "must have", "must not have"],
        };
        forms[usize::from(self.must) * 2 + usize::from(self.negated)]
    }
}

/// A condition as a clause.
#[derive(PartialEq)]
pub(crate) struct Claim {
    /// All that stands before the verb.
    pub subject: String,
    /// Empty for a clause that is taken whole.
    verb: &'static str,
    /// With the space before it.
    rest: String,
    /// Whether it has one subject and one predicate, which it can share with another.
    is_open: bool,
}

impl Claim {
    pub fn new(subject: String, verb: Verb, mood: Mood, rest: String) -> Self {
        Self { subject, verb: mood.verb(verb), rest, is_open: true }
    }

    pub fn whole(text: String) -> Self {
        Self { subject: text, verb: "", rest: String::new(), is_open: false }
    }

    /// With a condition or a quantifier in front.
    pub fn after(self, opening: String) -> Self {
        Self { subject: opening + &self.subject, is_open: false, ..self }
    }

    /// With more text, which no later demand may join.
    pub fn before(self, more: &str) -> Self {
        Self { rest: self.rest + more, is_open: false, ..self }
    }

    /// The same, said of something else.
    pub fn about(self, subject: String) -> Self {
        if self.verb.is_empty() { self } else { Self { subject, ..self } }
    }

    pub fn is_about_having(&self) -> bool {
        self.verb.ends_with("has") || self.verb.ends_with("have")
    }

    /// Claims of which one holds. Those on one subject name it once: "X must be a scalar or a vector".
    pub fn any(claims: Vec<Self>) -> Self {
        Self::listed(claims, "or")
    }

    /// Claims that all hold.
    pub fn all(claims: Vec<Self>) -> Self {
        Self::listed(claims, "and")
    }

    fn listed(mut claims: Vec<Self>, conjunction: &str) -> Self {
        let first = claims.remove(0);
        let is_alike =
            |other: &Self| other.is_open && (&first.subject, first.verb) == (&other.subject, other.verb);
        if !first.is_open || !claims.iter().all(is_alike) {
            let others: String = claims.iter().map(|claim| format!(" {conjunction} {claim}")).collect();
            return if others.is_empty() { first } else { first.before(&others) };
        }
        // "Is not A and is not B" is "is not A or B". The reverse has no short form.
        let conjunction = match (first.verb.contains("not"), conjunction) {
            (true, "and") => "or",
            (true, _) => {
                return first.before(
                    &claims.iter().map(|it| format!(", or {}{}", it.verb, it.rest)).collect::<String>(),
                );
            }
            _ => conjunction,
        };
        let rests: Vec<String> =
            [&first].into_iter().chain(&claims).map(|it| it.rest.trim_start().into()).collect();
        // "The same width as X and the same count as X" is "the same width and count as X".
        let compared = |rest: &String| {
            rest.strip_prefix("the same ")?.split_once(" as ").map(|(a, b)| (a.to_owned(), b.to_owned()))
        };
        let rest = match rests.iter().map(compared).collect::<Option<(Vec<_>, Vec<_>)>>() {
            Some((names, others)) if others.iter().all(|it| *it == others[0]) => {
                format!("the same {} as {}", listed(&names, conjunction), others[0])
            }
            _ => factored(&rests, conjunction),
        };
        Self { rest: format!(" {rest}"), is_open: claims.is_empty(), ..first }
    }

    /// Claims that all hold, with each predicate and then each subject said once.
    pub fn merged(claims: Vec<Self>) -> Vec<Self> {
        let by_predicate =
            grouped(claims, |a, b| (a.verb, &a.rest) == (b.verb, &b.rest)).into_iter().map(|mut group| {
                let mut subjects: Vec<String> = group.iter().map(|it| it.subject.clone()).collect();
                subjects.dedup();
                let first = group.swap_remove(0);
                let verb = match first.verb {
                    _ if subjects.len() == 1 => first.verb,
                    "is" => "are each",
                    "is not" => "are each not",
                    "has" => "each have",
                    "does not have" => "do not have",
                    "must be" => "must each be",
                    "must have" => "must each have",
                    other => other,
                };
                let subjects = listed(&subjects, "and");
                Self { subject: subjects, verb, ..first }
            });
        let by_subject =
            grouped(by_predicate.collect(), |a, b| a.subject == b.subject).into_iter().map(|group| {
                if group.iter().all(|it| it.verb == group[0].verb) {
                    return Self::all(group);
                }
                let predicates: Vec<String> =
                    group.iter().map(|it| format!("{}{}", it.verb, it.rest)).collect();
                Self::whole(format!("{} {}", group[0].subject, predicates.join(", and ")))
            });
        by_subject.collect()
    }
}

/// Puts each open claim with the first that it is alike.
fn grouped(claims: Vec<Claim>, is_alike: impl Fn(&Claim, &Claim) -> bool) -> Vec<Vec<Claim>> {
    let mut groups: Vec<Vec<Claim>> = Vec::new();
    for claim in claims {
        match groups.iter_mut().find(|group| claim.is_open && group[0].is_open && is_alike(&group[0], &claim))
        {
            Some(group) => group.push(claim),
            None => groups.push(vec![claim]),
        }
    }
    groups
}

impl fmt::Display for Claim {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let space = if self.verb.is_empty() || self.subject.is_empty() { "" } else { " " };
        [&self.subject, space, self.verb, &self.rest].into_iter().try_for_each(|part| out.write_str(part))
    }
}
