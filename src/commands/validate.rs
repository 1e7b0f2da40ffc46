//! `spirule validate`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use spirule_formats::Format;
use spirule_frontend::{Checker, Collector, Round};

use crate::baseline::BaselineFile;
use crate::client::Client;
use crate::flags::{DatabaseFlag, PoolFlags, SelectionFlags};
use crate::folders::PathFlags;
use crate::pipelines::Schedule;
use crate::project::ConfigFlags;
use crate::reporter::Reporter;
use crate::settings::Settings;
use crate::sources::Sources;
use crate::{files, parallel};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    paths: PathFlags,
    /// The form of the report
    #[arg(long, default_value = "text", value_parser = PossibleValuesParser::new(Format::NAMES).try_map(|name| name.parse::<Format>()))]
    format: Format,
    /// Where to look for the source files that debug information names [default: the repository]
    #[arg(long, value_name = "FOLDER")]
    source_root: Option<PathBuf>,
    /// Fail only on diagnostics that this file lacks
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Record these modules' diagnostics in the baseline, which is made if need be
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
    let mut project = args.config.project()?;
    let baseline = args.baseline.or(project.baseline);
    ensure!(baseline.is_some() || !args.update_baseline, "--update-baseline needs --baseline FILE");
    // A diagnostic that the report has no room for could be neither recorded nor accepted.
    if baseline.is_some() && args.server.is_none() && project.choices.get("max-diagnostics").is_none() {
        project.choices.push("max-diagnostics", "100000")?;
    }
    let choices = args.selection.over(project.choices.clone())?;
    let baseline = baseline.map(|path| BaselineFile::open(path, args.update_baseline)).transpose()?;
    let schedule = Schedule::new(args.paths.modules(project.exclusions)?, &choices, project.pipelines);
    let Schedule { paths, rounds } = &schedule;
    let settings = Settings::new(&project.choices, &project.folders, &args.selection, &schedule)?;
    let sources = Sources::new(args.format, args.source_root.or(project.source_root).as_deref(), paths)?;
    let mut collector = Collector::new(paths.len(), rounds, &choices);

    if let Some(server) = &args.server {
        let mut reporter = Reporter::new(args.format, baseline, sources, paths.len())?;
        let client = Client::new(server, &settings, &args.device)?;
        let setting = client.validate(&schedule, |round, results| {
            collector.add(round, results, |module, result| reporter.take(&paths[module], result));
        })?;
        return reporter.finish(&setting);
    }
    let devices = match args.device.is_empty() {
        true => Vec::new(),
        false => args.pool.with_pool(async |pool| Ok(pool.select(&args.device)?))?,
    };
    let library = args.database.library()?;
    // A named database that cannot be read fails the run, but only after every diagnostic is out.
    let mut unread = library.rulebook().err();
    let library = if unread.is_some() { Arc::default() } else { library };
    let checkers = settings.checkers(&library, &devices).map_err(|it| unread.clone().unwrap_or(it))?;
    settings.admit(&checkers, rounds)?;
    let mut reporter = Reporter::new(args.format, baseline, sources, paths.len())?;
    let validate = |round: &Round| settings.validate(&checkers, &schedule, round, files::read);
    parallel::for_each(rounds, args.jobs, validate, |round, results| {
        collector.add(round, results, |module, mut result| {
            if let Ok(report) = &mut result {
                unread = unread.take().or_else(|| library.quote(&mut report.diagnostics).err());
            }
            reporter.take(&paths[module], result);
        });
    });
    let status = reporter.finish(&settings.joined(checkers.iter().map(Checker::setting)))?;
    unread.map_or(Ok(status), |error| Err(error.into()))
}
