//! The diagnostics that a project has accepted for now.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use spirule_engine::{Diagnostic, Report, Severity};

use crate::fingerprint::Fingerprints;
use crate::places;

/// The accepted diagnostics, by the name of their module.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(from = "File", into = "File")]
pub struct Baseline(BTreeMap<String, Vec<Entry>>);

#[derive(Serialize, Deserialize)]
struct File {
    accepted: Vec<Entry>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Entry {
    module: String,
    rule: String,
    fingerprint: String,
    /// How many places the diagnostic stood for, if more than one. The fingerprint is that of the first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    count: Option<usize>,
}

impl From<File> for Baseline {
    fn from(file: File) -> Self {
        let mut baseline = Self::default();
        // A merge of two branches can leave an entry twice.
        for entry in BTreeSet::from_iter(file.accepted) {
            baseline.0.entry(entry.module.clone()).or_default().push(entry);
        }
        baseline
    }
}

impl From<Baseline> for File {
    fn from(baseline: Baseline) -> Self {
        let mut accepted: Vec<_> = baseline.0.into_values().flatten().collect();
        accepted.sort();
        Self { accepted }
    }
}

/// What became of a module's diagnostics and entries.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    /// The diagnostics that were dropped.
    pub accepted: usize,
    /// The entries that accepted none.
    pub stale: usize,
}

impl Baseline {
    /// Makes the report's diagnostics the only entries of `module`.
    pub fn record(&mut self, module: &str, report: &Report) {
        let entry = |(diagnostic, fingerprints): (&Diagnostic, Fingerprints)| Entry {
            module: module.into(),
            rule: diagnostic.rule.clone(),
            fingerprint: fingerprints.v2,
            count: Some(places(diagnostic)).filter(|&count| count > 1),
        };
        let entries = report.diagnostics.iter().zip(Fingerprints::of(module, report)).map(entry);
        self.0.insert(module.into(), entries.collect());
    }

    /// Takes the modules of `newer` in place of its own, and keeps the rest.
    pub fn update(&mut self, newer: Self) {
        self.0.extend(newer.0);
    }

    /// Forgets the modules that are gone, and returns how many entries they had.
    pub fn prune(&mut self, is_gone: impl Fn(&str) -> bool) -> usize {
        self.0.extract_if(.., |module, _| is_gone(module)).map(|(_, entries)| entries.len()).sum()
    }

    /// Drops the diagnostics that `module` has entries for, and judges the report by the rest.
    pub fn apply(&self, module: &str, report: &mut Report) -> Tally {
        let Some(entries) = self.0.get(module) else { return Tally::default() };
        let mut matching = Matching::new(entries, report);
        matching.by_fingerprint(Fingerprints::of(module, report));
        // A demand of spirv-val takes the id of the sentence that turns out to back it.
        let rules: BTreeSet<_> = entries.iter().map(|entry| entry.rule.as_str()).collect();
        for rule in rules.into_iter().filter(|rule| rule.starts_with("spirv-val-")) {
            if report.diagnostics.iter().all(|diagnostic| diagnostic.rule != rule) {
                matching.by_fingerprint(Fingerprints::under(module, report, Some(rule)));
            }
        }
        matching.by_count();
        let stale =
            entries.iter().zip(&matching.unused).filter(|(entry, unused)| **unused == entry.places()).count();
        let (before, mut is_accepted) = (report.diagnostics.len(), matching.is_accepted.into_iter());
        report.diagnostics.retain(|_| is_accepted.next() == Some(false));
        let accepted = before - report.diagnostics.len();
        // An omitted diagnostic may be a new error.
        report.valid |= accepted > 0
            && report.omitted == 0
            && report.diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error);
        Tally { accepted, stale }
    }
}

impl Entry {
    fn places(&self) -> usize {
        self.count.unwrap_or(1)
    }
}

/// Pairs one module's diagnostics with its entries. Each place that an entry stands for accepts one place.
struct Matching<'a> {
    entries: &'a [Entry],
    diagnostics: &'a [Diagnostic],
    /// For each entry, how many of its places are left.
    unused: Vec<usize>,
    is_accepted: Vec<bool>,
}

impl<'a> Matching<'a> {
    fn new(entries: &'a [Entry], report: &'a Report) -> Self {
        let (unused, diagnostics) = (entries.iter().map(Entry::places).collect(), &report.diagnostics);
        Self { entries, diagnostics, unused, is_accepted: vec![false; diagnostics.len()] }
    }

    fn by_fingerprint(&mut self, fingerprints: Vec<Fingerprints>) {
        let entries: HashMap<_, _> = self.entries.iter().map(|entry| &entry.fingerprint).zip(0..).collect();
        for (at, Fingerprints { v1, v2 }) in fingerprints.iter().enumerate() {
            let known = [v2, v1].into_iter().filter_map(|fingerprint| entries.get(fingerprint).copied());
            let open = known.into_iter().find(|&entry: &usize| self.unused[entry] > 0);
            if let Some(entry) = open.filter(|_| !self.is_accepted[at] && places(&self.diagnostics[at]) == 1)
            {
                self.unused[entry] -= 1;
                self.is_accepted[at] = true;
            }
        }
    }

    /// Where an entry or a diagnostic stands for several places, only their number is known. It may not grow.
    /// The same goes for a fault of the whole module, which has only its message, and a release may reword that.
    fn by_count(&mut self) {
        let mut of_rule = HashMap::<&str, Vec<usize>>::new();
        for (at, entry) in self.entries.iter().enumerate().filter(|&(at, _)| self.unused[at] > 0) {
            of_rule.entry(&entry.rule).or_default().push(at);
        }
        let mut counted = of_rule.clone();
        counted.values_mut().for_each(|entries| entries.retain(|&at| self.entries[at].places() > 1));
        for (diagnostic, is_accepted) in self.diagnostics.iter().zip(&mut self.is_accepted) {
            let mut needed = places(diagnostic);
            let candidates = if needed > 1 || diagnostic.instruction.is_none() { &of_rule } else { &counted };
            let Some(entries) = candidates.get(&*diagnostic.rule).filter(|_| !*is_accepted) else { continue };
            for &entry in entries {
                let taken = needed.min(self.unused[entry]);
                self.unused[entry] -= taken;
                needed -= taken;
            }
            *is_accepted = needed == 0;
        }
    }
}
