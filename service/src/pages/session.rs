//! Lets a browser carry a token, in a cookie.

use std::sync::Arc;

use askama::Template;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;

use super::{Page, fields, render};
use crate::access::{COOKIE, is_foreign};
use crate::app::App;
use crate::body::Upload;
use crate::problem::Problem;

#[derive(Template)]
#[template(path = "sign-in.html")]
struct SignIn {
    has_tokens: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Form {
    token: String,
    next: String,
}

pub(super) async fn form(State(app): State<Arc<App>>) -> Page {
    render(&SignIn { has_tokens: app.access.has_tokens() })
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
    let cookie = format!(
        "{COOKIE}={}; Path=/; HttpOnly; SameSite=Lax{}",
        token.trim(),
        if is_secure { "; Secure" } else { "" }
    );
    // To a browser, `//host` and `/\host` are other sites.
    let is_local = next.starts_with('/')
        && !next[1..].starts_with(['/', '\\'])
        && next.bytes().all(|c| c.is_ascii_graphic());
    Ok(([(header::SET_COOKIE, cookie)], Redirect::to(if is_local { &next } else { "/" })).into_response())
}

pub(super) async fn sign_out() -> impl IntoResponse {
    ([(header::SET_COOKIE, format!("{COOKIE}=; Path=/; Max-Age=0"))], Redirect::to("/sign-in"))
}
