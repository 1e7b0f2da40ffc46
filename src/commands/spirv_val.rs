//! The program under the name `spirv-val`: that tool's flags, verdicts, silence and exit codes.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use spirule_formats::write_diagnostic;
use spirule_frontend::{Checker, Choices, Library};
use spirule_rules::{Report, Severity, Target};
use walkdir::DirEntry;

use crate::flags::{DatabaseFlag, SelectionFlags};
use crate::{complain, files, folders, parallel, print_usage, verdict};

/// Validates a SPIR-V binary. This is spirule, standing in for spirv-val.
#[derive(Parser)]
#[command(name = "spirv-val", display_name = "spirule", version)]
struct Args {
    /// A binary or hex text, a folder of .spv files, or - for standard input
    #[arg(default_value = "-")]
    path: PathBuf,
    #[command(flatten)]
    selection: SelectionFlags,
}

/// Every failure is 1, wrong usage included.
pub(crate) fn main() -> ExitCode {
    match Args::try_parse() {
        Ok(args) => verdict(run(args).inspect_err(complain).unwrap_or(false)),
        Err(usage) => verdict(print_usage(&usage)),
    }
}

/// spirv-val ignores what follows a target's name, so build scripts say `vulkan1.2spv1.5`.
fn target_by_prefix(name: &str) -> Option<Target> {
    let known = Target::ALL.iter().filter(|target| name.starts_with(target.name()));
    known.max_by_key(|target| target.name().len()).copied()
}

fn run(args: Args) -> Result<bool> {
    let mut choices = Choices::default();
    choices.push("compat", "true")?;
    let mut choices = args.selection.over(choices)?;
    if let Some(target) = choices.get("target-env").and_then(target_by_prefix) {
        choices.push("target-env", target.name())?;
    }
    let library = DatabaseFlag::default().library()?;
    let checker = Checker::new(library.clone(), &choices, &[])?;
    let validate = |path: &PathBuf| {
        let bytes = files::read(path)?;
        // spirv-val reads no assembly, and a test may count on that.
        ensure!(
            spirule_spirv::assembly_text(&bytes).is_none(),
            "{path:?} is assembly text, not a SPIR-V binary"
        );
        Ok(checker.validate_one(&path.to_string_lossy(), &bytes))
    };
    let is_spv =
        |entry: &DirEntry| entry.path().extension() == Some("spv".as_ref()) && entry.path().is_file();
    let mut all_valid = true;
    parallel::for_each(&folders::expand(&[args.path], |_, _| false, is_spv), None, validate, |_, report| {
        all_valid &= report.and_then(|report| judge(report, &library)).inspect_err(complain).unwrap_or(false);
    });
    Ok(all_valid)
}

/// Prints the report's errors, and gives its verdict.
fn judge(mut report: Report, library: &Library) -> Result<bool> {
    report.diagnostics.retain(|diagnostic| diagnostic.severity == Severity::Error);
    library.quote(&mut report.diagnostics)?;
    let mut out = io::BufWriter::new(io::stderr().lock());
    for error in &report.diagnostics {
        write_diagnostic(&mut out, &report.name, error, files::takes_color(io::stderr()))?;
    }
    out.flush()?;
    Ok(report.valid)
}
