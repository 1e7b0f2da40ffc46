//! Errors in rule files.

/// A fault in a rule file, with its place.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{file}:{line}: {message}")]
#[non_exhaustive]
pub struct RuleError {
    pub file: String,
    pub line: usize,
    pub message: String,
}
