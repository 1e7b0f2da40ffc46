//! `spirule token`.

use std::fs::File;
use std::io::Write;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use spirule_service::{Scope, check_tokens, token_line};
use spirule_spirv::decode_text;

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
    let secret = new_secret()?;
    let line = token_line(&args.name, &secret, &args.scope, args.rate.get());
    let old = if args.tokens.exists() { files::read_whole(&args.tokens)? } else { Vec::new() };
    let text = decode_text(&old);
    check_tokens(&text).map_err(|why| anyhow!("{:?} is not a tokens file: {why}", args.tokens))?;
    // A line of UTF-8 would spoil a file of UTF-16.
    if !old.ends_with(text.as_bytes()) {
        files::replace(&args.tokens, text.as_bytes())?;
    }
    let line = format!("{}{line}\n", if text.ends_with(|last| last != '\n') { "\n" } else { "" });
    let append = || File::options().append(true).create(true).open(&args.tokens)?.write_all(line.as_bytes());
    append().with_context(|| format!("cannot write {:?}", args.tokens))?;
    files::print(|out| writeln!(out, "{secret}"))?;
    Ok(ExitCode::SUCCESS)
}

pub(crate) fn new_secret() -> Result<String> {
    Ok(format!("spirule_{}", crate::random::hex()?))
}
