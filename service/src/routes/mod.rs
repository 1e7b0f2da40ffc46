//! Every route, each registered with its OpenAPI entry.

mod devices;
mod impact;
mod lookup;
mod openapi;
mod operations;
mod validate;

use std::sync::Arc;

use axum::http::StatusCode;
use axum::middleware::from_fn_with_state;
use axum::{Extension, Router};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::access::{Scope, require};
use crate::app::App;
use crate::observe::observe;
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
    let executing = OpenApiRouter::new().routes(routes!(devices::execute));

    let scope = |scope| from_fn_with_state((app.clone(), scope), require);
    let (router, api) = public
        .merge(validating.route_layer(scope(Scope::Validate)))
        .merge(executing.route_layer(scope(Scope::Execute)))
        .split_for_parts();
    router
        .fallback(async || Problem::new(StatusCode::NOT_FOUND, "no such route; /openapi.json lists them"))
        .method_not_allowed_fallback(async || {
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "the route takes another method")
        })
        .layer(Extension(openapi::Document::new(&api)))
        .layer(from_fn_with_state(app.clone(), observe))
        .with_state(app)
}
