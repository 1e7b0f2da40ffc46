//! The routes for load balancers and monitors.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;

use crate::app::App;
use crate::problem::Problem;

/// Whether the process answers
#[utoipa::path(get, path = "/healthz", responses((status = 200, description = "It does", body = str)))]
pub(super) async fn healthz() -> &'static str {
    "ok\n"
}

/// Whether the service has room for another validation
#[utoipa::path(get, path = "/readyz", responses((status = 200, description = "It has; otherwise 503", body = str)))]
pub(super) async fn readyz(State(app): State<Arc<App>>) -> Result<&'static str, Problem> {
    let takes_any_body = app.body_bytes.available_permits() >= app.limits.max_body as usize;
    (takes_any_body && app.threads.has_room()).then_some("ready\n").ok_or_else(Problem::overloaded)
}

/// Metrics for Prometheus
#[utoipa::path(get, path = "/metrics", responses(
    (status = 200, description = "OpenMetrics text", body = str, content_type = "application/openmetrics-text"),
))]
pub(super) async fn metrics(State(app): State<Arc<App>>) -> impl IntoResponse {
    let media_type = [(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")];
    (media_type, app.metrics.render(&app.pool.devices()))
}
