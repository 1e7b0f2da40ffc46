//! Prints one tab-separated line for each wording of a rule.

use std::io::Write;

use anyhow::Result;
use regex::Regex;

#[derive(clap::Args)]
pub struct Args {
    /// Only the rule ids that this matches
    #[arg(default_value = "")]
    pattern: Regex,
    /// Print checks in English, not in the rule language
    #[arg(long)]
    english: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let (rulebook, mut out) =
        (crate::checkout::rulebook()?, std::io::BufWriter::new(std::io::stdout().lock()));
    for rule in rulebook.rules().filter(|rule| args.pattern.is_match(rule.id())) {
        for wording in rule.wordings() {
            let editions =
                rule.document().editions().enumerate().filter(|(at, _)| wording.editions().contains(*at));
            let editions: Vec<_> = editions.map(|(_, edition)| edition.name()).collect();
            let checks = rule.checks().filter(|check| check.editions().0 & wording.editions().0 != 0);
            let checks = checks.map(|check| if args.english { check.english() } else { check.source() });
            let said: Vec<_> = checks.chain(wording.remark().map(str::to_owned)).collect();
            let said = said.join("\n").lines().map(str::trim).collect::<Vec<_>>().join("; ");
            writeln!(
                out,
                "{}\t{}\t{}\t{}\t{said}",
                rule.id(),
                wording.fingerprint(),
                editions.join(","),
                wording.status().name()
            )?;
        }
    }
    Ok(())
}
