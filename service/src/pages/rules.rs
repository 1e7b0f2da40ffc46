//! The pages of one rule, and of the rules about one name of the grammar.

use std::sync::Arc;

use askama::Template;
use axum::extract::State;
use serde::Deserialize;
use spirule_lookup::{Kind, Mark, RuleDetails, RuleSummary};
use spirule_rules::Target;

use super::{Page, is_same, link, render};
use crate::app::App;
use crate::problem::{Params, Problem, Segment};
use crate::routes::InEdition;

#[derive(Template)]
#[template(path = "rule.html")]
struct Rule {
    rule: RuleDetails,
    has_text: bool,
}

pub(super) async fn rule(
    State(app): State<Arc<App>>,
    Segment(id): Segment,
    Params(query): Params<InEdition>,
) -> Page {
    app.ask(move |lookup| {
        let rule = lookup.rule(&id, query.edition.as_deref()).map_err(Problem::missing)?;
        render(&Rule { rule: rule.under(lookup, query.target_env.as_deref())?, has_text: lookup.has_text() })
    })
    .await
}

#[derive(Template)]
#[template(path = "instruction.html")]
struct Instruction<'a> {
    name: &'a str,
    target_env: &'a str,
    total: usize,
    /// By document.
    groups: Vec<(&'a str, Vec<&'a RuleSummary>)>,
    has_text: bool,
}

#[derive(Deserialize)]
pub(super) struct UnderTarget {
    #[serde(default)]
    target_env: String,
}

pub(super) async fn instruction(
    State(app): State<Arc<App>>,
    Segment(name): Segment,
    Params(UnderTarget { target_env }): Params<UnderTarget>,
) -> Page {
    app.ask(move |lookup| {
        let name = lookup.grammar_name(&name).map_err(Problem::missing)?;
        let results = lookup.binding(name, None, Some(&target_env))?;
        let mut groups: Vec<(&str, Vec<_>)> = Vec::new();
        for rule in &results.rules {
            match groups.iter_mut().find(|(document, _)| *document == rule.document) {
                Some((_, rules)) => rules.push(rule),
                None => groups.push((&rule.document, vec![rule])),
            }
        }
        render(&Instruction {
            name,
            target_env: &target_env,
            total: results.total,
            groups,
            has_text: lookup.has_text(),
        })
    })
    .await
}
