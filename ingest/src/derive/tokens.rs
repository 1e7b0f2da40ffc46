//! Cuts a sentence into the words that the phrase grammar matches.

use crate::regex;

/// Hyphens, commas and emphasis carry no meaning that the phrases need, and editions differ in them.
pub(super) fn tokens(sentence: &str) -> Vec<&str> {
    let token = regex!(r"<id>|'s\b|\d+(?:\.\d+)+|\w+|<=|>=|[()\[\]•=+*/^]|-\B|\B-");
    token.find_iter(sentence).map(|token| token.as_str()).collect()
}

/// A word that any phrase may step over.
pub(super) fn is_filler(token: &str) -> bool {
    ["a", "an", "the", "also", "both", "either"].iter().any(|filler| token.eq_ignore_ascii_case(filler))
}
