//! The page of stacked bars, by document or by section.

use std::sync::Arc;

use askama::Template;
use axum::extract::State;
use spirule_lookup::Tally;

use super::{Page, address, render};
use crate::app::App;
use crate::problem::Params;
use crate::routes::OfDocument;

#[derive(Template)]
#[template(path = "coverage.html")]
struct Coverage {
    /// The document and its edition, where the rows are its sections.
    of: Option<String>,
    total: Row,
    rows: Vec<Row>,
}

struct Row {
    name: String,
    href: String,
    rules: usize,
    segments: Vec<Segment>,
}

struct Segment {
    status: &'static str,
    count: usize,
    /// In percent of the bar.
    start: f32,
    width: f32,
    href: String,
}

impl Row {
    /// `filters` finds its rules.
    fn new(name: &str, tally: &Tally, filters: &[(&str, &str)]) -> Self {
        let percent = |count| 100.0 * count as f32 / tally.rules.max(1) as f32;
        let mut before = 0;
        let segments = tally.statuses.iter().map(|(status, &count)| {
            let start = percent(before);
            before += count;
            let href = address("/search", &[filters, &[("status", status.name())]].concat());
            Segment { status: status.name(), count, start, width: percent(count), href }
        });
        Self {
            name: name.into(),
            href: address("/search", filters),
            rules: tally.rules,
            segments: segments.collect(),
        }
    }

    fn description(&self) -> String {
        let present = self.segments.iter().filter(|segment| segment.count > 0);
        present.map(|segment| format!("{} {}", segment.count, segment.status)).collect::<Vec<_>>().join(", ")
    }
}

pub(super) async fn page(State(app): State<Arc<App>>, Params(query): Params<OfDocument>) -> Page {
    app.ask(move |lookup| {
        let coverage = lookup.coverage(query.document.as_deref())?;
        let Some(document) = coverage.documents.first().filter(|_| query.document.is_some()) else {
            let rows =
                coverage.documents.iter().filter(|document| document.tally.rules > 0).map(|document| Row {
                    href: address("/coverage", &[("document", &document.document)]),
                    ..Row::new(&document.document, &document.tally, &[("document", &document.document)])
                });
            return render(&Coverage {
                of: None,
                total: Row::new("", &coverage.tally, &[]),
                rows: rows.collect(),
            });
        };
        // Only an edition that was asked for is passed on, so that the search can be changed to another document.
        let edition = query.document.as_ref().and_then(|it| it.split_once('@')).map_or("", |it| it.1);
        let [name, edition] = [("document", &*document.document), ("edition", edition)];
        let rows = document
            .sections
            .iter()
            .map(|it| Row::new(&it.section, &it.tally, &[name, edition, ("section", &it.section)]));
        let of = Some(format!("{} {}", document.document, document.edition));
        render(&Coverage { of, total: Row::new("", &document.tally, &[name, edition]), rows: rows.collect() })
    })
    .await
}
