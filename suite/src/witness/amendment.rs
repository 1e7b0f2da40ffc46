//! Finds a module that only one amendment makes valid.

use std::collections::BTreeSet;

use spirule_engine::{Check, Clause, Origin, Target};

use super::hints::Hints;
use super::quest::Bases;
use super::search::{Aim, Goal, breach, isolate};
use super::seeds::Seeds;
use super::sketch::Sketch;
use super::trial::{Fault, Trials, Tried};
use crate::Amendment;

/// How many of the instructions that it excuses are tried.
const SITES: usize = 3;

/// An `amend` block, before its module is searched for.
pub struct Amending<'b> {
    pub(super) check: Check<'b>,
    pub(super) excused: Vec<Clause<'b>>,
}

pub(super) fn find(trials: &Trials, bases: &Bases, amending: &Amending) -> Amendment {
    let (amendment, clauses) = (amending.check, &amending.excused);
    let (rule, hints) = (amendment.rule(), Hints::of(&amendment.source()));
    let (goal, document) = (Goal { aim: Aim::Needing(amendment), hints: &hints }, rule.document());
    let declaring = |sketch: Sketch| match document.origin() {
        Origin::Extension => sketch.edited(|it| it.header.push(format!("+{}", document.name()))),
        _ => sketch,
    };
    let from = |start: Tried| match goal.is_met(&start) {
        true => Some(isolate(trials, start, goal)),
        false => breach(trials, &start, goal),
    };
    let (written, reason) =
        (trials.parts.written.amended(rule.id()), trials.parts.written.why_not_needed(rule.id()));
    let written = written
        .into_iter()
        .filter_map(|it| trials.run(declaring(trials.under_target(it, Target::default()))));
    let mut seen = BTreeSet::new();
    let sites = clauses.iter().filter(|it| seen.insert(it.site())).take(SITES).filter(|_| reason.is_none());
    let skeletons = sites.flat_map(|&clause| Seeds { trials, clause, hints: &hints }.skeletons());
    let searched = skeletons.filter_map(|it| from(trials.run(declaring(bases.of(trials, it)?.sketch))?));
    // Where spirv-val refuses all that the amendment allows, no module is free of that warning.
    let is_demand_of_spirv_val = |fault: &Fault| fault.rule.starts_with("spirv-val-");
    // Its only flag is its target.
    let valid = written
        .filter(|it| goal.is_met(it) && it.faults.iter().all(is_demand_of_spirv_val))
        .chain(searched.filter(|it| it.faults.is_empty()))
        .find(|it| it.sketch.flags().count() == 1);
    let amends: BTreeSet<_> = clauses.iter().map(|it| it.check.rule().id().to_owned()).collect();
    Amendment {
        rule: rule.id().into(),
        amends: amends.into_iter().collect(),
        valid: valid
            .and_then(|it| trials.witness(&it.sketch))
            .map(|(witness, example)| (witness, example.target))
            .ok_or(reason.unwrap_or("The search found no module that needs it.")),
    }
}
