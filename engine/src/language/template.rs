//! The notation in which a primitive or a definition gives its English.
//!
//! `{0}` stands for the first argument. A condition's verb is its first `is` or `has`. A list starts with `the`.

use super::noun::{Noun, Part};

/// How a value reads.
#[derive(Debug, Clone)]
pub(crate) enum Reading {
    Template(String),
    /// The first argument is an id that one of these describes.
    Matches(Vec<Noun>),
    /// The first argument is one of these values.
    OneOf(Vec<String>),
    /// The first argument is a mask with one of these bits.
    Has(Vec<String>),
    /// The first argument, taken as an enumerant.
    Cast,
    /// The instruction has the first argument, which is an operand.
    Present,
    /// The first argument has a value.
    Known,
}

impl Reading {
    /// A definition names its parameters in braces. A condition on one value may leave out `{x} is`.
    pub fn of_definition(english: &str, parameters: &[String], is_condition: bool) -> Self {
        let number = |text: String, (at, name)| text.replace(&format!("{{{name}}}"), &format!("{{{at}}}"));
        let template = parameters.iter().enumerate().fold(english.to_owned(), number);
        let complement = template.strip_prefix("{0} is ").unwrap_or(&template);
        if is_condition && parameters.len() == 1 && !complement.contains("{0}") {
            return Self::Matches(vec![Noun::of(Part::Quality, vec![complement.into()])]);
        }
        Self::Template(template)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verb {
    Is,
    Has,
    /// "Is", where the demand is a permission: "can be used only in".
    IsOnly,
}

/// A condition's subject, its verb, and the rest with the space before it.
pub(super) fn around_verb(template: &str) -> Option<(&str, Verb, &str)> {
    let mut start = 0_usize;
    for word in template.split(' ') {
        let verb = match word {
            "is" => Verb::Is,
            "has" => Verb::Has,
            _ => {
                start += word.len() + 1;
                continue;
            }
        };
        return Some((&template[..start.saturating_sub(1)], verb, &template[start + word.len()..]));
    }
    None
}

pub(super) fn without_article(template: &str) -> &str {
    template.strip_prefix("the ").unwrap_or(template)
}

/// Each run of text, with the argument that follows it. Braces around no argument's number are text.
pub(super) fn pieces<'t, T>(
    mut template: &'t str,
    arguments: &'t [T],
) -> impl Iterator<Item = (&'t str, Option<&'t T>)> {
    std::iter::from_fn(move || {
        let hole = template.match_indices('{').find_map(|(at, _)| {
            let (number, rest) = template[at + 1..].split_once('}')?;
            Some((&template[..at], Some(arguments.get(number.parse::<usize>().ok()?)?), rest))
        });
        let (text, argument, rest) = hole.or((!template.is_empty()).then_some((template, None, "")))?;
        template = rest;
        Some((text, argument))
    })
}
