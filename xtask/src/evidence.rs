//! Shows that each compiler in `tolerated.rules` does break the rules that are tolerated for it.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use spirule_engine::{Sample, Tolerance};
use spirule_rules::{Report, Strictness};

use crate::corpus::{self, Entry, Validators};
use crate::harvest;

#[derive(clap::Args)]
pub struct Args {
    /// The folder of a harvest. Without it, only the modules of the `real` corpus are tried.
    harvest: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let rulebook = crate::checkout::rulebook()?;
    let (real, sources) = (corpus::read("real")?, crate::checkout::root().join("xtask/harvest/sources"));
    let (mut validators, mut shown, mut faults) = (Validators::new(rulebook.clone()), 0, 0);
    for tolerance in rulebook.tolerances() {
        for evidence in tolerance.evidence() {
            let compiled;
            let (Sample::Module(sample) | Sample::Command(sample)) = &evidence.sample;
            let modules: Vec<&Entry> = match (&evidence.sample, &args.harvest) {
                (Sample::Module(family), _) => {
                    real.iter().filter(|it| it.valid && it.family == *family).collect()
                }
                (Sample::Command(command), Some(top)) => {
                    compiled =
                        harvest::judged("", &harvest::compile(command, &sources, &top.canonicalize()?)?)?;
                    compiled.iter().collect()
                }
                (Sample::Command(_), None) => continue,
            };
            let mut reports = Vec::new();
            for module in modules {
                reports
                    .push(validators.get(&module.args, Strictness::Default)?.validate("", &module.bytes()?));
            }
            if reports.iter().any(|report| shows(report, tolerance)) {
                shown += 1;
            } else {
                println!("{}: {sample} does not show: {}", evidence.compiler, tolerance.about());
                faults += 1;
            }
        }
    }
    ensure!(faults == 0, "{faults} pieces of evidence do not hold");
    println!("{shown} pieces of evidence hold");
    Ok(())
}

/// Whether the module is valid, but only because the breach is tolerated.
fn shows(report: &Report, tolerance: Tolerance) -> bool {
    report.valid && report.diagnostics.iter().any(|it| it.count.is_some() && tolerance.covers(&it.rule))
}
