//! Makes a module of a sketch, and finds the clauses that it breaks.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use spirule_engine::{Rulebook, Selection, Severity, Strictness, Target, Validator};
use spirule_rules::examples;
use spirule_rules::scaffold::{self, Example};
use spirule_spirv::{Module, Version, assemble};

use super::hints::Hints;
use super::parts::Parts;
use super::sketch::{Line, Sketch, target_named};
use crate::{Pair, Witness};

/// A sketch that has been tried.
#[derive(Clone)]
pub(super) struct Tried {
    pub sketch: Sketch,
    pub faults: Vec<Fault>,
    /// The amendments without which it would have more, by their numbers.
    pub needed: Vec<usize>,
}

/// A broken clause.
#[derive(Clone)]
pub(super) struct Fault {
    pub rule: String,
    pub clause: u32,
    pub hints: Arc<Hints>,
    pub instruction: Option<Line>,
    /// A bit for each operand that it reads.
    pub operands: u32,
}

/// A validator, by its target and flags.
type Validators = HashMap<(Target, Vec<String>), Option<Arc<Validator>>>;

pub(super) struct Trials<'b> {
    pub parts: Parts<'b>,
    rulebook: &'b Rulebook,
    selection: Selection,
    validators: Mutex<Validators>,
    hints: Mutex<HashMap<String, Arc<Hints>>>,
}

impl<'b> Trials<'b> {
    pub fn new(rulebook: &'b Rulebook, selection: &Selection) -> Self {
        let (validators, hints) = Default::default();
        Self {
            parts: Parts::new(rulebook.grammar()),
            rulebook,
            selection: selection.clone(),
            validators,
            hints,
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

    /// The whole module, and its words. `None` if it does not assemble.
    fn module(&self, sketch: &Sketch) -> Option<(Example, Vec<u32>)> {
        let grammar = self.rulebook.grammar();
        let example =
            scaffold::expand(grammar, &self.parts.complete(sketch).to_string(), Target::default()).ok()?;
        let mut words =
            assemble(grammar, &example.text, Version::from_word(example.target.spirv_version())).ok()?.words;
        example.header_words.iter().for_each(|&(place, value)| words[place] = value);
        Some((example, words))
    }

    /// Those that the scaffold gives it.
    pub fn capabilities(&self, sketch: &Sketch) -> Vec<String> {
        let text = self.module(sketch).map(|(example, _)| example.text).unwrap_or_default();
        text.lines().filter_map(|line| line.strip_prefix("OpCapability ")).map(String::from).collect()
    }

    /// The user's editions, under the example's target and flags.
    fn validator(&self, example: &Example, edit: impl FnOnce(Selection) -> Selection) -> Option<Validator> {
        let mut selection = examples::stated_selection(example).ok()?;
        (selection.editions, selection.as_of) =
            (self.selection.editions.clone(), self.selection.as_of.clone());
        Validator::new(self.rulebook, &edit(selection)).ok()
    }

    fn hints(&self, rule: &str, source: impl FnOnce() -> String) -> Arc<Hints> {
        let mut known = self.hints.lock().unwrap_or_else(PoisonError::into_inner);
        known
            .get(rule)
            .cloned()
            .unwrap_or_else(|| known.entry(rule.into()).or_insert(Hints::of(&source()).into()).clone())
    }

    pub fn run(&self, sketch: Sketch) -> Option<Tried> {
        let (example, words) =
            self.module(&sketch).filter(|it| self.target().is_none_or(|target| target == it.0.target))?;
        let strictest = |mut selection: Selection| {
            selection.strictness = Strictness::Strict;
            selection.with_cascades()
        };
        let validator = {
            let mut known = self.validators.lock().unwrap_or_else(PoisonError::into_inner);
            let made = || self.validator(&example, strictest).map(Arc::new);
            known.entry((example.target, example.flags.clone())).or_insert_with(made).clone()?
        };
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let module = Module::decode(self.rulebook.grammar(), &bytes).ok();
        // Only a whole validation gives constants the user's values.
        let Some(module) =
            module.filter(|_| !example.flags.iter().any(|it| it.starts_with("--spec-constant")))
        else {
            let Some(rule) = validator.validate("", &bytes).diagnostics.pop().map(|it| it.rule) else {
                return Some(Tried { sketch, faults: Vec::new(), needed: Vec::new() });
            };
            let fault = Fault {
                rule,
                clause: UNREADABLE,
                hints: Arc::default(),
                instruction: None,
                operands: u32::MAX,
            };
            return Some(Tried { sketch, faults: vec![fault], needed: Vec::new() });
        };
        let probe = validator.probe(&module)?;
        let needed = probe.needed.iter().map(|it| it.number()).collect();
        let faults = probe.broken.into_iter().map(|broken| {
            let rule = broken.check.rule();
            // Of the rule's checks in all editions, so that it does not matter which of them failed first.
            let sources = || rule.checks().map(|check| check.source()).collect::<Vec<_>>().join("\n");
            Fault {
                rule: rule.id().into(),
                clause: broken.clause,
                hints: self.hints(rule.id(), sources),
                instruction: broken
                    .instruction
                    .and_then(|at| Line::parse_all(example.text.lines().nth(at)?).pop()),
                operands: broken.operands,
            }
        });
        Some(Tried { sketch, faults: faults.collect(), needed })
    }

    pub fn witness(&self, sketch: &Sketch) -> Option<(Witness, Example)> {
        let (example, words) = self.module(sketch)?;
        let bytes = words.into_iter().flat_map(u32::to_le_bytes).collect();
        Some((Witness { sketch: sketch.to_string(), assembly: example.text.clone(), bytes }, example))
    }

    /// Validates the breaking module as a user would, to find the flags that make the rule an error.
    pub fn pair(&self, rule: &str, invalid: &Tried, valid: &Sketch) -> Option<Pair> {
        // A report leaves out a rule whose fault another has named. Then that one must be allowed.
        let others: BTreeSet<_> =
            invalid.faults.iter().map(|it| it.rule.clone()).filter(|it| it != rule).collect();
        let ((invalid, example), (valid, _)) = (self.witness(&invalid.sketch)?, self.witness(valid)?);
        let mildest_first = [Strictness::Default, Strictness::Strict, Strictness::Compat];
        let allowances = [BTreeSet::new(), others];
        let plain = allowances.iter().flat_map(|allowed| mildest_first.map(|it| (allowed, it, false)));
        let denying = allowances.iter().map(|allowed| (allowed, Strictness::Default, true));
        let ((allowed, strictness, is_denied), diagnostics, drawn) =
            plain.chain(denying).find_map(|way| {
                let (allowed, strictness, is_denied) = way;
                let validator = self.validator(&example, |mut selection| {
                    selection.strictness = strictness;
                    selection.severities.extend(allowed.iter().map(|id| (id.clone(), None)));
                    selection.severities.extend(is_denied.then(|| (rule.into(), Some(Severity::Error))));
                    selection
                });
                let diagnostics = validator?.validate("", &invalid.bytes).diagnostics;
                let drawn =
                    diagnostics.iter().position(|it| it.rule == rule && it.severity == Severity::Error)?;
                Some((way, diagnostics, drawn))
            })?;
        let also: BTreeSet<_> =
            diagnostics.iter().map(|it| &it.rule).filter(|it| *it != rule).chain(allowed).cloned().collect();
        Some(Pair {
            rule: rule.into(),
            opcode: diagnostics[drawn].instruction.as_ref().map(|it| it.opcode.clone()),
            target: example.target,
            strictness,
            is_denied,
            options: example.options().collect(),
            allowed: allowed.iter().cloned().collect(),
            also: also.into_iter().collect(),
            invalid,
            valid,
        })
    }
}

/// Stands for the clause of a module that does not decode.
pub(super) const UNREADABLE: u32 = u32::MAX;
