//! Finds the rules that another tool's message is about.

mod index;
mod message;

use std::collections::HashSet;

pub(crate) use index::Index;
use serde::Serialize;
use spirule_frontend::Error;
use utoipa::ToSchema;

use self::message::Message;
use crate::{Lookup, RuleSummary, current_edition, refuse};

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
}

impl Lookup {
    /// Takes one message, or a log with any number of them.
    pub fn explain(&self, text: &str) -> Result<Explanations, Error> {
        if text.len() > EXPLAINED_BYTES {
            return Err(refuse(format!("a log may have at most {} MiB", EXPLAINED_BYTES >> 20)));
        }
        let mut seen = HashSet::new();
        let mut all = message::find_all(text).into_iter().filter(|message| seen.insert(message.clone()));
        let messages =
            all.by_ref().take(MESSAGES).map(|message| Explanation { rules: self.rank(&message), message });
        Ok(Explanations { messages: messages.collect(), omitted: all.count() })
    }

    /// The rules whose ids the message quotes, or else those that rank best.
    fn rank(&self, text: &str) -> Vec<RuleSummary> {
        let mut seen = HashSet::new();
        let mut rule = |id| self.rulebook.rule(id).filter(|rule| seen.insert(rule.id()));
        let ids =
            text.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).map(|id| id.trim_matches('.'));
        let mut rules: Vec<_> = ids.filter_map(&mut rule).collect();
        if rules.is_empty() {
            let ranked = self.index.get_or_init(|| Index::new(self)).rank(&Message::read(self, text));
            rules.extend(ranked.into_iter().filter_map(rule).take(RULES_PER_MESSAGE));
        }
        rules.into_iter().filter_map(|rule| self.summary(rule, current_edition(rule))).collect()
    }
}
