//! Matches the phrase grammar against a sentence. Each kind of phrase is tried once at each position.

use std::collections::HashMap;
use std::rc::Rc;

use super::context::{Context, Matches};
use super::phrase::{Element, PHRASES};
use super::term::Meaning;
use super::tokens::fillers;

type Partial = (usize, Vec<(&'static str, Meaning)>);

pub(super) struct Parser<'a> {
    context: &'a Context<'a>,
    tokens: &'a [&'a str],
    memo: HashMap<(&'static str, usize), Rc<Matches>>,
}

impl<'a> Parser<'a> {
    pub fn new(context: &'a Context<'a>, tokens: &'a [&'a str]) -> Self {
        Self { context, tokens, memo: HashMap::new() }
    }

    /// The meaning of all the tokens as one phrase.
    pub fn whole(&mut self, kind: &'static str) -> Option<Meaning> {
        let matches = self.phrase(kind, 0);
        matches.iter().find(|(end, _)| *end == self.tokens.len()).map(|(_, meaning)| meaning.clone())
    }

    /// The meaning of the longest phrase that opens the tokens.
    pub fn opening(&mut self, kind: &'static str) -> Option<Meaning> {
        self.phrase(kind, 0).iter().max_by_key(|(end, _)| *end).map(|(_, meaning)| meaning.clone())
    }

    fn phrase(&mut self, kind: &'static str, start: usize) -> Rc<Matches> {
        if let Some(known) = self.memo.get(&(kind, start)) {
            return known.clone();
        }
        // A form that opens with its own kind matches nothing, rather than for ever.
        self.memo.insert((kind, start), Rc::default());
        let mut matches = Matches::new();
        let mut add = |end, meaning| {
            if matches.iter().all(|(known, _)| *known != end) {
                matches.push((end, meaning));
            }
        };
        if let Some(forms) = PHRASES.get(kind) {
            for form in forms {
                for (end, bindings) in self.sequence(&form.elements, vec![(start, Vec::new())]) {
                    match form.template.as_ref().map(|template| template.fill(&bindings)) {
                        Some(meaning) if meaning.is_empty() => {}
                        Some(meaning) => add(end, meaning),
                        None => add(end, bindings.into_iter().flat_map(|(_, meaning)| meaning).collect()),
                    }
                }
            }
        } else {
            for at in self.starts(start) {
                let found = self.context.terminal(kind, &self.tokens[at..]);
                found
                    .into_iter()
                    .filter(|&(length, _)| length > 0 || at == start)
                    .for_each(|(length, meaning)| add(at + length, meaning));
            }
        }
        let matches = Rc::new(matches);
        self.memo.insert((kind, start), matches.clone());
        matches
    }

    fn sequence(&mut self, elements: &'static [Element], mut partials: Vec<Partial>) -> Vec<Partial> {
        for element in elements {
            if partials.is_empty() {
                break;
            }
            let mut next: Vec<Partial> = Vec::new();
            match element {
                Element::Word(words) => {
                    for (start, bindings) in partials {
                        let is_word =
                            |token: &&str| words.iter().any(|word| token.eq_ignore_ascii_case(word));
                        let found = self.starts(start).find(|&at| self.tokens.get(at).is_some_and(is_word));
                        next.extend(found.map(|at| (at + 1, bindings)));
                    }
                }
                &Element::Part { kind, name } => {
                    for (start, bindings) in partials {
                        for (end, meaning) in self.phrase(kind, start).iter() {
                            next.push((*end, [&bindings[..], &[(name, meaning.clone())]].concat()));
                        }
                    }
                }
                Element::Optional(inner) => {
                    next = self.sequence(inner, partials.clone());
                    next.extend(partials);
                }
            }
            // Of two readings that reach one word, the first is kept.
            let mut reached = Vec::new();
            next.retain(|(end, _)| {
                !reached.contains(end) && {
                    reached.push(*end);
                    true
                }
            });
            partials = next;
        }
        partials
    }

    /// `start`, and the position after each filler word there.
    fn starts(&self, start: usize) -> std::ops::RangeInclusive<usize> {
        start..=start + fillers(&self.tokens[start..])
    }
}
