//! How one rule differs between two editions.

use std::collections::{HashMap, HashSet};

use spirule_engine::{Check, Document, Rule, Status, Wording};

use super::{Change, Effect, Kind, Side, Subject, diff};
use crate::{Lookup, checks};

/// A document's rules, under every section that they have stood in.
pub(crate) type Siblings<'l> = HashMap<&'l str, Vec<Rule<'l>>>;

impl Lookup {
    pub(crate) fn rules_of(&self, document: Document) -> Siblings<'_> {
        let mut siblings = Siblings::new();
        for rule in self.rulebook.rules().filter(|rule| rule.document().name() == document.name()) {
            for wording in rule.wordings() {
                let rules = siblings.entry(wording.section()).or_default();
                if rules.last().is_none_or(|last| last.id() != rule.id()) {
                    rules.push(rule);
                }
            }
        }
        siblings
    }

    pub(crate) fn side(&self, rule: Rule, at: usize) -> Option<Side> {
        let section = rule.wording(at)?.section().into();
        Some(Side { section, text: self.sentence(rule, at).map(Into::into), check: rule.english(at) })
    }

    pub(crate) fn change(
        &self,
        rule: Rule,
        editions @ [from, to]: [usize; 2],
        siblings: &Siblings,
    ) -> Option<Change> {
        let wordings @ [old, new] = editions.map(|at| rule.wording(at));
        let kind = match (old, new) {
            (None, None) => return None,
            (None, Some(_)) => Kind::Added,
            (Some(_), None) => Kind::Removed,
            (Some(old), Some(new)) if identity(old) != identity(new) => Kind::Reworded,
            (Some(old), Some(new)) if !old.section().eq_ignore_ascii_case(new.section()) => Kind::Moved,
            _ => return None,
        };
        let (wording, edition) = new.zip(Some(to)).or(old.zip(Some(from)))?;
        let [before, after] = editions.map(|at| self.side(rule, at));
        // A sentence that stops binding modules may live on as a description, which the diff then shows.
        let texts = editions.map(|at| self.sentence(rule, at));
        let has_texts = wordings
            .iter()
            .zip(texts)
            .all(|(it, text)| it.is_none_or(|it| !it.is_erratum() && text.is_some()));
        let checks = [&before, &after].map(|side| side.as_ref().and_then(|side| side.check.as_deref()));
        let [old_words, new_words] = if has_texts { texts } else { checks }.map(Option::unwrap_or_default);
        let diff = diff::words(old_words, new_words);
        let [origin, fingerprint] = wordings.map(|wording| wording.map_or("", Wording::fingerprint));
        let edit = match kind {
            Kind::Moved => wordings.map(|wording| wording.map_or("", Wording::section)).join("\n"),
            _ if has_texts && !diff::edit(&diff).is_empty() => diff::edit(&diff),
            _ => format!("{origin} {fingerprint}"),
        };
        let subject = Subject {
            rule: Some(rule.id().into()),
            section: wording.section().into(),
            url: wording.url(rule.document().edition(edition)),
            erratum: new.filter(|new| new.is_erratum()).and_then(Wording::remark).map(Into::into),
        };
        let section = siblings.get(wording.section()).map_or(&[][..], Vec::as_slice);
        let effect = match (kind, self.effect(rule, editions, section)) {
            (Kind::Moved, _) => Effect::Editorial,
            (Kind::Reworded, Effect::Editorial | Effect::Unreviewed)
                if has_texts && diff::is_markup(old_words, new_words) =>
            {
                return None;
            }
            (Kind::Added, Effect::Tightened) if self.stands_elsewhere(rule, [to, from], siblings) => {
                Effect::Editorial
            }
            (Kind::Removed, Effect::Relaxed) if self.stands_elsewhere(rule, [from, to], siblings) => {
                Effect::Editorial
            }
            (_, effect) => effect,
        };
        Some(Change {
            kind,
            effect,
            before,
            after,
            diff,
            subjects: vec![subject],
            edit,
            origin: origin.into(),
        })
    }

    /// Compares each side's checks with the other side's whole section, so that a sentence which was only split,
    /// merged or repeated is editorial.
    fn effect(&self, rule: Rule, editions: [usize; 2], section: &[Rule]) -> Effect {
        let own @ [old, new] = &editions.map(|at| checks(rule, at).collect::<Vec<_>>());
        if editions.iter().zip(own).any(|(&at, checks)| rule.wording(at).is_some() && checks.is_empty()) {
            return without_checks(rule, editions, section);
        }
        if old.iter().map(|check| check.source()).eq(new.iter().map(|check| check.source())) {
            return Effect::Editorial;
        }
        if own.iter().flatten().any(amends) {
            let only_amends = own.iter().flatten().all(amends);
            return if only_amends {
                Effect::of(!old.is_empty(), !new.is_empty())
            } else {
                Effect::Unreviewed
            };
        }
        let related = self.bearing_on(rule, editions, section.iter());
        let [earlier, later] = editions.map(|at| {
            related
                .iter()
                .flat_map(|&sibling| checks(sibling, at))
                .filter(|check| !amends(check))
                .collect::<Vec<_>>()
        });
        let tightens = !new.iter().all(|check| check.follows_from(&earlier));
        let relaxes = !old.iter().all(|check| check.follows_from(&later));
        // A sentence without a check, which only the other edition has, may be this one in other words.
        let has_unread = |[here, there]: [usize; 2]| {
            section.iter().any(|sibling| {
                sibling.wording(there).is_none()
                    && sibling.wording(here).is_some_and(|it| it.status() == Status::Unchecked)
            })
        };
        let [from, to] = editions;
        if old.is_empty() && tightens && has_unread([from, to])
            || new.is_empty() && relaxes && has_unread([to, from])
        {
            return Effect::Unreviewed;
        }
        Effect::of(tightens, relaxes)
    }

    /// Those of `others` whose checks may run where the rule's do. Comparing with the rest would only take time.
    fn bearing_on<'r>(
        &self,
        rule: Rule,
        editions: [usize; 2],
        others: impl Iterator<Item = &'r Rule<'r>>,
    ) -> Vec<Rule<'r>> {
        let own: HashSet<_> = editions.iter().flat_map(|&at| self.sites(rule, at)).collect();
        let bears = |other: &Rule| {
            let mut its = editions.iter().flat_map(|&at| self.sites(*other, at)).peekable();
            // Native checks, and those on every operand of a kind, name no sites.
            own.is_empty() || its.peek().is_none() || its.any(|site| own.contains(site))
        };
        others.copied().filter(bears).collect()
    }

    /// Whether a rule that only `here` has follows from those that only `there` has, in whatever section.
    fn stands_elsewhere(&self, rule: Rule, [here, there]: [usize; 2], siblings: &Siblings) -> bool {
        let only_there = siblings.values().flatten().filter(|other| other.wording(here).is_none());
        let mut others = self.bearing_on(rule, [here, there], only_there);
        others.sort_by_key(|other| other.id());
        let others: Vec<_> = others
            .into_iter()
            .flat_map(|other| checks(other, there))
            .filter(|check| !amends(check))
            .collect();
        checks(rule, here).next().is_some() && checks(rule, here).all(|check| check.follows_from(&others))
    }
}

/// A new requirement tightens, checked or not. Beside a sentence that went, it may be that one in other words.
fn without_checks(rule: Rule, [from, to]: [usize; 2], section: &[Rule]) -> Effect {
    let binds = |wording: Wording| ![Status::Informative, Status::Erratum].contains(&wording.status());
    let is_new = rule.wording(from).is_none() && rule.wording(to).is_some_and(binds);
    let has_gone = |sibling: &Rule| sibling.wording(from).is_some() && sibling.wording(to).is_none();
    if is_new && !section.iter().any(has_gone) { Effect::Tightened } else { Effect::Unreviewed }
}

fn amends(check: &Check) -> bool {
    check.amends().next().is_some()
}

fn identity(wording: Wording<'_>) -> (&str, bool) {
    (wording.fingerprint(), wording.is_erratum())
}
