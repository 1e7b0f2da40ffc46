//! Identifies a wording without holding its words.

use sha2::{Digest, Sha256};

use crate::regex;

/// Eight hex digits that case, spacing, punctuation and section numbers do not change.
///
/// Written checks and pinned ids depend on every detail of this: a change needs a new `spirule_catalog::FORMAT`.
pub(crate) fn fingerprint(text: &str) -> String {
    let unnumbered = regex!(r"(?i)\b(section|table|chapter)s? \d[\dx.]*").replace_all(text, "$1");
    let signed = regex!(r"(^|[ (\[^])-(\d)| - ").replace_all(&unnumbered, "~$2");
    let meaningful = |c: &char| c.is_alphanumeric() || "<>=≤≥≠+~×".contains(*c);
    let words: String = signed.chars().filter(meaningful).flat_map(char::to_lowercase).collect();
    sha256(words.as_bytes())[..8].into()
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
