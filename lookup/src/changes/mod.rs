//! What changed between two editions of a document.

mod cells;
mod dates;
mod descriptions;
mod diff;
mod interest;
mod news;
mod publish;
mod sentences;

use std::collections::HashMap;

pub use diff::{Mark, Piece};
pub use interest::Interest;
pub use news::News;
use serde::{Deserialize, Serialize};
use spirule_engine::{Rule, Status};
use spirule_frontend::Error;
use spirule_rules::SelectionError;
use utoipa::ToSchema;

use self::dates::published;
use crate::{CORE, Issue, Lookup, refuse};

#[derive(Debug, Clone, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Changes {
    pub document: String,
    /// Empty if the document is new.
    pub from: String,
    pub to: String,
    /// The date of `to`, where that is known.
    pub date: Option<String>,
    pub url: Option<String>,
    /// Whether the diffs are of the exact sentences, and not of the checks' English.
    pub has_text: bool,
    /// Tightened ones first, editorial ones last.
    pub changes: Vec<Change>,
    /// The edits to sentences that only describe; empty before an ingest.
    pub descriptions: Vec<Change>,
    /// The rules that have a check in `from`, and none for their wording in `to`.
    pub lapsed: Vec<String>,
}

/// One edit, with every place where it was made. The wordings shown are those of the first.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Change {
    pub kind: Kind,
    pub effect: Effect,
    pub before: Option<Side>,
    pub after: Option<Side>,
    pub diff: Vec<Piece>,
    pub subjects: Vec<Subject>,
    /// Equal for the same edit in two places.
    #[serde(skip)]
    edit: String,
    /// The fingerprint of the wording before.
    #[serde(skip)]
    origin: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    Reworded,
    /// The capabilities, extensions or versions that an instruction or an enumerant needs.
    Requirements,
    Removed,
    Added,
    Moved,
    /// An instruction or an enumerant is new.
    Introduced,
    /// An instruction or an enumerant is gone.
    Withdrawn,
    Renamed,
}

/// What a change does to the set of valid modules, as far as the checks show it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Effect {
    Tightened,
    Relaxed,
    Unreviewed,
    Editorial,
}

/// A rule as it stands in one edition.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Side {
    pub section: String,
    pub text: Option<String>,
    /// What is checked, in English.
    pub check: Option<String>,
}

/// A place where an edit was made.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Subject {
    /// Null for an entry of a table.
    pub rule: Option<String>,
    pub section: String,
    pub url: Option<String>,
    /// The evidence, where the later edition's text is in error here and the check corrects it.
    pub erratum: Option<String>,
}

impl Kind {
    pub fn name(self) -> &'static str {
        ["reworded", "requirements", "removed", "added", "moved", "introduced", "withdrawn", "renamed"]
            [self as usize]
    }
}

impl Effect {
    pub const ALL: &[Self] = &[Self::Tightened, Self::Relaxed, Self::Unreviewed, Self::Editorial];

    pub fn name(self) -> &'static str {
        ["tightened", "relaxed", "unreviewed", "editorial"][self as usize]
    }

    /// From whether the later edition refuses something new, and whether it allows something new.
    fn of(tightens: bool, relaxes: bool) -> Self {
        match (tightens, relaxes) {
            (true, false) => Self::Tightened,
            (false, true) => Self::Relaxed,
            (true, true) => Self::Unreviewed,
            (false, false) => Self::Editorial,
        }
    }
}

impl std::str::FromStr for Effect {
    type Err = SelectionError;

    fn from_str(name: &str) -> Result<Self, SelectionError> {
        let unknown =
            || SelectionError::unknown("effect", name, Self::ALL.iter().map(|effect| effect.name()));
        Self::ALL.iter().copied().find(|effect| effect.name() == name).ok_or_else(unknown)
    }
}

impl Changes {
    /// Keeps the changes with this effect, or all.
    #[must_use]
    pub fn only(mut self, effect: Option<Effect>) -> Self {
        self.changes.retain(|change| effect.is_none_or(|effect| change.effect == effect));
        self.descriptions.retain(|_| effect.is_none());
        self
    }

    pub fn is_new(&self) -> bool {
        self.from.is_empty()
    }

    pub fn count(&self, effect: Effect) -> usize {
        self.changes.iter().filter(|change| change.effect == effect).count()
    }
}

impl Lookup {
    /// Each edition is `DOCUMENT@EDITION`, or bare: of the other's document, or else of the core spec.
    pub fn changes(&self, from: &str, to: &str) -> Result<Changes, Error> {
        Ok(self.between(self.pair(from, to)?))
    }

    pub(crate) fn pair(&self, from: &str, to: &str) -> Result<[Issue<'_>; 2], Error> {
        let document = [from, to]
            .into_iter()
            .find_map(|name| name.split_once('@'))
            .map_or(CORE, |(document, _)| document);
        let (from, to) = (self.issue(from, document)?, self.issue(to, document)?);
        if from.document.name() != to.document.name() {
            return Err(refuse("the two editions must be of one document"));
        }
        Ok([from, to])
    }

    /// Keeps what one edition changed, which feed readers ask for again and again.
    fn between(&self, issues @ [from, to]: [Issue; 2]) -> Changes {
        if from.position + 1 != to.position {
            return self.compare(issues);
        }
        self.changes[to.document.name()][to.position].get_or_init(|| self.compare(issues)).clone()
    }

    fn compare(&self, issues @ [from, to]: [Issue; 2]) -> Changes {
        let siblings = self.rules_of(from.document);
        let rules = || self.rulebook.rules().filter(|rule| rule.document().name() == from.document.name());
        let mut all: Vec<_> =
            rules().filter_map(|rule| self.change(rule, [from.position, to.position], &siblings)).collect();
        let cells = self.cell_changes(issues).unwrap_or_default();
        // The rules of an instruction that comes or goes bind no module that both editions know.
        for entry in cells.iter().filter(|entry| matches!(entry.kind, Kind::Introduced | Kind::Withdrawn)) {
            let own = all.iter_mut().filter(|change| change.subjects[0].section == entry.subjects[0].section);
            for change in own.filter(|change| matches!(change.kind, Kind::Added | Kind::Removed)) {
                (change.kind, change.effect) = (entry.kind, entry.effect);
            }
        }
        all.extend(cells);
        let has_lapsed = |rule: &Rule| {
            let status = |issue: Issue| rule.wording(issue.position).map(|it| it.status());
            status(from).is_some_and(Status::is_checked) && status(to) == Some(Status::Unchecked)
        };
        let lapsed = rules().filter(has_lapsed).map(|rule| rule.id().into()).collect();
        let descriptions = group(self.description_changes(issues).unwrap_or_default());
        Changes { changes: group(all), descriptions, lapsed, ..self.unchanged(from.name(), to) }
    }

    fn unchanged(&self, from: &str, to: Issue) -> Changes {
        let edition = to.document.edition(to.position);
        let (date, url) = (published(edition), edition.url().map(String::from));
        let [document, from, to] = [to.document.name(), from, to.name()].map(String::from);
        let (changes, descriptions, lapsed) = Default::default();
        Changes { document, from, to, date, url, has_text: self.has_text(), changes, descriptions, lapsed }
    }
}

fn group(mut all: Vec<Change>) -> Vec<Change> {
    // An erratum restores the edit that the same sentence got elsewhere, so it joins that group.
    let is_erratum = |change: &Change| change.subjects[0].erratum.is_some();
    all.sort_by_key(is_erratum);
    let (mut groups, mut by_edit, mut by_origin) = (Vec::<Change>::new(), HashMap::new(), HashMap::new());
    for mut change in all {
        let origin = (change.kind, change.effect, change.origin.clone());
        let restored = by_origin.get(&origin).copied().filter(|_| is_erratum(&change));
        let edit = (change.kind, change.effect, change.edit.clone());
        let at = restored.unwrap_or_else(|| *by_edit.entry(edit).or_insert(groups.len()));
        by_origin.entry(origin).or_insert(at);
        match groups.get_mut(at) {
            Some(group) => group.subjects.append(&mut change.subjects),
            None => groups.push(change),
        }
    }
    groups.sort_by_key(|change| (change.effect, change.kind, std::cmp::Reverse(change.subjects.len())));
    groups
}
