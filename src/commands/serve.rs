//! `spirule serve`.

use std::io::Write;
use std::net::Ipv4Addr;
use std::process::{ExitCode, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use spirule_service::{Database, Server, Settings};
use tokio::process::Command;
use tokio::task::JoinHandle;

use crate::files;
use crate::flags::{DatabaseFlag, MirrorFlag, PoolFlags, run_daemon, stop_signal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The least that is logged: error, warn or info
    #[arg(long, env = "SPIRULE_LOG", default_value = "info", value_name = "LEVEL")]
    log: tracing::Level,
    /// Ingest at the start, and again after each such time, such as 12h or 1d
    #[arg(long, env = "SPIRULE_FOLLOW", value_name = "INTERVAL", value_parser = interval)]
    follow: Option<Duration>,
    #[command(flatten)]
    mirror: MirrorFlag,
    #[command(flatten)]
    database: DatabaseFlag,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    pool: PoolFlags,
}

// Keeps its futures off the stack of the other commands.
#[inline(never)]
pub(crate) fn run(mut args: Args) -> Result<ExitCode> {
    args.pool.nats.is_lasting = true;
    run_daemon(args.log, async {
        let stop = stop_signal()?;
        let secret = args.settings.tokens.is_none().then(super::token::new_secret).transpose()?;
        let ingest =
            args.follow.map(|interval| anyhow::Ok((ingest_command(&args)?, interval))).transpose()?;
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
            // Every shell reads double quotes, and in Windows PowerShell a bare `curl` is another command.
            let curl = format!("curl{}", std::env::consts::EXE_SUFFIX);
            writeln!(out, r#"{curl}{header} -F "module=@examples/matrix-times-double.spvasm" "{url}""#)?;
            secret.iter().try_for_each(|secret| {
                writeln!(
                    out,
                    "Running a module on a device needs that token. To give it to a browser, open:"
                )?;
                writeln!(out, "http://{address}/sign-in?token={secret}")
            })
        })?;
        let ingests = ingest.map(|(command, interval)| tokio::spawn(follow(command, interval)));
        server.run(stop).await;
        ingests.iter().for_each(JoinHandle::abort);
        Ok(())
    })?;
    Ok(ExitCode::SUCCESS)
}

fn interval(text: &str) -> Result<Duration> {
    Some(humantime::parse_duration(text)?).filter(|it| it.as_secs() > 0).context("it must be at least 1s")
}

/// A process of its own gives its memory back. The service notices when the database changes.
fn ingest_command(args: &Args) -> Result<Command> {
    let database = args.database.path().context("there is no data folder; name a database with --db")?;
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("ingest").arg("--db").arg(database).stdin(Stdio::null()).kill_on_drop(true);
    command.envs(args.mirror.url.iter().map(|url| ("SPIRULE_MIRROR", url)));
    Ok(command)
}

async fn follow(mut ingest: Command, interval: Duration) {
    loop {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
        match ingest.output().await {
            Ok(it) if it.status.success() => tracing::info!(summary = text(&it.stdout), "ingested"),
            Ok(it) => tracing::warn!(
                summary = text(&it.stdout),
                faults = text(&it.stderr),
                "the ingest left pages out"
            ),
            Err(error) => tracing::error!(%error, "cannot start an ingest"),
        }
        tokio::time::sleep(interval).await;
    }
}
