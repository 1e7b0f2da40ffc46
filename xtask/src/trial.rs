//! Shows what the checkout's rules say about a few modules.

use std::path::Path;

use anyhow::{Result, anyhow};
use spirule_rules::{Report, Strictness, Validator, examples, scaffold};

use crate::corpus::Validators;
use crate::peer::{self, Verdict};

#[derive(clap::Args)]
pub struct Args {
    /// Each is a file, the id of a rule that has examples, or a short example
    #[arg(required = true)]
    inputs: Vec<String>,
    /// Flags for the files, after `--`: `--target-env`, `--spec` and spirv-val's
    #[arg(last = true)]
    flags: Vec<String>,
    /// Also print the modules that examples expand to
    #[arg(long)]
    text: bool,
    /// For a short example, also print the verdicts of `--compat` and of the spirv-val on PATH
    #[arg(long)]
    peer: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let rulebook = crate::checkout::rulebook()?;
    let mut validators = Validators::new(rulebook.clone());
    let show = |text: &str, report: &Report| {
        print!("{}", if args.text { text } else { "" });
        for it in &report.diagnostics {
            println!(
                "{:?} {}: {}\n    {}",
                it.severity,
                it.rule,
                it.message,
                it.instruction.as_ref().map_or("", |at| &at.text)
            );
        }
        println!("{}", if report.valid { "valid" } else { "invalid" });
    };
    for input in &args.inputs {
        if Path::new(input).exists() {
            show(
                "",
                &validators.get(&args.flags, Strictness::Default)?.validate(input, &std::fs::read(input)?),
            );
        } else if let Some(rule) = rulebook.rule(input) {
            for (check, example) in
                rule.checks().flat_map(|check| check.examples().into_iter().map(move |it| (check, it)))
            {
                let (example, report) =
                    examples::run(&rulebook, check, &example).map_err(|error| anyhow!(error))?;
                show(&example.text, &report);
            }
        } else {
            let example = scaffold::expand(rulebook.grammar(), input, "spv1.6".parse()?)
                .map_err(|error| anyhow!(error))?;
            let flags = peer::flags(&example);
            show(
                &example.text,
                &validators.get(&flags, Strictness::Default)?.validate("example", example.text.as_bytes()),
            );
            if args.peer {
                compare(validators.get(&flags, Strictness::Compat)?, &flags, &example.text)?;
            }
        }
    }
    Ok(())
}

fn compare(compat: &Validator, flags: &[String], text: &str) -> Result<()> {
    let Some(module) = compat.load(text.as_bytes()) else { return Ok(()) };
    println!("--compat: {}", if compat.validate_module("", &module).valid { "valid" } else { "invalid" });
    let bytes: Vec<u8> = module.words().iter().flat_map(|word| word.to_le_bytes()).collect();
    match &peer::verdicts(flags, &[&bytes])?[0] {
        Verdict::Valid => println!("spirv-val: valid"),
        Verdict::Invalid(message) => println!("spirv-val: invalid: {message}"),
        Verdict::Crashed => println!("spirv-val: crashed"),
    }
    Ok(())
}
