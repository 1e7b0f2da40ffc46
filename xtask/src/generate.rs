//! Writes the committed files that describe the rules, so that a change to them shows in review.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Result, ensure};
use spirule_engine::{Check, Rule, Status, Wording};
use spirule_rules::built_in::Rulebook;

#[derive(clap::Args)]
pub struct Args {
    /// Write nothing, and fail if a file is out of date
    #[arg(long)]
    check: bool,
}

const TOLERATED: &str = "# Tolerated breaches

<!-- `cargo xtask generate` writes this page from `rules/checks/tolerated.rules`. -->

A module that breaks a sentence is invalid. The only exceptions are the habits below: a compiler in use emits each of
them for correct source, so its users cannot avoid it. Such a rule draws one warning for a module, which names the
compilers and counts the places. `--strict` or `--deny ID` makes each place an error, and `--compat` is silent.

Only the habit is tolerated, so another breach of the same rule is still an error.
[The list's source](../rules/checks/tolerated.rules) has each exact condition, with a module or a command that shows it.

| Habit | Compilers | Rules |
|---|---|---|
";

pub fn write() -> Result<()> {
    run(&Args { check: false })
}

pub fn run(args: &Args) -> Result<()> {
    let rulebook = crate::checkout::rulebook()?;
    for (name, text) in [
        ("rules/snapshots/coverage.tsv", coverage(&rulebook)),
        ("rules/snapshots/english.txt", english(&rulebook)),
        ("docs/tolerated.md", tolerated(&rulebook)),
    ] {
        let path = crate::checkout::root().join(name);
        if args.check {
            ensure!(fs::read_to_string(path)? == text, "{name} is out of date; run `cargo xtask generate`");
        } else {
            fs::write(path, text)?;
        }
    }
    Ok(())
}

fn newest(rule: Rule) -> Option<Wording> {
    rule.wording(rule.document().default_edition())
}

fn is_newest(check: &Check) -> bool {
    check.editions().contains(check.rule().document().default_edition())
}

/// How many rules of each document have each status.
fn coverage(rulebook: &Rulebook) -> String {
    let mut documents = BTreeMap::<_, Vec<_>>::new();
    for rule in rulebook.rules() {
        documents.entry(rule.document().name()).or_default().extend(newest(rule).map(Wording::status));
    }
    let names: Vec<_> = Status::ALL.iter().map(|status| status.name()).collect();
    let rows = documents.iter().map(|(document, statuses)| {
        let count = |status| statuses.iter().filter(|&its| its == status).count().to_string();
        format!("{document}\t{}\n", Status::ALL.iter().map(count).collect::<Vec<_>>().join("\t"))
    });
    format!("document\t{}\n{}", names.join("\t"), rows.collect::<String>())
}

/// Each distinct row once, in the order of its first rule, with the number of other rules that share it.
fn shared<Row: Ord>(rows: impl Iterator<Item = (String, Row)>) -> Vec<(String, String, Row)> {
    let mut ids = BTreeMap::<Row, BTreeSet<String>>::new();
    rows.for_each(|(id, row)| _ = ids.entry(row).or_default().insert(id));
    let named = |(row, mut ids): (Row, BTreeSet<String>)| {
        let first = ids.pop_first()?;
        Some((first, if ids.is_empty() { String::new() } else { format!(" and {} more", ids.len()) }, row))
    };
    let mut rows: Vec<_> = ids.into_iter().filter_map(named).collect();
    rows.sort();
    rows
}

fn english(rulebook: &Rulebook) -> String {
    let checks = rulebook.rules().flat_map(Rule::checks).filter(is_newest);
    let rows = shared(checks.map(|check| (check.rule().id().into(), check.english())));
    rows.iter().map(|(id, others, english)| format!("{id}{others}: {english}\n")).collect()
}

fn tolerated(rulebook: &Rulebook) -> String {
    let rows = rulebook.tolerances().map(|tolerance| {
        let mut compilers: Vec<_> = tolerance.evidence().into_iter().map(|it| it.compiler).collect();
        let mut ids: Vec<_> =
            tolerance.ids().map(|id| format!("`{}`", id.split(':').next().unwrap_or(id))).collect();
        compilers.dedup();
        ids.dedup();
        format!("| {} | {} | {} |\n", tolerance.about(), compilers.join(", "), ids.join(", "))
    });
    TOLERATED.to_owned() + &rows.collect::<String>()
}
