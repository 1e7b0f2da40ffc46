//! Which modules are validated together, and how their reports come back into the modules' order.

use std::collections::{BTreeMap, BTreeSet};

use spirule_rules::{Diagnostic, ProfileFit, Report, Severity, limits};

use crate::{Choices, stage_names};

/// One validation: of a module by itself, or of a pipeline.
#[derive(Debug, Clone)]
pub struct Round {
    pub members: Vec<Member>,
    pub is_pipeline: bool,
}

#[derive(Debug, Clone)]
pub struct Member {
    /// Its place among the modules of the run.
    pub module: usize,
    /// The names of the entry points that are stages. With none, all are.
    pub entry_points: Vec<String>,
}

impl Round {
    fn of(modules: impl IntoIterator<Item = usize>, is_pipeline: bool) -> Self {
        let members = modules.into_iter().map(|module| Member { module, entry_points: Vec::new() });
        Self { members: members.collect(), is_pipeline }
    }

    /// The rounds for modules with these names, by their first modules. `declared` are pipelines that a project
    /// lists. Their modules are not also grouped by name.
    pub fn schedule(names: &[impl AsRef<str>], choices: &Choices, declared: Vec<Self>) -> Vec<Self> {
        if choices.get("pipeline").is_some() {
            return vec![Self::of(0..names.len(), true)];
        }
        let outside = |rounds: &[Self]| {
            let taken: BTreeSet<_> =
                rounds.iter().flat_map(|round| &round.members).map(|it| it.module).collect();
            (0..names.len()).filter(move |module| !taken.contains(module))
        };
        let mut rounds = declared;
        if choices.get("pipelines").is_some() {
            let named = stage_names::pipelines(outside(&rounds).map(|at| (at, names[at].as_ref())));
            rounds.extend(named.into_iter().map(|modules| Self::of(modules, true)));
        }
        let alone: Vec<_> = outside(&rounds).collect();
        rounds.extend(alone.into_iter().map(|module| Self::of([module], false)));
        rounds.sort_by_key(|round| round.members.iter().map(|member| member.module).min());
        rounds
    }
}

/// Gives each module one report, however many pipelines it is in.
pub struct Collector<E> {
    /// By module.
    rounds_left: Vec<usize>,
    waiting: BTreeMap<usize, Result<Report, E>>,
    next: usize,
    max_diagnostics: usize,
}

impl<E> Collector<E> {
    pub fn new(modules: usize, rounds: &[Round], choices: &Choices) -> Self {
        let mut rounds_left = vec![0; modules];
        rounds.iter().flat_map(|round| &round.members).for_each(|member| rounds_left[member.module] += 1);
        let max_diagnostics =
            choices.get("max-diagnostics").and_then(|most| most.parse().ok()).unwrap_or(limits::DIAGNOSTICS);
        Self { rounds_left, waiting: BTreeMap::new(), next: 0, max_diagnostics }
    }

    /// Takes a result for each member of a round, and hands `take` those of the modules whose turn has come.
    pub fn add(
        &mut self,
        round: &Round,
        results: Vec<Result<Report, E>>,
        mut take: impl FnMut(usize, Result<Report, E>),
    ) {
        for (&Member { module, .. }, result) in round.members.iter().zip(results) {
            let result = match self.waiting.remove(&module) {
                Some(earlier) => earlier.and_then(|earlier| Ok(self.joined(earlier, result?))),
                None => result,
            };
            self.waiting.insert(module, result);
            self.rounds_left[module] -= 1;
        }
        while self.rounds_left.get(self.next) == Some(&0)
            && let Some(result) = self.waiting.remove(&self.next)
        {
            take(self.next, result);
            self.next += 1;
        }
    }

    /// A module's own faults are in both reports, and stay once.
    fn joined(&self, mut report: Report, other: Report) -> Report {
        let index = |it: &Diagnostic| it.instruction.as_ref().map(|place| place.index);
        let key = |it: &Diagnostic| {
            let notes: Vec<_> =
                it.notes.iter().map(|note| (note.module.clone(), note.instruction.index)).collect();
            (index(it), it.rule.clone(), it.message.clone(), notes)
        };
        let known: BTreeSet<_> = report.diagnostics.iter().map(key).collect();
        report.diagnostics.extend(other.diagnostics.into_iter().filter(|it| !known.contains(&key(it))));
        report.valid &= other.valid;
        ProfileFit::join(&mut report.profiles, other.profiles);
        report.omitted =
            report.omitted.max(other.omitted) + report.diagnostics.len().saturating_sub(self.max_diagnostics);
        report.diagnostics.sort_by_key(|it| it.severity != Severity::Error);
        report.diagnostics.truncate(self.max_diagnostics);
        report.diagnostics.sort_by_key(index);
        report
    }
}
