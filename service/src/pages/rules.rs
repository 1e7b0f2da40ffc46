//! The pages of one rule, of one instruction, and of a search.

use std::sync::Arc;

use askama::Template;
use axum::extract::State;
use axum::response::{IntoResponse, Redirect, Response};
use spirule_lookup::{Explanations, Kind, Lookup, Mark, Query, Results, RuleDetails, RuleSummary};
use spirule_rules::SelectionError;

use super::{Page, address, is_same, link, render};
use crate::app::App;
use crate::problem::{Params, Problem, Segment};
use crate::routes::InEdition;

const STATUSES: [&str; 11] = [
    "grammar",
    "derived",
    "written",
    "native",
    "device",
    "partial",
    "covered",
    "runtime",
    "informative",
    "erratum",
    "unchecked",
];
/// A query with more words than this is taken for a pasted message.
const SEARCHED_WORDS: usize = 8;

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
        render(&Rule { rule, has_text: lookup.has_text() })
    })
    .await
}

#[derive(Template)]
#[template(path = "instruction.html")]
struct Instruction<'a> {
    name: &'a str,
    total: usize,
    /// By document.
    groups: Vec<(&'a str, Vec<&'a RuleSummary>)>,
    has_text: bool,
}

pub(super) async fn instruction(State(app): State<Arc<App>>, Segment(name): Segment) -> Page {
    app.ask(move |lookup| {
        let results = lookup.binding(&name, None).map_err(Problem::missing)?;
        let mut groups: Vec<(&str, Vec<_>)> = Vec::new();
        for rule in &results.rules {
            match groups.iter_mut().find(|(document, _)| *document == rule.document) {
                Some((_, rules)) => rules.push(rule),
                None => groups.push((&rule.document, vec![rule])),
            }
        }
        render(&Instruction { name: &name, total: results.total, groups, has_text: lookup.has_text() })
    })
    .await
}

#[derive(Template)]
#[template(path = "search.html")]
struct Search {
    query: Query,
    documents: Vec<String>,
    results: Option<Results>,
    explanations: Option<Explanations>,
    /// Ids like the query, where nothing else matches.
    similar: Vec<String>,
    has_text: bool,
}

impl Search {
    /// The address of the next page, if there is one.
    fn next(&self) -> Option<String> {
        let (Query { q, opcode, document, edition, section, status, .. }, results) =
            (&self.query, self.results.as_ref()?);
        let end = results.offset + results.rules.len();
        let offset = &end.to_string();
        let names = ["q", "opcode", "document", "edition", "section", "status", "offset"];
        let values = [q, opcode, document, edition, section, status, offset].map(String::as_str);
        (end < results.total).then(|| address("/search", &Vec::from_iter(names.into_iter().zip(values))))
    }
}

/// One box takes an id, an instruction, words or a pasted message.
pub(super) async fn search(
    State(app): State<Arc<App>>,
    Params(query): Params<Query>,
) -> Result<Response, Problem> {
    app.ask(move |lookup| {
        let text = query.q.trim();
        let filters = [&query.opcode, &query.document, &query.edition, &query.section, &query.status];
        let is_filtered = filters.iter().any(|filter| !filter.is_empty());
        let mut page = Search {
            query: query.clone(),
            documents: lookup.specs().documents.into_iter().map(|document| document.name).collect(),
            results: None,
            explanations: None,
            similar: Vec::new(),
            has_text: lookup.has_text(),
        };
        if !is_filtered && !text.is_empty() && !text.contains(char::is_whitespace) {
            match address_of(lookup, text) {
                Ok(address) => return Ok(Redirect::to(&address).into_response()),
                Err(similar) => page.similar = similar,
            }
        }
        let is_message = text.split_whitespace().count() > SEARCHED_WORDS;
        if !is_message && (is_filtered || !text.is_empty()) {
            page.results = Some(lookup.search(&query)?);
        }
        let found_nothing =
            page.similar.is_empty() && page.results.as_ref().is_some_and(|results| results.total == 0);
        if is_message || !is_filtered && found_nothing {
            let explanations = lookup.explain(text)?;
            page.explanations = (is_message || explanations.messages.iter().any(|it| !it.rules.is_empty()))
                .then_some(explanations);
        }
        Ok(render(&page)?.into_response())
    })
    .await
}

/// The page of a rule or an instruction, or else the ids that are like the word.
fn address_of(lookup: &Lookup, word: &str) -> Result<String, Vec<String>> {
    let encoded = |name: &str| form_urlencoded::byte_serialize(name.as_bytes()).collect::<String>();
    match (lookup.site_named(word).filter(|_| word.starts_with("Op")), lookup.history(word)) {
        (Some(name), _) => Ok(format!("/instructions/{}", encoded(name))),
        (_, Ok(_)) => Ok(format!("/rules/{}", encoded(word))),
        (_, Err(spirule_frontend::Error::Selection(SelectionError::Unknown { suggestions, .. }))) => {
            Err(suggestions)
        }
        _ => Err(Vec::new()),
    }
}
