//! `spirule run`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use spirule_device::{Comparison, Job, Place, Png, Runs, Values};
use spirule_formats::{inert, inert_line, write_diagnostic, write_json};
use spirule_frontend::{Checker, choices_of_job};
use spirule_rules::PipelineModule;

use crate::flags::{DatabaseFlag, Output, PoolFlags};
use crate::{files, verdict};

/// How many of a buffer's or an image's values the text shows; JSON has all.
const SHOWN_VALUES: usize = 8;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A compute module or the stages of a draw: binaries, assembly files, or - for standard input
    #[arg(required = true, value_name = "MODULE")]
    modules: Vec<PathBuf>,
    /// The inputs and expected values, as JSON [default: seeded inputs]
    #[arg(long, value_name = "FILE")]
    job: Option<PathBuf>,
    /// Run this entry point, where the modules hold several; repeat it for the stages of a draw
    #[arg(long, value_name = "NAME")]
    entry_point: Vec<String>,
    /// Run on these devices, or on `all`, and compare them [default: the first]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    device: Vec<String>,
    /// Fail unless the sanitizer can check the run [default: check it where that is possible]
    #[arg(long, conflicts_with = "compile_only")]
    sanitize: bool,
    /// Do not look for broken run-time rules
    #[arg(long, conflicts_with = "sanitize")]
    no_sanitize: bool,
    /// Write each device's attachments and storage images, and where they differ, as PNG files in this folder
    #[arg(long, value_name = "DIR")]
    images: Option<PathBuf>,
    /// Build the pipeline, and do not run it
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
    let read = |path: &PathBuf| Ok((path.to_string_lossy().into_owned(), files::read(path)?));
    let modules = args.modules.iter().map(read).collect::<Result<Vec<_>>>()?;
    let modules: Vec<_> = modules.iter().map(|(name, bytes)| PipelineModule::new(name, bytes)).collect();
    let (mut job, inputs) = args.job.as_deref().map(read_job).transpose()?.unwrap_or_default();
    if args.sanitize || args.no_sanitize {
        job.sanitize = Some(args.sanitize);
    }
    if !args.entry_point.is_empty() {
        job.set_entry_points(args.entry_point);
    }
    job.compile_only |= args.compile_only;
    let library = args.database.library()?;
    let runs = args.pool.with_pool(async |pool| {
        let checker = Checker::new(library, &choices_of_job(&job), &pool.select(&args.device)?)?;
        Ok(checker.judge(pool.perform(checker.plan(&modules, &job)?).await?)?)
    })?;
    files::print(|out| match args.format {
        Output::Json => write_json(out, &runs),
        Output::Text => write_text(out, &runs),
    })?;
    if let Some(folder) = &args.images {
        write_pictures(folder, &runs, &inputs)?;
    }
    Ok(verdict(runs.passed()))
}

/// The job with its PNG files, whose names start from the job's own folder, and the paths of those files.
fn read_job(path: &Path) -> Result<(Job, Vec<PathBuf>)> {
    let mut job = Job::parse(files::read_text(path)?.as_bytes()).with_context(|| format!("in {path:?}"))?;
    let mut paths = Vec::new();
    for name in job.file_names() {
        let file = paths.push_mut(path.parent().unwrap_or(path).join(&name));
        job.attach(name, files::read_whole(file)?)?;
    }
    Ok((job, paths))
}

/// Never replaces one of the job's own `inputs`: a wrong picture would then be the expected one.
fn write_pictures(folder: &Path, runs: &Runs, inputs: &[PathBuf]) -> Result<()> {
    std::fs::create_dir_all(folder).with_context(|| format!("cannot make {folder:?}"))?;
    let write = |maker: &str, place: &Place, png: &Option<Png>| {
        let Some(Png(bytes)) = png else { return Ok(()) };
        // A remote worker names its own device, so only letters and digits go into a path.
        let name = format!("{maker} {place}");
        let words: Vec<_> =
            name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty()).collect();
        let path = folder.join(words.join("-") + ".png");
        inputs.iter().try_for_each(|input| files::ensure_distinct(input, &path))?;
        files::write(&path, bytes)
    };
    for (run, image) in runs.runs.iter().flat_map(|run| run.images.iter().map(move |image| (run, image))) {
        let Comparison { place, difference_png, .. } = &image.comparison;
        write(&run.device, place, &image.png)?;
        write(&format!("{} against expected", run.device), place, difference_png)?;
    }
    runs.disagreements.iter().try_for_each(|it| {
        write(&it.devices.join(" against "), &it.comparison.place, &it.comparison.difference_png)
    })
}

fn write_text(out: &mut impl Write, runs: &Runs) -> io::Result<()> {
    let name = |comparison: &Comparison| inert_line(&comparison.place.to_string()).to_string();
    for run in &runs.runs {
        for it in &run.diagnostics {
            write_diagnostic(out, &it.module, &it.diagnostic, files::takes_color(io::stdout()))?;
        }
        let reason = run.reason.as_ref().map_or(String::new(), |reason| format!(": {}", inert(reason)));
        writeln!(out, "{}: {}{reason}", inert_line(&run.device), run.outcome.name())?;
        run.notes.iter().try_for_each(|note| writeln!(out, "  note: {}", inert_line(note)))?;
        for buffer in &run.buffers {
            writeln!(out, "  {}: {}", name(&buffer.comparison), first_values(&buffer.values))?;
            write_differences(out, &buffer.comparison, ["expected", "found"])?;
        }
        for image in &run.images {
            writeln!(
                out,
                "  {} ({}): {}",
                name(&image.comparison),
                image.shape(),
                first_values(&image.values)
            )?;
            write_differences(out, &image.comparison, ["expected", "found"])?;
        }
    }
    for disagreement in &runs.disagreements {
        let [first, second] = disagreement.devices.each_ref().map(|device| inert_line(device));
        writeln!(out, "{first} and {second} disagree on {}:", name(&disagreement.comparison))?;
        write_differences(out, &disagreement.comparison, [&first, &second])?;
    }
    Ok(())
}

fn first_values(values: &Values) -> String {
    let mut values = values.iter().map(|value| value.to_string());
    let shown: Vec<_> = values.by_ref().take(SHOWN_VALUES).collect();
    format!("[{}{}]", shown.join(", "), if values.next().is_some() { ", …" } else { "" })
}

fn write_differences(
    out: &mut impl Write,
    comparison: &Comparison,
    [left, right]: [&str; 2],
) -> io::Result<()> {
    for difference in &comparison.differences {
        writeln!(
            out,
            "    {} {left} {}, {right} {}",
            difference.position(),
            difference.expected,
            difference.found
        )?;
    }
    match comparison.mismatches - comparison.differences.len() {
        0 => Ok(()),
        more => writeln!(out, "    and {more} more"),
    }
}
