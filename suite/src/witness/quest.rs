//! The ways to one clause's pair, tried in turn until one breaks it alone.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use spirule_engine::{Clause, Status};

use super::hints::Hints;
use super::search::{Aim, Goal, breach, distance, isolate, trim, twin, validate};
use super::seeds::{Seeds, Skeletons};
use super::sketch::Sketch;
use super::trial::{Trials, Tried, locked};
use crate::{Lack, Pair};

/// How many of a clause's instructions are tried.
const SITES: usize = 3;

/// An example with other faults of no more than this distance is tried before a generated one.
const NEARLY_ALONE: u32 = 40;

/// The nearest to valid that some skeletons come. Many rules share one.
#[derive(Default)]
pub(super) struct Bases(Mutex<HashMap<Skeletons, Arc<OnceLock<Option<Tried>>>>>);

impl Bases {
    pub fn of(&self, trials: &Trials, skeletons: Skeletons) -> Option<Tried> {
        let cell = locked(&self.0).entry(skeletons.clone()).or_default().clone();
        let repaired = || {
            let tried = skeletons.sketches.into_iter().filter_map(|it| trials.run(it));
            Some(validate(trials, tried.min_by_key(|it| distance(it, None))?, &skeletons.kept))
        };
        cell.get_or_init(repaired).clone()
    }
}

pub(super) struct Quest<'a> {
    trials: &'a Trials<'a>,
    bases: &'a Bases,
    /// One clause, in each of its buckets.
    sites: Vec<Clause<'a>>,
    hints: Hints,
    /// Whether a pair must be on one of the sites, and not on another instruction that the clause binds.
    needs_site: bool,
}

/// The best pair so far with its flaws, or how near the search came.
struct Found(Result<(Pair, Flaws), Lack>);

/// The lesser is the better pair.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Flaws {
    other_rules: usize,
    /// A verifier that lacks the instruction would take such a twin, and seem to enforce the rule.
    twin_lacks_site: bool,
}

impl<'a> Quest<'a> {
    pub fn new(trials: &'a Trials<'a>, bases: &'a Bases, sites: &[Clause<'a>], needs_site: bool) -> Self {
        let (check, mut sites) = (sites[0].check, sites.to_vec());
        // A rule that several instructions share is shown on its own.
        sites
            .sort_by_key(|it| it.site().is_none_or(|site| !check.rule().id().contains(&format!("-{site}-"))));
        sites.truncate(SITES);
        let examples: Vec<_> = check.examples().iter().map(|it| Sketch::parse(it)).collect();
        let hints = Hints::of(&check.source()).with_ids(examples.iter().flat_map(Sketch::ids));
        Self { trials, bases, sites, hints, needs_site }
    }

    fn is_on_site(&self, tried: &Tried) -> bool {
        !self.needs_site || self.sites.iter().any(|it| it.site().is_none_or(|site| tried.sketch.has(site)))
    }

    fn goal(&self) -> Goal<'_> {
        Goal { aim: Aim::Breaking(self.sites[0]), hints: &self.hints }
    }

    pub fn run(&self) -> Result<Pair, Lack> {
        let (trials, goal, found) = (self.trials, self.goal(), &mut Found(Err(Lack::NoBreach)));
        let seeds = |clause| Seeds { trials, clause, hints: &self.hints };
        let examples: Vec<Tried> =
            seeds(self.sites[0]).examples().into_iter().filter_map(|it| trials.run(it)).collect();
        let (mut breaking, others): (Vec<_>, Vec<_>) =
            examples.into_iter().partition(|it| goal.is_met(it) && self.is_on_site(it));
        breaking.sort_by_key(|it| distance(it, Some(goal)));
        breaking.truncate(2);
        let (near, far) =
            breaking.split_at(breaking.partition_point(|it| distance(it, Some(goal)) <= NEARLY_ALONE));
        // Only an example says what a device lacks.
        let check = self.sites[0].check;
        let needs_device = check
            .rule()
            .wordings()
            .any(|it| it.status() == Status::Device && it.editions().0 & check.editions().0 != 0);
        let skeletons = self.sites.iter().filter(|_| !needs_device).flat_map(|&site| seeds(site).skeletons());

        let from_example = |found: &mut Found, example: &Tried| {
            self.offer(found, &isolate(trials, example.clone(), goal), None)
        };
        let from_base = |found: &mut Found, base: Tried| match goal.is_met(&base) {
            true => self.offer(found, &isolate(trials, base, goal), None),
            // A base with faults of its own leads to no better pair.
            false if found.0.is_ok() && !base.faults.is_empty() => false,
            false => {
                breach(trials, &base, goal).is_some_and(|invalid| self.offer(found, &invalid, Some(&base)))
            }
        };
        let _ = near.iter().any(|it| from_example(found, it))
            || skeletons.filter_map(|it| self.bases.of(trials, it)).any(|base| from_base(found, base))
            || far.iter().take(usize::from(found.0.is_err())).any(|it| from_example(found, it))
            || others
                .into_iter()
                .take(usize::from(breaking.is_empty() && found.0.is_err()))
                .any(|it| from_base(found, validate(trials, it, &[])));
        std::mem::replace(&mut found.0, Err(Lack::NoBreach)).map(|(pair, _)| pair)
    }

    /// Finds a twin, and keeps the pair if it is the best so far. Says whether no other way can do better.
    fn offer(&self, found: &mut Found, invalid: &Tried, base: Option<&Tried>) -> bool {
        if !self.is_on_site(invalid) {
            return false;
        }
        let base = base.filter(|it| it.faults.is_empty() && it.sketch.flags().eq(invalid.sketch.flags()));
        let is_near = |it: &&Tried| it.sketch.differences(&invalid.sketch) <= 1;
        let valid = base
            .filter(is_near)
            .cloned()
            .or_else(|| twin(self.trials, invalid, self.goal(), base.is_some()))
            .or_else(|| base.cloned());
        let paired = valid.and_then(|valid| {
            let mut sites = self.sites.iter().filter_map(|it| it.site());
            let twin_lacks_site = sites.any(|it| invalid.sketch.has(it) && !valid.sketch.has(it));
            let (invalid, valid) = trim(self.trials, invalid.clone(), valid.sketch);
            let pair = self.trials.pair(self.sites[0].check.rule().id(), &invalid, &valid)?;
            let flaws = Flaws { other_rules: pair.also.len(), twin_lacks_site };
            Some((pair, flaws))
        });
        match (paired, &found.0) {
            (Some((_, flaws)), Ok((_, least))) if *least <= flaws => {}
            (Some(paired), _) => found.0 = Ok(paired),
            (None, Err(_)) => found.0 = Err(Lack::NoTwin),
            (None, Ok(_)) => {}
        }
        // A sentence that says the same is named whichever way the rule is broken.
        let is_alone =
            |pair: &Pair| pair.also.is_empty() || pair.also == pair.allowed && pair.also.len() == 1;
        found.0.as_ref().is_ok_and(|(pair, flaws)| is_alone(pair) && !flaws.twin_lacks_site)
    }
}
