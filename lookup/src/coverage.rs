//! How many rules have each status.

use std::collections::BTreeMap;

use serde::Serialize;
use spirule_engine::Status;
use spirule_frontend::Error;
use utoipa::ToSchema;

use crate::{Issue, Lookup};

#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Coverage {
    #[serde(flatten)]
    pub tally: Tally,
    pub documents: Vec<DocumentCoverage>,
}

#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct DocumentCoverage {
    pub document: String,
    pub edition: String,
    #[serde(flatten)]
    pub tally: Tally,
    /// Only where one document was asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sections: Vec<SectionCoverage>,
}

#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct SectionCoverage {
    pub section: String,
    #[serde(flatten)]
    pub tally: Tally,
}

#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Tally {
    pub rules: usize,
    /// By status, from `grammar` to `unchecked`.
    #[schema(value_type = BTreeMap<String, usize>)]
    pub statuses: BTreeMap<Status, usize>,
}

impl Default for Tally {
    fn default() -> Self {
        Self { rules: 0, statuses: Status::ALL.iter().map(|&status| (status, 0)).collect() }
    }
}

impl Tally {
    fn add(&mut self, status: Status) {
        self.rules += 1;
        *self.statuses.entry(status).or_default() += 1;
    }
}

impl Lookup {
    /// Every document in its default edition, or one (`DOCUMENT` or `DOCUMENT@EDITION`) by section.
    pub fn coverage(&self, only: Option<&str>) -> Result<Coverage, Error> {
        let issues = match only {
            Some(name) if name.contains('@') => vec![self.issue(name, "")?],
            Some(name) => vec![Issue::default_of(self.document(name)?)],
            None => self.documents().into_iter().map(Issue::default_of).collect(),
        };
        let mut rules = BTreeMap::<_, Vec<_>>::new();
        self.rulebook.rules().for_each(|rule| rules.entry(rule.document().name()).or_default().push(rule));
        let mut all = Coverage { tally: Tally::default(), documents: Vec::new() };
        for issue in issues {
            let (mut tally, mut sections) = (Tally::default(), BTreeMap::<&str, Tally>::new());
            let rules = rules.get(issue.document.name()).into_iter().flatten();
            for wording in rules.filter_map(|rule| rule.wording(issue.position)) {
                all.tally.add(wording.status());
                tally.add(wording.status());
                if only.is_some() {
                    sections.entry(wording.section()).or_default().add(wording.status());
                }
            }
            let sections =
                sections.into_iter().map(|(name, tally)| SectionCoverage { section: name.into(), tally });
            let (document, edition) = (issue.document.name().into(), issue.name().into());
            all.documents.push(DocumentCoverage { document, edition, tally, sections: sections.collect() });
        }
        Ok(all)
    }
}
