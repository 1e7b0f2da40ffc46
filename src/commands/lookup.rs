//! The subcommands that ask about the rules: `rule`, `search`, `explain`, `rulesets`, `specs` and `coverage`.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use spirule_formats::write_json;
use spirule_lookup::{Lookup, NO_TEXT, Query};

use crate::files;
use crate::flags::{DatabaseFlag, Output};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Show a rule, or list the rules about a name of the grammar
    Rule {
        /// A rule's id, or a name such as OpBitcast, MakePointerVisible or spirv.GL.FMix
        id: String,
        /// Show the rule as it stands in this edition
        #[arg(long)]
        edition: Option<String>,
        /// Only rules of the documents that apply under this target
        #[arg(long, value_name = "ENV")]
        target_env: Option<String>,
        #[command(flatten)]
        common: Common,
    },
    /// Find rules by their words
    Search(Search),
    /// Find the rules that another tool's message is about
    Explain {
        /// A message, or - to read a log from standard input
        #[arg(default_value = "-")]
        text: Vec<String>,
        #[command(flatten)]
        common: Common,
    },
    /// List the named sets of rules that --allow, --warn and --deny take
    Rulesets {
        /// List this one's rules
        name: Option<String>,
        #[command(flatten)]
        common: Common,
    },
    /// List the documents and their editions
    Specs(Common),
    /// Count the rules by status
    Coverage {
        /// Count one DOCUMENT or DOCUMENT@EDITION by section
        document: Option<String>,
        #[command(flatten)]
        common: Common,
    },
}

#[derive(clap::Args)]
pub(crate) struct Common {
    /// The form of the answer
    #[arg(long, default_value = "text")]
    format: Output,
    #[command(flatten)]
    database: DatabaseFlag,
}

#[derive(clap::Args)]
pub(crate) struct Search {
    /// Words that the rule has all of, in any form and order
    words: Vec<String>,
    /// Only rules of this document
    #[arg(long)]
    document: Option<String>,
    /// Only rules of this edition: of --document, or else of the core spec
    #[arg(long)]
    edition: Option<String>,
    /// Only rules of this section
    #[arg(long)]
    section: Option<String>,
    /// Only rules about this instruction, or another name of the grammar
    #[arg(long)]
    opcode: Option<String>,
    /// Only rules of the documents that apply under this target
    #[arg(long, value_name = "ENV")]
    target_env: Option<String>,
    /// Only rules with this status, such as `unchecked`
    #[arg(long)]
    status: Option<String>,
    /// How many rules to skip
    #[arg(long, default_value_t = 0, value_name = "N")]
    offset: usize,
    /// How many rules to show [default: 50]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    common: Common,
}

/// Opens the catalog for an answer that would be better with the exact sentences, and says so once.
pub(super) fn open(database: &DatabaseFlag) -> Result<Lookup> {
    let lookup = Lookup::new(database.library()?)?;
    if !lookup.has_text() {
        eprintln!("note: {NO_TEXT}");
    }
    Ok(lookup)
}

pub(super) fn answer(format: Output, answer: &(impl Serialize + Display)) -> Result<()> {
    files::print(|out| match format {
        Output::Text => write!(out, "{answer}"),
        Output::Json => write_json(out, answer),
    })
}

pub(crate) fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Rule { id, edition, target_env, common } => {
            let lookup = open(&common.database)?;
            let (edition, target) = (edition.as_deref(), target_env.as_deref());
            // Every id has a dash, and hardly a name does.
            if id.contains('-') && lookup.grammar_name(&id).is_err() {
                answer(common.format, &lookup.rule(id.trim(), edition)?.under(&lookup, target)?)
            } else {
                answer(common.format, &lookup.binding(&id, edition, target)?)
            }
        }
        Command::Search(args) => search(args),
        Command::Explain { text, common } => {
            let text = if text == ["-"] { files::read_text(Path::new("-"))? } else { text.join(" ") };
            answer(common.format, &open(&common.database)?.explain(&text)?)
        }
        Command::Rulesets { name, common } => {
            let lookup = Lookup::new(common.database.library()?)?;
            match name {
                Some(name) => answer(common.format, &lookup.ruleset(&name)?),
                None => answer(common.format, &lookup.rulesets()),
            }
        }
        Command::Specs(common) => answer(common.format, &Lookup::new(common.database.library()?)?.specs()),
        Command::Coverage { document, common } => {
            answer(common.format, &Lookup::new(common.database.library()?)?.coverage(document.as_deref())?)
        }
    }?;
    Ok(ExitCode::SUCCESS)
}

fn search(args: Search) -> Result<()> {
    let mut query = Query::default();
    (query.q, query.offset, query.limit) = (args.words.join(" "), args.offset, args.limit);
    [query.document, query.edition, query.section, query.opcode, query.status] =
        [args.document, args.edition, args.section, args.opcode, args.status].map(Option::unwrap_or_default);
    query.target_env = args.target_env.unwrap_or_default();
    answer(args.common.format, &open(&args.common.database)?.search(&query)?)
}
