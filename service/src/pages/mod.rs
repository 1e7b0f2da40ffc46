//! The web pages. They are rendered here, run no script, and load nothing from other hosts.

mod api;
mod changes;
mod coverage;
mod devices;
mod fit;
mod flow;
mod inputs;
mod listing;
mod rules;
mod search;
mod session;
mod statuses;
mod validate;

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::extract::Request;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};

use crate::access::Scope;
use crate::app::App;
use crate::middleware::require;
use crate::problem::Problem;

const POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self' data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

type Page = Result<Html<String>, Problem>;

pub(crate) fn router(app: &Arc<App>) -> Router<Arc<App>> {
    let asset = |media_type, text| get(async move || ([(header::CONTENT_TYPE, media_type)], text));
    let public = Router::new()
        .route("/style.css", asset("text/css", include_str!("../../assets/style.css")))
        .route("/icon.svg", asset("image/svg+xml", include_str!("../../assets/icon.svg")))
        .route("/api", get(api::page))
        .route("/sign-in", get(session::form).post(session::sign_in))
        .route("/sign-out", post(session::sign_out));
    let validating = Router::new()
        .route("/", get(validate::form).post(validate::submit))
        .route("/rules/{id}", get(rules::rule))
        .route("/instructions/{name}", get(rules::instruction))
        .route("/fit", get(fit::form).post(fit::submit))
        .route("/search", get(search::page).post(search::submit))
        .route("/statuses", get(statuses::page))
        .route("/changes", get(changes::page))
        .route("/coverage", get(coverage::page))
        .route("/devices", get(devices::page));
    let executing = Router::new().route("/devices/run", post(devices::run).get(devices::page));

    let scope = |scope| from_fn_with_state((app.clone(), scope), require);
    public
        .merge(validating.route_layer(scope(Scope::Validate)))
        .merge(executing.route_layer(scope(Scope::Execute)))
        .layer(from_fn(as_page))
}

#[derive(Template)]
#[template(path = "problem.html")]
struct Refusal<'a> {
    problem: &'a Problem,
    /// Where signing in leads.
    next: &'a str,
}

async fn as_page(request: Request, next: Next) -> Response {
    let address = match (request.method(), request.uri().path()) {
        (_, "/sign-in") => "/".into(),
        (_, "/devices/run") => "/devices".into(),
        (&Method::GET, _) => request.uri().to_string(),
        (_, "/search") => "/search".into(),
        _ => "/".into(),
    };
    dress(next.run(request).await, &address)
}

/// Shows a problem as a page, and sets the headers that every page has.
pub(crate) fn dress(response: Response, address: &str) -> Response {
    let (mut head, mut body) = response.into_parts();
    let problem = head.extensions.remove::<Problem>();
    if let Some(page) = problem.and_then(|problem| render(&Refusal { problem: &problem, next: address }).ok())
    {
        let (page_head, page) = page.into_response().into_parts();
        head.headers.remove(header::CONTENT_LENGTH);
        head.headers.extend(page_head.headers);
        body = page;
    }
    head.headers.insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
    head.headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("same-origin"));
    Response::from_parts(head, body)
}

impl Refusal<'_> {
    fn wants_token(&self) -> bool {
        matches!(self.problem.status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN)
    }

    fn lists_suggestions(&self) -> bool {
        self.problem.status == StatusCode::NOT_FOUND && !self.problem.suggestions.is_empty()
    }

    /// The detail, without the suggestions that the page lists as links.
    fn cause(&self) -> &str {
        self.problem.cause.as_ref().filter(|_| self.lists_suggestions()).unwrap_or(&self.problem.detail)
    }
}

fn render(template: &impl Template) -> Page {
    template.render().map(Html).map_err(Problem::internal)
}

/// An ingest may be given any address; only one of the web becomes a link.
fn link(url: &Option<String>) -> Option<&str> {
    url.as_deref().filter(|url| url.starts_with("https://") || url.starts_with("http://"))
}

/// A template's macro takes texts behind any number of references.
fn is_same(one: impl AsRef<str>, other: impl AsRef<str>) -> bool {
    one.as_ref() == other.as_ref()
}

fn address(path: &str, pairs: &[(&str, &str)]) -> String {
    format!("{path}?{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish())
}
