//! The sketches that are written by hand: `seeds.txt` and `pairs.txt`.

use std::collections::HashMap;

use super::sketch::Sketch;

pub(super) struct Written {
    seeds: HashMap<String, String>,
    pairs: HashMap<String, String>,
}

/// Each name of a file's lines, with the text after the `=`.
fn entries(file: &str) -> HashMap<String, String> {
    let joined = file.replace("\n  ", "; ");
    let lines =
        joined.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(" = "));
    lines.flat_map(|(names, text)| names.split(' ').map(|name| (name.into(), (*text).into()))).collect()
}

impl Written {
    pub fn new() -> Self {
        Self { seeds: entries(include_str!("seeds.txt")), pairs: entries(include_str!("pairs.txt")) }
    }

    /// A valid sketch of this instruction, or for this document.
    pub fn seed(&self, name: &str) -> Option<&str> {
        self.seeds.get(name).map(String::as_str)
    }

    /// The breaking sketch and its twin.
    pub fn pair(&self, rule: &str) -> Option<[Sketch; 2]> {
        let text = self.pairs.get(rule)?;
        Some([0, 1].map(|side| {
            let pieces = text.split(['{', '}']).enumerate();
            let chosen =
                pieces.map(
                    |(at, piece)| {
                        if at % 2 == 0 { piece } else { piece.split('/').nth(side).unwrap_or_default() }
                    },
                );
            Sketch::parse(&chosen.collect::<String>())
        }))
    }
}

/// Why no pair can be written for the rule, where that is recorded.
pub(super) fn reason(rule: &str) -> Option<&'static str> {
    include_str!("pairs.txt").lines().find_map(|line| line.strip_prefix(rule)?.strip_prefix(": "))
}
