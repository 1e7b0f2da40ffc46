//! Who may do what, and how often.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::http::{HeaderMap, StatusCode, header};
use clap::ValueEnum;
use sha2::{Digest, Sha256};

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
    /// The token of whoever started the service: every scope, and no rate.
    fn of_operator() -> Self {
        let scopes = vec![Scope::Validate, Scope::Execute];
        Self { name: "operator".into(), scopes, cost: Duration::ZERO, rested: Instant::now().into() }
    }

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

/// Fails for a text that is not a tokens file.
pub fn check_tokens(text: &str) -> Result<(), String> {
    parse_tokens(text).map(drop)
}

fn parse_tokens(text: &str) -> Result<HashMap<String, Token>, String> {
    let lines = text.lines().map(str::trim).zip(1..);
    let malformed = |number| format!("line {number} is not `NAME SHA256 SCOPES REQUESTS_PER_MINUTE`");
    lines
        .filter(|(line, _)| !line.is_empty() && !line.starts_with('#'))
        .map(|(line, number)| Token::parse(line).ok_or_else(|| malformed(number)))
        .collect()
}

pub(crate) struct Access {
    /// By digest, so that the time a look-up takes tells nothing about a secret.
    tokens: HashMap<String, Token>,
    /// Whether they come from a file. If not, the only one was made at this start.
    pub has_file: bool,
    /// Whether validating needs no token. Running always needs one: behind a proxy, every client looks local.
    is_open: bool,
}

impl Access {
    pub fn new(settings: &Settings, secret: Option<&str>) -> Result<Self, StartError> {
        let Some(path) = &settings.tokens else {
            if !settings.open && !settings.listen.ip().is_loopback() {
                return Err(StartError::Unprotected(settings.listen));
            }
            let tokens = secret.map(|secret| (digest(secret), Token::of_operator())).into_iter().collect();
            return Ok(Self { tokens, has_file: false, is_open: true });
        };
        let bytes = std::fs::read(path).map_err(|error| error.to_string());
        let tokens = bytes.and_then(|bytes| parse_tokens(&spirule_spirv::decode_text(&bytes)));
        let tokens = tokens.map_err(|why| StartError::Tokens(format!("{}: {why}", path.display())))?;
        Ok(Self { tokens, has_file: true, is_open: settings.open })
    }

    fn token(&self, secret: &str) -> Option<&Token> {
        self.tokens.get(&digest(secret.trim()))
    }

    pub fn knows(&self, secret: &str) -> bool {
        self.token(secret).is_some()
    }

    /// Whether the request has a token that may run modules. This counts against no rate.
    pub fn may_execute(&self, headers: &HeaderMap) -> bool {
        let token = secret(headers).and_then(|secret| self.token(secret));
        token.is_some_and(|token| token.scopes.contains(&Scope::Execute))
    }

    pub fn admit(&self, headers: &HeaderMap, scope: Scope) -> Result<Option<Caller>, Problem> {
        let secret = secret(headers);
        let Some(token) = secret.and_then(|secret| self.token(secret)) else {
            let refusal = match (secret, self.has_file) {
                // The token of an earlier start does not keep its holder from what anyone may do.
                (None, _) | (_, false) if self.is_open && scope == Scope::Validate => return Ok(None),
                (_, false) => "this needs the bearer token that `spirule serve` printed when it started",
                (None, true) => "this needs a bearer token",
                (Some(_), true) => "the token is not known",
            };
            return Err(Problem::new(StatusCode::UNAUTHORIZED, refusal));
        };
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
