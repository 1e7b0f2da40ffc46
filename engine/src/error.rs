//! What can be wrong with a selection or a rule file.

/// A fault in a rule file, with its place.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{file}:{line}: {message}")]
#[non_exhaustive]
pub struct RuleError {
    pub file: String,
    pub line: usize,
    pub message: String,
}

/// Why a selection cannot be used.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum SelectionError {
    /// `what` is `target`, `document`, `edition`, `extension`, `rule` or `option`.
    #[error("unknown {what} {name:?}{}", hint(suggestions))]
    Unknown { what: &'static str, name: String, suggestions: Vec<String> },
    #[error("{0}")]
    Malformed(String),
    #[error(transparent)]
    HouseRules(#[from] RuleError),
}

impl SelectionError {
    /// Suggests the known names that are like `name`, or lists them if they are few.
    #[doc(hidden)]
    pub fn unknown<'a>(what: &'static str, name: &str, known: impl Iterator<Item = &'a str>) -> Self {
        const LISTED_WHOLE: usize = 32;
        let known: Vec<&str> = known.collect();
        let suggestions = if known.len() <= LISTED_WHOLE { known } else { closest(name, known) };
        let name = name.chars().take(200).collect();
        Self::Unknown { what, name, suggestions: suggestions.into_iter().map(str::to_owned).collect() }
    }
}

/// The few names that are most like a mistyped one.
pub(crate) fn closest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let name = name.chars().take(100).collect::<String>().to_lowercase();
    let likeness = |known: &str| strsim::normalized_damerau_levenshtein(&name, &known.to_lowercase());
    let mut scored: Vec<_> = known.into_iter().map(|k| (likeness(k), k)).filter(|s| s.0 > 0.5).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    scored.dedup();
    scored.into_iter().take(3).map(|scored| scored.1).collect()
}

fn hint(suggestions: &[String]) -> String {
    if suggestions.is_empty() { String::new() } else { format!("; try {}", suggestions.join(", ")) }
}
