//! Runs a corpus's compute, vertex and fragment modules with no job, under Vulkan's validation layers.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use spirule_rules::built_in;
use spirule_spirv::execution_model::{Fragment, GLCompute, Vertex};
use spirule_spirv::{Facts, Module};

use crate::corpus::Choice;

const LAYERS: &str = "VK_LAYER_KHRONOS_validation";
/// The part of the modules that fit which must run.
const TARGET: f64 = 0.9;

/// The layers have a spirv-val and a spirv-opt built in, which are older than those of `.ci/install`. These are what
/// they say of modules that the newer ones accept. Such a module is run again without the checks that use them.
const OUTDATED: [[&str; 2]; 3] = [
    ["08737", "OpExtInstWithForwardRefsKHR"],
    ["08737", "Non-semantic OpExtInst within function definition must appear in a block"],
    ["06849", "has not been defined"],
];
const BUILT_IN_TOOLS: [&str; 3] = [
    "VUID-VkShaderModuleCreateInfo-pCode-08737",
    "VUID-VkPipelineShaderStageCreateInfo-pSpecializationInfo-06849",
    "VUID-VkPipelineShaderStageCreateInfo-module-parameter",
];

#[derive(clap::Args)]
pub struct Args {
    /// The spirule binary
    binary: PathBuf,
    #[command(flatten)]
    choice: Choice,
    #[arg(long, default_value = "lavapipe")]
    device: String,
}

/// From the best to the worst. A module counts as the worst of its entry points.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Passed,
    /// It ran to its end, and the sanitizer had nothing to say because it could not look.
    PassedUnsanitized,
    /// It ran to its end, and broke a run-time rule with the seeded inputs.
    BrokeARule,
    OnlyCompiled,
    Unsupported,
    Refused,
    CompileFailed,
    Timeout,
    Crashed,
    LayersObject,
    /// Not valid for Vulkan, or not for this device.
    DoesNotFit,
}

pub fn run(args: &Args) -> Result<()> {
    let devices: Value =
        serde_json::from_slice(&args.spirule("devices").output()?.stdout).context("no devices")?;
    let has_layers =
        |device: &Value| device["layers"].as_array().is_some_and(|all| all.contains(&LAYERS.into()));
    ensure!(has_layers(&devices["devices"][0]), "the validation layers are not installed: see .ci/install");

    let (rulebook, scratch) = (built_in::rulebook(), tempfile::tempdir()?);
    let (path, mut counts) = (scratch.path().join("module.spv"), BTreeMap::<_, usize>::new());
    let mut outdated = 0;
    for entry in args.choice.load()?.iter().filter(|entry| entry.valid) {
        let bytes = entry.bytes()?;
        let Ok(module) = Module::decode(rulebook.grammar(), &bytes) else { continue };
        let facts = Facts::new(&module);
        let stages =
            facts.entry_points().iter().filter(|it| [GLCompute, Vertex, Fragment].contains(&it.model));
        let names: BTreeSet<_> = stages.map(|it| it.name(&module)).collect();
        fs::write(&path, &bytes)?;
        let worst = |muted: &str| {
            let outcomes = names.iter().map(|name| args.outcome(&path, name, muted));
            anyhow::Ok(outcomes.collect::<Result<Vec<_>>>()?.into_iter().max())
        };
        let Some((mut outcome, mut reason)) = worst("")? else { continue };
        if OUTDATED.iter().any(|words| words.iter().all(|word| reason.contains(word))) {
            outdated += 1;
            (outcome, reason) = worst(&BUILT_IN_TOOLS.join(","))?.context("it has the same entry points")?;
        }
        *counts.entry(outcome).or_default() += 1;
        if !matches!(outcome, Outcome::Passed | Outcome::DoesNotFit) {
            println!("{outcome:?} {} {}: {}", entry.id, entry.family, reason.replace('\n', " "));
        }
    }

    counts.iter().for_each(|(outcome, count)| println!("{count:5} {outcome:?}"));
    println!("{outdated} of those ran without the layers' built-in spirv-val and spirv-opt");
    let up_to = |worst| counts.range(..=worst).map(|(_, count)| count).sum::<usize>();
    let (ran, fit) = (up_to(Outcome::BrokeARule), up_to(Outcome::LayersObject));
    println!(
        "{ran} of the {fit} modules that fit {} ran: {:.1}%",
        args.device,
        100.0 * ran as f64 / fit as f64
    );
    ensure!(!counts.contains_key(&Outcome::LayersObject), "the validation layers were not silent");
    ensure!(ran as f64 >= TARGET * fit as f64, "too few ran");
    Ok(())
}

impl Args {
    fn spirule(&self, subcommand: &str) -> Command {
        let mut command = Command::new(&self.binary);
        command
            .args([subcommand, "--format", "json", "--allow-device-addresses"])
            .env("VK_INSTANCE_LAYERS", LAYERS);
        command
    }

    fn outcome(&self, module: &Path, entry_point: &str, muted: &str) -> Result<(Outcome, String)> {
        let output = self
            .spirule("run")
            .arg(module)
            .env("VK_LAYER_MESSAGE_ID_FILTER", muted)
            .args(["--device", &self.device, "--entry-point", entry_point])
            .output()?;
        let Ok(answer) = serde_json::from_slice::<Value>(&output.stdout) else {
            return Ok((Outcome::Refused, String::from_utf8_lossy(&output.stderr).into()));
        };
        let run = &answer["runs"][0];
        let mut diagnostics = run["diagnostics"].as_array().into_iter().flatten();
        let error = diagnostics.find(|it| it["severity"] == "error").map(|it| it["message"].to_string());
        let said = format!("{} {}", run["reason"], run["notes"]);
        Ok(match (run["outcome"].as_str().unwrap_or_default(), error) {
            _ if said.contains("the validation layers report") => (Outcome::LayersObject, said),
            ("invalid", Some(error)) if run["sanitized"] == true => (Outcome::BrokeARule, error),
            ("invalid" | "unsupported", Some(error)) => (Outcome::DoesNotFit, error),
            ("passed", _) if run["sanitized"] == true => (Outcome::Passed, said),
            ("passed", _) => (Outcome::PassedUnsanitized, said),
            ("compiled", _) => (Outcome::OnlyCompiled, said),
            ("unsupported", _) => (Outcome::Unsupported, said),
            ("compile_failed", _) => (Outcome::CompileFailed, said),
            ("timeout", _) => (Outcome::Timeout, said),
            _ => (Outcome::Crashed, said),
        })
    }
}
