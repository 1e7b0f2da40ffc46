//! `spirule suite`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use spirule_formats::{inert_line, write_json};
use spirule_rules::Target;
use spirule_suite::{Amendment, Directory, Witnesses};

use crate::flags::{Chosen, FilterFlags};
use crate::{files, parallel};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder for the modules and manifest.json
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
    #[command(flatten)]
    rules: FilterFlags,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let chosen = args.rules.chosen()?;
    let witnesses = Witnesses::new(&chosen.validator, &chosen.selection, &chosen.filter);
    let rules: Vec<_> = witnesses.rules().collect();
    let amendments = witnesses.amendments();
    ensure!(rules.len() + amendments.len() > 0, "no rule with a check of its own fits these flags");
    let unwritable = || format!("cannot write to {:?}", args.to);
    let directory = Directory::create(&args.to).with_context(unwritable)?;
    let (mut pairs, mut without, mut alone) = (Vec::new(), Vec::new(), 0);
    for (rule, found) in rules.iter().zip(parallel::map(&rules, None, |rule| witnesses.of_each_clause(rule)))
    {
        for pair in found.iter().flatten() {
            let [invalid, valid] = directory.write(pair).with_context(unwritable)?;
            let args = arguments(&pair.rule, pair.target, pair.flags(), &chosen, &args.rules);
            pairs.push(json!({"rule": rule, "opcode": pair.opcode, "args": args, "invalid": invalid, "valid": valid, "also": pair.also}));
            alone += usize::from(pair.also.is_empty());
        }
        without.extend(found.err().map(|lack| json!({"rule": rule, "reason": lack.reason()})));
    }
    let mut allowed = Vec::new();
    for Amendment { rule, amends, valid, .. } in
        parallel::map(&amendments, None, |it| witnesses.of_amendment(it))
    {
        let (reason, valid) = (valid.as_ref().err().copied(), valid.ok());
        let args = valid.as_ref().map(|it| arguments(&rule, it.1, Vec::new(), &chosen, &args.rules));
        let valid =
            valid.map(|it| directory.write_valid(&rule, &it.0)).transpose().with_context(unwritable)?;
        allowed.push(json!({"rule": rule, "amends": amends, "args": args, "valid": valid, "reason": reason}));
    }
    let mut manifest = Vec::new();
    write_json(&mut manifest, &json!({"pairs": pairs, "without": without, "amendments": allowed}))?;
    files::replace(&args.to.join("manifest.json"), &manifest)?;
    let (folder, paired) = (args.to.to_string_lossy(), rules.len() - without.len());
    files::print(|out| {
        let (folder, pairs, rules) = (inert_line(&folder), pairs.len(), rules.len());
        writeln!(
            out,
            "{folder} holds {pairs} pairs, for {paired} of {rules} rules. In {alone}, the rule is broken alone."
        )
    })?;
    Ok(ExitCode::SUCCESS)
}

/// What `validate` needs for a witness of this rule.
fn arguments(
    rule: &str,
    target: Target,
    own: Vec<String>,
    chosen: &Chosen,
    flags: &FilterFlags,
) -> Vec<String> {
    let Chosen { selection, validator, .. } = chosen;
    let mut words = vec![format!("--target-env={}", target.name())];
    words.extend(own);
    words.extend(selection.editions.iter().map(|edition| format!("--spec={edition}")));
    words.extend(selection.as_of.iter().map(|date| format!("--as-of={date}")));
    if validator.rulebook().rule(rule).is_some_and(|rule| rule.document().name() == "project") {
        words.extend(flags.selection.house_rules.iter().map(|path| format!("--rules={}", path.display())));
    }
    words.iter().flat_map(|word| word.splitn(2, '=')).map(String::from).collect()
}
