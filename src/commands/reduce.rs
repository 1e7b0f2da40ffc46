//! `spirule reduce`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use spirule_frontend::Choices;
use spirule_rules::{SelectionError, Validator};
use spirule_spirv::{Disassembler, Module};
use spirule_suite::{Verdict, reduce};

use crate::flags::{DatabaseFlag, SelectionFlags, VerifierFlags};
use crate::{files, remark};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A binary or assembly, or - for standard input
    module: PathBuf,
    /// Keep a breach of this rule, in place of a command's failure
    #[arg(long, value_name = "ID", required_unless_present = "command", conflicts_with = "command")]
    rule: Option<String>,
    /// Where the small module goes: assembly if the name ends in .spvasm, else a binary
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    database: DatabaseFlag,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    verifier: VerifierFlags,
}

fn bytes(module: &Module) -> Vec<u8> {
    module.words().iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    files::ensure_distinct(&args.module, &args.output)?;
    let (verifier, choices) = (args.verifier.verifier()?, args.selection.over(Choices::default())?);
    let mut selection = choices.selection()?;
    selection.profile = choices.profiles()?.pop().map(Into::into);
    let validator = Validator::new(&args.database.library()?.rulebook()?, &selection)?;
    let (rulebook, input) = (validator.rulebook(), files::read_whole(&args.module)?);
    let Some(module) = validator.load(&input) else {
        let why = validator.validate("", &input).diagnostics.pop().map(|it| it.message).unwrap_or_default();
        bail!("{:?} cannot be split into instructions, so it cannot be reduced: {why}", args.module);
    };
    let unknown = |id| SelectionError::unknown("rule", id, rulebook.rules().map(|it| it.id()));
    let rule = args
        .rule
        .as_deref()
        .map(|id| rulebook.rule(id).ok_or_else(|| unknown(id)))
        .transpose()?
        .map(|it| it.id());
    let broken = |module: &Module| -> Option<BTreeSet<&str>> {
        Some(validator.probe(module)?.broken.iter().map(|it| it.check.rule().id()).collect())
    };
    let scratch = tempfile::tempdir()?;
    let ask = |module: &Module| -> Result<Option<Verdict>> {
        let (Some(verifier), path) = (&verifier, scratch.path().join("module.spv")) else { return Ok(None) };
        files::write(&path, &bytes(module))?;
        Ok(Some(verifier.run(&path, selection.target.unwrap_or_default())?.verdict))
    };

    let (faults, verdict) = (broken(&module).context("the module is past the work limit")?, ask(&module)?);
    ensure!(
        verdict != Some(Verdict::Accepted),
        "the command accepts {:?}, so there is no failure to keep",
        args.module
    );
    if let Some(rule) = rule.filter(|rule| !faults.contains(rule)) {
        bail!("{:?} does not break {rule} under these flags", args.module);
    }
    let before = module.instruction_count();
    let module = reduce(module, |module| {
        let keeps_fault = broken(module)
            .is_some_and(|now| now.is_subset(&faults) && rule.is_none_or(|rule| now.contains(rule)));
        anyhow::Ok(keeps_fault && ask(module)? == verdict)
    })?;
    let is_text = args.output.extension().is_some_and(|it| it.eq_ignore_ascii_case("spvasm"));
    files::write(
        &args.output,
        &if is_text { Disassembler::new(&module).module(&module).into() } else { bytes(&module) },
    )?;
    remark("note", &format!("{before} instructions came down to {}", module.instruction_count()));
    Ok(ExitCode::SUCCESS)
}
