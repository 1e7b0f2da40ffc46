//! The program under the name `spirv-val`: that tool's flags, verdicts, silence and exit codes.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use spirule_formats::write_diagnostic;
use spirule_frontend::{Checker, Choices};
use spirule_rules::Severity;

use super::validate::in_parallel;
use crate::flags::{DatabaseFlag, SelectionFlags};
use crate::{complain, files, verdict};

/// Validates a SPIR-V binary. This is spirule, standing in for spirv-val.
#[derive(Parser)]
#[command(name = "spirv-val", display_name = "spirule", version)]
struct Args {
    /// A binary, a folder of .spv files, or - for standard input
    #[arg(default_value = "-")]
    path: PathBuf,
    #[command(flatten)]
    selection: SelectionFlags,
}

/// Every failure is 1, wrong usage included.
pub(crate) fn main() -> ExitCode {
    match Args::try_parse() {
        Ok(args) => verdict(run(args).inspect_err(complain).unwrap_or(false)),
        Err(usage) => verdict(usage.print().is_ok() && !usage.use_stderr()),
    }
}

fn run(args: Args) -> Result<bool> {
    let mut choices = Choices::default();
    choices.push("compat", "true")?;
    let checker = Checker::new(DatabaseFlag::default().library()?, &args.selection.over(choices)?, &[])?;
    let results = in_parallel(&files::expand(&[args.path], &["spv"])?, None, |path| {
        let bytes = files::read(path)?;
        // spirv-val reads no assembly, and a test may count on that.
        ensure!(
            spirule_spirv::is_binary(&bytes),
            "{path:?} is not a SPIR-V binary: it lacks the magic number"
        );
        Ok(checker.validate(&path.to_string_lossy(), &bytes)?)
    });
    let readable = results.iter().all(Result::is_ok);
    let checked = results.into_iter().filter_map(|result| result.inspect_err(complain).ok());
    let invalid = checker.finish(checked.filter(|checked| !checked.report.valid).collect())?.modules;
    let mut out = io::BufWriter::new(io::stderr().lock());
    for report in &invalid {
        for error in report.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error) {
            write_diagnostic(&mut out, &report.name, error, files::takes_color(io::stderr()))?;
        }
    }
    out.flush()?;
    Ok(readable && invalid.is_empty())
}
