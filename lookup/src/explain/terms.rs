//! The words by which messages and rules are compared.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::words::{humps, split, stem};

/// What these count for beside a plain word: a whole name, a part of one, and a pair of words.
const NAME_WEIGHT: f32 = 1.2;
const PART_WEIGHT: f32 = 0.5;
const PAIR_WEIGHT: f32 = 0.6;

/// Words that say nothing about which rule is meant.
const FILLER: &str = "a all an and any are as at be but by can each error expected failed for found from has have id in \
                      insist is it its line must not of on op operand operands or require required requires that the \
                      this to verify when which with";

/// What tools and the rule language write, and what the specs write for it.
const SYNONYMS: &[(&str, &str)] = &[
    ("int", "integer"),
    ("float", "floating"),
    ("bool", "boolean"),
    ("struct", "structure"),
    ("equal", "same"),
    ("match", "same"),
    ("matches", "same"),
    ("matching", "same"),
    ("mismatch", "same"),
    ("dimension", "number components"),
    ("count", "number"),
    ("shape", "number components"),
    ("sizes", "number components"),
    ("equivalent", "same number components"),
    ("identical", "same"),
    ("different", "differ"),
    ("multisample", "multisampled ms"),
    ("cols", "columns"),
    ("one", "1"),
    ("two", "2"),
    ("three", "3"),
    ("four", "4"),
    ("zero", "0"),
    ("times", "once"),
    ("produce", "result"),
    ("ptr", "pointer"),
    ("coopmat", "cooperative matrix"),
    ("many", "number"),
    ("bitwidth", "width"),
    ("wide", "width"),
    ("pointee", "points"),
    ("const", "constant"),
    ("spec", "specialization"),
    ("multiple", "once"),
    ("twice", "once"),
    ("duplicate", "once"),
    ("definition", "defined"),
    ("aligned", "alignment"),
    ("larger", "greater"),
    ("provided", "present"),
];

/// What a text is indexed and looked up by, with how much each tells: names, their parts, words, and pairs of words.
pub(super) fn terms(text: &str) -> Vec<(String, f32)> {
    static FILLERS: LazyLock<HashSet<&str>> = LazyLock::new(|| FILLER.split(' ').collect());
    let (mut terms, fillers) = (Vec::new(), &*FILLERS);
    let mut previous: Option<String> = None;
    // The names of ids are the user's own.
    for word in text.split_whitespace().filter(|word| !word.contains('%')).flat_map(split) {
        let parts = humps(word);
        let parts = parts.strip_prefix(&["Op"]).unwrap_or(&parts);
        let weight = if parts.len() > 1 { PART_WEIGHT } else { 1.0 };
        if parts.len() > 1 {
            terms.push((stem(&parts.concat()), NAME_WEIGHT));
        }
        // A tool may know a name with another vendor's suffix, or with none.
        if let [name @ .., _, vendor] = parts
            && !name.is_empty()
            && vendor.len() > 1
            && vendor.bytes().all(|it| it.is_ascii_uppercase())
        {
            terms.push((stem(&parts[..parts.len() - 1].concat()), PART_WEIGHT));
        }
        for part in parts.iter().map(|part| part.to_lowercase()) {
            if fillers.contains(&*part) {
                continue;
            }
            let meaning = SYNONYMS.iter().find(|(tool, _)| *tool == part).map_or(&*part, |(_, spec)| spec);
            for term in meaning.split(' ').map(stem) {
                let pair = previous.replace(term.clone()).map(|previous| format!("{previous} {term}"));
                terms.extend(pair.map(|pair| (pair, weight * PAIR_WEIGHT)));
                terms.push((term, weight));
            }
        }
    }
    terms
}
