//! `spirule validate`.

use std::io::IsTerminal;
use std::mem::ManuallyDrop;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::ProgressBar;
use spirule_formats::Format;
use spirule_frontend::Checker;

use crate::client::Client;
use crate::flags::{DatabaseFlag, PoolFlags, SelectionFlags};
use crate::project::ConfigFlags;
use crate::{TROUBLE, complain, files, verdict};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Binaries, assembly files, folders of .spv and .spvasm files, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The form of the report
    #[arg(long, default_value = "text", value_parser = PossibleValuesParser::new(Format::NAMES).try_map(|name| name.parse::<Format>()))]
    format: Format,
    /// Fail only on diagnostics that this file lacks; if there is no such file, record today's in it
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Record the baseline again
    #[arg(long)]
    update_baseline: bool,
    #[command(flatten)]
    config: ConfigFlags,
    /// Check the fit with these devices, or with `all`
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    device: Vec<String>,
    /// Have this service validate, with the token in $SPIRULE_TOKEN
    #[arg(long, env = "SPIRULE_SERVER", value_name = "URL")]
    server: Option<String>,
    /// Modules to validate at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    database: DatabaseFlag,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    pool: PoolFlags,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let project = args.config.project()?;
    let mut choices = args.selection.over(project.choices)?;
    let baseline = args.baseline.or(project.baseline);
    ensure!(baseline.is_some() || !args.update_baseline, "--update-baseline needs --baseline FILE");
    // A diagnostic that the report has no room for could be neither recorded nor accepted.
    if baseline.is_some() && args.server.is_none() && choices.get("max-diagnostics").is_none() {
        choices.push("max-diagnostics", "100000")?;
    }
    let paths = files::modules(&args.paths)?;

    // An unreadable file does not keep the others from their reports.
    let read = |path: &Path| {
        Some((path.to_string_lossy().into_owned(), files::read(path).inspect_err(complain).ok()?))
    };
    let mut reports = match &args.server {
        Some(server) => Client::new(server, &choices, &args.device)
            .validate(paths.iter().filter_map(|path| read(path)))?,
        None => {
            let devices = match args.device.is_empty() {
                true => Vec::new(),
                false => args.pool.with_pool(async |pool| Ok(pool.select(&args.device)?))?,
            };
            let checker = Checker::new(args.database.library()?, &choices, &devices)?;
            let checked = in_parallel(&paths, args.jobs, |path| {
                read(path).map(|(name, bytes)| checker.validate(&name, &bytes))
            });
            checker.finish(checked.into_iter().flatten().collect::<Result<_, _>>()?)?
        }
    };
    let all_read = reports.modules.len() == paths.len();
    if let Some(path) = baseline {
        crate::baseline::apply(&path, all_read && (args.update_baseline || !path.exists()), &mut reports)?;
    }
    if !reports.modules.is_empty() || args.format != Format::Text {
        files::print(|out| args.format.write(out, &reports, files::takes_color(std::io::stdout())))?;
    }
    // The process ends now, which frees them at once.
    let reports = ManuallyDrop::new(reports);
    Ok(if all_read { verdict(reports.all_valid()) } else { TROUBLE.into() })
}

/// Maps the paths in their order. A single path starts no thread and draws no progress bar.
pub(crate) fn in_parallel<T: Send + Sync>(
    paths: &[PathBuf],
    jobs: Option<NonZeroUsize>,
    work: impl Fn(&Path) -> T + Sync,
) -> Vec<T> {
    if let [path] = paths {
        return vec![work(path)];
    }
    let progress = std::io::stderr().is_terminal().then(|| ProgressBar::new(paths.len() as u64));
    let results: Vec<_> = paths.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let worker = || {
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for index in indexes.take_while(|&index| index < paths.len()) {
            results[index].get_or_init(|| work(&paths[index]));
            progress.iter().for_each(|bar| bar.inc(1));
        }
    };
    let threads = jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from);
    std::thread::scope(|scope| {
        for _ in 1..threads.min(paths.len()) {
            scope.spawn(worker);
        }
        worker();
    });
    progress.iter().for_each(ProgressBar::finish_and_clear);
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}
