//! Changes to the sentences that are no rules. A specification sometimes makes a demand in one.

use super::{Change, Effect, Kind, Subject, diff};
use crate::{Issue, Lookup};

impl Lookup {
    /// `None` without the texts of both editions.
    pub(super) fn description_changes(&self, issues @ [from, to]: [Issue; 2]) -> Option<Vec<Change>> {
        let document = self.ingested()?.document(from.document.name())?;
        let editions = [document.edition(from.name())?, document.edition(to.name())?];
        let changes = document.sentences.iter().filter_map(|sentence| {
            let wordings = editions.map(|at| sentence.wording(at));
            let kind = match wordings {
                [Some(old), Some(new)] if old.fingerprint != new.fingerprint => Kind::Reworded,
                [None, Some(_)] => Kind::Added,
                [Some(_), None] => Kind::Removed,
                _ => return None,
            };
            let rule = self.rulebook.rule(&sentence.id);
            if rule.is_some_and(|rule| issues.iter().any(|issue| rule.wording(issue.position).is_some())) {
                return None;
            }
            let [old, new] =
                wordings.map(|wording| wording.and_then(|it| it.text.as_deref()).unwrap_or_default());
            let (diff, section) = (diff::words(old, new), wordings[1].or(wordings[0])?.section.clone());
            let subjects = vec![Subject { rule: None, section, url: None, erratum: None }];
            let (effect, edit, origin) = (Effect::Unreviewed, diff::edit(&diff), String::new());
            Some(Change { kind, effect, before: None, after: None, diff, subjects, edit, origin })
        });
        Some(changes.collect())
    }
}
