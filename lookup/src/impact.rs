//! What a move between two editions does to a user's modules.

use std::collections::HashSet;

use serde::Serialize;
use spirule_formats::{Reports, module_notes, run_notes};
use spirule_frontend::{Choices, Error};
use spirule_rules::{Diagnostic, Report};
use utoipa::ToSchema;

use crate::Lookup;

#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Impact {
    pub document: String,
    pub from: String,
    pub to: String,
    /// How many modules were validated.
    pub checked: usize,
    /// Those whose diagnostics differ.
    pub modules: Vec<ModuleImpact>,
    /// What was not checked under the second edition, or was left out of its reports.
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct ModuleImpact {
    pub name: String,
    pub valid_before: bool,
    pub valid_after: bool,
    /// The diagnostics that only the second edition draws.
    pub introduced: Vec<Diagnostic>,
    /// Those that only the first draws.
    pub resolved: Vec<Diagnostic>,
}

impl Impact {
    /// Whether a valid module becomes invalid.
    pub fn breaks(&self) -> bool {
        self.modules.iter().any(|module| module.valid_before && !module.valid_after)
    }
}

impl Lookup {
    /// Has `validate` report on the same modules under `choices` with each edition, and compares.
    pub fn impact<E: From<Error>>(
        &self,
        [from, to]: [&str; 2],
        choices: &Choices,
        validate: impl Fn(Choices) -> Result<Reports, E>,
    ) -> Result<Impact, E> {
        let issues = self.pair(from, to)?;
        let document = issues[0].document.name();
        let [before, after] = issues.map(|issue| {
            let mut choices = choices.clone();
            choices.push("spec", &format!("{document}@{}", issue.name())).map_err(Error::from)?;
            validate(choices)
        });
        let (before, Reports { setting, modules: after, .. }) = (before?.modules, after?);
        let unchecked = after.iter().flat_map(|report| report.unchecked_rules.iter().cloned()).collect();
        let notes =
            run_notes(&setting, &unchecked).into_iter().chain(after.iter().flat_map(module_notes)).collect();
        let compare = |(before, after): (&Report, &Report)| ModuleImpact {
            name: before.name.clone(),
            valid_before: before.valid,
            valid_after: after.valid,
            introduced: only_in(after, before),
            resolved: only_in(before, after),
        };
        let differs = |it: &ModuleImpact| {
            it.valid_before != it.valid_after || it.introduced.len() + it.resolved.len() > 0
        };
        let [from, to] = issues.map(|issue| issue.name().into());
        let modules = before.iter().zip(&after).map(compare).filter(differs).collect();
        Ok(Impact { document: document.into(), from, to, checked: before.len(), modules, notes })
    }
}

fn only_in(report: &Report, other: &Report) -> Vec<Diagnostic> {
    let key =
        |it: &Diagnostic| (it.rule.clone(), it.severity, it.instruction.as_ref().map(|place| place.index));
    let known: HashSet<_> = other.diagnostics.iter().map(key).collect();
    report.diagnostics.iter().filter(|diagnostic| !known.contains(&key(diagnostic))).cloned().collect()
}
