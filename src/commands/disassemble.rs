//! `spirule dis`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Error, Result};
use spirule_spirv::{Disassembler, Module};

use crate::flags::DatabaseFlag;
use crate::{complain, files, verdict};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A binary module, the same in hex, or - for standard input
    #[arg(default_value = "-")]
    path: PathBuf,
    /// Where the text goes, or - for standard output
    #[arg(long, short, default_value = "-", value_name = "FILE")]
    output: PathBuf,
    /// Show ids as numbers, so that `as` gives the same words back
    #[arg(long)]
    raw_id: bool,
    #[command(flatten)]
    database: DatabaseFlag,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    files::ensure_distinct(&args.path, &args.output)?;
    let input = files::read_whole(&args.path)?;
    match Module::decode(args.database.library()?.rulebook()?.grammar(), &input) {
        Ok(module) => {
            let disassembler = if args.raw_id { Disassembler::numeric() } else { Disassembler::new(&module) };
            files::write(&args.output, disassembler.module(&module).as_bytes())?;
            Ok(ExitCode::SUCCESS)
        }
        Err(error) => {
            complain(&Error::new(error).context(format!("cannot disassemble {:?}", args.path)));
            Ok(verdict(false))
        }
    }
}
