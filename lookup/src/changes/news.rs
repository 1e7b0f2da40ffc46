//! What changed in all documents since a day.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;
use spirule_engine::Document;
use spirule_formats::inert_line;
use spirule_frontend::Error;
use utoipa::ToSchema;

use super::dates::{is_day, published};
use super::publish::atom;
use super::{Changes, Effect, Interest};
use crate::{Issue, Lookup, refuse};

#[derive(Debug, Clone, Serialize, ToSchema)]
#[non_exhaustive]
pub struct News {
    pub since: String,
    /// From each document's last edition before that day to its newest. The latest come first.
    pub documents: Vec<Changes>,
}

impl Lookup {
    /// `since` is `YYYY-MM-DD`.
    pub fn news(&self, since: &str, interest: &Interest, effect: Option<Effect>) -> Result<News, Error> {
        if !is_day(since) {
            return Err(refuse(format!("{since:?} is not a date of the form YYYY-MM-DD")));
        }
        let is_narrow = interest.is_narrow() || effect.is_some();
        let documents = self.documents().into_iter().filter(|it| interest.takes_document(*it));
        let changed = documents.filter_map(|document| self.since(document, since));
        let mut documents: Vec<_> =
            changed.map(|changes| self.narrowed(changes, interest).only(effect)).collect();
        documents.retain(|it| {
            !it.changes.is_empty()
                || !is_narrow
                || it.is_new() && effect.is_none() && interest.names(&it.document)
        });
        documents.sort_by(|a, b| b.date.cmp(&a.date));
        Ok(News { since: since.into(), documents })
    }

    fn since(&self, document: Document, since: &str) -> Option<Changes> {
        let dated =
            || document.editions().enumerate().filter_map(|(position, it)| Some((published(it)?, position)));
        let (_, position) = dated().max().filter(|(day, _)| &day[..] >= since)?;
        let before = dated().filter(|(day, _)| &day[..] < since).max();
        Some(self.up_to(before.map(|(_, position)| position), Issue { document, position }))
    }

    /// With no earlier edition, the whole document is new.
    pub(super) fn up_to(&self, from: Option<usize>, to: Issue) -> Changes {
        match from {
            Some(position) => self.between([Issue { position, ..to }, to]),
            None => self.unchanged("", to),
        }
    }
}

impl News {
    pub fn markdown(&self) -> String {
        self.documents.iter().map(Changes::markdown).collect::<Vec<_>>().join("\n")
    }

    pub fn atom(&self) -> String {
        atom(&format!("all documents since {}", self.since), &self.documents)
    }
}

impl Display for News {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.documents.iter().try_for_each(|changes| writeln!(f, "{changes}"))?;
        writeln!(f, "Documents with news since {}: {}", inert_line(&self.since), self.documents.len())
    }
}
