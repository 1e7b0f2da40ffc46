//! A whole check at one of its sites: typed, and in English.

use spirule_spirv::Grammar;

use super::block::{Check, Statement};
use super::claim::{Mood, conditioned};
use super::english::Phraser;
use super::parser::Parser;
use super::site::Site;
use super::term::Term;
use super::typer::Typer;
use super::vocabulary::Vocabulary;
use super::{AtLine, Fault};
use crate::Grade;
use crate::words::capitalized;

/// A check's `when`s and clauses, in order.
#[derive(Debug, Clone)]
pub(crate) enum Step {
    When(Term),
    Clause { grade: Grade, condition: Term, message: Option<Vec<Piece>> },
    Native { grade: Grade, name: String, english: String, grammar: bool },
    Allow(Term),
}

/// A part of the message after `else`.
#[derive(Debug, Clone)]
pub(crate) enum Piece {
    Text(String),
    Value(Term),
}

/// The grammar and the vocabulary that checks are read with.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub grammar: &'a Grammar,
    pub vocabulary: &'a Vocabulary,
}

impl Scope<'_> {
    /// Where a check runs. `implied` stands in for a missing `on`.
    pub fn sites(self, check: &Check, implied: &str) -> Result<Vec<Site>, Fault> {
        let implied = if check.is_native() { "module" } else { implied };
        Site::of_trigger(self.grammar, self.vocabulary, check.trigger.as_deref().unwrap_or(implied))
            .at(check.line)
    }

    pub fn steps(self, check: &Check, site: &Site, siblings: &[Site]) -> Result<Vec<Step>, Fault> {
        let mut typer = Typer::new(self.grammar, self.vocabulary, site, siblings);
        let mut steps: Vec<Step> = site.guard.iter().cloned().map(Step::When).collect();
        for (line, statement) in &check.statements {
            steps.extend(step(&mut typer, statement).at(*line)?);
        }
        Ok(steps)
    }
}

fn step(typer: &mut Typer, statement: &Statement) -> Result<Option<Step>, String> {
    Ok(Some(match statement {
        Statement::Let(name, value) => {
            let value = typer.term(value)?;
            typer.bind(name, value);
            return Ok(None);
        }
        Statement::When(condition) => Step::When(typer.condition(condition)?),
        Statement::Allow(condition) => Step::Allow(typer.condition(condition)?),
        Statement::Clause { grade, condition, message } => Step::Clause {
            grade: *grade,
            condition: typer.condition(condition)?,
            message: message
                .as_deref()
                .map(|text| typer.after(condition, |typer| pieces(typer, text)))
                .transpose()?,
        },
        Statement::Native { grade, name, english, grammar } => {
            Step::Native { grade: *grade, name: name.clone(), english: english.clone(), grammar: *grammar }
        }
    }))
}

fn pieces(typer: &mut Typer, mut message: &str) -> Result<Vec<Piece>, String> {
    let mut pieces = Vec::new();
    while let Some((text, rest)) = message.split_once('{') {
        let (expression, rest) = rest.split_once('}').ok_or("a `{` in this message is not closed")?;
        pieces.extend([Piece::Text(text.into()), Piece::Value(typer.term(&Parser::whole(expression)?)?)]);
        message = rest;
    }
    pieces.push(Piece::Text(message.into()));
    Ok(pieces)
}

impl Phraser<'_> {
    /// A whole check, as sentences.
    pub fn check(self, site: &Site, steps: &[Step]) -> String {
        let (mut conditions, mut sentences) = (Vec::new(), Vec::new());
        for step in steps.iter().skip(site.guard.iter().count()) {
            let demand = match step {
                Step::When(condition) => {
                    conditions.push(self.claim(condition, Mood::FACT));
                    continue;
                }
                Step::Clause { condition, .. } => self.claim(condition, Mood::MUST).to_string(),
                Step::Native { english, .. } => continued(english.trim_end_matches('.')),
                Step::Allow(condition) => {
                    format!("it is also valid if {}", self.claim(condition, Mood::FACT))
                }
            };
            sentences.push(capitalized(&conditioned(site.subject.as_deref(), &conditions, &demand)) + ".");
        }
        sentences.join(" ")
    }
}

/// A sentence as the end of another. Names keep their capitals.
fn continued(sentence: &str) -> String {
    match sentence.split_once(' ') {
        Some((word @ ("A" | "An" | "The" | "Each" | "No" | "Only" | "All"), rest)) => {
            format!("{} {rest}", word.to_lowercase())
        }
        _ => sentence.into(),
    }
}
