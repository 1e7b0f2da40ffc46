//! Errors as RFC 9457 problem documents.

use axum::extract::{FromRequestParts, Path, Query};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;
use serde_json::json;
use spirule_device::{JobError, PoolError};
use spirule_rules::SelectionError;

#[derive(Debug, Clone)]
pub(crate) struct Problem {
    pub status: StatusCode,
    pub detail: String,
    /// The detail without the suggestions, where it has them.
    pub cause: Option<String>,
    pub suggestions: Vec<String>,
    retry_after: Option<u64>,
}

/// Why a request is refused, as RFC 9457 has it.
#[derive(serde::Serialize, utoipa::ToSchema)]
pub(crate) struct ProblemDocument<'a> {
    r#type: &'a str,
    title: &'a str,
    status: u16,
    detail: &'a str,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    suggestions: &'a [String],
}

impl Problem {
    pub fn new(status: StatusCode, detail: impl ToString) -> Self {
        let later = matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE);
        Self {
            status,
            detail: detail.to_string(),
            cause: None,
            suggestions: Vec::new(),
            retry_after: later.then_some(1),
        }
    }

    pub fn bad_request(detail: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, detail)
    }

    pub fn not_found(detail: impl ToString) -> Self {
        Self::new(StatusCode::NOT_FOUND, detail)
    }

    /// A limit on "the bytes of" something is given as a size.
    pub fn too_large(what: &str, limit: usize) -> Self {
        let detail = match what.strip_prefix("the bytes of ") {
            Some(thing) => format!("the limit on the size of {thing} is {}", size(limit)),
            None => format!("the limit on {what} is {limit}"),
        };
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, detail)
    }

    pub fn overloaded() -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "the service is at capacity")
    }

    /// Logs the cause, which may name the server's files, and keeps it from the client.
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        tracing::error!(%cause, "a request failed");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "the service failed; its log has the cause")
    }

    /// An unknown name in the path is a 404.
    pub fn missing(error: impl Into<Self>) -> Self {
        let problem = error.into();
        if problem.status == StatusCode::BAD_REQUEST {
            Self { status: StatusCode::NOT_FOUND, ..problem }
        } else {
            problem
        }
    }

    pub fn suggest(self, suggestions: Vec<String>) -> Self {
        Self { suggestions, ..self }
    }

    pub fn retry_after(self, seconds: u64) -> Self {
        Self { retry_after: Some(seconds), ..self }
    }

    pub fn title(&self) -> &'static str {
        self.status.canonical_reason().unwrap_or_default()
    }

    pub fn to_json(&self) -> String {
        let (status, detail, suggestions) = (self.status.as_u16(), &self.detail, &self.suggestions[..]);
        format!(
            "{}\n",
            json!(ProblemDocument {
                r#type: "about:blank",
                title: self.title(),
                status,
                detail,
                suggestions
            })
        )
    }
}

/// Rounded down, so that what has this size is within the limit.
fn size(bytes: usize) -> String {
    let tenths = |shift: u32| ((bytes as u64 * 10) >> shift) as f64 / 10.0;
    match bytes {
        0x10_0000.. => format!("{} MiB", tenths(20)),
        0x400.. => format!("{} KiB", tenths(10)),
        _ => format!("{bytes} bytes"),
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let media_type = [(header::CONTENT_TYPE, "application/problem+json")];
        let mut response = (self.status, media_type, self.to_json()).into_response();
        let headers = response.headers_mut();
        headers.extend(self.retry_after.map(|seconds| (header::RETRY_AFTER, HeaderValue::from(seconds))));
        if self.status == StatusCode::UNAUTHORIZED {
            headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        // For the pages, which show it in their own way.
        response.extensions_mut().insert(self);
        response
    }
}

impl From<SelectionError> for Problem {
    fn from(error: SelectionError) -> Self {
        let problem = Self::bad_request(&error);
        match error {
            SelectionError::Unknown { what, name, suggestions } => {
                let cause = SelectionError::Unknown { what, name, suggestions: Vec::new() };
                Self { cause: Some(cause.to_string()), ..problem.suggest(suggestions) }
            }
            _ => problem,
        }
    }
}

impl From<spirule_frontend::Error> for Problem {
    fn from(error: spirule_frontend::Error) -> Self {
        match error {
            spirule_frontend::Error::Selection(error) => error.into(),
            error => Self::internal(error),
        }
    }
}

impl From<JobError> for Problem {
    fn from(error: JobError) -> Self {
        Self::bad_request(error)
    }
}

impl From<PoolError> for Problem {
    fn from(error: PoolError) -> Self {
        match &error {
            PoolError::UnknownDevice { known, .. } => Self::bad_request(&error).suggest(known.clone()),
            // Asking again will not help, so this is not a 503.
            PoolError::NoDevices(_) => Self::new(StatusCode::CONFLICT, error),
            PoolError::Busy => Self::new(StatusCode::TOO_MANY_REQUESTS, error),
            _ => Self::new(StatusCode::SERVICE_UNAVAILABLE, error),
        }
    }
}

/// A query string, refused with a problem document. Give `T` `#[serde(deny_unknown_fields)]`.
pub(crate) struct Params<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Params<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let query =
            Query::try_from_uri(&parts.uri).map_err(|error| Problem::bad_request(error.body_text()))?;
        Ok(Self(query.0))
    }
}

/// The one parameter of a route's path, refused with a problem document.
pub(crate) struct Segment(pub String);

impl<S: Send + Sync> FromRequestParts<S> for Segment {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        Ok(Self(Path::from_request_parts(parts, state).await.map_err(Problem::bad_request)?.0))
    }
}

/// The query of a route that takes no parameters.
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NoParams {}
