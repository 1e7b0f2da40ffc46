//! Every route of the API, each registered with its OpenAPI entry.

mod bodies;
mod devices;
mod impact;
mod lookup;
mod openapi;
mod operations;
mod validate;

use std::sync::Arc;

use axum::Router;
use axum::middleware::from_fn_with_state;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub(crate) use self::lookup::{InEdition, OfDocument};
pub(crate) use self::openapi::Document as OpenApiDocument;
use crate::access::Scope;
use crate::app::App;
use crate::middleware::require;

pub(crate) fn router(app: &Arc<App>) -> (Router<Arc<App>>, OpenApiDocument) {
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
        .routes(routes!(lookup::rulesets))
        .routes(routes!(lookup::specs))
        .routes(routes!(lookup::coverage))
        .routes(routes!(lookup::changes))
        .routes(routes!(lookup::news))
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
    (router, OpenApiDocument::new(&api))
}
