//! Clauses of English, kept in parts so that they can be joined and compared.

use std::fmt;

use super::template::Verb;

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
    /// Whether it is one positive demand, to which another on the same subject can be added.
    is_open: bool,
}

impl Claim {
    pub fn new(subject: String, verb: Verb, mood: Mood, rest: String) -> Self {
        Self { subject, verb: mood.verb(verb), rest, is_open: mood.must && !mood.negated }
    }

    pub fn whole(text: String) -> Self {
        Self { subject: text, verb: "", rest: String::new(), is_open: false }
    }

    /// With a condition or a quantifier in front.
    pub fn after(self, opening: String) -> Self {
        Self { subject: opening + &self.subject, ..self }
    }

    /// With more text, which no later demand may join.
    pub fn before(self, more: &str) -> Self {
        Self { rest: self.rest + more, is_open: false, ..self }
    }

    /// Two demands on one subject name it once: "X must be a scalar or a vector".
    pub fn joined(self, conjunction: &str, other: Self) -> Self {
        if self.is_open && (&self.subject, self.verb) == (&other.subject, other.verb) {
            return Self { rest: format!("{} {conjunction}{}", self.rest, other.rest), ..other };
        }
        self.before(&format!(" {conjunction} {other}"))
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let space = if self.verb.is_empty() || self.subject.is_empty() { "" } else { " " };
        [&self.subject, space, self.verb, &self.rest].into_iter().try_for_each(|part| out.write_str(part))
    }
}

/// "with X, when A and B, DEMAND".
pub(crate) fn conditioned(trigger: Option<&str>, facts: &[Claim], demand: &str) -> String {
    let facts = facts.iter().map(Claim::to_string).collect::<Vec<_>>();
    let when = (!facts.is_empty()).then(|| format!("when {}", facts.join(" and ")));
    [trigger, when.as_deref(), Some(demand)].into_iter().flatten().collect::<Vec<_>>().join(", ")
}
