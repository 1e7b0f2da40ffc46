//! Reports the errors in rule files, and the examples that miss their rules.

use anyhow::{Result, ensure};
use regex::Regex;

#[derive(clap::Args)]
pub struct Args {
    /// Only the files and the rule ids that this matches
    #[arg(default_value = "")]
    pattern: Regex,
}

pub fn run(args: &Args) -> Result<()> {
    let (rulebook, errors) = crate::checkout::compile()?;
    let mut faults: Vec<_> =
        errors.iter().map(ToString::to_string).filter(|error| args.pattern.is_match(error)).collect();
    faults.extend(spirule_rules::examples::faults(&rulebook, |id| args.pattern.is_match(id)));
    faults.iter().for_each(|fault| println!("{fault}"));
    ensure!(faults.is_empty(), "{} faults", faults.len());
    Ok(())
}
