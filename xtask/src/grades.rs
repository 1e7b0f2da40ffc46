//! Asks spirv-val about both modules of each pair in a suite.
//!
//! Where it disagrees with `--compat`, a clause has the wrong grade. A twin that it refuses is a fault of one of the two.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;
use spirule_rules::{Severity, Strictness};

use crate::corpus::Validators;
use crate::peer::{self, Verdict};

#[derive(clap::Args)]
pub struct Args {
    /// A folder that `spirule suite` wrote
    suite: PathBuf,
}

#[derive(Deserialize)]
struct Manifest {
    pairs: Vec<Pair>,
    amendments: Vec<Amendment>,
}

#[derive(Deserialize)]
struct Amendment {
    args: Option<Vec<String>>,
    valid: Option<String>,
}

#[derive(Deserialize)]
struct Pair {
    args: Vec<String>,
    invalid: String,
    valid: String,
}

impl Pair {
    /// The flags that spirv-val knows too. `None` if the pair needs a device, or a target that spirv-val lacks.
    fn peer_flags(&self) -> Option<Vec<String>> {
        let is_ours = |word: &&String| ["--strict", "--compat", "--deny", "--allow"].contains(&&word[..]);
        let flags: Vec<_> = self.args.iter().take_while(|word| !is_ours(word)).cloned().collect();
        flags.iter().all(|word| word != "--assume" && word != "opencl3.0").then_some(flags)
    }
}

pub fn run(args: &Args) -> Result<()> {
    let manifest = fs::read(args.suite.join("manifest.json")).context("the folder has no manifest.json")?;
    let mut batches = BTreeMap::<_, Vec<_>>::new();
    let Manifest { pairs, amendments } = serde_json::from_slice(&manifest)?;
    for (flags, valid) in amendments.into_iter().filter_map(|it| it.args.zip(it.valid)) {
        batches.entry(flags).or_default().push((valid, true));
    }
    for pair in pairs {
        let Some(flags) = pair.peer_flags() else { continue };
        batches.entry(flags).or_default().extend([(pair.invalid, false), (pair.valid, true)]);
    }
    let mut validators = Validators::new(crate::checkout::rulebook()?);
    let mut counts = BTreeMap::<_, usize>::new();
    for (flags, batch) in &batches {
        let modules: Result<Vec<_>, _> = batch.iter().map(|it| fs::read(args.suite.join(&it.0))).collect();
        let (modules, validator) = (modules?, validators.get(flags, Strictness::Compat)?);
        let verdicts = peer::verdicts(flags, &modules.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
        for (((name, is_twin), bytes), verdict) in batch.iter().zip(&modules).zip(verdicts) {
            let mut diagnostics = validator.validate("", bytes).diagnostics.into_iter();
            let (kind, message) = match (diagnostics.find(|it| it.severity == Severity::Error), verdict) {
                (_, Verdict::Crashed) => ("spirv-val crashes", Some(String::new())),
                (_, Verdict::Invalid(message)) if *is_twin => ("spirv-val refuses a twin", Some(message)),
                (None, Verdict::Invalid(message)) => ("only spirv-val refuses", Some(message)),
                (Some(error), Verdict::Valid) => {
                    ("only --compat refuses", Some(format!("{}: {}", error.rule, error.message)))
                }
                _ => ("both agree", None),
            };
            *counts.entry(kind).or_default() += 1;
            if let Some(message) = message {
                println!("{name}: {kind}: {message}");
            }
        }
    }
    counts.iter().for_each(|(kind, count)| println!("{count:6} {kind}"));
    Ok(())
}
