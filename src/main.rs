//! The `spirule` command.

mod baseline;
mod client;
mod commands;
mod console;
mod files;
mod flags;
mod folders;
mod parallel;
mod pipelines;
mod profiles;
mod project;
mod random;
mod reporter;
mod settings;
mod sources;
mod union;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use spirule_formats::{inert, inert_line};

/// Wrong usage, or a file that cannot be read. An invalid module is 1.
const TROUBLE: u8 = 2;

fn main() -> ExitCode {
    let program = std::env::args_os().next().unwrap_or_default();
    // `spirv-val`, `spirv-val.exe`, `spirv-val-19`.
    if Path::new(&program).file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"spirv-val")) {
        return commands::spirv_val::main();
    }
    match commands::Command::try_parse() {
        Ok(command) => command.run().inspect_err(complain).unwrap_or(TROUBLE.into()),
        Err(usage) if print_usage(&usage) => ExitCode::SUCCESS,
        Err(_) => TROUBLE.into(),
    }
}

/// Prints help or a mistake, and says whether it was asked for. A mistake may quote a file's name.
fn print_usage(usage: &clap::Error) -> bool {
    let text = usage.to_string();
    if text.split('\n').all(|line| inert_line(line) == line) {
        return usage.print().is_ok() && !usage.use_stderr();
    }
    text.split('\n').for_each(|line| eprintln!("{}", inert_line(line)));
    false
}

/// Says something on standard error that does not stop the command.
fn remark(level: &str, text: &str) {
    eprintln!("{level}: {}", inert(text));
}

fn complain(error: &anyhow::Error) {
    // House-rule errors take several lines; each is made safe alone.
    let message = format!("{error:#}");
    let lines: Vec<_> = message.lines().map(inert).collect();
    eprintln!("error: {}", lines.join("\n  | "));
}

/// The exit status for a verdict.
fn verdict(passed: bool) -> ExitCode {
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
