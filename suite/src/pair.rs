//! A rule's two witnesses.

use spirule_engine::{Strictness, Target};

/// A module that breaks a rule, and one that differs a little and breaks nothing.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Pair {
    pub rule: String,
    /// The instruction at which the rule is broken.
    pub opcode: Option<String>,
    pub target: Target,
    /// The mildest under which the rule is an error.
    pub strictness: Strictness,
    /// The rule only warns however strict the run, as a hazard that is not certain does. It takes `--deny`.
    pub is_denied: bool,
    /// Such as `--max-struct-depth=1` or `--assume=shaderInt64=false`. Without them, the rule is not broken.
    pub options: Vec<String>,
    /// The rules that a report would name in this one's place.
    pub allowed: Vec<String>,
    /// The other rules that the invalid module draws, with those.
    pub also: Vec<String>,
    pub invalid: Witness,
    pub valid: Witness,
}

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Witness {
    /// As a rule's `example`.
    pub sketch: String,
    pub assembly: String,
    pub bytes: Vec<u8>,
}

/// A sentence that allows what other rules forbid.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Amendment {
    pub rule: String,
    pub amends: Vec<String>,
    /// A module that only it makes valid, with its target. Or else, why there is none.
    pub valid: Result<(Witness, Target), &'static str>,
}

/// Why a rule has no pair.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lack {
    NoBreach,
    NoTwin,
    Recorded(&'static str),
}

impl Lack {
    pub fn reason(self) -> &'static str {
        match self {
            Self::NoBreach => "The search found no module that breaks it.",
            Self::NoTwin => "The search found a module that breaks it, and no valid one near that.",
            Self::Recorded(why) => why,
        }
    }
}

impl Pair {
    /// What `validate` needs beside the target, each as one word.
    pub fn flags(&self) -> Vec<String> {
        let strictness = match self.strictness {
            Strictness::Strict => Some("--strict".into()),
            Strictness::Compat => Some("--compat".into()),
            _ => None,
        };
        let allowed = self.allowed.iter().map(|id| format!("--allow={id}"));
        let denied = self.is_denied.then(|| format!("--deny={}", self.rule));
        self.options.iter().cloned().chain(strictness).chain(denied).chain(allowed).collect()
    }
}
