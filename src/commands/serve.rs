//! `spirule serve`.

use std::io::Write;
use std::net::Ipv4Addr;
use std::process::ExitCode;

use anyhow::Result;
use spirule_service::{Server, Settings};

use crate::files;
use crate::flags::{DatabaseFlag, PoolFlags, run_daemon, stop_signal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The least that is logged: error, warn or info
    #[arg(long, env = "SPIRULE_LOG", default_value = "info", value_name = "LEVEL")]
    log: tracing::Level,
    #[command(flatten)]
    database: DatabaseFlag,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    pool: PoolFlags,
}

// Keeps its futures off the stack of the other commands.
#[inline(never)]
pub(crate) fn run(args: Args) -> Result<ExitCode> {
    run_daemon(args.log, async {
        let stop = stop_signal()?;
        let server = Server::bind(&args.settings, args.database.path(), args.pool.start(2).await?).await?;
        let mut address = server.address()?;
        files::print(|out| {
            writeln!(out, "spirule is listening on http://{address}. Try:")?;
            if address.ip().is_unspecified() {
                address.set_ip(Ipv4Addr::LOCALHOST.into());
            }
            let needs_token = args.settings.tokens.is_some() && !args.settings.open;
            let token = if needs_token { r#" -H "Authorization: Bearer $SPIRULE_TOKEN""# } else { "" };
            let url = format!("http://{address}/v1/validate?target_env=vulkan1.3&format=text");
            writeln!(out, "curl{token} -F module=@examples/matrix-times-double.spvasm '{url}'")
        })?;
        server.run(stop).await;
        Ok(())
    })?;
    Ok(ExitCode::SUCCESS)
}
