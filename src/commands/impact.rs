//! `spirule impact`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use spirule_frontend::Checker;
use spirule_lookup::Lookup;

use super::lookup::answer;
use super::validate::in_parallel;
use crate::flags::{DatabaseFlag, Output, SelectionFlags};
use crate::project::ConfigFlags;
use crate::{files, verdict};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// 1.6r2 for the core spec, DOCUMENT@EDITION for the rest
    from: String,
    to: String,
    /// Modules, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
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
    let (library, paths) = (args.database.library()?, files::modules(&args.paths)?);
    let choices = args.selection.over(args.config.project()?.choices)?;
    // Standard input can be read only once.
    let piped = paths.iter().find(|path| files::is_stdio(path)).map(|path| files::read(path)).transpose()?;
    let impact = Lookup::new(library.clone())?.impact([&args.from, &args.to], &choices, |choices| {
        let checker = Checker::new(library.clone(), &choices, &[])?;
        let checked = in_parallel(&paths, None, |path| {
            let bytes =
                piped.clone().filter(|_| files::is_stdio(path)).map_or_else(|| files::read(path), Ok)?;
            Ok(checker.validate(&path.to_string_lossy(), &bytes)?)
        });
        anyhow::Ok(checker.finish(checked.into_iter().collect::<Result<_>>()?)?)
    })?;
    answer(args.format, &impact)?;
    Ok(verdict(!impact.breaks()))
}
