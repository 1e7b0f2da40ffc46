//! Finds, for a clause, a small module that breaks it and a valid twin.
//!
//! The search edits a short example, and asks the validator after each edit. It starts from the check's own examples,
//! or from its instruction with the usual operands. The check's words say which edits to try first. Nothing is random,
//! and no search depends on another, so the same rulebook always gives the same witnesses.

mod amendment;
mod hints;
mod moves;
mod parts;
mod quest;
mod search;
mod seeds;
mod sketch;
mod trial;
mod values;
mod variants;
mod written;

use std::collections::BTreeMap;

use spirule_engine::{Check, Clause, Selection, Target, Validator};

pub use self::amendment::Amending;
use self::quest::{Bases, Quest};
use self::sketch::Sketch;
use self::trial::Trials;
use crate::{Amendment, Filter, Lack, Pair};

/// Finds witnesses for the rules of one selection, from any number of threads.
pub struct Witnesses<'b> {
    trials: Trials<'b>,
    /// By rule id, those of the selected editions.
    clauses: BTreeMap<&'b str, Vec<Clause<'b>>>,
    validator: &'b Validator,
    filter: &'b Filter,
    bases: Bases,
}

impl<'b> Witnesses<'b> {
    /// `validator` is that of `selection`. If that has a target, each pair is for it.
    pub fn new(validator: &'b Validator, selection: &Selection, filter: &'b Filter) -> Self {
        let trials = Trials::new(validator.rulebook(), selection);
        let mut witnesses =
            Self { trials, clauses: BTreeMap::new(), validator, filter, bases: Bases::default() };
        for clause in validator.rulebook().clauses() {
            if filter.takes(clause.check.rule(), clause.site()) && witnesses.binds(clause.check) {
                witnesses.clauses.entry(clause.check.rule().id()).or_default().push(clause);
            }
        }
        witnesses
    }

    fn binds(&self, check: Check) -> bool {
        let document = check.rule().document();
        self.trials.target().is_none_or(|target| document.origin().binds(target.client()))
            && check.editions().contains(self.validator.edition_of(document))
    }

    /// The ids of the rules that have a check of their own.
    pub fn rules(&self) -> impl Iterator<Item = &'b str> {
        self.clauses.keys().copied()
    }

    /// A pair for one of the rule's clauses, which breaks it alone if one can.
    pub fn of_rule(&self, rule: &str) -> Result<Pair, Lack> {
        Ok(self.find(rule, |pairs| pairs.iter().any(|pair| pair.also.is_empty()))?.swap_remove(0))
    }

    /// A pair for each of the rule's clauses that has one. Those that break it alone come first.
    pub fn of_each_clause(&self, rule: &str) -> Result<Vec<Pair>, Lack> {
        self.find(rule, |_| false)
    }

    pub fn amendments(&self) -> Vec<Amending<'b>> {
        let mut found = BTreeMap::new();
        for (check, clause) in self.validator.rulebook().amendments() {
            if self.filter.takes(check.rule(), clause.site()) && self.binds(check) && self.binds(clause.check)
            {
                found
                    .entry(check.number())
                    .or_insert(Amending { check, excused: Vec::new() })
                    .excused
                    .push(clause);
            }
        }
        found.into_values().collect()
    }

    pub fn of_amendment(&self, amending: &Amending) -> Amendment {
        amendment::find(&self.trials, &self.bases, amending)
    }

    /// The same breach with other types, or in another kind of module.
    pub fn variants(&self, pair: &Pair) -> impl Iterator<Item = Pair> {
        variants::of(&self.trials, pair)
    }

    fn written(&self, rule: &str, sketches: [Sketch; 2]) -> Option<Pair> {
        let [invalid, valid] =
            sketches.map(|it| self.trials.run(self.trials.under_target(it, Target::default())));
        self.trials.pair(rule, &invalid?, &valid.filter(|it| it.faults.is_empty())?.sketch)
    }

    fn find(&self, rule: &str, is_enough: fn(&[Pair]) -> bool) -> Result<Vec<Pair>, Lack> {
        let mut clauses = self.clauses.get(rule).cloned().unwrap_or_default();
        clauses.sort_by_key(|it| it.number);
        let written = &self.trials.parts.written;
        if let Some(why) = written.why_no_pair(rule) {
            return Err(Lack::Recorded(why));
        }
        let mut pairs: Vec<_> =
            written.pairs(rule).into_iter().filter_map(|it| self.written(rule, it)).collect();
        let mut lack = Lack::NoBreach;
        let unwritten = if pairs.is_empty() { &clauses[..] } else { &[] };
        for sites in unwritten.chunk_by(|a, b| a.number == b.number) {
            match Quest::new(&self.trials, &self.bases, sites, self.filter.names_opcodes()).run() {
                Ok(pair) if pairs.iter().any(|other| other.invalid == pair.invalid) => {}
                Ok(pair) => pairs.push(pair),
                Err(why) => lack = lack.max(why),
            }
            if is_enough(&pairs) {
                break;
            }
        }
        pairs.sort_by_key(|pair| pair.also.len());
        if pairs.is_empty() { Err(lack) } else { Ok(pairs) }
    }
}
