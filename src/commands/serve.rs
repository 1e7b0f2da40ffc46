//! `spirule serve`.

use std::io::Write;
use std::net::Ipv4Addr;
use std::process::ExitCode;

use anyhow::Result;
use spirule_service::{Database, Server, Settings};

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
        let secret = args.settings.tokens.is_none().then(super::token::new_secret).transpose()?;
        let database = Database { path: args.database.path(), is_required: args.database.is_given() };
        let server =
            Server::bind(&args.settings, secret.as_deref(), database, args.pool.start(2).await?).await?;
        let mut address = server.address()?;
        files::print(|out| {
            writeln!(out, "spirule is listening on http://{address}. Try:")?;
            if address.ip().is_unspecified() {
                address.set_ip(Ipv4Addr::LOCALHOST.into());
            }
            let token = secret.as_deref().or((!args.settings.open).then_some("$SPIRULE_TOKEN"));
            let header =
                token.map_or(String::new(), |token| format!(r#" -H "Authorization: Bearer {token}""#));
            let url = format!("http://{address}/v1/validate?target_env=vulkan1.3&format=text");
            writeln!(out, "curl{header} -F module=@examples/matrix-times-double.spvasm '{url}'")?;
            secret.iter().try_for_each(|secret| {
                writeln!(
                    out,
                    "Running a module on a device needs that token. To give it to a browser, open:"
                )?;
                writeln!(out, "http://{address}/sign-in?token={secret}")
            })
        })?;
        server.run(stop).await;
        Ok(())
    })?;
    Ok(ExitCode::SUCCESS)
}
