//! Makes a module of a sketch, and finds the clauses that it breaks.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use spirule_engine::{Check, Origin, Rulebook, Selection, Severity, Strictness, Target, Validator};
use spirule_rules::examples;
use spirule_rules::scaffold::{self, Example};
use spirule_spirv::Module;

use super::hints::Hints;
use super::parts::Parts;
use super::sketch::{Sketch, target_named};
use crate::{Pair, Witness};

/// How many verdicts are kept. The rules of one instruction follow each other, and try many of the same sketches.
const REMEMBERED: usize = 20_000;

/// A sketch that has been tried.
#[derive(Clone)]
pub(super) struct Tried {
    pub sketch: Sketch,
    pub faults: Arc<[Fault]>,
    /// The amendments that excuse a fault which no other document does, by their numbers.
    pub needed: Vec<usize>,
}

/// The faults and the amendments of a [`Tried`].
type Verdict = (Arc<[Fault]>, Vec<usize>);

/// A broken clause.
#[derive(Clone)]
pub(super) struct Fault {
    pub rule: String,
    pub clause: u32,
    pub hints: Arc<Hints>,
    /// As a line of assembly.
    pub instruction: Option<String>,
    /// A bit for each operand that it reads.
    pub operands: u32,
}

/// How a module is validated, beside its target and flags.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Manner {
    strictness: Strictness,
    /// Whether each breach is reported, even if it follows from another.
    has_cascades: bool,
    allowed: Vec<String>,
    denied: Option<String>,
}

impl Manner {
    const STRICTEST: Self =
        Self { strictness: Strictness::Strict, has_cascades: true, allowed: Vec::new(), denied: None };
}

/// A validator, by its target, its flags and its manner.
type Validators = HashMap<(Target, Vec<String>, Manner), Option<Arc<Validator>>>;

pub(super) struct Trials<'b> {
    pub parts: Parts<'b>,
    rulebook: &'b Rulebook,
    selection: Selection,
    validators: Mutex<Validators>,
    hints: Mutex<HashMap<String, Arc<Hints>>>,
    /// By the sketch's text.
    verdicts: Mutex<HashMap<String, Option<Verdict>>>,
}

impl<'b> Trials<'b> {
    pub fn new(rulebook: &'b Rulebook, selection: &Selection) -> Self {
        let (validators, hints, verdicts) = Default::default();
        Self {
            parts: Parts::new(rulebook.grammar()),
            rulebook,
            selection: selection.clone(),
            validators,
            hints,
            verdicts,
        }
    }

    /// The one that the user asks for.
    pub fn target(&self) -> Option<Target> {
        self.selection.target
    }

    /// The sketch under the user's target, or else its own, or else the usual one.
    pub fn under_target(&self, sketch: Sketch, usual: Target) -> Sketch {
        let own = sketch.header.iter().find_map(|word| target_named(word));
        sketch.with_header(self.target().or(own).unwrap_or(usual).name(), |word| target_named(word).is_some())
    }

    fn expand(&self, sketch: &Sketch) -> Option<Example> {
        scaffold::expand(self.rulebook.grammar(), &self.parts.complete(sketch), Target::default()).ok()
    }

    /// Those that the scaffold gives it.
    pub fn capabilities(&self, sketch: &Sketch) -> Vec<String> {
        let text = self.expand(sketch).map(|it| it.text).unwrap_or_default();
        text.lines().filter_map(|line| line.strip_prefix("OpCapability ")).map(String::from).collect()
    }

    /// The user's editions, under the example's target and flags.
    fn validator(&self, example: &Example, manner: &Manner) -> Option<Arc<Validator>> {
        let make = || {
            let mut selection = examples::stated_selection(example).ok()?;
            selection.editions = self.selection.editions.clone();
            selection.as_of = self.selection.as_of.clone();
            selection.strictness = manner.strictness;
            selection.severities.extend(manner.allowed.iter().map(|id| (id.clone(), None)));
            selection.severities.extend(manner.denied.clone().map(|id| (id, Some(Severity::Error))));
            let selection = if manner.has_cascades { selection.with_cascades() } else { selection };
            Validator::new(self.rulebook, &selection).ok().map(Arc::new)
        };
        // One that names rules serves a single pair.
        if !manner.allowed.is_empty() || manner.denied.is_some() {
            return make();
        }
        let key = (example.target, example.flags.clone(), manner.clone());
        locked(&self.validators).entry(key).or_insert_with(make).clone()
    }

    fn hints(&self, rule: &str, source: impl FnOnce() -> String) -> Arc<Hints> {
        let mut known = locked(&self.hints);
        known
            .get(rule)
            .cloned()
            .unwrap_or_else(|| known.entry(rule.into()).or_insert(Hints::of(&source()).into()).clone())
    }

    /// `None` if the sketch does not assemble, or is for another target than the user's.
    pub fn run(&self, sketch: Sketch) -> Option<Tried> {
        let text = sketch.text();
        let known = locked(&self.verdicts).get(&text).cloned();
        let (faults, needed) = known.unwrap_or_else(|| {
            let verdict = self.judge(&sketch);
            let mut verdicts = locked(&self.verdicts);
            if verdicts.len() == REMEMBERED {
                verdicts.clear();
            }
            verdicts.insert(text, verdict.clone());
            verdict
        })?;
        Some(Tried { sketch, faults, needed })
    }

    fn judge(&self, sketch: &Sketch) -> Option<Verdict> {
        let example =
            self.expand(sketch).filter(|it| self.target().is_none_or(|target| target == it.target))?;
        let (bytes, validator) = (bytes_of(&example)?, self.validator(&example, &Manner::STRICTEST)?);
        // Only a whole validation gives constants the user's values.
        let is_specialized = example.flags.iter().any(|it| it.starts_with("--spec-constant"));
        let Some(module) = Module::decode(self.rulebook.grammar(), &bytes).ok().filter(|_| !is_specialized)
        else {
            let fault = validator.validate("", &bytes).diagnostics.pop().map(|it| Fault {
                rule: it.rule,
                clause: UNREADABLE,
                hints: Arc::default(),
                instruction: None,
                operands: u32::MAX,
            });
            return Some((fault.into_iter().collect(), Vec::new()));
        };
        let probe = validator.probe(&module)?;
        // A capability brings in each extension that defines it, and those say the same under two names.
        let is_declared = |it: &&Check| {
            let document = it.rule().document();
            document.origin() != Origin::Extension || example.text.contains(document.name())
        };
        let needed = probe.excused.iter().flat_map(|amendments| {
            let mut declared: Vec<_> = amendments.iter().filter(is_declared).collect();
            declared.dedup_by_key(|it| it.rule().document().name());
            let document = (declared.len() == 1).then(|| declared[0].rule().document().name());
            amendments
                .iter()
                .filter(move |it| Some(it.rule().document().name()) == document)
                .map(|it| it.number())
        });
        let faults = probe.broken.iter().map(|broken| {
            let rule = broken.check.rule();
            // Of the rule's checks in all editions, so that it does not matter which of them failed first.
            let sources = || rule.checks().map(|check| check.source()).collect::<Vec<_>>().join("\n");
            Fault {
                rule: rule.id().into(),
                clause: broken.clause,
                hints: self.hints(rule.id(), sources),
                instruction: broken.instruction.and_then(|at| example.text.lines().nth(at)).map(String::from),
                operands: broken.operands,
            }
        });
        Some((faults.collect(), needed.collect()))
    }

    pub fn witness(&self, sketch: &Sketch) -> Option<(Witness, Example)> {
        let example = self.expand(sketch)?;
        Some((
            Witness { sketch: sketch.text(), assembly: example.text.clone(), bytes: bytes_of(&example)? },
            example,
        ))
    }

    /// Validates the breaking module as a user would, to find the flags that make the rule an error.
    pub fn pair(&self, rule: &str, invalid: &Tried, valid: &Sketch) -> Option<Pair> {
        // A report leaves out a rule whose fault another has named. Then that one must be allowed.
        let others: BTreeSet<_> = invalid.faults.iter().map(|it| &it.rule).filter(|it| *it != rule).collect();
        let allowances = [Vec::new(), others.into_iter().cloned().collect()];
        let ((invalid, example), (valid, _)) = (self.witness(&invalid.sketch)?, self.witness(valid)?);
        let manner = |allowed: &Vec<String>, strictness, denied| Manner {
            strictness,
            has_cascades: false,
            allowed: allowed.clone(),
            denied,
        };
        let mildest_first = [Strictness::Default, Strictness::Strict, Strictness::Compat];
        let plain = allowances.iter().flat_map(|allowed| mildest_first.map(|it| manner(allowed, it, None)));
        let denying =
            allowances.iter().map(|allowed| manner(allowed, Strictness::Default, Some(rule.into())));
        let (manner, diagnostics, drawn) = plain.chain(denying).find_map(|manner| {
            let diagnostics = self.validator(&example, &manner)?.validate("", &invalid.bytes).diagnostics;
            let drawn =
                diagnostics.iter().position(|it| it.rule == rule && it.severity == Severity::Error)?;
            Some((manner, diagnostics, drawn))
        })?;
        let others = diagnostics.iter().map(|it| &it.rule).filter(|it| *it != rule);
        let also: BTreeSet<_> = others.chain(&manner.allowed).cloned().collect();
        Some(Pair {
            rule: rule.into(),
            opcode: diagnostics[drawn].instruction.as_ref().map(|it| it.opcode.clone()),
            target: example.target,
            strictness: manner.strictness,
            is_denied: manner.denied.is_some(),
            options: example.options().collect(),
            allowed: manner.allowed,
            also: also.into_iter().collect(),
            invalid,
            valid,
        })
    }
}

fn bytes_of(example: &Example) -> Option<Vec<u8>> {
    Some(example.words.as_ref()?.iter().flat_map(|word| word.to_le_bytes()).collect())
}

/// What these mutexes hold is whole between any two statements, so a panic elsewhere does not spoil it.
pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Stands for the clause of a module that does not decode.
pub(super) const UNREADABLE: u32 = u32::MAX;
