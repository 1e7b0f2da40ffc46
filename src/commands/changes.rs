//! `spirule changes`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use spirule_lookup::{Effect, Interest, Lookup};
use spirule_rules::{Selection, Validator};

use super::lookup::{answer, open};
use crate::files;
use crate::flags::{DatabaseFlag, Output};
use crate::folders::PathFlags;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// 1.6r2 for the core spec, DOCUMENT@EDITION for the rest
    #[arg(required_unless_present = "since", requires = "to")]
    from: Option<String>,
    to: Option<String>,
    /// Compare every document with how it stood before this day, instead of two editions
    #[arg(long, value_name = "YYYY-MM-DD", conflicts_with = "from")]
    since: Option<String>,
    /// Only changes to this instruction or enumerant
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    opcode: Vec<String>,
    /// Only changes to what this module, or the modules in this folder, use
    #[arg(long, value_name = "PATH")]
    used_by: Vec<PathBuf>,
    /// Only changes that are tightened, relaxed, unreviewed or editorial
    #[arg(long)]
    effect: Option<Effect>,
    /// The form of the answer
    #[arg(long, default_value = "text", value_parser = ["text", "json", "markdown", "atom"])]
    format: String,
    #[command(flatten)]
    database: DatabaseFlag,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let lookup = open(&args.database)?;
    let interest = interest(&args, &lookup)?;
    let print = |text: String| files::print(|out| out.write_all(text.as_bytes()));
    let output = if args.format == "json" { Output::Json } else { Output::Text };
    match (args.from.as_ref().zip(args.to.as_ref()), &args.format[..]) {
        (Some((from, to)), format) => {
            let changes = lookup.narrowed(lookup.changes(from, to)?, &interest).only(args.effect);
            match format {
                "markdown" => print(changes.markdown()),
                "atom" => print(changes.atom()),
                _ => answer(output, &changes),
            }
        }
        (None, format) => {
            let news = lookup.news(args.since.as_deref().unwrap_or_default(), &interest, args.effect)?;
            match format {
                "markdown" => print(news.markdown()),
                "atom" => print(news.atom()),
                _ => answer(output, &news),
            }
        }
    }?;
    Ok(ExitCode::SUCCESS)
}

fn interest(args: &Args, lookup: &Lookup) -> Result<Interest> {
    let mut interest = lookup.interest(&args.opcode)?;
    if !args.used_by.is_empty() {
        let reader = Validator::new(lookup.rulebook(), &Selection::default())?;
        for path in PathFlags::of(&args.used_by).modules(Vec::new())? {
            let unreadable =
                || format!("{path:?} is no module that can be read; `spirule validate` says why");
            interest.add_module(&reader.load(&files::read(&path)?).with_context(unreadable)?);
        }
    }
    Ok(interest)
}
