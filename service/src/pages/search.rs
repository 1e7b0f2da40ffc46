//! The page that finds rules: by an id, a name, some words, or a pasted log.

use std::sync::Arc;

use askama::Template;
use axum::extract::State;
use axum::response::{IntoResponse, Redirect, Response};
use spirule_lookup::{Explanations, Lookup, Query, Results, Spec};
use spirule_rules::{SelectionError, Target};

use super::inputs::fields;
use super::statuses::{CHECKED, NOT_CHECKED};
use super::{address, is_same, render};
use crate::app::App;
use crate::body::Upload;
use crate::problem::{Params, Problem};

/// A proxy may refuse a longer address.
const ADDRESS_BYTES: usize = 4000;

#[derive(Default, Template)]
#[template(path = "search.html")]
struct Search {
    query: Query,
    /// A text of several lines, or one too long to search for. It has a box of its own.
    log: String,
    documents: Vec<Spec>,
    results: Option<Results>,
    explanations: Option<Explanations>,
    /// Ids and names like the query, where nothing else matches.
    similar: Vec<String>,
    /// Says which filters were dropped.
    notes: Vec<String>,
    /// Why the form could not be used.
    mistake: Option<String>,
    has_text: bool,
}

/// The fields that are not empty.
fn pairs(query: &Query) -> Vec<(&'static str, &str)> {
    let Query { q, opcode, document, edition, section, status, target_env, .. } = query;
    let names = ["q", "opcode", "document", "edition", "section", "status", "target_env"];
    let values = [q, opcode, document, edition, section, status, target_env].map(|value| value.trim());
    names.into_iter().zip(values).filter(|(_, value)| !value.is_empty()).collect()
}

impl Search {
    /// The address of the next page, if there is one.
    fn next(&self) -> Option<String> {
        let results = self.results.as_ref()?;
        let end = results.offset + results.rules.len();
        (end < results.total)
            .then(|| address("/search", &[pairs(&self.query), vec![("offset", &end.to_string())]].concat()))
    }

    /// Those of the chosen document, the newest first.
    fn editions(&self) -> Vec<&str> {
        let document = self.documents.iter().filter(|it| it.name == self.query.document);
        document.flat_map(|it| it.editions.iter().rev()).map(|edition| &*edition.name).collect()
    }

    /// An edition and a section belong to one document, and stay in the form when the user picks another.
    fn drop_foreign_filters(&mut self, lookup: &Lookup) {
        let mut place = Query::default();
        (place.document, place.limit) = (self.query.document.clone(), Some(0));
        let document =
            if place.document.is_empty() { "The catalog" } else { &self.query.document }.to_owned();
        place.edition.clone_from(&self.query.edition);
        if !place.edition.is_empty() && lookup.search(&place).is_err() {
            self.notes
                .push(format!("{document} has no edition {}, so the default one is shown.", place.edition));
            (place.edition, self.query.edition) = Default::default();
        }
        place.section.clone_from(&self.query.section);
        if !place.section.is_empty() && lookup.search(&place).is_ok_and(|found| found.total == 0) {
            self.notes
                .push(format!("{document} has no section “{}”, so all sections are shown.", place.section));
            self.query.section.clear();
        }
    }

    /// Searches, and where no rule has all the words, takes them for another tool's message.
    fn find(&mut self, lookup: &Lookup) -> Result<(), Problem> {
        let mut filters = self.query.clone();
        filters.q.clear();
        let filters = Some(&filters).filter(|it| !pairs(it).is_empty());
        if !self.log.is_empty() {
            self.explanations = Some(lookup.explain_among(&self.log, filters)?);
        } else if !pairs(&self.query).is_empty() {
            let results = self.results.insert(lookup.search(&self.query)?);
            if results.total == 0 && self.query.q.trim().contains(char::is_whitespace) {
                let guesses = lookup.explain_among(&self.query.q, filters)?;
                self.explanations = guesses.messages.iter().any(|it| !it.rules.is_empty()).then_some(guesses);
            }
        }
        Ok(())
    }
}

pub(super) async fn page(
    State(app): State<Arc<App>>,
    Params(query): Params<Query>,
) -> Result<Response, Problem> {
    app.ask(move |lookup| answer(lookup, query)).await
}

/// The forms post, as a log fits in no address. A search then gets its address.
pub(super) async fn submit(State(app): State<Arc<App>>, mut upload: Upload) -> Result<Response, Problem> {
    app.work(move |app| {
        let mut query: Query = fields(&upload.parts(&app.limits)?)?;
        // The menu of editions was that of the document which was chosen before.
        if query.document.is_empty() {
            query.edition.clear();
        }
        match address("/search", &pairs(&query)) {
            address if address.len() <= ADDRESS_BYTES && !is_log(&query) => {
                Ok(Redirect::to(&address).into_response())
            }
            _ => answer(&app.lookup(), query),
        }
    })
    .await
}

fn is_log(query: &Query) -> bool {
    query.is_too_long() || query.q.trim().contains(['\n', '\r'])
}

fn answer(lookup: &Lookup, query: Query) -> Result<Response, Problem> {
    let mut page = Search {
        query,
        documents: lookup.specs().documents,
        has_text: lookup.has_text(),
        ..Search::default()
    };
    if is_log(&page.query) {
        page.log = std::mem::take(&mut page.query.q);
    }
    if let [("q", word), target @ ..] = &pairs(&page.query)[..]
        && matches!(target, [] | [("target_env", _)])
        && !word.contains(char::is_whitespace)
    {
        match path_of(lookup, word) {
            Ok(path) if target.is_empty() => return Ok(Redirect::to(&path).into_response()),
            Ok(path) => return Ok(Redirect::to(&address(&path, target)).into_response()),
            Err(similar) => page.similar = similar,
        }
    }
    page.drop_foreign_filters(lookup);
    match page.find(lookup) {
        Err(problem) if problem.status.is_client_error() => {
            page.mistake = Some(problem.detail);
            Ok((problem.status, render(&page)?).into_response())
        }
        found => found.and_then(|()| Ok(render(&page)?.into_response())),
    }
}

/// The page of a rule or of a name, or else the ids and names that are like the word.
fn path_of(lookup: &Lookup, word: &str) -> Result<String, Vec<String>> {
    let encoded = |name: &str| form_urlencoded::byte_serialize(name.as_bytes()).collect::<String>();
    let found = match word.contains('-') {
        true => lookup.rule_id(word).map(|id| format!("/rules/{}", encoded(id))),
        false => match lookup.grammar_name(word) {
            // "image" and "input" are words before they are names.
            Ok(name) if !is_spelled_as_a_name(word, name) => return Err(Vec::new()),
            name => name.map(|name| format!("/instructions/{}", encoded(name))),
        },
    };
    found.map_err(|error| match error {
        SelectionError::Unknown { suggestions, .. } => suggestions,
        _ => Vec::new(),
    })
}

fn is_spelled_as_a_name(word: &str, name: &str) -> bool {
    let has_humps = name.chars().filter(char::is_ascii_uppercase).count() > 1;
    word.contains('.') || has_humps && word.eq_ignore_ascii_case(name)
}
