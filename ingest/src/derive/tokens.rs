//! Cuts a sentence into the words that the phrase grammar matches.

use crate::regex;

/// Hyphens, colons and emphasis carry no meaning that the phrases need, and editions differ in them.
pub(super) fn tokens(sentence: &str) -> Vec<&str> {
    let token = regex!(r"<id>|'s\b|\d+(?:\.\d+)+|\w+|<=|>=|[()•=+*/^,;<>≤≥]|-\B|\B-");
    let tokens = token.find_iter(sentence).map(|token| token.as_str());
    tokens.map(|token| if token == ";" { "," } else { token }).collect()
}

/// How many of the first tokens any phrase may step over. An `a` that ends a list or a subject is an operand's name.
pub(super) fn fillers(tokens: &[&str]) -> usize {
    let is_filler = |at: &usize| match tokens[*at].to_ascii_lowercase().as_str() {
        "a" => tokens.get(at + 1).is_some_and(|next| !["and", ",", "must", "is"].contains(next)),
        word => [",", "an", "the", "also", "both", "either", "each"].contains(&word),
    };
    (0..tokens.len()).take_while(is_filler).count()
}
