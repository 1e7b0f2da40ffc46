//! Reads messages out of a log, and tells a message's prose from the instruction that it quotes.

use std::collections::{BTreeMap, BTreeSet};

use spirule_engine::Origin;
use spirule_spirv::Grammar;

use crate::Lookup;
use crate::words::{humps, split, stem};

/// How much of one message is read.
const MESSAGE_BYTES: usize = 2000;
/// How many lines may follow a message's first.
const CONTINUATIONS: usize = 8;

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

/// The messages of a log. Text in which no line looks like the start of one is a single message.
pub(super) fn find_all(log: &str) -> Vec<String> {
    let starts = |line: &str| {
        let lowercase = line.to_lowercase();
        ["error:", "error[", "error :", "warning:", "warning[", "vuid-", "' op "]
            .iter()
            .any(|sign| lowercase.contains(sign))
    };
    // A build tool ends its progress lines with a lone carriage return.
    let lines: Vec<_> =
        log.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r')).map(uncolored).collect();
    let mut messages = Vec::new();
    for (at, first) in lines.iter().enumerate().filter(|(_, line)| starts(line)) {
        let rest = lines[at + 1..]
            .iter()
            .take(CONTINUATIONS)
            .take_while(|line| !starts(line) && !line.trim().is_empty());
        // A message goes on to the instruction that it quotes, or else for as long as it is indented.
        let quoted = rest.clone().position(|line| instruction_start(line).is_some());
        let count = quoted
            .map_or_else(|| rest.take_while(|line| line.starts_with([' ', '\t'])).count(), |last| last + 1);
        let count =
            if instruction_start(first).is_some_and(|at| first[..at].ends_with("= ")) { 0 } else { count };
        messages.push(joined(&lines[at..=at + count]));
    }
    if messages.is_empty() {
        messages.extend(Some(joined(&lines)).filter(|whole| !whole.is_empty()));
    }
    messages
}

fn uncolored(line: &str) -> String {
    let mut pieces = line.split("\u{1b}[");
    let first = pieces.next().unwrap_or_default();
    let rest =
        pieces.map(|piece| piece.split_once(|c: char| c.is_ascii_alphabetic()).map_or("", |(_, text)| text));
    [first].into_iter().chain(rest).collect()
}

fn joined(lines: &[String]) -> String {
    let words = lines.iter().flat_map(|line| line.split_whitespace()).take(MESSAGE_BYTES);
    let mut text = words.collect::<Vec<_>>().join(" ");
    text.truncate(text.floor_char_boundary(MESSAGE_BYTES));
    text
}

/// Where the opcode stands, if the text ends in a line of assembly.
fn instruction_start(text: &str) -> Option<usize> {
    let is_opcode = |at: &usize| {
        text[at + 2..].starts_with(char::is_uppercase) && (*at == 0 || text[..*at].ends_with(' '))
    };
    let at = text.rmatch_indices("Op").map(|(at, _)| at).find(is_opcode)?;
    let operands = text[at..].split('"').next().unwrap_or_default();
    // Prose ends in a full stop, and has more words in lower case than an extended instruction's name.
    let prose = operands.split_whitespace().filter(|word| word.starts_with(char::is_lowercase)).count();
    (text[..at].ends_with("= ") || prose == 0 && !operands.ends_with('.')).then_some(at)
}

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
        let dialect =
            prose.split('\'').filter_map(|name| name.strip_prefix("spirv.").or(name.strip_prefix("spv.")));
        subjects.extend(dialect.take(1).filter_map(|name| mlir_operation(lookup, name)));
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

/// The instruction that MLIR calls `spirv.NAME`: `IAdd`, `KHR.CooperativeMatrixLoad`, `GL.FAbs`, `CL.fma`.
fn mlir_operation<'l>(lookup: &'l Lookup, name: &str) -> Option<&'l str> {
    match name.split_once('.') {
        Some(("GL" | "CL", name)) => lookup.site_named(name),
        Some((vendor, name)) => lookup.site_named(&format!("Op{name}{vendor}")),
        None => lookup.site_named(&format!("Op{name}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_gives_its_messages_with_their_instructions() {
        let log = "[1/2] cc a.c\r\n\u{1b}[31merror:\u{1b}[0m line 7: Wrong.\r\nSee why.\r\n  OpStore %a %b\r\n\r\n\
                   ninja: stopped\r\nk.mlir:3:8: error: 'spirv.IAdd' op is odd\r\ndone";
        assert_eq!(
            find_all(log),
            ["error: line 7: Wrong. See why. OpStore %a %b", "k.mlir:3:8: error: 'spirv.IAdd' op is odd"]
        );
        assert_eq!(find_all("just\nwords"), ["just words"]);
        assert!(find_all(" \n").is_empty());
    }
}
