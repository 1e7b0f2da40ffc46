//! Shows that time and memory grow in step with a module, in the shapes that make validators slow.

mod modules;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use spirule_rules::Rulebook;
use spirule_spirv::{Version, assemble};

use self::modules::{SHAPES, Shape};
use crate::bench::{allowed_mebibytes, peak_mebibytes, seconds};

/// The limits that the larger size of some shape is over.
const LIFTED: [&str; 2] = ["--max-struct-depth=1000000", "--max-global-variables=1000000"];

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
    let chosen = SHAPES.iter().filter(|shape| shape.name.contains(&args.name));
    if let Some(folder) = &args.out {
        return chosen
            .flat_map(|shape| [1, 10].map(|times| write(folder, shape, shape.size * times)))
            .try_for_each(|it| it.map(drop));
    }
    let [start_up] = seconds([args.command(&write(scratch.path(), &SHAPES[0], 1)?)], 10 * args.runs)?;
    println!("Times are without the {:.2} ms that a module of one instruction takes.", start_up * 1e3);
    println!(
        "{:24} {:>9} {:>9} {:>9} {:>6} {:>10} {:>10}",
        "", "size", "n", "10n", "ratio", "peak", "allowed"
    );
    for shape in chosen {
        let (small, large) =
            (write(scratch.path(), shape, shape.size)?, write(scratch.path(), shape, 10 * shape.size)?);
        ensure!(
            args.command(&large).output()?.status.success() == shape.is_valid,
            "{} gets the wrong verdict",
            shape.name
        );
        let times = seconds([&small, &large].map(|path| args.command(path)), args.runs)?;
        let ([one, ten], bytes) = (times.map(|time| (time - start_up) * 1e3), large.metadata()?.len());
        let (peak, allowed) = (peak_mebibytes(&args.command(&large))?, allowed_mebibytes(bytes));
        let (name, megabytes, ratio) = (shape.name, bytes as f64 / 1e6, ten / one);
        println!(
            "{name:24} {megabytes:6.1} MB {one:6.1} ms {ten:6.1} ms {ratio:5.1}× {peak:6.1} MiB {allowed:6.1} MiB"
        );
    }
    Ok(())
}

impl Args {
    fn command(&self, module: &Path) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(["validate", "--target-env", "vulkan1.3"]).args(LIFTED).arg(module);
        command
    }
}

fn binary(shape: &Shape, size: usize) -> Result<Vec<u8>> {
    let assembly = assemble(Rulebook::embedded().grammar(), &shape.text(size), Version::new(1, 6))?;
    Ok(assembly.words.into_iter().flat_map(u32::to_le_bytes).collect())
}

fn write(folder: &Path, shape: &Shape, size: usize) -> Result<PathBuf> {
    let path = folder.join(format!("{}-{size}.spv", shape.name));
    std::fs::write(&path, binary(shape, size)?)?;
    Ok(path)
}

#[cfg(test)]
mod tests {
    use spirule_rules::{Selection, Validator};

    use super::*;

    #[test]
    fn each_shape_gets_the_verdict_that_it_is_meant_to() {
        let mut selection = Selection::default();
        selection.target = Some("vulkan1.3".parse().unwrap());
        let validator = Validator::new(&Rulebook::embedded(), &selection).unwrap();
        for shape in SHAPES {
            let report = validator.validate(shape.name, &binary(shape, 40).unwrap());
            assert_eq!(report.valid, shape.is_valid, "{}: {:?}", shape.name, report.diagnostics.first());
        }
    }
}
