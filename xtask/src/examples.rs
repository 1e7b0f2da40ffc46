//! Asks spirv-val about each rule's examples, which shows a clause that has the wrong grade.

use std::collections::BTreeSet;

use anyhow::Result;
use regex::Regex;
use spirule_rules::examples;

use crate::corpus::Validators;
use crate::peer::{self, Batches, Comparison};

#[derive(clap::Args)]
pub struct Args {
    /// Only the rule ids that this matches
    #[arg(default_value = "")]
    pattern: Regex,
}

pub fn run(args: &Args) -> Result<()> {
    let rulebook = crate::checkout::rulebook()?;
    let (mut batches, mut seen) = (Batches::new(), BTreeSet::new());
    for check in
        rulebook.rules().filter(|rule| args.pattern.is_match(rule.id())).flat_map(|rule| rule.checks())
    {
        for example in check.examples().into_iter().filter(|example| seen.insert(example.clone())) {
            let Ok(example) = examples::expand(&rulebook, check, &example) else { continue };
            if let Some(words) = &example.words {
                let bytes = words.iter().flat_map(|word| word.to_le_bytes()).collect();
                batches.add(peer::flags(&example), check.rule().id(), bytes);
            }
        }
    }
    for (id, comparison) in batches.compare(&mut Validators::new(rulebook.clone()))? {
        match comparison {
            Comparison::OnlyCompatRefuses(error) => println!("{id}: spirv-val accepts what draws {error}"),
            Comparison::OnlyPeerRefuses(message) => println!("{id}: only spirv-val refuses: {message}"),
            _ => {}
        }
    }
    Ok(())
}
