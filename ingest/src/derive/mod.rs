//! Compiles formulaic sentences into the rule language.
//!
//! The English that it understands is data, in `phrases/`. A derivation consumes the whole sentence or does not apply.

mod amendments;
mod check;
mod context;
mod notation;
mod operators;
mod parser;
mod phrase;
mod rules;
mod sentence;
mod template;
mod term;
mod tokens;
mod type_support;

use std::sync::Arc;

pub(crate) use amendments::Amender;
use context::Context;
use spirule_catalog::Force;
use spirule_spirv::Grammar;

use crate::scrape::Found;

/// Fills in the checks of one edition's sentences.
pub(crate) fn derive(grammar: &Grammar, document: &str, sentences: &mut [Found]) {
    let enumerations = operators::Enumerations::of(sentences);
    for section in sentences.chunk_by_mut(|a, b| a.section == b.section) {
        let (topic, name) = (section[0].topic.clone(), section[0].section.clone());
        for entry in section.chunk_by_mut(|a, b| Arc::ptr_eq(&a.topic, &b.topic)) {
            let topic = entry[0].topic.clone();
            if let Some(context) = Context::new(grammar, document, &topic, &name) {
                derive_each(context, entry);
            }
        }
        // An operator's table of types follows its entry.
        if let Some(mut context) = Context::new(grammar, document, &topic, &name) {
            operators::derive(&mut context, &enumerations, section);
        }
    }
}

fn derive_each(mut context: Context, entry: &mut [Found]) {
    for found in entry {
        let clauses = sentence::clauses(&mut context, &found.text, found.force);
        let is_hazard = sentence::is_hazard(&context, found.force);
        let grade = if is_hazard { "expect" } else { "require" };
        found.derived = clauses.and_then(|clauses| check::text(&context.trigger, grade, &clauses));
        if found.derived.is_some() && !is_hazard {
            found.force = Force::Normative;
        }
    }
}
