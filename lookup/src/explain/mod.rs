//! Finds the rules that another tool's message is about.

mod entry;
mod index;
mod log;
mod message;
mod operands;
mod terms;

use std::collections::HashSet;

pub(crate) use index::Index;
use serde::Serialize;
use spirule_frontend::Error;
use utoipa::ToSchema;

use self::message::Message;
use crate::{Lookup, Query, RuleSummary, current_edition, refuse};

/// The longest log that is read.
const EXPLAINED_BYTES: usize = 16 << 20;
const MESSAGES: usize = 200;
const RULES_PER_MESSAGE: usize = 3;

#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Explanations {
    pub messages: Vec<Explanation>,
    /// How many more messages the text holds.
    pub omitted: usize,
}

#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Explanation {
    pub message: String,
    /// The likeliest first; empty where nothing matches.
    pub rules: Vec<RuleSummary>,
    /// False where the message quotes the rules' ids.
    pub is_guess: bool,
}

impl Lookup {
    /// Takes one message, or a log with any number of them.
    pub fn explain(&self, text: &str) -> Result<Explanations, Error> {
        self.explain_among(text, None)
    }

    /// With only the rules that a query finds.
    pub fn explain_among(&self, text: &str, filters: Option<&Query>) -> Result<Explanations, Error> {
        if text.len() > EXPLAINED_BYTES {
            return Err(refuse(format!("a log may have at most {} MiB", EXPLAINED_BYTES >> 20)));
        }
        let among = filters.map(|query| self.matches(query)).transpose()?;
        let among: Option<HashSet<_>> =
            among.map(|rules| rules.into_iter().map(|(rule, _)| rule.id()).collect());
        let is_wanted = |id: &str| among.as_ref().is_none_or(|ids| ids.contains(id));
        let mut seen = HashSet::new();
        let mut all = log::messages(text).into_iter().filter(|message| seen.insert(message.clone()));
        let messages = all.by_ref().take(MESSAGES).map(|message| self.explanation(message, &is_wanted));
        Ok(Explanations { messages: messages.collect(), omitted: all.count() })
    }

    /// The rules whose ids the message quotes, or else those that rank best.
    fn explanation(&self, message: String, is_wanted: &dyn Fn(&str) -> bool) -> Explanation {
        let words = message.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c));
        let quoted =
            words.filter_map(|word| self.rulebook.rule(word.trim_matches('.'))).map(|rule| rule.id());
        // Around any message of spirv-val, a validation layer quotes a VUID that only says that `pCode` must be valid.
        let is_wrapped = log::unwrapped(&message).is_some();
        let mut ids: Vec<_> = quoted.filter(|id| !(is_wrapped && id.contains("-pCode-"))).collect();
        let is_guess = ids.is_empty();
        if is_guess {
            ids = self.index.get_or_init(|| Index::new(self)).rank(&Message::read(self, &message));
        }
        let mut seen = HashSet::new();
        let ids = ids.into_iter().filter(|id| is_wanted(id) && seen.insert(*id));
        let rules = ids
            .filter_map(|id| self.rulebook.rule(id))
            .filter_map(|rule| self.summary(rule, current_edition(rule)));
        Explanation {
            rules: rules.take(if is_guess { RULES_PER_MESSAGE } else { usize::MAX }).collect(),
            is_guess,
            message,
        }
    }
}
