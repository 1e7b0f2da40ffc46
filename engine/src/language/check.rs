//! A whole check at one of its sites: typed, and in English.

use spirule_spirv::Grammar;

use super::block::{Check, Statement};
use super::parser::Parser;
use super::site::Site;
use super::sites::Sites;
use super::term::Term;
use super::typer::Typer;
use super::vocabulary::Vocabulary;
use super::{AtLine, Fault};
use crate::Grade;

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
    pub fn sites(self, check: &Check, implied: &str) -> Result<Sites, Fault> {
        let implied = if check.is_native() { "module" } else { implied };
        Site::of_trigger(self.grammar, self.vocabulary, check.trigger.as_deref().unwrap_or(implied))
            .map(Sites::new)
            .at(check.line)
    }

    pub fn steps(self, check: &Check, site: &Site, siblings: &Sites) -> Result<Vec<Step>, Fault> {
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
