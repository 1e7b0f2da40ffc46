//! Asks spirv-val about each rule's examples, which shows a clause that has the wrong grade.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use regex::Regex;
use spirule_rules::{Severity, Strictness, examples};

use crate::corpus::Validators;
use crate::peer::{self, Verdict};

#[derive(clap::Args)]
pub struct Args {
    /// Only the rule ids that this matches
    #[arg(default_value = "")]
    pattern: Regex,
}

pub fn run(args: &Args) -> Result<()> {
    let rulebook = crate::checkout::rulebook()?;
    let mut validators = Validators::new(rulebook.clone());
    let (mut batches, mut seen) = (BTreeMap::<_, Vec<_>>::new(), BTreeSet::new());
    for check in
        rulebook.rules().filter(|rule| args.pattern.is_match(rule.id())).flat_map(|rule| rule.checks())
    {
        for example in check.examples().into_iter().filter(|example| seen.insert(example.clone())) {
            let Ok(example) = examples::expand(&rulebook, check, &example) else { continue };
            let flags = peer::flags(&example);
            let Ok(validator) = validators.get(&flags, Strictness::Compat) else { continue };
            let Some(module) =
                validator.load(example.text.as_bytes()).filter(|_| example.target.name() != "opencl3.0")
            else {
                continue;
            };
            let error = validator
                .validate_module("", &module)
                .diagnostics
                .into_iter()
                .find(|it| it.severity == Severity::Error);
            let bytes: Vec<u8> = module.words().iter().flat_map(|word| word.to_le_bytes()).collect();
            batches.entry(flags).or_default().push((check.rule().id(), error, bytes));
        }
    }
    for (flags, batch) in &batches {
        let verdicts =
            peer::verdicts(flags, &batch.iter().map(|example| &example.2[..]).collect::<Vec<_>>())?;
        for ((id, error, _), verdict) in batch.iter().zip(verdicts) {
            match (error, verdict) {
                (Some(error), Verdict::Valid) => {
                    println!("{id}: spirv-val accepts what draws {}: {}", error.rule, error.message)
                }
                (None, Verdict::Invalid(message)) => println!("{id}: only spirv-val refuses: {message}"),
                _ => {}
            }
        }
    }
    Ok(())
}
