//! What happens around a request: admission, its id, and the access log, which holds nothing of a module.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderValue, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::access::{Caller, Scope};
use crate::app::App;

const REQUEST_ID: &str = "x-request-id";

/// Admits only callers with `scope`, before any of the body is read.
pub(crate) async fn require(
    State((app, scope)): State<(Arc<App>, Scope)>,
    request: Request,
    next: Next,
) -> Response {
    match app.access.admit(request.headers(), scope) {
        Ok(caller) => (caller.map(axum::Extension), next.run(request).await).into_response(),
        Err(problem) => problem.into_response(),
    }
}

/// Logs and counts every request.
pub(crate) async fn observe(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let start = Instant::now();
    let (id, method) = (request_id(&app, &request), request.method().clone());
    let route = request.extensions().get::<MatchedPath>().map_or("unmatched", MatchedPath::as_str).to_owned();
    let mut response = next.run(request).await;
    let (status, elapsed) = (response.status().as_u16(), start.elapsed());
    tracing::info!(
        request_id = id.to_str().ok(),
        method = method.as_str(),
        route,
        status,
        micros = elapsed.as_micros() as u64,
        token = response.extensions().get::<Caller>().map(|caller| &*caller.0),
    );
    app.metrics.count_request(route, status, elapsed);
    response.headers_mut().insert(REQUEST_ID, id);
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

/// The id that a proxy gave the request, if it is plain, else a new one.
fn request_id(app: &App, request: &Request) -> HeaderValue {
    let plain = |id: &&HeaderValue| {
        (1..=64).contains(&id.len())
            && id.as_bytes().iter().all(|c| c.is_ascii_alphanumeric() || b"-_.".contains(c))
    };
    request.headers().get(REQUEST_ID).filter(plain).cloned().unwrap_or_else(|| {
        let id = format!("{:016x}", app.metrics.new_request_id());
        HeaderValue::try_from(id).expect("hex digits make a header value")
    })
}
