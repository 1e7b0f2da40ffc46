//! `spirule as`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use spirule_rules::Target;
use spirule_spirv::{Grammar, Version, assemble, assembly_text};

use crate::flags::DatabaseFlag;
use crate::{complain, files, verdict};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// An assembly file, or - for standard input
    #[arg(default_value = "-")]
    path: PathBuf,
    /// Where the binary goes, or - for standard output
    #[arg(long, short, default_value = "out.spv", value_name = "FILE")]
    output: PathBuf,
    /// Sets the version of a text that has no `; Version:` header
    #[arg(long, default_value = "spv1.6", value_name = "ENV")]
    target_env: Target,
    /// Taken from spirv-as; numeric ids are always preserved
    #[arg(long, hide = true)]
    preserve_numeric_ids: bool,
    #[command(flatten)]
    database: DatabaseFlag,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    files::ensure_distinct(&args.path, &args.output)?;
    let input = files::read_whole(&args.path)?;
    let version = Version::from_word(args.target_env.spirv_version());
    let words = |grammar: &Grammar| {
        let text = assembly_text(&input).ok_or_else(|| anyhow!("it is not SPIR-V assembly"))?;
        anyhow::Ok(assemble(grammar, &text, version)?.words)
    };
    match words(args.database.library()?.rulebook()?.grammar()) {
        Ok(words) => {
            files::write(&args.output, &words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())?
        }
        Err(error) => {
            complain(&error.context(format!("cannot assemble {:?}", args.path)));
            return Ok(verdict(false));
        }
    }
    Ok(ExitCode::SUCCESS)
}
