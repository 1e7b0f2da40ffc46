//! Compiles formulaic sentences into the rule language.
//!
//! The English that it understands is data, in `phrases/`. A derivation consumes the whole sentence or does not apply.

mod context;
mod parser;
mod phrase;
mod template;
mod tokens;

use std::sync::Arc;

use context::{Context, EACH};
use parser::Parser;
use spirule_catalog::Force;
use spirule_spirv::Grammar;

use crate::regex;
use crate::scrape::Found;

/// Longer sentences are not formulaic, and the parser's work grows with the square of their length.
const MAX_TOKENS: usize = 150;

/// Fills in the checks of one edition's sentences.
pub(crate) fn derive(grammar: &Grammar, document: &str, sentences: &mut [Found]) {
    for entry in sentences.chunk_by_mut(|a, b| Arc::ptr_eq(&a.topic, &b.topic)) {
        let topic = entry[0].topic.clone();
        let Some(mut context) = Context::new(grammar, document, &topic) else { continue };
        for found in entry {
            found.derived = sentence(&mut context, found);
            if found.derived.is_some() {
                found.force = Force::Normative;
            }
        }
    }
}

fn sentence(context: &mut Context, found: &Found) -> Option<String> {
    let text = resolve_subject(context, &found.text);
    let tokens = tokens::tokens(&text);
    // "Pointer is a pointer to …" may give a type; "Pointer is the pointer to …" gives a role.
    let may_bind = match found.force {
        Force::Normative => true,
        Force::Descriptive => {
            regex!(r"^[\w <>()]{1,40} (is|are) (an? |the <id>|id of)|^This instruction is allowed only|^Missing before version \d+\.$")
                .is_match(&text)
        }
        // "The macro is undefined" is no undefined behaviour.
        Force::Undefined => context.allows_none(),
    };
    let clauses = (may_bind && tokens.len() <= MAX_TOKENS)
        .then(|| Parser::new(context, &tokens).whole("sentence"))??;
    let clauses: Vec<String> = clauses.iter().map(|clause| simplify(clause)).collect();
    // A literal has no type, whatever kind of integer the text calls it.
    let typed =
        |clause: &String| Some(regex!(r"^∀?(\w+) is .*\b(int|scalar)\b").captures(clause)?[1].to_string());
    if clauses.iter().filter_map(typed).any(|name| context.is_literal(&name)) {
        return None;
    }
    let clauses = if context.allows_none() { clauses.into_iter().map(or_none).collect() } else { clauses };
    body(&context.trigger, &clauses)
}

/// Notes what the sentence is about, for its own pronouns and the next one's, and returns it without editorial brackets.
fn resolve_subject(context: &mut Context, text: &str) -> String {
    let bracket = regex!(r"^(?:(?:It|Its|They|Their) )?(\[(.*?)(?:'s)?\] )").captures(text);
    let (opening, plain) = match &bracket {
        Some(found) => (format!("{} is", &found[2]), text.replacen(&found[1], "", 1)),
        None => (text.into(), text.into()),
    };
    let mut tokens = tokens::tokens(&opening);
    tokens.truncate(MAX_TOKENS);
    let earlier = std::mem::take(&mut context.subject);
    context.subject = Parser::new(context, &tokens).opening("opening").unwrap_or(earlier.clone());
    if context.subject == earlier && Parser::new(context, &tokens).opening("opening").is_none() {
        context.subject.clear();
    }
    plain
}

/// The statements of a check. A condition that all clauses share becomes its `when`.
fn body(trigger: &str, clauses: &[String]) -> Option<String> {
    let mut simple: Vec<String> = Vec::new();
    for clause in clauses.iter().cloned() {
        let is_trivial = clause.split_once(" == ").is_some_and(|(left, right)| left == right);
        if !is_trivial && !simple.contains(&clause) {
            simple.push(clause);
        }
    }
    let mut lines = vec![format!("on {trigger}")];
    let first = simple.first()?.clone();
    let condition = first.split_once(" implies ").map(|(condition, _)| condition);
    let condition =
        condition.filter(|c| !c.contains(EACH) && c.matches('(').count() == c.matches(')').count());
    if let Some(condition) = condition.filter(|condition| !condition.starts_with("all ")) {
        let rests = simple
            .iter()
            .map(|clause| clause.strip_prefix(condition)?.strip_prefix(" implies ").map(String::from));
        if let Some(rests) = rests.collect() {
            lines.push(format!("when {}", unbracket(condition)));
            simple = rests;
        }
    }
    let simple = with_pointer_tests(simple);
    lines.extend(simple.iter().map(|clause| format!("require {}", quantify(unbracket(clause)))));
    Some(lines.join("\n")).filter(|body| !body.contains(['@', EACH]))
}

/// What is no pointer has an unknown pointee and storage class, which would break no clause.
fn with_pointer_tests(clauses: Vec<String>) -> Vec<String> {
    let mut tested: Vec<String> = Vec::new();
    for clause in clauses {
        let uses = regex!(r"\b(?:pointee|storage)\((\w+)\)")
            .captures_iter(&clause)
            .map(|found| found.extract::<1>().1[0]);
        // Another sentence gives the kind of a result type, or of a decoration's target.
        for pointer in uses.filter(|name| {
            !["ResultType", "Target", "Variable", "item"].contains(name) && !clause.contains(" implies ")
        }) {
            if !tested.iter().any(|known| known.starts_with(&format!("{pointer} is "))) {
                tested.push(format!("{pointer} is pointer"));
            }
        }
        tested.push(clause);
    }
    tested
}

fn unbracket(text: &str) -> &str {
    if template::closing_bracket(text).is_some_and(|end| end + 1 == text.len()) {
        &text[1..text.len() - 1]
    } else {
        text
    }
}

fn or_none(clause: String) -> String {
    let is_on_operand = regex!(r"^∀?\w+ is [\w |-]+$").is_match(&clause) && !clause.starts_with("ResultType");
    if is_on_operand && !clause.contains(" is not ") { format!("{clause} | DebugInfoNone") } else { clause }
}

/// Drops `type(…)` around what is a type already, and the outer of two `component(…)`.
fn simplify(clause: &str) -> String {
    let is_type = regex!(
        r"^(ResultType$|(type|component|element|pointee|members|image_type|declared_type)\(|.*\.\w*Type$)"
    );
    let mut clause = clause.split_whitespace().collect::<Vec<_>>().join(" ");
    let calls: Vec<_> = regex!(r"\b(type|component)\(")
        .find_iter(&clause)
        .map(|call| (call.start(), call.end() - 1))
        .collect();
    for (start, open) in calls.into_iter().rev() {
        let Some(close) = template::closing_bracket(&clause[open..]).map(|length| open + length) else {
            continue;
        };
        let argument = clause[open + 1..close].to_string();
        if &clause[start..open] == "type" && is_type.is_match(&argument) || argument.starts_with("component(")
        {
            clause.replace_range(start..=close, &argument);
        }
    }
    clause
}

/// A clause about an operand that is a list holds for each of its elements.
fn quantify(clause: &str) -> String {
    match regex!(r"∀(\w+)").captures(clause) {
        Some(list) => format!("all item in {}: {}", &list[1], clause.replace(&list[0], "item")),
        None => clause.into(),
    }
}
