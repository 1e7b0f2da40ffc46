//! `spirule token`.

use std::io::Write;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use spirule_service::{Scope, token_line};

use crate::files;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What the service's log calls the token
    name: String,
    /// The file that gets its digest; the token itself is printed once
    #[arg(long, env = "SPIRULE_TOKENS", value_name = "FILE")]
    tokens: PathBuf,
    /// What it allows
    #[arg(long, value_delimiter = ',', default_value = "validate")]
    scope: Vec<Scope>,
    /// Requests that it may make in a minute
    #[arg(long, default_value = "600", value_name = "N")]
    rate: NonZeroU32,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_.@".contains(c);
    ensure!(
        !args.name.is_empty() && args.name.chars().all(plain),
        "a token's name takes letters, digits and -_.@"
    );
    let secret = format!("spirule_{}", random_hex()?);
    let line = token_line(&args.name, &secret, &args.scope, args.rate.get());
    let append = || {
        let mut file = std::fs::OpenOptions::new().read(true).append(true).create(true).open(&args.tokens)?;
        let unfinished = std::io::read_to_string(&file)?.ends_with(|last| last != '\n');
        writeln!(file, "{}{line}", if unfinished { "\n" } else { "" })
    };
    append().with_context(|| format!("cannot write {:?}", args.tokens))?;
    files::print(|out| writeln!(out, "{secret}"))?;
    Ok(ExitCode::SUCCESS)
}

/// 128 bits from the system's generator.
pub(crate) fn random_hex() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| anyhow!("the system gave no random bytes: {error}"))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}
