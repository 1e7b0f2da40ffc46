//! The `spirule` command.

mod baseline;
mod client;
mod commands;
mod files;
mod flags;
mod profiles;
mod project;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

/// Wrong usage, or a file that cannot be read. An invalid module is 1.
const TROUBLE: u8 = 2;

fn main() -> ExitCode {
    let program = std::env::args_os().next().unwrap_or_default();
    // `spirv-val`, `spirv-val.exe`, `spirv-val-19`.
    if Path::new(&program).file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"spirv-val")) {
        return commands::spirv_val::main();
    }
    commands::Command::parse().run().unwrap_or_else(|error| {
        complain(&error);
        TROUBLE.into()
    })
}

fn complain(error: &anyhow::Error) {
    // House-rule errors take several lines; each is made safe alone.
    let message = format!("{error:#}");
    let lines: Vec<_> = message.lines().map(spirule_formats::inert).collect();
    eprintln!("error: {}", lines.join("\n  | "));
}

/// The exit status for a verdict.
fn verdict(passed: bool) -> ExitCode {
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
