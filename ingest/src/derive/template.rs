//! Builds a phrase's meaning from the meanings of its parts.

use super::notation;
use super::term::{Meaning, Operator, Part, Term};

/// The meanings of a phrase's parts, by name.
pub(super) type Bindings<'a> = [(&'a str, Meaning)];

/// What a part means that the sentence left out.
const ABSENT: Term = Term::Node(Operator::Run, Vec::new());

/// The text after `=>`: items separated by `;`.
#[derive(Debug)]
pub(super) struct Template(Vec<Term>);

impl Template {
    pub fn parse(text: &str) -> Option<Self> {
        text.split(" ; ").map(notation::parse).collect::<Option<_>>().map(Self)
    }

    /// Each item once for every combination of its parts' elements. An item that is only an absent part is dropped.
    pub fn fill(&self, bindings: &Bindings) -> Meaning {
        let mut meaning = Vec::new();
        for item in &self.0 {
            let mut filled = vec![item.clone()];
            for part in parts(item) {
                let elements = elements(part, bindings);
                filled =
                    filled.iter().flat_map(|item| elements.iter().map(|it| put(item, part, it))).collect();
            }
            meaning.extend(filled.into_iter().filter(|item| *item != ABSENT));
        }
        meaning
    }
}

/// The distinct parts that an item names.
fn parts(item: &Term) -> Vec<&Part> {
    let mut found = Vec::new();
    for term in item.all() {
        if let Term::Part(part, _) = term
            && !found.contains(&part)
        {
            found.push(part);
        }
    }
    found
}

/// The item, with an element wherever it names this part.
fn put(item: &Term, part: &Part, element: &Term) -> Term {
    item.rewritten(&|term| match term {
        Term::Part(named, Some(subject)) if named == *part => element.replaced(&Term::Hole, &subject),
        Term::Part(named, None) if named == *part => element.clone(),
        other => other,
    })
}

fn elements(part: &Part, bindings: &Bindings) -> Meaning {
    let bound = bindings.iter().find(|(name, meaning)| *name == part.name && !meaning.is_empty());
    let Some((_, meaning)) = bound else { return vec![ABSENT] };
    match &part.filter[..] {
        "first" => meaning[..1].into(),
        "rest" => meaning[1..].into(),
        "alt" => vec![alternatives(meaning)],
        "and" => vec![Term::infix("and", &meaning[..])],
        "or" => vec![Term::infix("or", &meaning[..])],
        _ if part.suffix.is_empty() => meaning.clone(),
        _ => meaning
            .iter()
            .filter_map(Term::as_word)
            .map(|word| Term::word([word, &part.suffix].concat()))
            .collect(),
    }
}

/// Joins patterns, each with its words in the order of English: `32-bit unsigned int scalar`.
fn alternatives(patterns: &[Term]) -> Term {
    let rank = |word: &Term| match word.as_word().unwrap_or_default() {
        width if width.ends_with("-bit") => 0,
        "signed" | "unsigned" => 1,
        "bool" | "int" | "float" | "numeric" => 2,
        _ => 3,
    };
    let mut joined = Vec::new();
    for pattern in patterns {
        let mut words = pattern.operands_of(&Operator::Run).to_vec();
        words
            .split_mut(|word| matches!(word.as_word(), Some("to" | "of")))
            .for_each(|run| run.sort_by_key(rank));
        words.retain(|word| word.as_word() != Some("scalar_or_vector"));
        words.dedup();
        let pattern = Term::node(Operator::Run, words);
        if !joined.contains(&pattern) {
            joined.push(pattern);
        }
    }
    Term::infix("|", joined)
}
