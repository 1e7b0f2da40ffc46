//! Shows that time and memory grow in step with a module, in the shapes that make validators slow.

mod flow;
mod modules;
mod shape;
mod sharing;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Map, json};
use spirule_rules::built_in;
use spirule_spirv::assemble;

use self::shape::{Question, Shape, Verdict};
use crate::bench::{allowed_mebibytes, peak_mebibytes, seconds};

/// The limits that the larger size of some shape is over.
const LIFTED: [&str; 2] = ["--max-struct-depth=1000000", "--max-global-variables=1000000"];

/// What a refusal for too much work says.
const WORK_LIMIT: &str = "more work";

/// The profile's file, which is beside the modules.
const PROFILE: &str = "roomy.json";

#[derive(clap::Args)]
pub struct Args {
    /// Only the shapes whose names have this in them
    #[arg(default_value = "")]
    name: String,
    #[arg(long, default_value = "target/release/spirule")]
    binary: PathBuf,
    /// Each time is the least of so many runs
    #[arg(long, default_value_t = 15)]
    runs: usize,
    /// Write the modules to this folder, and time nothing
    #[arg(long)]
    out: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let chosen = shapes().filter(|shape| shape.name.contains(&args.name));
    std::fs::write(args.out.as_deref().unwrap_or(scratch.path()).join(PROFILE), roomy_profile())?;
    if let Some(folder) = &args.out {
        return chosen
            .flat_map(|shape| [1, 10].map(|times| write(folder, shape, shape.size * times)))
            .try_for_each(|it| it.map(drop));
    }
    let least = &modules::SHAPES[0];
    let [start_up] = seconds([args.command(least, &write(scratch.path(), least, 1)?)], 10 * args.runs)?;
    println!("Times are without the {:.2} ms that a module of one instruction takes.", start_up * 1e3);
    println!(
        "{:26} {:>9} {:>9} {:>9} {:>6} {:>10} {:>10}",
        "", "size", "n", "10n", "ratio", "peak", "allowed"
    );
    for shape in chosen {
        let (small, large) =
            (write(scratch.path(), shape, shape.size)?, write(scratch.path(), shape, 10 * shape.size)?);
        let output = args.command(shape, &large).output()?;
        let verdict = match output.status.success() {
            true => Verdict::Valid,
            false if String::from_utf8_lossy(&output.stdout).contains(WORK_LIMIT) => Verdict::Refused,
            false => Verdict::Invalid,
        };
        ensure!(verdict == shape.verdict, "{} is {verdict:?}, and not {:?}", shape.name, shape.verdict);
        let times = seconds([&small, &large].map(|path| args.command(shape, path)), args.runs)?;
        let ([one, ten], bytes) = (times.map(|time| (time - start_up) * 1e3), large.metadata()?.len());
        let (peak, allowed) = (peak_mebibytes(&args.command(shape, &large))?, allowed_mebibytes(bytes));
        let (name, megabytes, ratio) = (shape.name, bytes as f64 / 1e6, ten / one);
        println!(
            "{name:26} {megabytes:6.1} MB {one:6.1} ms {ten:6.1} ms {ratio:5.1}× {peak:6.1} MiB {allowed:6.1} MiB{}",
            if verdict == Verdict::Refused { "  refused" } else { "" }
        );
    }
    Ok(())
}

impl Args {
    fn command(&self, shape: &Shape, module: &Path) -> Command {
        let mut command = Command::new(&self.binary);
        match shape.question {
            Question::Validity => command.arg("validate"),
            Question::Fit => command.args(["validate", "--profile"]).arg(module.with_file_name(PROFILE)),
            Question::Requirements => command.arg("requirements"),
        };
        command.args(["--target-env", "vulkan1.3"]).args(LIFTED).arg(module);
        command
    }
}

fn shapes() -> impl Iterator<Item = &'static Shape> {
    modules::SHAPES.iter().chain(sharing::SHAPES).chain(flow::SHAPES)
}

/// A Vulkan Profiles file that every shape fits.
fn roomy_profile() -> String {
    const LIMITS: [&str; 8] = [
        "maxComputeSharedMemorySize",
        "maxComputeWorkGroupInvocations",
        "maxDescriptorSetStorageBuffers",
        "maxPerStageDescriptorStorageBuffers",
        "maxTransformFeedbackBufferDataSize",
        "maxTransformFeedbackBufferDataStride",
        "maxTransformFeedbackStreamDataSize",
        "maxVertexOutputComponents",
    ];
    let device = json!({
        "extensions": {"VK_EXT_transform_feedback": 1},
        "features": {"VkPhysicalDeviceTransformFeedbackFeaturesEXT": {"transformFeedback": true}},
        "properties": {"VkPhysicalDeviceProperties": Map::from_iter(LIMITS.map(|name| (name.into(), u32::MAX.into())))},
    });
    let profiles = json!({"VP_ROOMY": {"api-version": "1.3.0", "capabilities": ["device"]}});
    json!({"capabilities": {"device": device}, "profiles": profiles}).to_string()
}

fn binary(shape: &Shape, size: usize) -> Result<Vec<u8>> {
    let assembly = assemble(built_in::rulebook().grammar(), &shape.text(size), shape.version)?;
    Ok(assembly.words.into_iter().flat_map(u32::to_le_bytes).collect())
}

fn write(folder: &Path, shape: &Shape, size: usize) -> Result<PathBuf> {
    let path = folder.join(format!("{}-{size}.spv", shape.name));
    std::fs::write(&path, binary(shape, size)?)?;
    Ok(path)
}

#[cfg(test)]
mod tests {
    use spirule_rules::{Profile, Selection, Validator};

    use super::*;

    fn verdict(shape: &Shape, size: usize) -> Verdict {
        let mut selection = Selection::default();
        selection.target = Some("vulkan1.3".parse().unwrap());
        let profile = || Profile::parse(&roomy_profile(), None).unwrap().into();
        selection.profile = (shape.question != Question::Validity).then(profile);
        let validator = Validator::new(&built_in::rulebook(), &selection).unwrap();
        let report = validator.validate(shape.name, &binary(shape, size).unwrap());
        match report.diagnostics.iter().any(|it| it.message.contains(WORK_LIMIT)) {
            true => Verdict::Refused,
            false if report.valid => Verdict::Valid,
            false => Verdict::Invalid,
        }
    }

    #[test]
    fn each_small_shape_gets_the_verdict_that_it_is_meant_to() {
        for shape in shapes() {
            let wanted = if shape.verdict == Verdict::Refused { Verdict::Valid } else { shape.verdict };
            assert_eq!(verdict(shape, 40), wanted, "{}", shape.name);
        }
    }

    /// At this size, N² steps are past the work limit.
    #[test]
    fn what_is_shared_is_checked_once_or_else_refused() {
        for shape in sharing::SHAPES {
            assert_eq!(verdict(shape, 5_000), shape.verdict, "{}", shape.name);
        }
    }
}
