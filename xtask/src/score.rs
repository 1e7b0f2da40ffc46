//! Compares spirule's verdicts with a corpus's, and says which rules the disagreements turn on.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use spirule_rules::{Diagnostic, Report, Severity, Strictness};

use crate::corpus::{Choice, Entry, Validators};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    choice: Choice,
    /// How many lines to print of each kind
    #[arg(long, default_value_t = 30)]
    show: usize,
    /// Also list the invalid modules that get another VUID than spirv-val's, or no error that a sentence backs
    #[arg(long)]
    citations: bool,
    /// Also list what valid modules draw without `--compat`
    #[arg(long)]
    warnings: bool,
}

/// The families in which something was seen, each with its first instance, under headings.
#[derive(Default)]
struct Tally(BTreeMap<String, BTreeMap<String, String>>);

impl Tally {
    fn add(&mut self, heading: &str, entry: &Entry, what: &str) {
        let what: String = what.chars().take(260).collect();
        let line = || format!("{} {} [{}] {what}", entry.id, entry.family, entry.args[1..].join(" "));
        self.0.entry(heading.into()).or_default().entry(entry.family.clone()).or_insert_with(line);
    }

    fn families(&self) -> BTreeSet<&String> {
        self.0.values().flat_map(BTreeMap::keys).collect()
    }

    /// Prints the largest headings first.
    fn print(&self, title: &str, headings: usize, lines: usize) {
        let mut sorted: Vec<_> = self.0.iter().collect();
        sorted.sort_by_key(|(_, families)| std::cmp::Reverse(families.len()));
        for (heading, families) in sorted.into_iter().take(headings) {
            println!("{title} {heading} ({})", families.len());
            families.values().take(lines).for_each(|line| println!("  {line}"));
        }
    }
}

fn errors(report: &Report) -> impl Iterator<Item = &Diagnostic> {
    report.diagnostics.iter().filter(|it| it.severity == Severity::Error)
}

fn said(diagnostic: &Diagnostic) -> String {
    format!("{}: {}", diagnostic.instruction.as_ref().map_or("module", |at| &at.opcode), diagnostic.message)
}

pub fn run(args: &Args) -> Result<()> {
    let (entries, mut validators) = (args.choice.load()?, Validators::new(crate::checkout::rulebook()?));
    let [mut refused, mut missed, mut other_vuid, mut uncited, mut louder] = <[Tally; 5]>::default();
    for entry in &entries {
        let (bytes, expected) = (entry.bytes()?, entry.message.as_deref().unwrap_or_default());
        let report = validators.get(&entry.args, Strictness::Compat)?.validate(&entry.id, &bytes);
        let rules = || errors(&report).map(|it| it.rule.as_str()).take(3).collect::<Vec<_>>().join(" ");
        if entry.valid {
            errors(&report).for_each(|error| refused.add(&error.rule, entry, &said(error)));
        } else if report.valid {
            missed.add(&entry.area, entry, expected.trim_start_matches("error: "));
        } else if let Some(vuid) =
            entry.vuid.as_ref().filter(|vuid| errors(&report).all(|it| it.rule != **vuid))
        {
            other_vuid.add(vuid, entry, &rules());
        }
        if if entry.valid { args.warnings } else { args.citations && !report.valid } {
            let report = validators.get(&entry.args, Strictness::Default)?.validate(&entry.id, &bytes);
            if entry.valid {
                report
                    .diagnostics
                    .iter()
                    .for_each(|it| louder.add(&format!("{:?} {}", it.severity, it.rule), entry, &said(it)));
            } else if errors(&report).all(|it| it.citation.url.is_none()) {
                uncited.add(&rules(), entry, expected);
            }
        }
    }
    refused.print("refused by", args.show, 2);
    missed.print("missed in", usize::MAX, args.show);
    louder.print("draws", args.show, 1);
    if args.citations {
        other_vuid.print("not cited:", args.show, 1);
        uncited.print("no sentence behind", args.show, 1);
    }
    let all = entries.iter().map(|entry| &entry.family).collect::<BTreeSet<_>>().len();
    let wrong = refused.families().union(&missed.families()).count();
    println!(
        "{:.2}% of {all} families agree; {} refused, {} missed, {} with another VUID, {} with no sentence",
        100.0 * (all - wrong) as f64 / all as f64,
        refused.families().len(),
        missed.families().len(),
        other_vuid.families().len(),
        uncited.families().len()
    );
    Ok(())
}
