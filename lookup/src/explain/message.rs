//! Reads one message: tells its prose from the instruction that it quotes, and finds what it names.

use std::collections::{BTreeMap, BTreeSet};

use spirule_engine::Origin;
use spirule_spirv::Grammar;
use spirule_spirv::grammar::InstructionSpec;

use super::log::{OPERATION_NOTE, instruction_start, unwrapped};
use super::operands;
use super::terms::terms;
use crate::Lookup;
use crate::words::{humps, split, stem};

/// What a word outside the message's first sentence counts for.
const ASIDE_WEIGHT: f32 = 0.4;
/// How much more the kind of thing counts, in a message about what the grammar asks for.
const TOPIC_WEIGHT: f32 = 6.0;
const SIGNS_OF_SPIRV: [&str; 5] = ["error: line ", "<id>", "SPIR-V", "spirv", "Vulkan"];

pub(super) struct Message<'l> {
    pub terms: BTreeMap<String, f32>,
    /// The instruction that is at fault. Of an `OpExtInst`, it is the extended one.
    pub instruction: Option<InstructionSpec<'l>>,
    /// Those of its operands that the prose speaks of.
    pub operands: Vec<&'l str>,
    /// The types of its operands, where the message shows them.
    pub types: BTreeMap<&'l str, String>,
    /// That instruction, with the enumerants that it is quoted with, and the built-in that is at fault.
    pub subjects: BTreeSet<&'l str>,
    /// The instructions and enumerants that the prose names.
    pub mentions: BTreeSet<&'l str>,
    /// The extended instruction set that it names.
    pub set: Option<&'l str>,
    /// Whether it names what the grammar says that the quoted instruction needs.
    pub is_about_grammar: bool,
    /// Whether anything but its wording shows that it is about SPIR-V.
    pub is_about_spirv: bool,
    /// Whether it is MLIR's, about an operation such as `arith.addi`.
    pub is_of_another_dialect: bool,
    pub is_of_mlir: bool,
    pub prose: String,
}

impl<'l> Message<'l> {
    pub fn read(lookup: &'l Lookup, text: &str) -> Self {
        let grammar = lookup.rulebook.grammar();
        let Parts { prose, quote, operation } = Parts::of(text);
        let quoted: Vec<_> = match operation {
            Some(_) => quote
                .split("_operands<")
                .skip(1)
                .flat_map(|it| it.split('>').next().unwrap_or_default().split('|'))
                .collect(),
            None => quote.split([' ', '|']).filter(|word| word.starts_with(char::is_alphabetic)).collect(),
        };
        let sets = lookup.rulebook.documents().filter(|document| document.origin() == Origin::InstructionSet);
        let in_dialect = operation.and_then(dialect_set);
        let set = sets.map(|set| set.name()).find(|&name| {
            in_dialect.is_some_and(|it| name.starts_with(it))
                || text
                    .split([' ', '"'])
                    .any(|word| word.starts_with(name.trim_end_matches(|c: char| c.is_ascii_digit())))
        });
        let instruction_named = |name: &str| {
            let sets = grammar.sets().filter(|it| set.is_none_or(|set| set.starts_with(it.name())));
            grammar
                .instruction_named(name)
                .or_else(|| sets.into_iter().find_map(|set| set.instruction_named(name)))
        };
        let named = |word: &str| {
            let unprefixed = || {
                instruction_named(&format!("Op{word}")).filter(|_| {
                    humps(word).len() > 1
                        || prose.ends_with(&format!(": {word}"))
                        || prose.starts_with(&format!("{word}:"))
                })
            };
            let is_extended = set.is_some() || humps(word).len() > 1;
            instruction_named(word).filter(|_| is_extended).or_else(unprefixed)
        };
        let enumerant =
            |word: &str| grammar.kinds().find_map(|kind| Some(kind.enumerant_named(word)?.name()));

        let is_extended =
            quoted.first().is_some_and(|it| it.starts_with("OpExtInst") && *it != "OpExtInstImport");
        let in_quote = quoted.get(usize::from(is_extended)).and_then(|name| instruction_named(name));
        let in_prose = || prose.split([' ', ':']).filter(|word| !word.contains('%')).find_map(named);
        let instruction = operation
            .and_then(|it| instruction_named(lookup.dialect_operation(it)?))
            .or(in_quote)
            .or_else(in_prose);
        let mut subjects: BTreeSet<_> = quoted.iter().filter_map(|word| enumerant(word)).collect();
        subjects.extend(prose.split("BuiltIn ").nth(1).and_then(|rest| enumerant(split(rest).next()?)));
        subjects.extend(instruction.map(InstructionSpec::name));
        let names = prose
            .split(' ')
            .filter(|word| !word.contains('%'))
            .flat_map(split)
            .filter(|word| word.starts_with(char::is_uppercase));
        let mentions = names
            .filter_map(|word| named(word).map(InstructionSpec::name).or_else(|| enumerant(word)))
            .collect();

        let needs = needs(grammar, &quoted);
        let is_about_grammar = ["capabilit", "extension", "version"].iter().any(|word| prose.contains(word))
            && prose.split([' ', ',']).any(|word| needs.contains(word.trim_end_matches('.')));
        // The instruction's name is matched apart, and the rules of the grammar are worded for no capability in particular.
        let is_said = |word: &&str| {
            let is_instruction = named(word.trim_end_matches(':'))
                .zip(instruction)
                .is_some_and(|(one, other)| one.name() == other.name());
            !(is_instruction && !word.starts_with("Op")
                || set.is_some_and(|set| word.starts_with(set))
                || is_about_grammar && needs.contains(*word))
        };
        let said = prose.split(' ').filter(is_said).collect::<Vec<_>>().join(" ");
        // The first sentence says what is wrong; later ones say where, or what would help.
        let (first, later) = said.split_once(". ").unwrap_or((&said, ""));
        let operands =
            instruction.map_or(Vec::new(), |it| operands::in_prose(it, first, operation.is_some()));
        let types = match (instruction, operation) {
            (Some(instruction), Some(_)) => operands::types_in_signature(instruction, quote),
            (Some(instruction), None) => operands::types_in_assembly(instruction, quote),
            (None, _) => BTreeMap::new(),
        };
        let quoted = quoted
            .get(usize::from(operation.is_none()) + usize::from(is_extended)..)
            .unwrap_or_default()
            .join(" ");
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
        Self {
            terms: all,
            instruction,
            operands,
            types,
            subjects,
            mentions,
            set,
            is_about_grammar,
            is_about_spirv: instruction.is_some() || SIGNS_OF_SPIRV.iter().any(|sign| text.contains(sign)),
            is_of_another_dialect: text.contains("' op ")
                && !text.contains("'spirv.")
                && !text.contains("'spv."),
            is_of_mlir: operation.is_some(),
            prose,
        }
    }
}

fn dialect_set(operation: &str) -> Option<&'static str> {
    crate::names::DIALECT_SETS.iter().find(|it| operation.split('.').nth(1) == Some(it.0)).map(|it| it.1)
}

/// A message without what its tool puts around every one.
struct Parts<'t> {
    prose: String,
    /// The instruction from its opcode on, or MLIR's operation.
    quote: &'t str,
    /// MLIR's name for the operation.
    operation: Option<&'t str>,
}

impl<'t> Parts<'t> {
    fn of(text: &'t str) -> Self {
        let text = unwrapped(text).unwrap_or(text);
        let operation = text
            .split(['\'', '"'])
            .find(|it| (it.starts_with("spirv.") || it.starts_with("spv.")) && !it.contains(' '));
        let after = |text: &'t str, sign: &str| text.split_once(sign).map_or(text, |(_, rest)| rest);
        let before = |text: &'t str, sign: &str| text.split_once(sign).map_or(text, |(rest, _)| rest);
        // What precedes the severity is a file's name or a time, and what follows it may be a line's number.
        let text = after(after(text, "error: "), "warning: ");
        let text = match text.split_once(": ") {
            Some((place, rest))
                if place.ends_with(|c: char| c.is_ascii_digit())
                    && (place.starts_with("line ") || !place.contains(' ') && place.contains(':')) =>
            {
                rest
            }
            _ => text,
        };
        if operation.is_some() || text.contains(OPERATION_NOTE) {
            let prose = before(before(after(text, "' op "), OPERATION_NOTE), ", but got ");
            return Self {
                prose: in_spirv_words(prose),
                quote: text.split_once(OPERATION_NOTE).map_or("", |it| it.1),
                operation,
            };
        }
        let (prose, quoted) = text.split_at(instruction_start(text).unwrap_or(text.len()));
        // Of a function that its entry point may not call, only the reason tells which rule is meant.
        let (prose, quoted) = ["execution model: ", "execution modes: "]
            .iter()
            .find_map(|sign| prose.split_once(sign))
            .map_or((prose, quoted), |(_, reason)| (reason, ""));
        let prose =
            prose.trim_end().strip_suffix(" =").and_then(|it| it.rsplit_once(' ')).map_or(prose, |it| it.0);
        // spirv-val leaves out the space after a built-in's name.
        Self {
            prose: prose.replace("variable needs", " variable needs").trim().into(),
            quote: quoted,
            operation,
        }
    }
}

/// MLIR lists every width and length that a type may have, and says "element" for a component.
fn in_spirv_words(prose: &str) -> String {
    let prose =
        prose.replace("element type", "component type").replace("or fixed-length vector", "scalar or vector");
    // What an extension adds to the types of an operand is not what the operand lacks.
    let prose = prose.split(" or Cooperative Matrix").next().unwrap_or_default().replace(" or BFloat16", "");
    let is_kept = |word: &&str| {
        let is_list =
            word.starts_with(|c: char| c.is_ascii_digit()) && word.contains("/64") || word.starts_with("2/");
        !is_list && !word.ends_with(':') && !["values", "length", "fixed-length", "SPIR-V"].contains(word)
    };
    prose.split(' ').filter(is_kept).collect::<Vec<_>>().join(" ")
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
