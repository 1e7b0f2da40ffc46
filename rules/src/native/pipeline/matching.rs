//! Matches the user-defined inputs of a stage with the outputs of the stage before.

use std::collections::BTreeMap;

use spirule_engine::{Native, PipelineFindings};
use spirule_spirv::operands::*;
use spirule_spirv::{TypeFlags, Version, decoration, storage_class};

use super::stage::Stage;
use super::varyings::{COMPARED, Part, Varying, Word};
use crate::native::{clause, enumerant, part_name};

/// A part, with the variable that holds it.
type Side<'v> = (&'v Varying, &'v Part);

/// How an input fails to match, the worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    NoOutput,
    /// They differ in `Patch` or `PerPrimitiveEXT`.
    Decoration(u32),
    ComponentType,
    /// Each word has its like, but the types around the words differ.
    Declaration,
    Members,
    LongerVector,
    NeverWritten,
    Invariant,
}

struct Mismatch<'v> {
    fault: Fault,
    word: Word,
    input: Side<'v>,
    /// For `NoOutput`, the one that gives the input its first word.
    output: Option<Side<'v>>,
}

struct Matcher<'v> {
    before: &'v Stage<'v>,
    stage: &'v Stage<'v>,
    /// A word has several outputs where they go to different streams, or only one is per patch.
    outputs: BTreeMap<Word, Vec<Side<'v>>>,
    /// The first location of an output whose size the application may still change.
    unsettled_from: Option<u64>,
}

pub(super) fn check(before: &Stage, stage: &Stage, findings: &mut PipelineFindings) -> Option<()> {
    let mut written = before.declared_in(storage_class::Output);
    written.extend(
        before.declared_in(storage_class::Input).into_iter().filter(|&id| is_passed_through(before, id)),
    );
    let outputs = Varying::all(before, written)?;
    let inputs = Varying::all(stage, stage.declared_in(storage_class::Input))?;
    let unsettled =
        outputs.iter().filter(|output| output.awaits_specialization).flat_map(|output| &output.parts);
    let unsettled_from = unsettled.map(|part| part.start.location).min();
    let mut matcher = Matcher { before, stage, outputs: BTreeMap::new(), unsettled_from };
    for output in &outputs {
        for part in &output.parts {
            part.words().for_each(|word| matcher.outputs.entry(word).or_default().push((output, part)));
        }
    }
    for input in &inputs {
        // A member that is out of place moves all those after it. So each kind of fault is reported once, and an
        // input with a wrong word has no other faults.
        let mut mismatches: Vec<_> =
            input.parts.iter().filter_map(|part| matcher.mismatch((input, part))).collect();
        mismatches.sort_by_key(|mismatch| mismatch.fault);
        mismatches.dedup_by_key(|mismatch| mismatch.fault);
        if mismatches.first().is_some_and(|worst| worst.fault <= Fault::ComponentType) {
            mismatches.truncate(1);
        }
        for mismatch in &mismatches {
            matcher.report(findings, mismatch);
        }
    }
    Some(())
}

/// Whether a geometry stage hands this input on without code.
pub(super) fn is_passed_through(stage: &Stage, input: u32) -> bool {
    stage.has_decoration(input, decoration::PassthroughNV)
}

/// Whether an output has a value although no instruction stores one.
pub(super) fn has_value_without_code(stage: &Stage, output: u32) -> bool {
    stage.definition(output).word(OpVariable::Initializer) != 0 || is_passed_through(stage, output)
}

impl<'v> Matcher<'v> {
    /// The worst fault of one part.
    fn mismatch(&self, input: Side<'v>) -> Option<Mismatch<'v>> {
        let mut worst: Option<Mismatch> = None;
        for word in input.1.words() {
            let candidates = self.outputs.get(&word).map_or(&[][..], Vec::as_slice);
            self.stage.context.spend(candidates.len())?;
            let compared = candidates.iter().map(|&output| (self.compare(input, output), output));
            let (fault, output) = match compared.max_by_key(|(fault, _)| (fault.is_none(), *fault)) {
                Some((None, _)) => continue,
                Some((Some(fault), output)) => (fault, Some(output)),
                None => (Fault::NoOutput, self.outputs.get(&input.1.start).map(|outputs| outputs[0])),
            };
            if worst.as_ref().is_none_or(|worst| fault < worst.fault) {
                worst = Some(Mismatch { fault, word, input, output });
            }
        }
        worst
    }

    /// Compares two parts that share a word.
    fn compare(&self, (input, read): Side, (output, written): Side) -> Option<Fault> {
        let Self { before, stage, .. } = self;
        let mut differing = (0..COMPARED.len()).filter(|&at| read.decorations[at] != written.decorations[at]);
        let differing = differing.next().map(|at| COMPARED[at]);
        let (read_type, written_type) =
            (stage.context.facts.ty(read.ty), before.context.facts.ty(written.ty));
        let is_longer_vector = read_type.is(TypeFlags::VECTOR)
            && written_type.is(TypeFlags::VECTOR)
            && written_type.count() > read_type.count();
        let is_read = read
            .member
            .map_or(!input.accesses.is_empty(), |member| input.accesses.members.contains_key(&member));
        let is_written =
            output.accesses.may_touch(written.member) || has_value_without_code(before, output.variable);
        Some(match differing {
            Some(decoration) if decoration != decoration::Invariant => Fault::Decoration(decoration),
            _ if stage.type_number(read.scalar) != before.type_number(written.scalar) => Fault::ComponentType,
            _ if read.start != written.start => Fault::Declaration,
            _ if stage.type_number(read.ty) != before.type_number(written.ty) && !is_longer_vector => {
                Fault::Declaration
            }
            _ if input.holds_structure
                && output.holds_structure
                && input.parts.len() != output.parts.len() =>
            {
                Fault::Members
            }
            _ if is_longer_vector && self.longer_vector_clause().is_some() => Fault::LongerVector,
            _ if is_read && !is_written => Fault::NeverWritten,
            Some(_) => Fault::Invariant,
            None => return None,
        })
    }

    /// Every device of Vulkan 1.3 has maintenance4. Before that, only a profile says whether one does.
    fn longer_vector_clause(&self) -> Option<Native> {
        let context = self.stage.context;
        let is_core = Version::from_word(context.target.client_version()) >= Version::new(1, 3);
        match context.profile.and_then(|profile| profile.feature("maintenance4")) {
            Some(false) => Some(clause::vectors_alike_on_device),
            None if !is_core => Some(clause::vectors_alike),
            _ => None,
        }
    }

    /// Whether other values of the specialization constants might mend it.
    fn rests_on_defaults(&self, &Mismatch { fault, word, input: (input, _), output }: &Mismatch) -> bool {
        let has_moved = |varying: &Varying| {
            varying.awaits_specialization && varying.parts[0].start.location != word.location
        };
        match fault {
            Fault::NoOutput => {
                has_moved(input) || self.unsettled_from.is_some_and(|start| start < word.location)
            }
            Fault::ComponentType => has_moved(input) || output.is_some_and(|(output, _)| has_moved(output)),
            Fault::Declaration | Fault::Members => {
                input.awaits_specialization || output.is_some_and(|it| it.0.awaits_specialization)
            }
            _ => false,
        }
    }

    fn report(&self, findings: &mut PipelineFindings, mismatch: &Mismatch) -> Option<()> {
        let Self { before, stage, .. } = self;
        // Vulkan 1.3.239 has only the general sentence for two of these.
        let or_general = |clause| if findings.is_stated(clause) { clause } else { clause::inputs_matched };
        let clause = match mismatch.fault {
            Fault::NoOutput => or_general(clause::input_words_declared),
            Fault::Decoration(_) => or_general(clause::decorations_alike),
            Fault::ComponentType => clause::components_alike,
            Fault::Declaration | Fault::Members => clause::inputs_declared_alike,
            Fault::LongerVector => self.longer_vector_clause()?,
            Fault::NeverWritten => clause::inputs_written,
            Fault::Invariant => clause::invariance_alike,
        };
        let (at, rests_on_defaults) =
            (stage.definition(mismatch.input.0.variable), self.rests_on_defaults(mismatch));
        let reported = findings
            .report_unsettled(stage.module, clause, Some(at), rests_on_defaults, || self.message(mismatch));
        match mismatch.output {
            Some((output, part)) => {
                let says = format!("declares {} at {}", before.context.describe(part.ty), place(part.start));
                before.show_at(reported, before.definition(output.variable), &says);
            }
            None => before.show(reported),
        }
        Some(())
    }

    fn message(&self, &Mismatch { fault, word, input: (input, read), output }: &Mismatch) -> String {
        let Self { before, stage, .. } = self;
        // Where an output starts with the input and is too short, the two types say it best.
        let output = output.filter(|(_, written)| fault != Fault::NoOutput || written.start == read.start);
        let word = if fault == Fault::NoOutput && output.is_some() { read.start } else { word };
        let (name, at) = (part_name(stage.context, input.variable, read.member), place(word));
        let Some((output, written)) = output else {
            return format!("{stage} reads {name} from {at}, but {before} has no output there");
        };
        let only_one_has = |decoration| {
            let input_has = COMPARED.iter().zip(read.decorations).any(|(&its, has)| its == decoration && has);
            let (with, without) = if input_has { (stage, before) } else { (before, stage) };
            format!(
                "{at} is {} in {with}, but not in {without}",
                enumerant(stage.context, "Decoration", decoration)
            )
        };
        match fault {
            Fault::Decoration(decoration) => only_one_has(decoration),
            Fault::Invariant => only_one_has(decoration::Invariant),
            Fault::NeverWritten => format!("{stage} reads {name} from {at}, but {before} never writes it"),
            Fault::Members => {
                let ([input_name, output_name], at) = (
                    [(stage, input), (before, output)].map(|(stage, it)| stage.context.name(it.variable)),
                    word.location,
                );
                format!(
                    "{input_name} in {stage} and {output_name} in {before} share location {at}, but do not have the same members"
                )
            }
            Fault::Declaration if read.start != written.start => {
                format!(
                    "{stage} reads {name} from {}, but the output of {before} starts at {}",
                    place(read.start),
                    place(written.start)
                )
            }
            _ => {
                let (read, written) = (stage.context.describe(read.ty), before.context.describe(written.ty));
                let needs =
                    if fault == Fault::LongerVector { ", which needs the feature maintenance4" } else { "" };
                format!("{stage} reads {at} as {read}, but {before} writes {written} there{needs}")
            }
        }
    }
}

fn place(Word { location, component }: Word) -> String {
    match component {
        0 => format!("location {location}"),
        _ => format!("component {component} of location {location}"),
    }
}
