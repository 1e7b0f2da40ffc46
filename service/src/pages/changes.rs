//! The page that compares two editions.

use std::sync::Arc;

use askama::Template;
use axum::extract::State;
use serde::Deserialize;
use spirule_lookup::{Changes, Effect, Mark, Spec};

use super::{Page, address, is_same, render};
use crate::app::App;
use crate::problem::{Params, Problem};

const LATEST: usize = 8;

#[derive(Deserialize)]
pub(super) struct Query {
    document: Option<String>,
    /// The document whose editions the form offered.
    editions_of: Option<String>,
    from: Option<String>,
    to: Option<String>,
    effect: Option<Effect>,
}

#[derive(Template)]
#[template(path = "changes.html")]
struct Comparison<'a> {
    /// Those with more than one edition.
    documents: &'a [Spec],
    document: &'a Spec,
    counts: Vec<(Effect, usize)>,
    effect: Option<Effect>,
    changes: Changes,
    /// Of all documents, until the user picks one.
    latest: Vec<Changes>,
}

impl Comparison<'_> {
    /// The address of this comparison, unfiltered.
    fn address(&self) -> String {
        let Changes { document, from, to, .. } = &self.changes;
        address("/changes", &[("document", document), ("from", from), ("to", to)])
    }
}

pub(super) async fn page(State(app): State<Arc<App>>, Params(mut query): Params<Query>) -> Page {
    if query.editions_of.is_some() && query.editions_of != query.document {
        (query.from, query.to) = (None, None);
    }
    app.ask(move |lookup| {
        let mut documents = lookup.specs().documents;
        documents.retain(|document| document.editions.len() > 1);
        let document =
            documents.iter().find(|it| query.document.as_ref().is_none_or(|name| *name == it.name));
        let document =
            document.ok_or_else(|| Problem::not_found("no document of that name has two editions"))?;
        let newest = |back: usize| &document.editions[document.editions.len() - back].name;
        let from = format!("{}@{}", document.name, query.from.as_ref().unwrap_or(newest(2)));
        let changes = lookup.changes(&from, query.to.as_ref().unwrap_or(newest(1)))?;
        let counts = Effect::ALL.iter().map(|&effect| (effect, changes.count(effect))).collect();
        render(&Comparison {
            documents: &documents,
            document,
            counts,
            effect: query.effect,
            latest: lookup.latest(None, if query.document.is_none() { LATEST } else { 0 })?,
            changes: changes.only(query.effect),
        })
    })
    .await
}
