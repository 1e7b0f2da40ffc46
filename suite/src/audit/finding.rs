//! What an audit finds of one rule.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// Of a rule's pairs, the last in this order decides.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The valid twin was refused, so the pair proves nothing.
    TwinRefused,
    Enforced,
    Timeout,
    Crashed,
    /// The breaking module was accepted.
    Missed,
}

impl Outcome {
    pub const ALL: [Self; 5] =
        [Self::Enforced, Self::Missed, Self::Crashed, Self::Timeout, Self::TwinRefused];

    pub fn name(self) -> &'static str {
        ["twin refused", "enforced", "timeout", "crashed", "missed"][self as usize]
    }

    /// Whether it is a fault of the verifier.
    pub fn is_drift(self) -> bool {
        self > Self::Enforced
    }
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    pub rule: String,
    pub outcome: Outcome,
    /// The instruction at which the rule is broken.
    pub opcode: Option<String>,
    /// The sentence, or before an ingest, the check in English.
    pub sentence: String,
    /// The other rules that the module breaks. The verifier may have refused it for one of those.
    pub also: Vec<String>,
    /// What the verifier said.
    pub message: String,
    /// The module that shows the outcome, and the command that shows it again. Null where the rule is enforced.
    pub assembly: Option<String>,
    pub command: Option<String>,
    /// Whether the baseline has this outcome.
    pub is_known: bool,
}

impl Finding {
    pub fn is_new_drift(&self) -> bool {
        self.outcome.is_drift() && !self.is_known
    }
}

/// The drift that is accepted. An audit's JSON is a baseline too.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Baseline {
    rules: BTreeSet<Entry>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Entry {
    rule: String,
    outcome: Outcome,
}

impl Baseline {
    pub fn has(&self, finding: &Finding) -> bool {
        self.rules.contains(&Entry { rule: finding.rule.clone(), outcome: finding.outcome })
    }

    /// Takes these findings, and keeps what it has of other rules.
    pub fn update(&mut self, findings: &[Finding]) {
        let audited: BTreeSet<_> = findings.iter().map(|it| &it.rule).collect();
        self.rules.retain(|entry| !audited.contains(&entry.rule));
        let drift = findings.iter().filter(|it| it.outcome.is_drift());
        self.rules.extend(drift.map(|it| Entry { rule: it.rule.clone(), outcome: it.outcome }));
    }
}
