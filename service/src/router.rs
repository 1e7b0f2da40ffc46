//! The API's routes and the pages, as one service.

use std::sync::Arc;

use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Router};

use crate::app::App;
use crate::middleware::observe;
use crate::problem::Problem;
use crate::{pages, routes};

pub(crate) fn router(app: Arc<App>) -> Router {
    let (api, document) = routes::router(&app);
    api.merge(pages::router(&app))
        .fallback(not_found)
        .method_not_allowed_fallback(async || {
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "the route takes another method")
        })
        .layer(Extension(document))
        .layer(from_fn_with_state(app.clone(), observe))
        .with_state(app)
}

async fn not_found(headers: HeaderMap) -> Response {
    match headers.get(header::ACCEPT).is_some_and(|accepted| accepted.as_bytes().starts_with(b"text/html")) {
        true => pages::dress(Problem::not_found("there is no such page").into_response(), "/"),
        false => Problem::not_found("no such route; /openapi.json lists them").into_response(),
    }
}
