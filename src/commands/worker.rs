//! `spirule worker`.

use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::flags::{PoolFlags, run_daemon, stop_signal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The least that is logged: error, warn or info
    #[arg(long, env = "SPIRULE_LOG", default_value = "info", value_name = "LEVEL")]
    log: tracing::Level,
    #[command(flatten)]
    pool: PoolFlags,
}

// Keeps its futures off the stack of the other commands.
#[inline(never)]
pub(crate) fn run(mut args: Args) -> Result<ExitCode> {
    args.pool.nats.is_lasting = true;
    let nats = args.pool.nats.take().context("a worker needs --nats URL")?;
    run_daemon(args.log, async {
        let stop = stop_signal()?;
        Ok(args.pool.start(2).await?.share(&nats, stop).await?)
    })?;
    Ok(ExitCode::SUCCESS)
}
