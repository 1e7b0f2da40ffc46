//! Modules with spirv-val's verdicts: one JSON object a line, plain or xz-compressed.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use spirule_rules::built_in::Rulebook;
use spirule_rules::{Options, Selection, Strictness, Validator};

#[derive(clap::Args)]
pub struct Choice {
    /// A corpus file, or `peer` or `real` for that of `../shared/corpus`
    corpus: String,
    /// Only the areas that this matches whole
    #[arg(long, default_value = ".*")]
    area: String,
    /// Only the targets that start with this pattern
    #[arg(long, default_value = "")]
    env: String,
    /// Only the families that this matches
    #[arg(long, default_value = "")]
    family: Regex,
}

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Entry {
    pub id: String,
    pub area: String,
    /// One test with all its parameters.
    pub family: String,
    /// spirv-val's flags, starting with `--target-env`.
    pub args: Vec<String>,
    pub valid: bool,
    pub message: Option<String>,
    pub vuid: Option<String>,
    spv: String,
}

/// A path in the folder `shared`, which lies beside the checkout or beside a folder above it.
pub fn shared(path: &str) -> Result<PathBuf> {
    let found =
        crate::checkout::root().ancestors().map(|it| it.join("shared").join(path)).find(|it| it.exists());
    found.with_context(|| format!("there is no shared/{path} beside the checkout"))
}

/// `corpus` is a file, `peer` or `real`.
pub fn read(corpus: &str) -> Result<Vec<Entry>> {
    let path = shared(&format!("corpus/{corpus}.jsonl.xz")).unwrap_or(PathBuf::from(corpus));
    let unpacked = Command::new("xz").arg("-dcf").arg(&path).output().context("cannot run xz")?;
    ensure!(unpacked.status.success(), "cannot read {}", path.display());
    Ok(serde_json::Deserializer::from_slice(&unpacked.stdout).into_iter().collect::<Result<_, _>>()?)
}

impl Choice {
    pub fn load(&self) -> Result<Vec<Entry>> {
        let (area, env) =
            (Regex::new(&format!("^(?:{})$", self.area))?, Regex::new(&format!("^(?:{})", self.env))?);
        let mut entries = read(&self.corpus)?;
        entries.retain(|it| {
            area.is_match(&it.area) && env.is_match(&it.args[1]) && self.family.is_match(&it.family)
        });
        Ok(entries)
    }
}

impl Entry {
    /// A module is valid if spirv-val has no message for it.
    pub fn new(
        id: String,
        area: String,
        family: String,
        args: Vec<String>,
        message: Option<String>,
        bytes: &[u8],
    ) -> Self {
        Self {
            id,
            area,
            family,
            args,
            valid: message.is_none(),
            message,
            vuid: None,
            spv: BASE64_STANDARD.encode(bytes),
        }
    }

    pub fn bytes(&self) -> Result<Vec<u8>> {
        Ok(BASE64_STANDARD.decode(&self.spv)?)
    }
}

/// A validator for each set of flags, made when first needed.
pub struct Validators {
    rulebook: Rulebook,
    made: HashMap<(Vec<String>, Strictness), Validator>,
}

impl Validators {
    pub fn new(rulebook: Rulebook) -> Self {
        Self { rulebook, made: HashMap::new() }
    }

    pub fn get(&mut self, args: &[String], strictness: Strictness) -> Result<&Validator> {
        let key = (args.to_vec(), strictness);
        if !self.made.contains_key(&key) {
            self.made.insert(key.clone(), Validator::new(&self.rulebook, &selection(args, strictness)?)?);
        }
        Ok(&self.made[&key])
    }
}

fn selection(args: &[String], strictness: Strictness) -> Result<Selection> {
    let (mut selection, mut args) = (Selection::default(), args.iter());
    selection.strictness = strictness;
    while let Some(name) = args.next().map(|flag| flag.trim_start_matches('-')) {
        let value = if name == "pipeline" || Options::SWITCHES.contains(&name) {
            None
        } else {
            args.next().map(String::as_str)
        };
        match (name, value) {
            ("target-env", Some(target)) => selection.target = Some(target.parse()?),
            ("pipeline", _) => selection.pipeline = true,
            ("spec", Some(edition)) => selection.editions.push(edition.into()),
            _ => selection.options.set(name, value)?,
        }
    }
    Ok(selection)
}
