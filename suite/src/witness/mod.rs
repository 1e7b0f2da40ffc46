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

use self::quest::{Bases, Quest};
use self::trial::Trials;
use crate::{Amendment, Filter, Lack, Pair};

/// Finds witnesses for the rules of one selection, from any number of threads.
pub struct Witnesses<'b> {
    trials: Trials<'b>,
    /// By rule id, those of the selected editions.
    clauses: BTreeMap<&'b str, Vec<Clause<'b>>>,
    /// By its number, each amendment with the clauses that it excuses.
    amendments: BTreeMap<usize, (Check<'b>, Vec<Clause<'b>>)>,
    bases: Bases,
    /// The user names instructions, so a pair on another will not do.
    needs_site: bool,
}

impl<'b> Witnesses<'b> {
    /// `validator` is that of `selection`. If that has a target, each pair is for it.
    pub fn new(validator: &'b Validator, selection: &Selection, filter: &Filter) -> Self {
        let (rulebook, mut clauses) = (validator.rulebook(), BTreeMap::<_, Vec<_>>::new());
        let binds = |check: Check| {
            let document = check.rule().document();
            selection.target.is_none_or(|target| document.origin().binds(target.client()))
                && check.editions().contains(validator.edition_of(document))
        };
        for clause in
            rulebook.clauses().filter(|it| filter.takes(it.check.rule(), it.site()) && binds(it.check))
        {
            clauses.entry(clause.check.rule().id()).or_default().push(clause);
        }
        let mut amendments = BTreeMap::new();
        for (check, clause) in rulebook.amendments() {
            if filter.takes(check.rule(), clause.site()) && binds(check) && binds(clause.check) {
                amendments.entry(check.number()).or_insert((check, Vec::new())).1.push(clause);
            }
        }
        Self {
            trials: Trials::new(rulebook, selection),
            clauses,
            amendments,
            bases: Bases::default(),
            needs_site: filter.names_opcodes(),
        }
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

    /// The numbers of the amendments.
    pub fn amendments(&self) -> impl Iterator<Item = usize> {
        self.amendments.keys().copied()
    }

    pub fn of_amendment(&self, number: usize) -> Option<Amendment> {
        let (check, clauses) = self.amendments.get(&number)?;
        Some(amendment::find(&self.trials, &self.bases, *check, clauses))
    }

    /// The same breach with other types, or in another kind of module.
    pub fn variants(&self, pair: &Pair) -> impl Iterator<Item = Pair> {
        variants::of(&self.trials, pair)
    }

    fn written(&self, rule: &str) -> Option<Pair> {
        let sketches = self.trials.parts.written.pair(rule)?;
        let [invalid, valid] =
            sketches.map(|it| self.trials.run(self.trials.under_target(it, Target::default())));
        self.trials.pair(rule, &invalid?, &valid.filter(|it| it.faults.is_empty())?.sketch)
    }

    fn find(&self, rule: &str, is_enough: fn(&[Pair]) -> bool) -> Result<Vec<Pair>, Lack> {
        let mut clauses = self.clauses.get(rule).cloned().unwrap_or_default();
        clauses.sort_by_key(|it| it.number);
        if let Some(why) = written::reason(rule) {
            return Err(Lack::Recorded(why));
        }
        let (mut pairs, mut lack) = (Vec::from_iter(self.written(rule)), Lack::NoBreach);
        let unwritten = if pairs.is_empty() { &clauses[..] } else { &[] };
        for sites in unwritten.chunk_by(|a, b| a.number == b.number) {
            match Quest::new(&self.trials, &self.bases, sites, self.needs_site).run() {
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
