//! Lets a browser carry a token, in a cookie.

use std::sync::Arc;

use askama::Template;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;

use super::inputs::fields;
use super::render;
use crate::access::{COOKIE, is_foreign};
use crate::app::App;
use crate::body::Upload;
use crate::problem::{Params, Problem};

#[derive(Template)]
#[template(path = "sign-in.html")]
struct SignIn {
    next: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Form {
    token: String,
    next: String,
}

/// Shows the form, or signs in from the address that the service printed when it started.
pub(super) async fn form(
    State(app): State<Arc<App>>,
    Params(Form { token, next }): Params<Form>,
) -> Result<Response, Problem> {
    match token.as_str() {
        // A token from a file lasts, so it is kept out of addresses, which browsers and proxies record.
        _ if token.is_empty() || app.access.has_file => Ok(render(&SignIn { next })?.into_response()),
        token if app.access.knows(token) => {
            Ok(welcome(token, if next.is_empty() { "/devices" } else { &next }, false))
        }
        _ => {
            Err(Problem::new(StatusCode::UNAUTHORIZED, "the token is not that of this start of the service"))
        }
    }
}

pub(super) async fn sign_in(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
    mut upload: Upload,
) -> Result<Response, Problem> {
    // Anyone may come here, so nothing is inflated for them.
    if headers.contains_key(header::CONTENT_ENCODING) {
        return Err(Problem::bad_request("this form takes no compressed body"));
    }
    let Form { token, next } = app.work(move |app| fields(&upload.parts(&app.limits)?)).await?;
    if is_foreign(&headers) || !app.access.knows(&token) {
        return Err(Problem::new(StatusCode::UNAUTHORIZED, "the token is not known"));
    }
    let is_secure =
        headers.get(header::ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https:"));
    Ok(welcome(&token, &next, is_secure))
}

/// Sets the cookie, and leads on to `next`.
fn welcome(token: &str, next: &str, is_secure: bool) -> Response {
    let cookie = format!(
        "{COOKIE}={}; Path=/; HttpOnly; SameSite=Lax{}",
        token.trim(),
        if is_secure { "; Secure" } else { "" }
    );
    // To a browser, `//host` and `/\host` are other sites.
    let is_local = next.starts_with('/')
        && !next[1..].starts_with(['/', '\\'])
        && next.bytes().all(|c| c.is_ascii_graphic());
    ([(header::SET_COOKIE, cookie)], Redirect::to(if is_local { next } else { "/" })).into_response()
}

pub(super) async fn sign_out() -> impl IntoResponse {
    ([(header::SET_COOKIE, format!("{COOKIE}=; Path=/; Max-Age=0"))], Redirect::to("/sign-in"))
}
