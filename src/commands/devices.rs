//! `spirule devices`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use spirule_formats::{inert_line, write_json};

use crate::files;
use crate::flags::{DatabaseFlag, Output, PoolFlags};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print this device as a Vulkan Profiles file, for `validate --profile`
    #[arg(long, value_name = "NAME")]
    export: Option<String>,
    /// The form of the list
    #[arg(long, default_value = "text")]
    format: Output,
    /// Taken so that scripts can give every subcommand the same flags.
    #[command(flatten)]
    _database: DatabaseFlag,
    #[command(flatten)]
    pool: PoolFlags,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let (chosen, devices, complaints) = args.pool.with_pool(async |pool| {
        let chosen = pool.select(args.export.as_slice())?;
        pool.warm().await;
        Ok((chosen, pool.devices(), pool.complaints().to_vec()))
    })?;
    // They tell why a driver that is installed has no device here.
    complaints
        .iter()
        .for_each(|complaint| eprintln!("note: the Vulkan loader says: {}", inert_line(complaint)));
    if args.export.is_some() {
        ensure!(chosen.len() == 1, "--export takes one device");
        let profile: Value = serde_json::from_str(&chosen[0].profile)?;
        files::print(|out| writeln!(out, "{profile:#}"))?;
    } else if args.format == Output::Json {
        files::print(|out| write_json(out, &json!({"devices": devices})))?;
    } else {
        let width = devices.iter().map(|device| device.name.len()).max().unwrap_or(0);
        files::print(|out| {
            devices.iter().try_for_each(|device| {
                let health = device.fault.clone().unwrap_or_else(|| format!("healthy, load {}", device.load));
                let line =
                    format!("{:width$}  {}  {}  ({health})", device.name, device.target_env, device.product);
                writeln!(out, "{}", inert_line(&line))
            })
        })?;
    }
    Ok(ExitCode::SUCCESS)
}
