//! Each instruction and enumerant is reported under its own sentence's id, so that `--allow` of that id works.

use std::collections::{BTreeSet, HashMap};

use spirule_engine::{Check, Rule, Wording};
use spirule_rules::built_in::{self, Rulebook};

/// The instruction or the enumerant whose entry holds the sentence.
fn subject(wording: Wording<'_>) -> &str {
    wording.section().rsplit(": ").next().unwrap()
}

fn wordings_of(check: Check<'_>) -> impl Iterator<Item = Wording<'_>> {
    check.rule().wordings().filter(move |wording| wording.editions().0 & check.editions().0 != 0)
}

#[track_caller]
fn assert_none(faults: BTreeSet<String>) {
    assert!(faults.is_empty(), "{}", Vec::from_iter(faults).join("\n"));
}

#[test]
fn no_check_runs_where_the_same_sentence_has_another_id() {
    let (rulebook, mut owners, mut faults) = (built_in::rulebook(), HashMap::new(), BTreeSet::new());
    for rule in rulebook.rules() {
        for wording in rule.wordings().filter(|wording| !wording.fingerprint().is_empty()) {
            owners.insert((rule.document().name(), wording.fingerprint(), subject(wording)), rule.id());
        }
    }
    for (check, site) in rulebook.clauses().map(|it| (it.check, it.site())) {
        let (rule, Some(site)) = (check.rule(), site) else { continue };
        for wording in wordings_of(check).filter(|wording| subject(*wording) != site) {
            // An older edition may misspell its own instruction.
            let owner = owners.get(&(rule.document().name(), wording.fingerprint(), site));
            let owner = owner.filter(|&&owner| owner != rule.id());
            faults.extend(owner.map(|owner| format!("{} runs on {site}, which has {owner}", rule.id())));
        }
    }
    assert_none(faults);
}

#[test]
fn no_block_runs_each_of_its_rules_on_the_entries_of_all() {
    let (rulebook, mut blocks, mut faults) =
        (built_in::rulebook(), HashMap::<_, Vec<Check>>::new(), BTreeSet::new());
    for (check, site) in rulebook.clauses().map(|it| (it.check, it.site())) {
        if let Some(site) = site.filter(|_| !check.examples().is_empty()) {
            let document = check.rule().document().name();
            blocks.entry((document, check.source(), check.examples(), site)).or_default().push(check);
        }
    }
    for ((.., site), checks) in &blocks {
        let is_own = |check: &&Check| wordings_of(**check).any(|wording| subject(wording) == *site);
        let Some(own) = checks.iter().find(is_own) else { continue };
        for other in checks.iter().filter(|it| !is_own(it) && it.editions().0 & own.editions().0 != 0) {
            faults.insert(format!("{} runs on {site}, which has {}", other.rule().id(), own.rule().id()));
        }
    }
    assert_none(faults);
}

/// Each wording that is `covered by` a rule of its own document, and that rule.
fn covered(rulebook: &Rulebook) -> impl Iterator<Item = (Rule<'_>, Wording<'_>, Rule<'_>)> {
    let wordings = rulebook.rules().flat_map(|rule| rule.wordings().map(move |wording| (rule, wording)));
    wordings.filter_map(|(rule, wording)| {
        let other = rulebook.rule(wording.remark()?.strip_prefix("Reported as ")?.strip_suffix('.')?)?;
        (other.document().name() == rule.document().name()).then_some((rule, wording, other))
    })
}

#[test]
fn no_sentence_is_reported_as_the_same_sentence_of_another_entry() {
    let (rulebook, mut faults) = (built_in::rulebook(), BTreeSet::new());
    for (rule, wording, other) in covered(&rulebook) {
        // A chapter of rules may repeat an entry's sentence.
        let is_in_entry = !subject(wording).contains(' ');
        if is_in_entry && other.wordings().any(|it| it.fingerprint() == wording.fingerprint()) {
            faults.insert(format!("{} is covered by {}", rule.id(), other.id()));
        }
    }
    assert_none(faults);
}

#[test]
fn a_covered_sentence_is_checked_in_each_of_its_editions() {
    let (rulebook, mut faults) = (built_in::rulebook(), BTreeSet::new());
    let is_alike = |a: Check, b: Check| {
        a.source() == b.source() || a.natives().iter().any(|name| b.natives().contains(name))
    };
    for (rule, wording, other) in covered(&rulebook) {
        // An older edition may make the covering demand under another id.
        let is_checked_in = |edition: usize| {
            let rules = rulebook.rules().filter(|it| it.document().name() == rule.document().name());
            let mut checks = rules.flat_map(Rule::checks).filter(|it| it.editions().contains(edition));
            other.wording(edition).is_some() || checks.any(|it| other.checks().any(|own| is_alike(it, own)))
        };
        for (at, edition) in rule.document().editions().enumerate() {
            if wording.editions().contains(at) && !is_checked_in(at) {
                faults.insert(format!(
                    "{} is covered by {}, which {} lacks",
                    rule.id(),
                    other.id(),
                    edition.name()
                ));
            }
        }
    }
    assert_none(faults);
}
