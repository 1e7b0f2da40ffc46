//! Who may do what, and how often.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use clap::ValueEnum;
use sha2::{Digest, Sha256};

use crate::app::App;
use crate::problem::Problem;
use crate::{Settings, StartError};

/// The cookie in which a browser carries its token.
pub(crate) const COOKIE: &str = "spirule_token";
const MINUTE: Duration = Duration::from_secs(60);

/// What a token allows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
#[non_exhaustive]
pub enum Scope {
    /// Validate modules and look up rules
    Validate,
    /// Run modules on devices
    Execute,
}

impl Scope {
    fn name(self) -> &'static str {
        match self {
            Self::Validate => "validate",
            Self::Execute => "execute",
        }
    }
}

/// The line of a tokens file that admits `secret`.
pub fn token_line(name: &str, secret: &str, scopes: &[Scope], per_minute: u32) -> String {
    let scopes: Vec<_> = scopes.iter().map(|scope| scope.name()).collect();
    format!("{name} {} {} {per_minute}", digest(secret), scopes.join(","))
}

fn digest(secret: &str) -> String {
    format!("{:x}", Sha256::digest(secret))
}

/// The name of the token that a request came with, for the log.
#[derive(Clone)]
pub(crate) struct Caller(pub Arc<str>);

struct Token {
    name: Arc<str>,
    scopes: Vec<Scope>,
    /// The share of a minute that one request uses up.
    cost: Duration,
    /// When the token will have its whole minute's allowance again.
    rested: Mutex<Instant>,
}

impl Token {
    fn parse(line: &str) -> Option<(String, Self)> {
        let [name, digest, scopes, per_minute] =
            line.split_whitespace().collect::<Vec<_>>().try_into().ok()?;
        let token = Self {
            name: name.into(),
            scopes: scopes
                .split(',')
                .map(|scope| Scope::from_str(scope, false).ok())
                .collect::<Option<_>>()?,
            cost: MINUTE.checked_div(per_minute.parse().ok()?)?,
            rested: Instant::now().into(),
        };
        let is_digest = digest.len() == 64 && digest.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_digest.then(|| (digest.to_lowercase(), token))
    }

    /// Counts a request, or says how long until one is allowed.
    fn spend(&self, now: Instant) -> Result<(), Duration> {
        let mut rested = self.rested.lock().unwrap_or_else(PoisonError::into_inner);
        let debt = rested.saturating_duration_since(now) + self.cost;
        if debt > MINUTE {
            return Err(debt - MINUTE);
        }
        *rested = now + debt;
        Ok(())
    }
}

pub(crate) struct Access {
    /// By digest, so that the time a look-up takes tells nothing about a secret.
    tokens: HashMap<String, Token>,
    anonymous: &'static [Scope],
}

impl Access {
    pub fn new(settings: &Settings) -> Result<Self, StartError> {
        let anonymous: &[_] = match (&settings.tokens, settings.listen.ip().is_loopback(), settings.open) {
            (None, true, false) => &[Scope::Validate, Scope::Execute],
            (_, _, true) => &[Scope::Validate],
            (Some(_), _, false) => &[],
            (None, false, false) => return Err(StartError::Unprotected(settings.listen)),
        };
        let mut tokens = HashMap::new();
        if let Some(path) = &settings.tokens {
            let fault = |why: String| StartError::Tokens(format!("{}: {why}", path.display()));
            let text = std::fs::read_to_string(path).map_err(|error| fault(error.to_string()))?;
            let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..);
            for (line, number) in lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#')) {
                let malformed =
                    || fault(format!("line {number} is not `NAME SHA256 SCOPES REQUESTS_PER_MINUTE`"));
                tokens.extend([Token::parse(line).ok_or_else(malformed)?]);
            }
        }
        Ok(Self { tokens, anonymous })
    }

    pub fn has_tokens(&self) -> bool {
        !self.tokens.is_empty()
    }

    pub fn knows(&self, secret: &str) -> bool {
        self.tokens.contains_key(&digest(secret.trim()))
    }

    fn admit(&self, headers: &HeaderMap, scope: Scope) -> Result<Option<Caller>, Problem> {
        let unauthorized = |detail| Problem::new(StatusCode::UNAUTHORIZED, detail);
        let Some(secret) = secret(headers).filter(|_| self.has_tokens()) else {
            // No other site's page gets to run shaders through a visitor's local service.
            let from_a_site =
                is_foreign(headers) || headers.contains_key(header::ORIGIN) && !is_called_local(headers);
            let admitted = self.anonymous.contains(&scope) && !(scope == Scope::Execute && from_a_site);
            return admitted.then_some(None).ok_or_else(|| unauthorized("this needs a bearer token"));
        };
        let token =
            self.tokens.get(&digest(secret.trim())).ok_or_else(|| unauthorized("the token is not known"))?;
        if !token.scopes.contains(&scope) {
            return Err(Problem::new(
                StatusCode::FORBIDDEN,
                format!("the token lacks the scope `{}`", scope.name()),
            ));
        }
        token.spend(Instant::now()).map_err(|wait| {
            Problem::new(StatusCode::TOO_MANY_REQUESTS, "the token is over its rate")
                .retry_after(wait.as_secs() + 1)
        })?;
        Ok(Some(Caller(token.name.clone())))
    }
}

fn text(headers: &HeaderMap, name: header::HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// The bearer token, or else the cookie, which another site's page cannot spend.
fn secret(headers: &HeaderMap) -> Option<&str> {
    if let Some(credentials) = text(headers, header::AUTHORIZATION) {
        let bearer = credentials.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        return Some(bearer.map_or("", |(_, secret)| secret));
    }
    let mut cookies = text(headers, header::COOKIE).filter(|_| !is_foreign(headers))?.split(';');
    cookies.find_map(|cookie| cookie.trim().strip_prefix(COOKIE)?.strip_prefix('='))
}

/// Whether a browser says that a page of another origin made the request.
pub(crate) fn is_foreign(headers: &HeaderMap) -> bool {
    let host = text(headers, header::HOST);
    text(headers, header::ORIGIN).is_some_and(|origin| origin.split_once("://").map(|(_, its)| its) != host)
}

/// A site can point its own name at loopback, but cannot be called `localhost`.
fn is_called_local(headers: &HeaderMap) -> bool {
    let host = text(headers, header::HOST).and_then(|host| host.parse::<Authority>().ok());
    host.is_some_and(|host| ["localhost", "127.0.0.1", "[::1]"].contains(&host.host()))
}

/// Middleware that admits only callers with `scope`, before any of the body is read.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_regains_its_allowance_over_a_minute() {
        let (_, token) = Token::parse(&token_line("ci", "secret", &[Scope::Validate], 2)).unwrap();
        let start = Instant::now();
        let at = |seconds| token.spend(start + Duration::from_secs(seconds)).map_err(|wait| wait.as_secs());
        assert_eq!([at(0), at(0), at(10), at(30), at(30)], [Ok(()), Ok(()), Err(20), Ok(()), Err(30)]);
    }

    #[test]
    fn a_secret_is_no_digest() {
        assert!(Token::parse("ci secret validate 60").is_none());
        assert!(Token::parse(&token_line("ci", "secret", &[Scope::Execute], 0)).is_none());
    }
}
