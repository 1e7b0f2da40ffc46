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

/// A fault whose file is not yet known.
#[derive(Debug, Clone)]
pub(crate) struct Fault {
    pub line: usize,
    pub message: String,
}

impl Fault {
    pub fn in_file(self, file: &str) -> RuleError {
        RuleError { file: file.into(), line: self.line, message: self.message }
    }
}

/// Gives a message its line.
pub(crate) trait AtLine<T> {
    fn at(self, line: usize) -> Result<T, Fault>;
}

impl<T> AtLine<T> for Result<T, String> {
    fn at(self, line: usize) -> Result<T, Fault> {
        self.map_err(|message| Fault { line, message })
    }
}
