//! Asks the spirv-val on `PATH` for its verdicts.

use std::collections::HashMap;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use regex::Regex;
use spirule_rules::scaffold::Example;

pub enum Verdict {
    Valid,
    Invalid(String),
    /// Or it refused its flags.
    Crashed,
}

/// The target and the options of an example, as spirv-val takes them.
pub fn flags(example: &Example) -> Vec<String> {
    let options = example.flags.iter().flat_map(|flag| flag.split('='));
    ["--target-env", example.target.name()].into_iter().chain(options).map(str::to_owned).collect()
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
