//! Reads one sentence of an entry into clauses.

use spirule_catalog::Force;

use super::context::Context;
use super::parser::Parser;
use super::term::Term;
use super::{check, tokens};
use crate::regex;

/// Longer sentences are not formulaic, and the parser's work grows with the square of their length.
const MAX_TOKENS: usize = 150;

/// What the whole text means as one phrase of this kind.
pub(super) fn meaning(context: &Context, kind: &'static str, text: &str) -> Option<Vec<Term>> {
    let tokens = tokens::tokens(text);
    (tokens.len() <= MAX_TOKENS).then(|| Parser::new(context, &tokens).whole(kind))?
}

/// In a debug set, "the macro is undefined" is no undefined behavior.
pub(super) fn is_hazard(context: &Context, force: Force) -> bool {
    force == Force::Undefined && !context.allows_none()
}

/// Give it each sentence of an entry in turn, since a pronoun looks back.
pub(super) fn clauses(context: &mut Context, text: &str, force: Force) -> Option<Vec<Term>> {
    let text = resolve_subject(context, &plain(text));
    // "Pointer is a pointer to …" may give a type; "Pointer is the pointer to …" gives a role.
    let kind = match force {
        Force::Descriptive => {
            regex!(r"^[\w <>()]{1,40} (is|are) (an? |the <id>|id of)|^This instruction is allowed only|^Missing before version \d+\.$")
                .is_match(&text)
                .then_some("sentence")?
        }
        _ if is_hazard(context, force) => "hazard-sentence",
        _ => "sentence",
    };
    let clauses = check::tidied(&meaning(context, kind, &text)?)?;
    if clauses.iter().any(|clause| types_a_literal(context, clause)) {
        return None;
    }
    Some(if context.allows_none() { clauses.into_iter().map(or_none).collect() } else { clauses })
}

/// Older pages write names in angle brackets, and some were pasted from a PDF, with its ligatures.
fn plain(text: &str) -> String {
    let unbracket =
        |found: &regex::Captures| if &found[1] == "id" { found[0].to_string() } else { found[1].into() };
    regex!(r"<([A-Za-z][\w ]*)>").replace_all(text, unbracket).replace('ﬂ', "fl").replace('ﬁ', "fi")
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

/// A literal has no type, whatever kind of integer the text calls it.
fn types_a_literal(context: &Context, clause: &Term) -> bool {
    clause.sides("is").is_some_and(|[subject, pattern]| {
        context.is_literal(subject)
            && pattern.all().iter().any(|it| matches!(it.as_word(), Some("int" | "scalar")))
    })
}

/// The debug sets let `DebugInfoNone` stand in for any operand.
fn or_none(clause: Term) -> Term {
    match clause.sides("is") {
        Some([operand, pattern]) if operand.as_word().is_some_and(|name| name != "ResultType") => {
            Term::infix(
                "is",
                [operand.clone(), Term::infix("|", [pattern.clone(), Term::word("DebugInfoNone")])],
            )
        }
        _ => clause,
    }
}
