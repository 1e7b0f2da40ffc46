//! Finds a module that only one amendment makes valid.

use std::collections::BTreeSet;

use spirule_engine::{Check, Clause, Origin, Target};

use super::hints::Hints;
use super::quest::Bases;
use super::search::{Aim, Goal, breach, isolate};
use super::seeds::Seeds;
use super::sketch::Sketch;
use super::trial::{Trials, Tried};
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
    let written =
        trials.parts.written.pair(rule.id()).map(|[_, it]| trials.under_target(it, Target::default()));
    let mut seen = BTreeSet::new();
    let sites = clauses.iter().filter(|it| seen.insert(it.site())).take(SITES);
    let skeletons = sites.flat_map(|&clause| Seeds { trials, clause, hints: &hints }.skeletons());
    // Its only flag is its target.
    let valid = written
        .into_iter()
        .chain(skeletons.filter_map(|it| Some(bases.of(trials, it)?.sketch)))
        .filter_map(|sketch| from(trials.run(declaring(sketch))?))
        .find(|it| it.faults.is_empty() && it.sketch.flags().count() == 1);
    let amends: BTreeSet<_> = clauses.iter().map(|it| it.check.rule().id().to_owned()).collect();
    Amendment {
        rule: rule.id().into(),
        amends: amends.into_iter().collect(),
        valid: valid
            .and_then(|it| trials.witness(&it.sketch))
            .map(|(witness, example)| (witness, example.target)),
    }
}
