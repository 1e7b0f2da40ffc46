//! Edits a sketch until it breaks one clause and nothing else, or nothing at all.

use std::collections::HashSet;

use spirule_engine::{Check, Clause};

use super::hints::Hints;
use super::moves::Moves;
use super::sketch::{Line, Sketch, target_named};
use super::trial::{Fault, Trials, Tried, UNREADABLE};

/// How many sketches each step may try. They bound the time, and so decide what is found.
const TO_REPAIR: usize = 450;
const TO_ISOLATE: usize = 80;
const TO_BREAK: usize = 250;
/// How many edits are followed by a second one, and how many of those each gets.
const DETOURS: (usize, usize) = (8, 40);

/// What a search looks for, with the words that guide it.
#[derive(Clone, Copy)]
pub(super) struct Goal<'a> {
    pub aim: Aim<'a>,
    pub hints: &'a Hints,
}

#[derive(Clone, Copy)]
pub(super) enum Aim<'a> {
    Breaking(Clause<'a>),
    /// A module that would be invalid without this amendment.
    Needing(Check<'a>),
}

impl<'a> Goal<'a> {
    /// Whether the fault is of the rule to break.
    fn wants(self, fault: &Fault) -> bool {
        matches!(self.aim, Aim::Breaking(clause) if clause.check.rule().id() == fault.rule)
    }

    /// The instruction or enumerant that it is best shown on.
    fn site(self) -> Option<&'a str> {
        if let Aim::Breaking(clause) = self.aim { clause.site() } else { None }
    }

    pub fn is_met(self, tried: &Tried) -> bool {
        match self.aim {
            Aim::Breaking(clause) => tried
                .faults
                .iter()
                .any(|it| [clause.number, UNREADABLE].contains(&it.clause) && self.wants(it)),
            Aim::Needing(amendment) => tried.needed.contains(&amendment.number()),
        }
    }
}

/// How far a sketch is from breaking nothing but the goal. A check stops at its first false clause, so a later one is nearer.
pub(super) fn distance(tried: &Tried, goal: Option<Goal>) -> u32 {
    let others = tried.faults.iter().filter(|fault| goal.is_none_or(|goal| !goal.wants(fault)));
    let weight = |fault: &Fault| match fault.clause {
        UNREADABLE => 1000,
        native if native >> 31 == 1 => 30,
        clause => 20 - (clause & 0xff).min(8),
    };
    others.map(weight).sum()
}

/// Mends all but the goal, as far as it can.
pub(super) fn isolate(trials: &Trials, start: Tried, goal: Goal) -> Tried {
    let tries = if matches!(goal.aim, Aim::Needing(_)) { TO_REPAIR } else { TO_ISOLATE };
    repair(trials, start, Some(goal), tries, &|_| true)
}

/// Mends a skeleton without losing these instructions and enumerants, or an optional operand.
pub(super) fn validate(trials: &Trials, start: Tried, kept: &[String]) -> Tried {
    let length = |sketch: &Sketch| {
        sketch
            .lines
            .iter()
            .find(|it| it.result.as_deref() == Some("%r") || kept.first() == Some(&it.opcode))
            .map(|it| it.operands.len())
    };
    let least = length(&start.sketch);
    repair(trials, start, None, TO_REPAIR, &|sketch| {
        kept.iter().all(|name| sketch.has(name)) && length(sketch) >= least
    })
}

/// A valid sketch with the same flags. It keeps all the instructions if it can, since a verifier may lack one.
/// With `has_other`, the caller has a twin that is only farther.
pub(super) fn twin(trials: &Trials, invalid: &Tried, goal: Goal, has_other: bool) -> Option<Tried> {
    let has_flags = |sketch: &Sketch| sketch.flags().eq(invalid.sketch.flags());
    let has_all = |sketch: &Sketch| {
        has_flags(sketch)
            && invalid
                .sketch
                .lines
                .iter()
                .map(|line| &line.opcode[..])
                .chain(goal.site())
                .all(|name| sketch.has(name) || !invalid.sketch.has(name))
    };
    let mended = |tries, is_allowed| {
        Some(repair(trials, invalid.clone(), None, tries, is_allowed)).filter(|it| it.faults.is_empty())
    };
    // Where more than the goal is broken, a twin without the instruction would say nothing about the goal.
    let is_alone = distance(invalid, Some(goal)) == 0;
    let whole = mended(if is_alone || has_other { TO_ISOLATE } else { TO_REPAIR }, &has_all);
    whole.or_else(|| mended(TO_REPAIR * usize::from(is_alone && !has_other), &has_flags))
}

/// Takes from both sketches each capability that neither needs. The scaffold picks the first that would do.
pub(super) fn trim(trials: &Trials, mut invalid: Tried, mut valid: Sketch) -> (Tried, Sketch) {
    let rules = |tried: &Tried| tried.faults.iter().map(|it| it.rule.clone()).collect::<Vec<_>>();
    let capabilities = trials.capabilities(&invalid.sketch);
    for name in capabilities.iter().skip(1).filter(|_| capabilities.len() > 2) {
        let without = |sketch: &Sketch| {
            trials.run(sketch.with_header(&format!("-{name}"), |word| word.get(1..) == Some(name)))
        };
        if let Some(twin) = without(&valid).filter(|it| it.faults.is_empty())
            && let Some(broken) = without(&invalid.sketch).filter(|it| rules(it) == rules(&invalid))
        {
            (invalid, valid) = (broken, twin.sketch);
        }
    }
    (invalid, valid)
}

/// The nearest allowed sketch that was found in so many tries. With a goal, it still meets that.
fn repair(
    trials: &Trials,
    start: Tried,
    goal: Option<Goal>,
    mut left: usize,
    is_allowed: &dyn Fn(&Sketch) -> bool,
) -> Tried {
    let mut seen = HashSet::from([start.sketch.text()]);
    let (mut best, mut open) = (start.clone(), vec![start]);
    while let Some(at) = (0..open.len()).min_by_key(|&at| distance(&open[at], goal)) {
        let current = open.remove(at);
        let here = distance(&current, goal);
        if here < distance(&best, goal) {
            best = current.clone();
        }
        let Some(fault) = current.faults.iter().find(|it| goal.is_none_or(|goal| !goal.wants(it))) else {
            break;
        };
        let moves =
            Moves { parts: &trials.parts, sketch: &current.sketch, hints: &fault.hints, breaks: false };
        let mut mended = 0;
        for sketch in moves
            .all(&blamed(trials, &current.sketch, fault))
            .filter(|it| is_allowed(it) && seen.insert(it.text()))
        {
            let Some(rest) = left.checked_sub(1) else { return best };
            left = rest;
            let Some(next) = trials.run(sketch).filter(|it| goal.is_none_or(|goal| goal.is_met(it))) else {
                continue;
            };
            let there = distance(&next, goal);
            // Mending one fault may bring out the next.
            let is_mended = next.faults.iter().all(|it| it.rule != fault.rule) && there <= here + 40;
            if there < here || is_mended {
                mended += 1;
                open.push(next);
            }
            if there < here || mended >= 8 {
                break;
            }
        }
    }
    best
}

/// Edits a valid sketch to meet the goal, and to break as little else as it can.
pub(super) fn breach(trials: &Trials, valid: &Tried, goal: Goal) -> Option<Tried> {
    let (mut seen, mut detours) = (HashSet::from([valid.sketch.text()]), Vec::new());
    let mut step = |from: &Sketch, tries: usize, detours: &mut Vec<Tried>| {
        let moves = Moves { parts: &trials.parts, sketch: from, hints: goal.hints, breaks: true };
        let (mut found, mut since) = (None::<Tried>, 0);
        for sketch in
            moves.all(&named(trials, from, goal.hints)).filter(|it| seen.insert(it.text())).take(tries)
        {
            let Some(next) = trials.run(sketch) else { continue };
            if !goal.is_met(&next) {
                detours.push(next);
            } else if found
                .as_ref()
                .is_none_or(|best| distance(&next, Some(goal)) < distance(best, Some(goal)))
            {
                found = Some(next);
            }
            since += usize::from(found.is_some());
            if found.as_ref().is_some_and(|it| distance(it, Some(goal)) == 0) || since > 30 {
                break;
            }
        }
        found
    };
    let direct = step(&valid.sketch, TO_BREAK, &mut detours);
    // A guard may need one edit, and its clause another. The check's words say which edits to go on from.
    let news = |tried: &Tried| {
        let (old, new) = (valid.sketch.text(), tried.sketch.text());
        let words = new.split([' ', ';', '|', '+', '_', ':']).filter(|word| !old.contains(word));
        let grows = tried
            .sketch
            .lines
            .iter()
            .zip(&valid.sketch.lines)
            .any(|(new, old)| new.operands.len() > old.operands.len());
        words
            .map(|word| {
                if goal.hints.has(word) || target_named(word).is_some() && goal.hints.has("version") {
                    8
                } else {
                    goal.hints.fit(word).max(0)
                }
            })
            .max()
            .unwrap_or(0)
            .max(8 * i32::from(grows))
    };
    let found = direct.or_else(|| {
        detours.sort_by_cached_key(|it| (-news(it), distance(it, None)));
        detours.iter().take(DETOURS.0).find_map(|it| step(&it.sketch, DETOURS.1, &mut Vec::new()))
    })?;
    Some(isolate(trials, found, goal))
}

/// An operand's line and its place, with its name and its slot where the grammar has them.
type Operand<'a> = ((usize, usize), Option<(&'a str, usize)>);

fn operands<'a>(trials: &'a Trials, sketch: &Sketch) -> Vec<Operand<'a>> {
    let of_line = |(index, line): (usize, &Line)| {
        let (places, is_extended) = (trials.parts.places(line).0, line.opcode == "OpExtInst");
        let editable = (0..line.operands.len()).filter(move |at| !is_extended || ![1, 2].contains(at));
        editable.map(move |at| {
            ((index, at), places.get(at).copied().flatten().map(|it| (it.spec.name(), it.slot)))
        })
    };
    sketch.lines.iter().enumerate().flat_map(of_line).collect()
}

/// The operands that a check names, or else all.
fn named(trials: &Trials, sketch: &Sketch, hints: &Hints) -> Vec<(usize, usize)> {
    let all = operands(trials, sketch);
    let named: Vec<_> =
        all.iter().filter(|it| it.1.is_some_and(|(name, _)| hints.has(name))).map(|it| it.0).collect();
    let is_enough =
        !named.is_empty() && !["Target", "Variable", "DataType", "entries"].iter().any(|it| hints.has(it));
    if is_enough { named } else { all.into_iter().map(|it| it.0).collect() }
}

/// The operands that a fault is about: those that its clause reads, or those that bring its instruction in.
fn blamed(trials: &Trials, sketch: &Sketch, fault: &Fault) -> Vec<(usize, usize)> {
    let all = operands(trials, sketch);
    let Some(instruction) = fault.instruction.as_ref().and_then(|it| Line::parse_all(it).pop()) else {
        return all.into_iter().map(|it| it.0).collect();
    };
    let own = sketch.lines.iter().position(|line| *line == instruction);
    let is_read = |slot: usize| {
        fault.operands.checked_shr(slot as u32).is_none_or(|bits| bits & 1 == 1) || fault.operands == 0
    };
    let reads: Vec<_> = all
        .iter()
        .filter(|it| Some(it.0.0) == own && it.1.is_none_or(|it| is_read(it.1)))
        .map(|it| it.0)
        .collect();
    let word = |&(line, at): &(usize, usize)| &sketch.lines[line].operands[at];
    let is_related = |at: &(usize, usize)| match (own, &instruction.result) {
        // The operands of the lines that define what it reads.
        (Some(_), _) => reads.iter().any(|read| sketch.lines[at.0].result.as_ref() == Some(word(read))),
        (None, Some(result)) => {
            word(at).contains(&result[1..])
                || instruction.operands.iter().any(|it| it.starts_with('%') && word(at).contains(&it[1..]))
        }
        (None, None) => false,
    };
    let related = all.iter().map(|it| it.0).filter(is_related);
    let blamed: Vec<_> = reads.iter().copied().chain(related).collect();
    if blamed.is_empty() { all.into_iter().map(|it| it.0).collect() } else { blamed }
}
