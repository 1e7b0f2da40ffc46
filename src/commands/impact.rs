//! `spirule impact`.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use spirule_frontend::{Checker, Collector};
use spirule_lookup::Lookup;

use super::lookup::answer;
use crate::flags::{DatabaseFlag, Output, SelectionFlags};
use crate::folders::PathFlags;
use crate::pipelines::Schedule;
use crate::project::ConfigFlags;
use crate::settings::Settings;
use crate::{files, parallel, verdict};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// 1.6r2 for the core spec, DOCUMENT@EDITION for the rest
    from: String,
    to: String,
    #[command(flatten)]
    paths: PathFlags,
    /// The form of the answer
    #[arg(long, default_value = "text")]
    format: Output,
    #[command(flatten)]
    config: ConfigFlags,
    #[command(flatten)]
    database: DatabaseFlag,
    #[command(flatten)]
    selection: SelectionFlags,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let project = args.config.project()?;
    let (library, paths) = (args.database.library()?, args.paths.modules(project.exclusions)?);
    let choices = args.selection.over(project.choices.clone())?;
    // Standard input can be read only once.
    let piped = paths.iter().find(|path| files::is_stdio(path)).map(|path| files::read(path)).transpose()?;
    let read =
        |path: &Path| piped.clone().filter(|_| files::is_stdio(path)).map_or_else(|| files::read(path), Ok);
    let schedule = Schedule::new(paths, &choices, project.pipelines);
    let Schedule { paths, rounds } = &schedule;
    let settings = Settings::new(&project.choices, &project.folders, &args.selection, &schedule)?;
    let impact = Lookup::new(library.clone())?.impact([&args.from, &args.to], &choices, |choices| {
        // The edition under comparison comes last, and holds in every folder.
        let (mut settings, edition) = (settings.clone(), choices.values().last());
        for (choices, (name, value)) in settings.choices.iter_mut().zip(edition.into_iter().cycle()) {
            choices.push(name, value)?;
        }
        let checkers = settings.checkers(&library, &[])?;
        settings.admit(&checkers, rounds)?;
        let (mut collector, mut checked) = (Collector::new(paths.len(), rounds, &choices), Vec::new());
        let results =
            parallel::map(rounds, None, |round| settings.validate(&checkers, &schedule, round, read));
        for (round, results) in rounds.iter().zip(results) {
            collector.add(round, results, |_, result| checked.push(result));
        }
        let mut reports = checkers[0].finish(checked.into_iter().collect::<Result<_>>()?)?;
        reports.setting = settings.joined(checkers.iter().map(Checker::setting));
        anyhow::Ok(reports)
    })?;
    answer(args.format, &impact)?;
    Ok(verdict(!impact.breaks()))
}
