//! `spirule completions`.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

#[derive(clap::Args)]
pub(crate) struct Args {
    shell: clap_complete::Shell,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::Command::command(), "spirule", &mut script);
    crate::files::write(Path::new("-"), &script)?;
    Ok(ExitCode::SUCCESS)
}
