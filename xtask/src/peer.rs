//! Asks the spirv-val on `PATH` for its verdicts.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use regex::Regex;
use spirule_rules::scaffold::Example;
use spirule_rules::{Severity, Strictness};

use crate::corpus::Validators;

pub enum Verdict {
    Valid,
    Invalid(String),
    /// Or it refused its flags.
    Crashed,
}

/// How the verdicts of `--compat` and of spirv-val on one module stand to each other.
pub enum Comparison {
    Agreement,
    /// With spirv-val's message.
    OnlyPeerRefuses(String),
    /// With the rule and the message of the first error.
    OnlyCompatRefuses(String),
    /// Or it refuses its flags.
    PeerCrashes,
}

/// Modules with a label of the caller's, by their flags.
pub struct Batches<L>(BTreeMap<Vec<String>, Vec<(L, Vec<u8>)>>);

impl<L> Batches<L> {
    pub fn new() -> Self {
        Self(BTreeMap::new())
    }

    /// Leaves the module out if spirv-val lacks its target or one of its flags.
    pub fn add(&mut self, flags: Vec<String>, label: L, module: Vec<u8>) {
        let is_ours = |word: &String| {
            ["opencl3.0", "--assume", "--extensions", "--spec-constant", "--pipeline"].contains(&&word[..])
        };
        if !flags.iter().any(is_ours) {
            self.0.entry(flags).or_default().push((label, module));
        }
    }

    pub fn compare(self, validators: &mut Validators) -> Result<Vec<(L, Comparison)>> {
        let mut comparisons = Vec::new();
        for (flags, batch) in self.0 {
            let compat = validators.get(&flags, Strictness::Compat)?;
            let verdicts = verdicts(&flags, &batch.iter().map(|it| &it.1[..]).collect::<Vec<_>>())?;
            for ((label, module), verdict) in batch.into_iter().zip(verdicts) {
                let diagnostics = compat.validate("", &module).diagnostics;
                let comparison = match (diagnostics.iter().find(|it| it.severity == Severity::Error), verdict)
                {
                    (_, Verdict::Crashed) => Comparison::PeerCrashes,
                    (None, Verdict::Valid) | (Some(_), Verdict::Invalid(_)) => Comparison::Agreement,
                    (None, Verdict::Invalid(message)) => Comparison::OnlyPeerRefuses(message),
                    (Some(it), Verdict::Valid) => {
                        Comparison::OnlyCompatRefuses(format!("{}: {}", it.rule, it.message))
                    }
                };
                comparisons.push((label, comparison));
            }
        }
        Ok(comparisons)
    }
}

/// The target and the options of an example, as spirv-val takes them.
pub fn flags(example: &Example) -> Vec<String> {
    let options: Vec<_> = example.options().collect();
    let words = options.iter().flat_map(|flag| flag.splitn(2, '='));
    ["--target-env", example.target.name()].into_iter().chain(words).map(str::to_owned).collect()
}

/// One verdict for each module, from as few runs as spirv-val's crashes allow.
pub fn verdicts(args: &[String], modules: &[&[u8]]) -> Result<Vec<Verdict>> {
    let folder = tempfile::tempdir()?;
    for (at, module) in modules.iter().enumerate() {
        fs::write(folder.path().join(format!("{at}.spv")), module)?;
    }
    // Some mutants send it into an endless loop.
    let seconds = (5 + modules.len() / 20).to_string();
    let output =
        Command::new("timeout").args([&seconds, "spirv-val"]).args(args).arg(folder.path()).output()?;
    match (output.status.code(), modules.len()) {
        (Some(0 | 1), _) => {}
        (Some(127), _) => None.context("spirv-val is not on PATH")?,
        (_, 1) => return Ok(vec![Verdict::Crashed]),
        (_, count) => {
            let parts = modules.chunks(count.div_ceil(8)).map(|part| verdicts(args, part));
            return Ok(parts.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect());
        }
    }
    let (said, error) = (
        String::from_utf8_lossy(&output.stderr),
        Regex::new(r"(?m)^error: \S*/(\d+)\.spv:\d+: (.*)(\n  .*)?")?,
    );
    let mut errors = HashMap::new();
    for found in error.captures_iter(&said) {
        let instruction = found.get(3).map_or("", |it| it.as_str().trim());
        errors.entry(found[1].parse::<usize>()?).or_insert(format!("{} | {instruction}", &found[2]));
    }
    if errors.is_empty() && !output.status.success() {
        return Ok(modules.iter().map(|_| Verdict::Crashed).collect());
    }
    Ok((0..modules.len()).map(|at| errors.remove(&at).map_or(Verdict::Valid, Verdict::Invalid)).collect())
}
