//! Word diffs.

use serde::Serialize;
use similar::{Algorithm, DiffTag, capture_diff_slices};
use utoipa::ToSchema;

/// Some words of a diff. A space stands between two pieces.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Piece {
    pub mark: Mark,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    Kept,
    Removed,
    Added,
}

impl Mark {
    /// What stands before a line.
    pub fn sign(self) -> char {
        [' ', '-', '+'][self as usize]
    }
}

/// Case and punctuation come and go with the markup, so they make no difference.
fn plain(word: &str) -> String {
    word.chars().filter(|c| !",.;:*\"'“”()".contains(*c)).flat_map(char::to_lowercase).collect()
}

pub(super) fn words(before: &str, after: &str) -> Vec<Piece> {
    let [before, after] = [before, after].map(|text| text.split_whitespace().collect::<Vec<_>>());
    let [old, new] = [&before, &after].map(|words| words.iter().map(|word| plain(word)).collect::<Vec<_>>());
    let mut pieces = Vec::new();
    for operation in capture_diff_slices(Algorithm::Patience, &old, &new) {
        let (tag, old, new) = operation.as_tag_tuple();
        let parts = match tag {
            DiffTag::Equal => vec![(Mark::Kept, &after[new])],
            _ => vec![(Mark::Removed, &before[old]), (Mark::Added, &after[new])],
        };
        let parts = parts.into_iter().filter(|(_, words)| !words.is_empty());
        pieces.extend(parts.map(|(mark, words)| Piece { mark, text: words.join(" ") }));
    }
    pieces
}

/// What a diff removes and adds, wherever it does so.
pub(super) fn edit(pieces: &[Piece]) -> String {
    let changed = pieces.iter().filter(|piece| piece.mark != Mark::Kept);
    changed.map(|piece| format!("{:?} {}\n", piece.mark, plain(&piece.text))).collect()
}

/// Whether two sentences differ only in how they are set: in signs, or in standing under a lead-in with no condition.
pub(super) fn is_markup(one: &str, other: &str) -> bool {
    let parts = |text: &str| {
        let text = text.replace('≥', ">=").replace('≤', "<=");
        let part = |part: &str| part.split_whitespace().map(plain).filter(|word| !word.is_empty()).collect();
        text.split(crate::BULLET).map(part).collect::<Vec<Vec<_>>>()
    };
    let mut both = [parts(one), parts(other)];
    both.sort_by_key(Vec::len);
    let is_condition = |word: &String| ["if", "unless", "when", "for", "not"].contains(&word.as_str());
    both[1].strip_suffix(&both[0][..]).is_some_and(|leads| !leads.iter().flatten().any(is_condition))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lead_in_is_markup_unless_it_sets_a_condition() {
        assert!(is_markup("Rules of the sky: • Kites have ≥ 2 strings.", "* Kites have >= 2 strings"));
        assert!(!is_markup("If it rains: • Kites are red.", "Kites are red."));
        assert!(!is_markup("Kites have > 2 strings.", "Kites have < 2 strings."));
    }

    #[test]
    fn one_edit_in_two_sentences_is_the_same() {
        let pieces = words("A kite is red or blue.", "A kite, is blue");
        let marks: Vec<_> = pieces.iter().map(|piece| (piece.mark, piece.text.as_str())).collect();
        assert_eq!(marks, [(Mark::Kept, "A kite, is"), (Mark::Removed, "red or"), (Mark::Kept, "blue")]);
        assert_eq!(edit(&pieces), edit(&words("Boats are Red or green", "Boats are green")));
    }
}
