//! All the chosen rules at once, with their checks as syntax trees.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;
use spirule_engine::{Rule, Status, Validator};
use spirule_frontend::Library;
use spirule_suite::Filter;

use crate::checks;

#[derive(Serialize)]
pub struct Export<'b> {
    pub catalog: &'b str,
    pub rules: Vec<ExportedRule<'b>>,
}

#[derive(Serialize)]
pub struct ExportedRule<'b> {
    pub id: &'b str,
    pub document: &'b str,
    pub edition: &'b str,
    pub section: &'b str,
    pub url: Option<String>,
    pub status: Status,
    pub remark: Option<&'b str>,
    /// The exact sentence; null before an ingest.
    pub text: Option<&'b str>,
    /// In English.
    pub check: Option<String>,
    /// The instructions and enumerants that its checks run on.
    pub binds: BTreeSet<&'b str>,
    pub checks: Vec<ExportedCheck<'b>>,
}

#[derive(Serialize)]
pub struct ExportedCheck<'b> {
    pub source: String,
    pub amends: Vec<&'b str>,
    pub syntax: serde_json::Value,
}

/// The rules of the validator's editions that bind under its target, if it has one.
pub fn export<'b>(validator: &'b Validator, filter: &Filter, library: &'b Library) -> Export<'b> {
    let (rulebook, mut sites) = (validator.rulebook(), HashMap::<&str, BTreeSet<&str>>::new());
    for clause in rulebook
        .clauses()
        .filter(|it| it.check.editions().contains(validator.edition_of(it.check.rule().document())))
    {
        sites.entry(clause.check.rule().id()).or_default().extend(clause.site());
    }
    let exported = |rule: Rule<'b>| {
        let (at, binds) =
            (validator.edition_of(rule.document()), sites.remove(rule.id()).unwrap_or_default());
        let (wording, edition) = (rule.wording(at)?, rule.document().edition(at));
        let is_bound =
            validator.target().is_none_or(|target| rule.document().origin().binds(target.client()));
        let is_taken = filter.takes(rule, None) || binds.iter().any(|site| filter.takes(rule, Some(site)));
        (is_bound && is_taken).then(|| ExportedRule {
            id: rule.id(),
            document: rule.document().name(),
            edition: edition.name(),
            section: wording.section(),
            url: wording.url(edition),
            status: wording.status(),
            remark: wording.remark(),
            text: library.sentence(rule.id(), edition.name()),
            check: rule.english(at),
            checks: checks(rule, at)
                .map(|it| ExportedCheck {
                    source: it.source(),
                    amends: it.amends().collect(),
                    syntax: it.syntax(),
                })
                .collect(),
            binds,
        })
    };
    Export { catalog: rulebook.digest(), rules: rulebook.rules().filter_map(exported).collect() }
}
