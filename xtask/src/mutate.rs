//! Mutates valid modules, and compares `--compat` with spirv-val on the mutants.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use regex::Regex;
use spirule_rules::Strictness;
use spirule_spirv::Module;

use crate::corpus::{Choice, Entry, Validators};
use crate::mutation::{Random, mutate};
use crate::peer::{self, Verdict};

/// Larger modules cost spirv-val much time, and hold no other instructions.
const LARGEST_BYTES: usize = 64 << 10;
const BATCH: usize = 5000;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    choice: Choice,
    #[arg(long, default_value_t = 10_000)]
    count: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Use this target, not each module's own
    #[arg(long)]
    target: Option<String>,
    /// Write the disagreements here, as a corpus for `score`
    #[arg(long)]
    out: Option<PathBuf>,
    /// Write the mutants that agree too
    #[arg(long)]
    all: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let rulebook = crate::checkout::rulebook()?;
    let mut families: BTreeMap<String, Vec<_>> = BTreeMap::new();
    for mut entry in args.choice.load()?.into_iter().filter(|entry| entry.valid) {
        entry.args[1] = args.target.clone().unwrap_or(entry.args[1].clone());
        if let Some(module) = Some(entry.bytes()?)
            .filter(|it| it.len() <= LARGEST_BYTES)
            .and_then(|it| Module::decode(rulebook.grammar(), &it).ok().map(Module::into_owned))
        {
            families.entry(entry.family.clone()).or_default().push((entry, module));
        }
    }
    let families: Vec<_> = families.into_values().collect();
    ensure!(!families.is_empty(), "no valid module is chosen");
    let mut out = args.out.as_ref().map(File::create).transpose()?.map(BufWriter::new);
    let (mut validators, mut random) = (Validators::new(rulebook), Random(args.seed));
    let (mut made, mut invalid, mut refused, mut missed, mut crashed) = (0, 0, 0, 0, 0);
    let particulars = Regex::new(r"\|.*|'[^']*'|\d+")?;
    while made < args.count {
        let (mut batch, end) = (BTreeMap::<_, Vec<_>>::new(), args.count.min(made + BATCH));
        while made < end {
            let family = &families[random.below(families.len())];
            let (entry, module) = &family[random.below(family.len())];
            if let Some((words, change)) = mutate(module, &mut random) {
                let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
                batch.entry(&entry.args).or_default().push((
                    format!("m{made}"),
                    format!("{} {change}", entry.id),
                    bytes,
                ));
                made += 1;
            }
        }
        for (flags, mutants) in batch {
            let verdicts =
                peer::verdicts(flags, &mutants.iter().map(|mutant| &mutant.2[..]).collect::<Vec<_>>())?;
            for ((id, change, bytes), verdict) in mutants.into_iter().zip(verdicts) {
                let ours = validators.get(flags, Strictness::Compat)?.validate(&id, &bytes).valid;
                let message = match verdict {
                    Verdict::Valid => None,
                    Verdict::Invalid(message) => Some(message),
                    Verdict::Crashed => {
                        crashed += 1;
                        continue;
                    }
                };
                invalid += usize::from(message.is_some());
                refused += usize::from(message.is_none() && !ours);
                missed += usize::from(message.is_some() && ours);
                if let Some(out) = out.as_mut().filter(|_| args.all || ours != message.is_none()) {
                    let area = particulars
                        .replace_all(message.as_deref().unwrap_or("valid"), "")
                        .chars()
                        .take(60)
                        .collect();
                    writeln!(
                        out,
                        "{}",
                        serde_json::to_string(&Entry::new(id, area, change, flags.clone(), message, &bytes))?
                    )?;
                }
            }
        }
    }
    let compared = made - crashed;
    println!(
        "{:.3}% of {compared} mutants agree ({invalid} invalid); {refused} refused, {missed} missed; spirv-val crashed on {crashed} more",
        100.0 * (compared - refused - missed) as f64 / compared as f64
    );
    Ok(())
}
