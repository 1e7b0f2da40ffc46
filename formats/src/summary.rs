//! What every format says beside the diagnostics: what was not checked or not shown, and the counts.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use spirule_engine::{Client, Report, Severity, Target};

use crate::Setting;
use crate::fit_table::FitTable;

/// A file that has no report.
#[derive(Clone, Serialize, utoipa::ToSchema)]
pub(crate) struct Unreadable {
    pub name: String,
    pub reason: String,
}

/// What is kept of the reports once they are written.
#[derive(Default)]
pub(crate) struct Summary {
    pub modules: usize,
    pub valid: usize,
    pub errors: usize,
    pub warnings: usize,
    /// The edition of each document that binds some module.
    pub editions: BTreeMap<String, String>,
    /// How many modules have each target of their own.
    pub targets: BTreeMap<String, usize>,
    /// The rules that bind some module and have no check.
    pub unchecked_rules: BTreeSet<String>,
    pub unreadable: Vec<Unreadable>,
    /// It stays empty with fewer than two profiles.
    pub fits: FitTable,
}

impl Summary {
    pub fn add(&mut self, report: &Report) {
        let errors = report.diagnostics.iter().filter(|it| it.severity == Severity::Error).count();
        if report.profiles.len() > 1 {
            self.fits.add(report);
        }
        self.modules += 1;
        self.valid += usize::from(report.valid);
        self.errors += errors;
        report.target_env.iter().for_each(|target| *self.targets.entry(target.clone()).or_default() += 1);
        self.warnings += report.diagnostics.len() - errors;
        self.unchecked_rules.extend(report.unchecked_rules.iter().cloned());
        for (document, edition) in &report.editions {
            if !self.editions.contains_key(document) {
                self.editions.insert(document.clone(), edition.clone());
            }
        }
    }
}

/// What the run did not check. `unchecked_rules` are those of all its reports, so that a folder names each once.
pub fn run_notes(setting: &Setting, unchecked_rules: &BTreeSet<String>) -> Vec<String> {
    let mut notes = Vec::new();
    if !unchecked_rules.is_empty() {
        let ids = Vec::from_iter(unchecked_rules.iter().map(String::as_str)).join(", ");
        notes.push(format!("these rules may apply, and spirule has no check for them: {ids}"));
    }
    for (id, why) in &setting.idle_severities {
        let note =
            format!("setting the severity of {id} changes nothing, as it has no check of its own. {why}");
        notes.push(note.trim_end_matches([' ', '.']).into());
    }
    // A service may know a target that this program does not.
    let client =
        setting.target_env.as_deref().map_or(Ok(Client::Universal), |name| name.parse().map(Target::client));
    let why = match client {
        Ok(Client::Universal) => Some("choose one with --target-env"),
        Ok(Client::OpenGl) => Some("spirule does not have OpenGL's specification"),
        _ => None,
    };
    notes.extend(why.map(|why| format!("no client API's rules were checked; {why}")));
    notes
}

/// What a module's diagnostics leave unsaid.
pub fn module_notes(report: &Report) -> Vec<String> {
    let (name, mut notes) = (&report.name, Vec::new());
    let target = report.target_env.as_ref().and_then(|name| name.parse::<Target>().ok());
    if let Some(target) = target.filter(|it| matches!(it.client(), Client::Universal | Client::OpenGl)) {
        notes.push(format!("no client API's rules were checked in {name}, whose target is {target}"));
    }
    if report.omitted > 0 {
        notes.push(format!("{name} has {} more, not shown", count(report.omitted, "diagnostic")));
    }
    if !report.not_checked.is_empty() {
        let unstated = report.not_checked.join(", ");
        notes.push(format!("the fit of {name} also depends on what is not known: {unstated}"));
    }
    if !report.unknown_documents.is_empty() {
        let unknown = report.unknown_documents.join(", ");
        notes.push(format!("not checked in {name}, as spirule does not have the text of: {unknown}"));
    }
    notes
}

pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
