//! `spirule export`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use spirule_formats::write_json;
use spirule_lookup::{export, tablegen};

use crate::files;
use crate::flags::FilterFlags;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Each rule, with its checks in English and as syntax trees
    Json,
    /// Each instruction's operand constraints, for MLIR's ODS
    Tablegen,
}

#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(long, default_value = "json")]
    format: Format,
    #[command(flatten)]
    rules: FilterFlags,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let chosen = args.rules.chosen()?;
    chosen.library.catalog()?;
    let exported = export(&chosen.validator, &chosen.filter, &chosen.library);
    files::print(|out| match args.format {
        Format::Json => write_json(out, &exported),
        Format::Tablegen => out
            .write_all(tablegen(chosen.validator.rulebook().grammar(), &exported, &chosen.filter).as_bytes()),
    })?;
    Ok(ExitCode::SUCCESS)
}
