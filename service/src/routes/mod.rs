//! Every route, each registered with its OpenAPI entry.

mod devices;
mod impact;
mod lookup;
mod openapi;
mod operations;
mod validate;

use std::sync::Arc;

use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Router};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub(crate) use self::lookup::{InEdition, OfDocument};
pub(crate) use self::openapi::Document as OpenApiDocument;
use crate::access::{Scope, require};
use crate::app::App;
use crate::observe::observe;
use crate::pages;
use crate::problem::Problem;

pub(crate) fn router(app: Arc<App>) -> Router {
    let public = OpenApiRouter::new()
        .routes(routes!(operations::healthz))
        .routes(routes!(operations::readyz))
        .routes(routes!(operations::metrics))
        .routes(routes!(openapi::openapi));
    let validating = OpenApiRouter::new()
        .routes(routes!(validate::validate))
        .routes(routes!(lookup::search))
        .routes(routes!(lookup::rule))
        .routes(routes!(lookup::history))
        .routes(routes!(lookup::explain))
        .routes(routes!(lookup::specs))
        .routes(routes!(lookup::coverage))
        .routes(routes!(lookup::changes))
        .routes(routes!(lookup::feed))
        .routes(routes!(impact::impact))
        .routes(routes!(devices::list))
        .routes(routes!(devices::profile));
    let executing = OpenApiRouter::new().routes(routes!(devices::run));

    let scope = |scope| from_fn_with_state((app.clone(), scope), require);
    let (router, api) = public
        .merge(validating.route_layer(scope(Scope::Validate)))
        .merge(executing.route_layer(scope(Scope::Execute)))
        .split_for_parts();
    router
        .merge(pages::router(&app))
        .fallback(not_found)
        .method_not_allowed_fallback(async || {
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "the route takes another method")
        })
        .layer(Extension(openapi::Document::new(&api)))
        .layer(from_fn_with_state(app.clone(), observe))
        .with_state(app)
}

async fn not_found(headers: HeaderMap) -> Response {
    match headers.get(header::ACCEPT).is_some_and(|accepted| accepted.as_bytes().starts_with(b"text/html")) {
        true => pages::dress(Problem::not_found("there is no such page").into_response(), "/"),
        false => Problem::not_found("no such route; /openapi.json lists them").into_response(),
    }
}
