//! Which of an instruction's operands a message or a check speaks of.

use std::collections::BTreeMap;

use spirule_spirv::Category;
use spirule_spirv::grammar::{InstructionSpec, OperandSpec};

use crate::words::split;

pub(super) const RESULT_TYPE: &str = "ResultType";
/// Stands for any operand but the result's type, as "all operands" does.
pub(super) const ANY: &str = "*";
/// The most words in an operand's name.
const NAME_WORDS: usize = 5;

/// The operands after the result.
fn inputs(instruction: InstructionSpec<'_>) -> impl Iterator<Item = OperandSpec<'_>> + Clone {
    instruction.operands().filter(|it| !matches!(it.category(), Category::Result | Category::ResultType))
}

/// Those that are operands in MLIR too. A scope or the semantics is an attribute there.
fn values(instruction: InstructionSpec<'_>) -> impl Iterator<Item = OperandSpec<'_>> {
    inputs(instruction).filter(|it| it.kind().name() == "IdRef")
}

/// By operand, the types in MLIR's `(f32, vector<2xf32>) -> f32`.
pub(super) fn types_in_signature<'g>(
    instruction: InstructionSpec<'g>,
    note: &str,
) -> BTreeMap<&'g str, String> {
    let Some((arguments, result)) = note.rsplit_once(" : (").and_then(|(_, it)| it.rsplit_once(") -> "))
    else {
        return BTreeMap::new();
    };
    let mut depth = 0;
    let arguments = arguments.split(|c| {
        depth += i32::from(c == '<') - i32::from(c == '>');
        c == ',' && depth == 0
    });
    let all = values(instruction).map(OperandSpec::name).zip(arguments).chain([(RESULT_TYPE, result)]);
    all.map(|(name, spelled)| (name, spelled.trim().into())).collect()
}

/// By operand, the types that the names in a line of disassembly give away: `%uint_1` is a `%uint`.
pub(super) fn types_in_assembly<'g>(
    instruction: InstructionSpec<'g>,
    line: &str,
) -> BTreeMap<&'g str, String> {
    const SCALARS: [&str; 7] = ["char", "short", "int", "long", "half", "float", "double"];
    let words: Vec<_> = line.split(' ').skip(1).collect();
    let first_input = words.iter().position(|it| *it == instruction.name()).map_or(1, |at| at + 1);
    let constants = inputs(instruction).zip(words.iter().skip(first_input)).filter_map(|(operand, word)| {
        let scalar = word.strip_prefix('%')?.split_once('_')?.0;
        SCALARS.contains(&scalar.trim_start_matches('u')).then_some((operand.name(), scalar))
    });
    let result =
        words.first().and_then(|it| it.strip_prefix('%')).filter(|it| it.starts_with(char::is_alphabetic));
    let has_result =
        first_input > 1 || instruction.operands().any(|it| it.category() == Category::ResultType);
    constants
        .chain(result.map(|it| (RESULT_TYPE, it)))
        .filter(|_| has_result)
        .map(|(name, it)| (name, it.into()))
        .collect()
}

pub(super) fn names(instruction: InstructionSpec<'_>) -> Vec<&str> {
    inputs(instruction).map(OperandSpec::name).chain([RESULT_TYPE]).collect()
}

/// Those that a text names or numbers, in the text's order.
pub(super) fn in_prose<'g>(instruction: InstructionSpec<'g>, prose: &str, is_mlir: bool) -> Vec<&'g str> {
    let (known, words) = (names(instruction), Vec::from_iter(split(prose)));
    let (mut found, mut at) = (Vec::new(), 0);
    while at < words.len() {
        let number = |skip: usize| words.get(at + skip)?.parse::<usize>().ok();
        // A lone word in lower case, such as "type", is a name only in MLIR's messages or after "operand".
        let named = (1..=NAME_WORDS.min(words.len() - at)).rev().find_map(|count| {
            let spelled = words[at..at + count].concat();
            let is_name = count > 1
                || spelled.starts_with(char::is_uppercase)
                || !["type", "vector", "pointer", "value", "a"].contains(&&*spelled)
                || is_mlir && ["value", "pointer"].contains(&&*spelled);
            Some((*known.iter().find(|name| is_name && name.eq_ignore_ascii_case(&spelled))?, count))
        });
        let (operand, count) = match (words[at], named) {
            ("operand", _) if is_mlir && number(1).is_some() => {
                let values: Vec<_> = values(instruction).collect();
                (number(1).and_then(|it| values.get(it).or(values.last())).map(|it| it.name()), 2)
            }
            ("operand", _) if words.get(at + 1) == Some(&"index") && number(2).is_some() => {
                found.retain(|it| *it != ANY);
                found.splice(
                    ..0,
                    number(2).and_then(|it| instruction.operands().nth(it)).map(OperandSpec::name),
                );
                (None, 3)
            }
            ("left" | "right", _)
                if words.get(at + 1).is_some_and(|next| *next != "and")
                    && words[..at].last() != Some(&"and") =>
            {
                (inputs(instruction).nth(usize::from(words[at] == "right")).map(OperandSpec::name), 2)
            }
            (_, Some((name, count))) => (Some(name), count),
            ("result" | "results" | "Result", _) if words.get(at + 1) != Some(&"id") => {
                (Some(RESULT_TYPE), 1)
            }
            ("operands" | "input" | "objects", _) => (Some(ANY), 1),
            ("operand", _) if words[..at].last() == Some(&"the") => (Some(ANY), 1),
            _ => (None, 1),
        };
        found.extend(operand.filter(|it| !found.contains(it)));
        at += count;
    }
    // A message may name only the type that an operand lacks: `OpTypeRayQueryKHR` is that of RayQuery.
    if found.is_empty() {
        let mut types = words.iter().filter_map(|word| word.strip_prefix("OpType"));
        found.extend(
            types.find_map(|it| known.iter().find(|name| it.trim_end_matches(char::is_uppercase) == **name)),
        );
    }
    if found.iter().any(|it| ![ANY, RESULT_TYPE].contains(it)) {
        found.retain(|it| *it != ANY);
    }
    found
}

/// From 0 to 1: how far a message and a clause speak of the same operands, and start with the same one.
pub(super) fn agreement(of_message: &[&str], of_clause: &[&str]) -> f32 {
    let is_same = |one: &str, other: &str| one == other || one == ANY && other != RESULT_TYPE;
    let told = of_message.iter().filter(|one| of_clause.iter().any(|other| is_same(one, other))).count();
    let untold = of_clause.iter().filter(|other| !of_message.iter().any(|one| is_same(one, other))).count();
    let starts_alike =
        of_message.first().zip(of_clause.first()).is_some_and(|(one, other)| is_same(one, other));
    0.75 * told as f32 / (of_message.len() + untold).max(1) as f32 + if starts_alike { 0.25 } else { 0.0 }
}
