//! Prints rules and messages as a user sees them, for someone to read.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use spirule_rules::built_in::Rulebook;
use spirule_rules::{Diagnostic, Strictness};

use crate::corpus::{self, Validators};
use crate::mutation::Random;

/// So many of the rules that fire most must say what to change.
const HELPED: usize = 100;

#[derive(clap::Args)]
pub struct Args {
    what: What,
    /// Print only so many, drawn at random
    #[arg(long)]
    sample: Option<usize>,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Take the messages from the pairs in this folder, and not from the corpora
    #[arg(long)]
    suite: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum What {
    /// The English of each rule that binds modules
    Rules,
    /// One message of each rule
    Messages,
    /// The messages without help among the rules that fire most; any is a failure
    Help,
}

/// What one rule drew.
#[derive(Default)]
struct Drawn {
    families: BTreeSet<String>,
    diagnostics: Vec<Diagnostic>,
}

pub fn run(args: &Args) -> Result<()> {
    let (rulebook, mut random) = (crate::checkout::rulebook()?, Random(args.seed));
    let drawn =
        || args.suite.as_ref().map_or_else(|| on_corpora(&rulebook), |suite| on_suite(&rulebook, suite));
    let mut entries: Vec<String> = match args.what {
        What::Rules => rules(&rulebook),
        What::Messages => {
            let any = |it: Drawn| shown(&it.diagnostics[random.below(it.diagnostics.len())]);
            drawn()?.into_values().map(any).collect()
        }
        What::Help => unhelped(drawn()?, args.sample.unwrap_or(HELPED)),
    };
    if let Some(size) = args.sample.filter(|&size| size < entries.len()) {
        entries = (0..size).map(|_| entries.swap_remove(random.below(entries.len()))).collect();
    }
    entries.iter().for_each(|entry| println!("{entry}"));
    ensure!(entries.is_empty() || !matches!(args.what, What::Help), "{} rules need a `help`", entries.len());
    Ok(())
}

fn rules(rulebook: &Rulebook) -> Vec<String> {
    let english = |rule: spirule_engine::Rule| {
        Some(format!("{}: {}", rule.id(), rule.english(rule.document().default_edition())?))
    };
    rulebook.rules().filter_map(english).collect()
}

/// A rule fires most by its families of modules, or by its diagnostics.
fn unhelped(drawn: BTreeMap<String, Drawn>, most: usize) -> Vec<String> {
    let mut all: Vec<&Drawn> = drawn.values().collect();
    let mut lacking = BTreeSet::new();
    for count in [|it: &Drawn| it.families.len(), |it: &Drawn| it.diagnostics.len()] {
        all.sort_by_key(|it| std::cmp::Reverse(count(it)));
        lacking.extend(
            all.iter()
                .take(most)
                .filter_map(|it| it.diagnostics.iter().find(|it| it.help.is_none()))
                .map(shown),
        );
    }
    lacking.into_iter().collect()
}

fn shown(diagnostic: &Diagnostic) -> String {
    let instruction = diagnostic.instruction.iter().map(|place| format!("\n    {:.160}", place.text));
    let details = diagnostic.details.iter().map(|detail| format!("\n    note: {detail}"));
    let help = diagnostic.help.iter().map(|help| format!("\n    help: {help}"));
    format!(
        "{}: {}{}",
        diagnostic.rule,
        diagnostic.message,
        instruction.chain(details).chain(help).collect::<String>()
    )
}

fn on_corpora(rulebook: &Rulebook) -> Result<BTreeMap<String, Drawn>> {
    let (mut validators, mut drawn) = (Validators::new(rulebook.clone()), BTreeMap::<_, Drawn>::new());
    for entry in corpus::read("peer")?.into_iter().chain(corpus::read("real")?) {
        let report = validators.get(&entry.args, Strictness::Default)?.validate(&entry.id, &entry.bytes()?);
        for diagnostic in report.diagnostics {
            let its = drawn.entry(diagnostic.rule.clone()).or_default();
            its.families.insert(entry.family.clone());
            its.diagnostics.push(diagnostic);
        }
    }
    Ok(drawn)
}

fn on_suite(rulebook: &Rulebook, suite: &Path) -> Result<BTreeMap<String, Drawn>> {
    let (mut validators, mut drawn) = (Validators::new(rulebook.clone()), BTreeMap::<_, Drawn>::new());
    for pair in crate::grades::Manifest::read(suite)?.pairs {
        // A pair that needs a device profile has flags that only the command line reads.
        let Some((args, invalid)) = pair.args.zip(pair.invalid) else { continue };
        let Ok(validator) = validators.get(&args, Strictness::Default) else { continue };
        let report = validator
            .validate(&invalid, &fs::read(suite.join(Path::new(&invalid).with_extension("spvasm")))?);
        for diagnostic in report.diagnostics.into_iter().filter(|it| it.rule == pair.rule) {
            drawn.entry(pair.rule.clone()).or_default().diagnostics.push(diagnostic);
        }
    }
    Ok(drawn)
}
