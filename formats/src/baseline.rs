//! Recognises a diagnostic from one build to the next.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use spirule_engine::{Report, Severity};

use crate::Reports;

/// One fingerprint for each diagnostic. It survives moved instructions and renumbered ids.
pub(crate) fn fingerprints(report: &Report) -> Vec<String> {
    let module = report.name.trim_start_matches("./").replace('\\', "/");
    let mut seen = HashMap::<String, u32>::new();
    let fingerprints = report.diagnostics.iter().map(|diagnostic| {
        let text = diagnostic.instruction.as_ref().map_or(&diagnostic.message, |place| &place.text);
        let unnumbered = |word| if is_numbered_id(word) { "%" } else { word };
        let key =
            format!("{}\0{}", diagnostic.rule, text.split(' ').map(unnumbered).collect::<Vec<_>>().join(" "));
        let repeat = seen.entry(key.clone()).and_modify(|count| *count += 1).or_default();
        format!("{:.16x}", Sha256::digest(format!("{module}\0{key}\0{repeat}")))
    });
    fingerprints.collect()
}

fn is_numbered_id(word: &str) -> bool {
    word.strip_prefix('%').is_some_and(|id| id.parse::<u32>().is_ok())
}

/// The diagnostics that a project has accepted for now.
#[derive(Debug, Serialize, Deserialize)]
pub struct Baseline {
    accepted: BTreeSet<Accepted>,
}

/// The module and the rule are there for whoever reviews the file.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Accepted {
    module: String,
    rule: String,
    fingerprint: String,
}

impl Baseline {
    pub fn record(reports: &Reports) -> Self {
        let accepted =
            reports.modules.iter().flat_map(|report| {
                report.diagnostics.iter().zip(fingerprints(report)).map(|(diagnostic, fingerprint)| {
                    Accepted { module: report.name.clone(), rule: diagnostic.rule.clone(), fingerprint }
                })
            });
        Self { accepted: accepted.collect() }
    }

    /// Drops the accepted diagnostics, judges each module by the rest, and returns how many it dropped.
    pub fn apply(&self, reports: &mut Reports) -> usize {
        let accepted: BTreeSet<_> = self.accepted.iter().map(|accepted| &accepted.fingerprint).collect();
        let mut dropped = 0;
        for report in &mut reports.modules {
            let mut is_new =
                fingerprints(report).into_iter().map(|fingerprint| !accepted.contains(&fingerprint));
            dropped += report.diagnostics.len();
            report.diagnostics.retain(|_| is_new.next() == Some(true));
            dropped -= report.diagnostics.len();
            // An omitted diagnostic may be a new error.
            report.valid |=
                report.omitted == 0 && report.diagnostics.iter().all(|d| d.severity != Severity::Error);
        }
        dropped
    }
}
