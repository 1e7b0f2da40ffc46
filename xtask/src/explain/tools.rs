//! Asks spirv-val and MLIR what they say of each module of a suite.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use regex::Regex;
use serde::{Deserialize, Serialize};

/// How many modules one run of a tool takes.
const BATCH: usize = 100;

/// What a tool said of a module that breaks `rule`, having accepted its twin.
#[derive(Serialize, Deserialize)]
pub struct Labelled {
    pub tool: String,
    pub rule: String,
    /// The other rules that the module breaks.
    pub also: Vec<String>,
    pub text: String,
}

#[derive(Deserialize)]
struct Manifest {
    pairs: Vec<Pair>,
}

#[derive(Deserialize)]
struct Pair {
    rule: String,
    also: Vec<String>,
    args: Vec<String>,
    invalid: String,
    valid: String,
}

/// For each module, what the tool said: nothing if it accepted it, and `None` if it crashed.
type Answers = Vec<Option<String>>;

pub fn label(suite: &Path, mlir_translate: &str) -> Result<Vec<Labelled>> {
    let manifest =
        fs::read(suite.join("manifest.json")).context("`spirule suite --to FOLDER` writes a suite")?;
    let Manifest { pairs } = serde_json::from_slice(&manifest)?;
    let mut by_target = BTreeMap::<_, Vec<_>>::new();
    for pair in &pairs {
        let needs_no_flag = pair.args[2..].iter().all(|flag| flag == "--strict" || flag == "--compat");
        if needs_no_flag && pair.args[1] != "opencl3.0" {
            by_target.entry(&pair.args[1]).or_default().push(pair);
        }
    }
    let mut all = Vec::new();
    for (target, pairs) in by_target {
        for pairs in pairs.chunks(BATCH) {
            all.extend(ask("spirv-val", suite, pairs, |modules| spirv_val(target, modules))?);
            all.extend(ask("mlir", suite, pairs, |modules| mlir(mlir_translate, modules))?);
        }
    }
    Ok(all)
}

fn ask(
    tool: &str,
    suite: &Path,
    pairs: &[&Pair],
    run: impl Fn(&[Vec<u8>]) -> Result<Answers>,
) -> Result<Vec<Labelled>> {
    let run = |names: Vec<&String>| {
        run(&names.iter().map(|it| fs::read(suite.join(it))).collect::<Result<Vec<_>, _>>()?)
    };
    let twins = run(pairs.iter().map(|pair| &pair.valid).collect())?;
    let pairs: Vec<_> =
        pairs.iter().zip(twins).filter(|(_, said)| said.as_deref() == Some("")).map(|it| it.0).collect();
    let answers = run(pairs.iter().map(|pair| &pair.invalid).collect())?;
    let labelled = pairs.into_iter().zip(answers).filter_map(|(pair, said)| {
        let (rule, also) = (pair.rule.clone(), pair.also.clone());
        Some(Labelled { tool: tool.into(), rule, also, text: said.filter(|it| !it.is_empty())? })
    });
    Ok(labelled.collect())
}

fn spirv_val(target: &str, modules: &[Vec<u8>]) -> Result<Answers> {
    let folder = tempfile::tempdir()?;
    for (at, module) in modules.iter().enumerate() {
        fs::write(folder.path().join(format!("{at}.spv")), module)?;
    }
    let output = Command::new("timeout")
        .args(["30", "spirv-val", "--target-env", target])
        .arg(folder.path())
        .output()?;
    ensure!(output.status.code() != Some(127), "spirv-val is not on PATH");
    match (output.status.code(), modules.len()) {
        (Some(0 | 1), _) | (_, 0) => {}
        (_, 1) => return Ok(vec![None]),
        (_, count) => {
            let parts = modules.chunks(count.div_ceil(8)).map(|part| spirv_val(target, part));
            return Ok(parts.collect::<Result<Vec<_>>>()?.concat());
        }
    }
    let (said, start) =
        (String::from_utf8_lossy(&output.stderr), Regex::new(r"(?m)^error: \S*/(\d+)\.spv:(\d+): ")?);
    let mut answers = vec![None; modules.len()];
    for (head, text) in start.captures_iter(&said).zip(start.split(&said).skip(1)) {
        // This is how it starts a message when it is given one file.
        answers[head[1].parse::<usize>()?].get_or_insert(format!(
            "error: line {}: {}",
            &head[2],
            text.trim_end()
        ));
    }
    Ok(answers.into_iter().map(|said| said.or(Some(String::new()))).collect())
}

/// Starting MLIR takes far longer than a module does, so one run takes many. A stray byte follows each module, and
/// the complaint about that byte tells one module's messages from the next one's.
fn mlir(program: &str, modules: &[Vec<u8>]) -> Result<Answers> {
    let (input, stray) = (tempfile::NamedTempFile::new()?, Regex::new(r"(?m)^.*32-bit words\n")?);
    let mut answers = Vec::new();
    while answers.len() < modules.len() {
        let pieces = modules[answers.len()..].iter().flat_map(|module| [&module[..], b"x"]);
        fs::write(&input, Vec::from_iter(pieces).join(&b"// -----"[..]))?;
        let flags = ["10", program, "--deserialize-spirv", "--split-input-file", "-o", "/dev/null"];
        let output = Command::new("timeout")
            .args(flags)
            .arg(input.path())
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .output()?;
        ensure!(output.status.code() != Some(127), "{program} is not on PATH");
        let said = String::from_utf8_lossy(&output.stderr);
        answers
            .extend(stray.split(&said).zip(stray.find_iter(&said)).map(|(text, _)| Some(text.trim().into())));
        answers.extend((answers.len() < modules.len()).then_some(None));
    }
    Ok(answers)
}
