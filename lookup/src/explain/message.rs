//! Reads messages out of a log, and tells a message's prose from the instruction that it quotes.

use std::collections::{BTreeMap, BTreeSet};

use spirule_engine::Origin;
use spirule_spirv::Grammar;

use super::log::{instruction_start, unwrapped};
use crate::Lookup;
use crate::words::{humps, split, stem};

/// What these count for beside a plain word: a whole name, a part of one, a pair of words, and a word that stands
/// outside the message's first sentence.
const NAME_WEIGHT: f32 = 1.2;
const PART_WEIGHT: f32 = 0.5;
const PAIR_WEIGHT: f32 = 0.6;
const ASIDE_WEIGHT: f32 = 0.4;
/// How much more the kind of thing counts, in a message about what the grammar asks for.
const TOPIC_WEIGHT: f32 = 6.0;

/// Words that say nothing about which rule is meant.
const FILLER: &str = "a an and are as at be but by can error expected failed for found from has have id in is it its \
                      line must not of on op operand or require required requires that the this to verify when which with";

/// What tools write, and what the specs write for it.
const SYNONYMS: &[(&str, &str)] = &[
    ("int", "integer"),
    ("float", "floating"),
    ("bool", "boolean"),
    ("struct", "structure"),
    ("equal", "same"),
    ("match", "same"),
    ("matches", "same"),
    ("dimension", "number"),
    ("count", "number"),
    ("const", "constant"),
    ("spec", "specialization"),
    ("multiple", "once"),
    ("twice", "once"),
    ("duplicate", "once"),
    ("definition", "defined"),
    ("aligned", "alignment"),
    ("larger", "greater"),
];

/// What a text is indexed and looked up by, with how much each tells: names, their parts, words, and pairs of words.
pub(super) fn terms(text: &str) -> Vec<(String, f32)> {
    let mut terms = Vec::new();
    let mut previous: Option<String> = None;
    // The names of ids are the user's own.
    for word in text.split_whitespace().filter(|word| !word.contains('%')).flat_map(split) {
        let parts = humps(word);
        let parts = parts.strip_prefix(&["Op"]).unwrap_or(&parts);
        let weight = if parts.len() > 1 { PART_WEIGHT } else { 1.0 };
        if parts.len() > 1 {
            terms.push((stem(&parts.concat()), NAME_WEIGHT));
        }
        for part in parts.iter().map(|part| part.to_lowercase()) {
            if FILLER.split(' ').any(|filler| filler == part) {
                continue;
            }
            let term = stem(SYNONYMS.iter().find(|(tool, _)| *tool == part).map_or(&part, |(_, spec)| spec));
            let pair = previous.replace(term.clone()).map(|previous| format!("{previous} {term}"));
            terms.extend(pair.map(|pair| (pair, weight * PAIR_WEIGHT)));
            terms.push((term, weight));
        }
    }
    terms
}

pub(super) struct Message<'l> {
    pub terms: BTreeMap<String, f32>,
    /// The instruction that is at fault, with its extended instruction, decoration or built-in.
    pub subjects: BTreeSet<&'l str>,
    /// Those that the prose names.
    pub mentions: BTreeSet<&'l str>,
    /// The extended instruction set that it names.
    pub set: Option<&'l str>,
    /// Whether it names what the grammar says that the quoted instruction needs.
    pub is_about_grammar: bool,
    pub text: String,
}

impl<'l> Message<'l> {
    pub fn read(lookup: &'l Lookup, text: &str) -> Self {
        let text = unwrapped(text).unwrap_or(text);
        let text = text.split(super::log::OPERATION_NOTE).next().unwrap_or(text);
        // What precedes the severity is a file's name or a time, and what follows it may be a line's number.
        let text = ["error: ", "warning: "]
            .iter()
            .find_map(|sign| text.split_once(sign))
            .map_or(text, |(_, rest)| rest);
        let text =
            text.strip_prefix("line ").and_then(|rest| rest.split_once(": ")).map_or(text, |(_, rest)| rest);
        let (prose, quoted) = text.split_at(instruction_start(text).unwrap_or(text.len()));
        let quoted: Vec<_> =
            quoted.split([' ', '|']).filter(|word| word.starts_with(char::is_alphabetic)).collect();
        let mut subjects: BTreeSet<_> = quoted.iter().filter_map(|word| lookup.site_named(word)).collect();
        subjects.extend(prose.split('\'').find_map(|name| lookup.dialect_operation(name)));
        let is_name = |word: &&str| word.contains(char::is_uppercase);
        // "Image" is a word before it is OpImage without its prefix.
        let unprefixed = |word| lookup.site_named(&format!("Op{word}")).filter(|_| humps(word).len() > 1);
        let named = |word| lookup.site_named(word).or_else(|| unprefixed(word));
        // spirv-val leaves out the space after a built-in's name.
        let prose = &prose.replace("variable needs", " variable needs");
        let mentions = split(prose).filter(is_name).filter_map(named).collect();
        let sets = lookup.rulebook.documents().filter(|document| document.origin() == Origin::InstructionSet);
        let set = sets.map(|set| set.name()).find(|name| prose.split(' ').any(|word| word == *name));
        let needs = needs(lookup.rulebook.grammar(), &quoted);
        let is_about_grammar = ["capabilit", "extension", "version"].iter().any(|word| prose.contains(word))
            && prose.split([' ', ',']).any(|word| needs.contains(word.trim_end_matches('.')));

        // MLIR says "element" for a component.
        let prose = if prose.contains("' op ") {
            prose.replace("element type", "component type")
        } else {
            prose.into()
        };
        let prose = set.map_or(prose.clone(), |set| prose.replace(set, ""));
        // The rules of the grammar are worded for no capability in particular.
        let words = prose.split(' ').filter(|word| !(is_about_grammar && needs.contains(*word)));
        let prose = words.collect::<Vec<_>>().join(" ");
        // The first sentence says what is wrong; later ones say where, or what would help.
        let (first, later) = prose.split_once(". ").unwrap_or((&prose, ""));
        let quoted = quoted.get(1..).unwrap_or_default().join(" ");
        let mut all = BTreeMap::<_, f32>::new();
        for (text, share) in [(first, 1.0), (later, ASIDE_WEIGHT), (&quoted, ASIDE_WEIGHT)] {
            for (term, weight) in terms(text) {
                let known = all.entry(term).or_default();
                *known = known.max(weight * share);
            }
        }
        // What is missing tells more than which instruction or operand misses it.
        for topic in ["capability", "extension", "version"].iter().filter(|_| is_about_grammar) {
            all.entry(stem(topic)).and_modify(|weight| *weight *= TOPIC_WEIGHT);
        }
        Self { terms: all, subjects, mentions, set, is_about_grammar, text: text.into() }
    }
}

/// The capabilities, extensions and versions that the grammar asks of an opcode and some enumerants.
fn needs(grammar: &Grammar, words: &[&str]) -> BTreeSet<String> {
    let instruction = words.first().and_then(|name| grammar.instruction_named(name));
    let of_instruction =
        instruction.map(|it| (it.capabilities(), it.extensions().collect::<Vec<_>>(), it.version()));
    let enumerants =
        words.iter().flat_map(|word| grammar.kinds().filter_map(|kind| kind.enumerant_named(word)));
    let of_enumerants = enumerants.map(|it| (it.capabilities(), it.extensions().collect(), it.version()));
    let mut needs = BTreeSet::new();
    for (capabilities, extensions, version) in of_instruction.into_iter().chain(of_enumerants) {
        let capabilities =
            capabilities.iter().filter_map(|&value| Some(grammar.enumerant("Capability", value)?.name()));
        needs.extend(
            capabilities
                .chain(extensions)
                .map(String::from)
                .chain(version.map(|version| version.to_string())),
        );
    }
    needs
}

