//! Scores `spirule explain` on messages that a suite's pairs label.
//!
//! The rules fall into two halves by a hash of their ids. Tune on the first, and report the second: `--misses` never
//! shows a message of that one.

mod tools;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use regex::Regex;
use sha2::{Digest, Sha256};
use spirule_frontend::Library;
use spirule_lookup::Lookup;

use self::tools::Labelled;

#[derive(clap::Args)]
pub struct Args {
    /// A folder that `spirule suite` wrote
    suite: PathBuf,
    /// Where the tools' messages are kept, so that they run once
    #[arg(long, default_value = "target/explain-messages.json")]
    cache: PathBuf,
    /// The database of an ingest
    #[arg(long)]
    db: Option<PathBuf>,
    #[arg(long, default_value = "mlir-translate-22")]
    mlir_translate: String,
    /// Score only the half for tuning, and print its messages whose first rule is not right
    #[arg(long)]
    misses: bool,
}

#[derive(Default)]
struct Tally {
    /// Messages in which the tool only says that it lacks a feature. They are about no rule.
    left_out: usize,
    messages: usize,
    /// The first rule is the pair's own.
    own: usize,
    /// Or it is another that the module breaks, or one that such a rule covers.
    broken: usize,
    /// Or the tool says the very same of a module that breaks it, so that no reader could tell the two apart.
    right: usize,
    right_in_three: usize,
    no_match: usize,
}

pub fn run(args: &Args) -> Result<()> {
    if !args.cache.exists() {
        fs::write(&args.cache, serde_json::to_vec(&tools::label(&args.suite, &args.mlir_translate)?)?)?;
    }
    let messages: Vec<Labelled> = serde_json::from_slice(&fs::read(&args.cache)?)?;
    let lookup = Lookup::new(Arc::new(Library::new(args.db.clone())))?;
    let lacks_a_feature = Regex::new(
        r"^\S+ error: (unhandled (opcode|Decoration|deserialization)|unknown (capability|extension))",
    )?;
    // A message's wording keeps its prose and its instruction, but not the ids, numbers and types of one module.
    let incidental = Regex::new(r#"line \d+|'?\d*\[%\w+\]'?| *%\w+|<\d+>|, but got .*|"\(.*"#)?;
    let wording = |it: &Labelled| incidental.replace_all(&it.text, "").into_owned();
    let mut alike = HashMap::<_, BTreeSet<&str>>::new();
    for message in &messages {
        alike.entry(wording(message)).or_default().insert(&message.rule);
    }

    let mut tallies = BTreeMap::<_, Tally>::new();
    for message in &messages {
        let is_for_tuning = Sha256::digest(&message.rule)[0] % 2 == 0;
        if args.misses && !is_for_tuning {
            continue;
        }
        let tally =
            tallies.entry((&message.tool, if is_for_tuning { "tuning" } else { "held out" })).or_default();
        if lacks_a_feature.is_match(&message.text) {
            tally.left_out += 1;
            continue;
        }
        let found =
            lookup.explain(&message.text)?.messages.into_iter().next().map_or(Vec::new(), |it| it.rules);
        let is_broken = |id: &String| *id == message.rule || message.also.contains(id);
        let is_cited = |it: &spirule_lookup::RuleSummary| {
            is_broken(&it.id) || it.covered_by.as_ref().is_some_and(is_broken)
        };
        let is_right =
            |it: &spirule_lookup::RuleSummary| is_cited(it) || alike[&wording(message)].contains(&*it.id);
        tally.messages += 1;
        tally.own += usize::from(found.first().is_some_and(|it| it.id == message.rule));
        tally.broken += usize::from(found.first().is_some_and(is_cited));
        tally.right += usize::from(found.first().is_some_and(is_right));
        tally.right_in_three += usize::from(found.iter().any(is_right));
        tally.no_match += usize::from(found.is_empty());
        if args.misses && !found.first().is_some_and(is_right) {
            let ids = Vec::from_iter(found.iter().map(|it| &*it.id)).join(" ");
            println!("{}\t{}\t{ids}\t{}", message.tool, message.rule, message.text.replace('\n', " | "));
        }
    }
    println!(
        "tool       half      left out  messages  own rule  a broken rule   right  right in 3  no match"
    );
    for ((tool, half), it) in tallies {
        let [own, broken, right, in_three, none] =
            [it.own, it.broken, it.right, it.right_in_three, it.no_match]
                .map(|count| format!("{:.1}%", 100.0 * count as f64 / it.messages as f64));
        println!(
            "{tool:10} {half:9} {:8} {:9} {own:>9} {broken:>14} {right:>7} {in_three:>11} {none:>9}",
            it.left_out, it.messages
        );
    }
    Ok(())
}
