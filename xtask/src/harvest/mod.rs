//! Gathers the output of real compilers into a corpus, to find false errors and the evidence for tolerated rules.

mod cut;

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use regex::Regex;

use crate::corpus::Entry;
use crate::peer::{self, Verdict};

/// The flags that a module is judged with.
const SELECTIONS: [&[&str]; 4] = [
    &["--target-env", "vulkan1.3"],
    &["--target-env", "vulkan1.3", "--scalar-block-layout"],
    &["--target-env", "opencl2.2"],
    &["--target-env", "spv1.6"],
];

#[derive(clap::Args)]
pub struct Args {
    /// The folder for the compilers, the packages and `harvest.jsonl`. An area that is there already is kept.
    to: PathBuf,
}

#[derive(serde::Deserialize)]
struct Recipe {
    area: String,
    files: String,
    command: Option<String>,
}

pub fn run(args: &Args) -> Result<()> {
    Command::new("spirv-val").arg("--version").output().context("spirv-val is not on PATH")?;
    let own = crate::checkout::root().join("xtask/harvest");
    ensure!(Command::new(own.join("fetch")).arg(&args.to).status()?.success(), "cannot fetch the packages");
    let top = args.to.canonicalize()?;
    let recipes: BTreeMap<String, Vec<Recipe>> =
        toml::from_str(&fs::read_to_string(own.join("recipes.toml"))?)?;
    let files = [files_under(&top, "packages")?, files_under(&own, "sources")?].concat();
    let mut corpus = String::new();
    for recipe in recipes.values().flatten() {
        let kept = top.join(format!("{}.jsonl", recipe.area));
        if !kept.exists() {
            let modules = recipe.modules(&files, &top)?;
            let entries = judged(&recipe.area, &modules)?;
            let accepted = entries.iter().map(|entry| &entry.family).collect::<HashSet<_>>().len();
            println!("{}: {} modules, of which spirv-val accepts {accepted}", recipe.area, modules.len());
            let lines = entries.iter().map(|entry| Ok(serde_json::to_string(entry)? + "\n"));
            fs::write(&kept, lines.collect::<Result<String>>()?)?;
        }
        corpus += &fs::read_to_string(kept)?;
    }
    Ok(fs::write(top.join("harvest.jsonl"), corpus)?)
}

/// Each file under `top/folder`, with its path from `top`.
fn files_under(top: &Path, folder: &str) -> Result<Vec<(String, PathBuf)>> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(top.join(folder)).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.push((entry.path().strip_prefix(top)?.display().to_string(), entry.into_path()));
        }
    }
    Ok(files)
}

impl Recipe {
    /// Its distinct modules, by name.
    fn modules(&self, files: &[(String, PathBuf)], top: &Path) -> Result<Vec<(String, Vec<u8>)>> {
        let (chosen, mut seen, mut modules) = (Regex::new(&self.files)?, HashSet::new(), Vec::new());
        for (name, path) in files.iter().filter(|(name, _)| chosen.is_match(name)) {
            let made = match &self.command {
                Some(command) => compile(command, path, top)?,
                None => cut::modules(&fs::read(path)?)
                    .into_iter()
                    .zip(1..)
                    .map(|(it, at)| (at.to_string(), it))
                    .collect(),
            };
            let new = made.into_iter().filter(|(_, module)| seen.insert(module.clone()));
            modules.extend(new.map(|(part, module)| (format!("{name}#{part}"), module)));
        }
        Ok(modules)
    }
}

/// The `.spv` files that a command leaves, with the compilers of the harvest in `top`. A source that does not compile
/// gives none.
pub fn compile(command: &str, source: &Path, top: &Path) -> Result<Vec<(String, Vec<u8>)>> {
    let (scratch, path) = (tempfile::tempdir()?, std::env::var("PATH")?);
    Command::new("timeout")
        .args(["300", "bash", "-c", command])
        .current_dir(&scratch)
        .env("IN", source)
        .env("PATH", format!("{}:{path}", top.join("bin").display()))
        .stdin(Stdio::null())
        .output()
        .context("cannot run bash")?;
    let made = files_under(scratch.path(), "")?.into_iter();
    made.filter_map(|(name, path)| Some((name.strip_suffix(".spv")?.to_owned(), path)))
        .map(|(name, path)| Ok((name, fs::read(path)?)))
        .collect()
}

/// An entry for each selection under which spirv-val accepts a module.
pub fn judged(area: &str, modules: &[(String, Vec<u8>)]) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for flags in SELECTIONS {
        let flags: Vec<String> = flags.iter().map(|&flag| flag.into()).collect();
        for batch in modules.chunks(200) {
            let verdicts = peer::verdicts(&flags, &batch.iter().map(|it| &it.1[..]).collect::<Vec<_>>())?;
            for ((name, module), _) in batch.iter().zip(verdicts).filter(|it| matches!(it.1, Verdict::Valid))
            {
                let id = format!("{area}-{}", entries.len());
                entries.push(Entry::new(
                    id,
                    area.into(),
                    format!("{area}/{name}"),
                    flags.clone(),
                    None,
                    module,
                ));
            }
        }
    }
    Ok(entries)
}
