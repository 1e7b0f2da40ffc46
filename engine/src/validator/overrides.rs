//! The severities that a selection sets, by a rule's id, a glob or a ruleset.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use crate::{Grade, Rule, Rulebook, SelectionError, Severity, limits};

/// By a rule's index, and by whether the clause is a hazard. `None` silences.
pub(super) struct Overrides(HashMap<(usize, bool), Option<Severity>>);

/// What one name stands for.
struct Named<'b> {
    rules: Vec<Rule<'b>>,
    only_hazards: bool,
    is_id: bool,
    severity: Option<Severity>,
}

impl Overrides {
    /// Where names overlap, an id wins, then the name that stands for the fewest rules, then the loudest severity.
    pub fn new(
        rulebook: &Rulebook,
        given: &BTreeMap<String, Option<Severity>>,
    ) -> Result<Self, SelectionError> {
        if given.keys().filter(|name| name.contains('*')).count() > limits::GLOBS {
            let most = limits::GLOBS;
            return Err(SelectionError::Malformed(format!("at most {most} globs may set severities")));
        }
        let (rulesets, mut all) = (LazyCell::new(|| rulebook.rulesets()), Vec::new());
        for (name, &severity) in given {
            let rules = rulebook.rules_like(name);
            all.push(if !rules.is_empty() {
                Named { rules, only_hazards: false, is_id: !name.contains('*'), severity }
            } else if let Some(set) = rulesets.iter().find(|set| set.name == *name) {
                Named { rules: set.rules(), only_hazards: set.has_only_hazards(), is_id: false, severity }
            } else {
                return Err(unknown(rulebook, name));
            });
        }
        all.sort_by_key(|named| {
            (named.is_id, Reverse(named.rules.len()), named.only_hazards, named.severity)
        });
        let mut overrides = HashMap::new();
        for Named { rules, only_hazards, severity, .. } in all {
            for rule in rules {
                overrides.insert((rule.index, true), severity);
                overrides.extend((!only_hazards).then_some(((rule.index, false), severity)));
            }
        }
        Ok(Self(overrides))
    }

    /// What is set for a clause of this rule, if anything is.
    pub fn get(&self, rule: u32, grade: Grade) -> Option<Option<Severity>> {
        self.0.get(&(rule as usize, grade.is_hazard())).copied()
    }
}

/// Suggests an id or a ruleset, or for a glob, others that match some rule.
fn unknown(rulebook: &Rulebook, name: &str) -> SelectionError {
    let ids = rulebook.rules().map(Rule::id);
    let known: Vec<String> = match name.split_once('*') {
        // The start of each id, up to the end of the word in which the glob's first `*` would stand.
        Some((head, _)) if !head.is_empty() => {
            let words = head.trim_end_matches('-').split('-').count();
            ids.map(|id| id.split_inclusive('-').take(words).chain(["*"]).collect()).collect()
        }
        Some(_) => ids.flat_map(|id| id.split('-')).map(|word| format!("*{word}*")).collect(),
        None => ids.map(str::to_owned).chain(rulebook.rulesets().into_iter().map(|set| set.name)).collect(),
    };
    SelectionError::unknown("rule", name, known.iter().map(String::as_str))
}
