//! What a phrase means: a list of pieces of the rule language, built from the meanings of its parts.

use crate::regex;

/// Several subjects, alternative types, or clauses that must all hold. `@` is a hole for a subject.
pub(super) type Meaning = Vec<String>;

/// The meanings of a phrase's parts, by name.
pub(super) type Bindings<'a> = [(&'a str, Meaning)];

/// The text after `=>`: items separated by `;`.
#[derive(Debug)]
pub(super) struct Template(Vec<Vec<Piece>>);

#[derive(Debug)]
enum Piece {
    Text(String),
    /// `$name:filter(argument)`. The argument fills the part's hole.
    Part(Part, Option<Vec<Piece>>),
}

#[derive(Debug, PartialEq)]
struct Part {
    name: String,
    filter: Option<String>,
}

impl Template {
    pub fn parse(text: &str) -> Self {
        Self(text.split(" ; ").map(|item| pieces(item.trim())).collect())
    }

    /// Each item once for every combination of its parts' elements. An item that is only an absent part is dropped.
    pub fn fill(&self, bindings: &Bindings) -> Meaning {
        let mut meaning = Vec::new();
        for item in &self.0 {
            let mut combinations = vec![Vec::new()];
            for part in parts(item) {
                let elements = part.elements(bindings);
                combinations = combinations
                    .iter()
                    .flat_map(|chosen: &Vec<(&Part, String)>| {
                        elements.iter().map(move |element| [&chosen[..], &[(part, element.clone())]].concat())
                    })
                    .collect();
            }
            meaning.extend(combinations.iter().map(|chosen| render(item, chosen).trim().to_string()));
        }
        meaning.retain(|item| !item.is_empty());
        meaning
    }
}

fn pieces(mut text: &str) -> Vec<Piece> {
    let mut pieces = Vec::new();
    while let Some(found) = regex!(r"\$([a-zA-Z]+)(?::([a-z]+))?").captures(text) {
        let whole = found.get(0).map_or(0..0, |whole| whole.range());
        pieces.push(Piece::Text(text[..whole.start].into()));
        text = &text[whole.end..];
        let argument = closing_bracket(text).map(|end| {
            let argument = self::pieces(&text[1..end]);
            text = &text[end + 1..];
            argument
        });
        let filter = found.get(2).map(|filter| filter.as_str().into());
        pieces.push(Piece::Part(Part { name: found[1].into(), filter }, argument));
    }
    pieces.push(Piece::Text(text.into()));
    pieces
}

/// Where the bracket that opens the text closes.
pub(super) fn closing_bracket(text: &str) -> Option<usize> {
    let mut depth = 0;
    text.starts_with('(').then_some(())?;
    text.bytes().position(|byte| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth == 0
    })
}

/// The distinct parts that an item names.
fn parts(pieces: &[Piece]) -> Vec<&Part> {
    let mut found = Vec::new();
    for piece in pieces {
        if let Piece::Part(part, argument) = piece {
            for part in [part].into_iter().chain(argument.iter().flat_map(|argument| parts(argument))) {
                if !found.contains(&part) {
                    found.push(part);
                }
            }
        }
    }
    found
}

fn render(pieces: &[Piece], chosen: &[(&Part, String)]) -> String {
    let piece = |piece: &Piece| match piece {
        Piece::Text(text) => text.clone(),
        Piece::Part(part, argument) => {
            let element = chosen.iter().find(|(known, _)| *known == part).map_or("", |(_, element)| element);
            argument
                .as_ref()
                .map_or_else(|| element.into(), |argument| element.replace('@', &render(argument, chosen)))
        }
    };
    pieces.iter().map(piece).collect()
}

impl Part {
    fn elements(&self, bindings: &Bindings) -> Meaning {
        let bound = bindings.iter().find(|(name, meaning)| *name == self.name && !meaning.is_empty());
        let Some((_, meaning)) = bound else { return vec![String::new()] };
        match self.filter.as_deref() {
            Some("first") => meaning[..1].into(),
            Some("rest") => meaning[1..].into(),
            Some("alt") => vec![alternatives(meaning)],
            Some(connective) => vec![connect(meaning, connective)],
            None => meaning.clone(),
        }
    }
}

/// Joins conditions into one that can stand beside `and`.
fn connect(conditions: &[String], connective: &str) -> String {
    let is_loose = |condition: &str| regex!(r" (or|implies) |^(all|any|if) ").is_match(condition);
    let is_enclosed = |condition: &str| closing_bracket(condition) == Some(condition.len() - 1);
    let enclose =
        |text: &String| if is_loose(text) && !is_enclosed(text) { format!("({text})") } else { text.clone() };
    enclose(&conditions.iter().map(enclose).collect::<Vec<_>>().join(&format!(" {connective} ")))
}

/// Joins patterns, each with its words in the order of English: `32-bit unsigned int scalar`.
fn alternatives(patterns: &[String]) -> String {
    let rank = |word: &&str| match *word {
        _ if word.ends_with("-bit") => 0,
        "signed" | "unsigned" => 1,
        "bool" | "int" | "float" | "numeric" => 2,
        _ => 3,
    };
    let mut joined: Vec<String> = Vec::new();
    for pattern in patterns {
        let mut words: Vec<&str> = pattern.split_whitespace().collect();
        words.split_mut(|word| ["to", "of"].contains(word)).for_each(|run| run.sort_by_key(rank));
        words.retain(|&word| word != "scalar_or_vector");
        words.dedup();
        let pattern = words.join(" ");
        if !joined.contains(&pattern) {
            joined.push(pattern);
        }
    }
    joined.join(" | ")
}
