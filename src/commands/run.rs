//! `spirule run`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use spirule_device::{Comparison, Job, Runs};
use spirule_formats::{inert, inert_line, write_diagnostic, write_json};
use spirule_frontend::{Checker, Choices};

use crate::flags::{DatabaseFlag, Output, PoolFlags};
use crate::{files, verdict};

/// How many of a buffer's values the text shows; JSON has all.
const SHOWN_VALUES: usize = 8;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A binary, an assembly file, or - for standard input
    module: PathBuf,
    /// The inputs and expected values, as JSON [default: seeded inputs]
    #[arg(long, value_name = "FILE")]
    job: Option<PathBuf>,
    /// Run on these devices, or on `all`, and compare them [default: the first]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    device: Vec<String>,
    /// Report the run-time rules that the run breaks
    #[arg(long, conflicts_with = "compile_only")]
    sanitize: bool,
    /// Build the pipeline, and do not dispatch it
    #[arg(long)]
    compile_only: bool,
    /// The form of the answer
    #[arg(long, default_value = "text")]
    format: Output,
    #[command(flatten)]
    database: DatabaseFlag,
    #[command(flatten)]
    pool: PoolFlags,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let module = files::read(&args.module)?;
    let mut job = match &args.job {
        Some(path) => {
            Job::parse(files::read_text(path)?.as_bytes()).with_context(|| format!("in {path:?}"))?
        }
        None => Job::default(),
    };
    job.sanitize |= args.sanitize;
    job.compile_only |= args.compile_only;
    let library = args.database.library()?;
    let runs = args.pool.with_pool(async |pool| {
        let checker = Checker::new(library, &Choices::of_job(&job), &pool.select(&args.device)?)?;
        Ok(checker.judge(pool.perform(checker.plan(&module, job)?).await?)?)
    })?;
    files::print(|out| match args.format {
        Output::Json => write_json(out, &runs),
        Output::Text => write_text(out, &args.module.to_string_lossy(), &runs),
    })?;
    Ok(verdict(runs.passed()))
}

fn write_text(out: &mut impl Write, name: &str, runs: &Runs) -> io::Result<()> {
    for run in &runs.runs {
        for diagnostic in &run.diagnostics {
            write_diagnostic(out, name, diagnostic, files::takes_color(io::stdout()))?;
        }
        let reason = run.reason.as_ref().map_or(String::new(), |reason| format!(": {}", inert(reason)));
        writeln!(out, "{}: {}{reason}", inert_line(&run.device), run.outcome.name())?;
        for buffer in &run.buffers {
            let mut values = buffer.values.iter().map(|value| value.to_string());
            let shown: Vec<_> = values.by_ref().take(SHOWN_VALUES).collect();
            let more = if values.next().is_some() { ", …" } else { "" };
            let Comparison { set, binding, .. } = buffer.comparison;
            writeln!(out, "  set {set}, binding {binding}: [{}{more}]", shown.join(", "))?;
            write_differences(out, &buffer.comparison, ["expected", "found"])?;
        }
    }
    for disagreement in &runs.disagreements {
        let [first, second] = disagreement.devices.each_ref().map(|device| inert_line(device));
        let Comparison { set, binding, .. } = disagreement.comparison;
        writeln!(out, "{first} and {second} disagree on set {set}, binding {binding}:")?;
        write_differences(out, &disagreement.comparison, [&first, &second])?;
    }
    Ok(())
}

fn write_differences(
    out: &mut impl Write,
    comparison: &Comparison,
    [left, right]: [&str; 2],
) -> io::Result<()> {
    for difference in &comparison.differences {
        writeln!(
            out,
            "    [{}] {left} {}, {right} {}",
            difference.index, difference.expected, difference.found
        )?;
    }
    match comparison.mismatches - comparison.differences.len() {
        0 => Ok(()),
        more => writeln!(out, "    and {more} more"),
    }
}
