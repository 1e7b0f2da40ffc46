//! Errors in rule files.

use crate::RuleError;
use crate::error::closest;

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

pub(super) fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
    match closest(name, known).first() {
        Some(closest) => format!("unknown {what} `{name}`; did you mean `{closest}`?"),
        None => format!("unknown {what} `{name}`"),
    }
}
