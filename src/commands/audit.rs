//! `spirule audit`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use spirule_formats::write_json;
use spirule_suite::{Audit, AuditFormat, Baseline, Directory, Finding, Outcome, Witnesses};

use crate::flags::{Chosen, FilterFlags, VerifierFlags};
use crate::{files, parallel, verdict};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The form of the report
    #[arg(long, default_value = "text")]
    format: AuditFormat,
    /// Fail only on drift that this file lacks
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Record the drift in the baseline, which is made if need be
    #[arg(long, requires = "baseline")]
    update_baseline: bool,
    /// Where to keep the modules that the report names [default: a new temporary folder]
    #[arg(long, value_name = "DIR")]
    to: Option<PathBuf>,
    /// Rules to audit at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    rules: FilterFlags,
    #[command(flatten)]
    verifier: VerifierFlags,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let verifier = args
        .verifier
        .verifier()?
        .context("name the verifier after `--`, as in `-- spirv-val --target-env {target} {}`")?;
    let (chosen, mut baseline) = (args.rules.chosen()?, args.baseline()?);
    let witnesses = Witnesses::new(&chosen.validator, &chosen.selection, &chosen.filter);
    let rules: Vec<_> = witnesses.rules().collect();
    let folder = args.to.clone().map_or_else(
        || tempfile::Builder::new().prefix("spirule-audit-").tempdir().map(|it| it.keep()),
        Ok,
    )?;
    let directory = Directory::create(&folder).with_context(|| format!("cannot write to {folder:?}"))?;
    let audit = Audit {
        witnesses: &witnesses,
        verifier: &verifier,
        strictness: chosen.selection.strictness,
        directory: &directory,
    };
    let failure = OnceLock::new();
    let findings = parallel::map(&rules, args.jobs, |rule| {
        let pairs = failure.get().is_none().then(|| witnesses.of_each_clause(rule))?.ok()?;
        audit.of_rule(&pairs, || sentence(&chosen, rule)).map_err(|error| failure.set(error)).ok()?
    });
    // A temporary folder goes only if it is empty.
    drop(args.to.is_none().then(|| std::fs::remove_dir(&folder)));
    failure.into_inner().map_or(Ok(()), Err)?;
    let mut findings: Vec<Finding> = findings.into_iter().flatten().collect();
    ensure!(!findings.is_empty(), "no rule that fits these flags has a pair to run");
    if let Some(path) = args.baseline.as_ref().filter(|_| args.update_baseline) {
        baseline.update(&findings);
        let mut json = Vec::new();
        write_json(&mut json, &baseline)?;
        files::replace(path, &json)?;
    }
    findings.iter_mut().for_each(|it| it.is_known = baseline.has(it));
    let left_out = rules.len() - findings.len();
    files::print(|out| args.format.write(out, &mut findings, left_out))?;
    ensure!(
        findings.iter().any(|it| it.outcome != Outcome::TwinRefused),
        "the command refused every valid module, so nothing was audited; it said: {}",
        findings[0].message
    );
    Ok(verdict(!findings.iter().any(Finding::is_new_drift)))
}

impl Args {
    fn baseline(&self) -> Result<Baseline> {
        let Some(path) = self.baseline.as_ref().filter(|path| path.exists() || !self.update_baseline) else {
            return Ok(Baseline::default());
        };
        ensure!(path.exists(), "there is no baseline at {path:?}; --update-baseline records one");
        serde_json::from_str(&files::read_text(path)?)
            .with_context(|| format!("{path:?} is not an audit's baseline"))
    }
}

/// The exact sentence if the database has it, or else the check in English.
fn sentence(Chosen { library, validator, .. }: &Chosen, id: &str) -> String {
    let Some(rule) = validator.rulebook().rule(id) else { return String::new() };
    let at = validator.edition_of(rule.document());
    let english = || rule.english(at).unwrap_or_default();
    library.text(id, rule.document().edition(at).name()).ok().flatten().unwrap_or_else(english)
}
