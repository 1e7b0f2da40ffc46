//! The phrase grammar, as read from `phrases/*.txt`. docs/ingest.md describes the notation.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::template::Template;
use crate::regex;

const FILES: [&str; 9] = [
    include_str!("phrases/sentences.txt"),
    include_str!("phrases/subjects.txt"),
    include_str!("phrases/predicates.txt"),
    include_str!("phrases/types.txt"),
    include_str!("phrases/enumerants.txt"),
    include_str!("phrases/built-ins.txt"),
    include_str!("phrases/tensors.txt"),
    include_str!("phrases/amendments.txt"),
    include_str!("phrases/hazards.txt"),
];

/// Each kind of phrase, with its forms in order of preference.
pub(super) static PHRASES: LazyLock<HashMap<&'static str, Vec<Form>>> = LazyLock::new(|| {
    let mut phrases: HashMap<&str, Vec<Form>> = HashMap::new();
    let mut kind = "";
    for line in FILES.iter().flat_map(|file| file.lines()) {
        match line.trim() {
            text if text.is_empty() || text.starts_with('#') => {}
            text if !line.starts_with(' ') => kind = text.trim_end_matches(':'),
            text => phrases.entry(kind).or_default().push(Form::parse(text)),
        }
    }
    phrases
});

/// One way to say a kind of phrase.
#[derive(Debug)]
pub(super) struct Form {
    pub elements: Vec<Element>,
    /// Without one, the form means all that its parts mean.
    pub template: Option<Template>,
}

#[derive(Debug)]
pub(super) enum Element {
    /// `is/are`
    Word(Vec<&'static str>),
    /// `{kind}` or `{kind name}`
    Part { kind: &'static str, name: &'static str },
    /// `[ … ]`
    Optional(Vec<Element>),
}

impl Form {
    fn parse(line: &'static str) -> Self {
        let (words, template) =
            line.split_once(" => ").map_or((line, None), |(words, text)| (words, Some(text)));
        let mut items = regex!(r"\{[^}]*\}|[\[\]]|[^\s\[\]]+").find_iter(words).map(|item| item.as_str());
        let template = template.map(|text| Template::parse(text).expect("the template is valid"));
        Self { elements: elements(&mut items), template }
    }
}

fn elements(items: &mut impl Iterator<Item = &'static str>) -> Vec<Element> {
    let mut sequence = Vec::new();
    while let Some(item) = items.next().filter(|&item| item != "]") {
        sequence.push(match item.strip_prefix('{').map(|part| part.trim_end_matches('}')) {
            Some(part) => {
                let (kind, name) = part.split_once(' ').unwrap_or((part, part));
                Element::Part { kind, name }
            }
            None if item == "[" => Element::Optional(elements(items)),
            None => Element::Word(item.split('/').collect()),
        });
    }
    sequence
}
