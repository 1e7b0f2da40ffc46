//! What the code does with each image and sampler, which decides the formats and samplers that suit it.

use std::collections::{BTreeSet, HashMap};

use spirule_spirv::operands::*;
use spirule_spirv::{Facts, Instruction, TypeFlags, op};

/// How many steps the tracing may take for each instruction of the module.
const STEPS: usize = 64;

#[derive(Clone, Default)]
pub(crate) struct Uses {
    /// Sampled with a depth comparison.
    pub is_compared: bool,
    pub is_read: bool,
    pub is_written: bool,
    /// Written with fewer than four components.
    pub is_written_narrowly: bool,
    pub has_atomics: bool,
    /// The set and binding of each separate sampler that it is combined with.
    pub samplers: BTreeSet<(u32, u32)>,
}

impl Uses {
    pub fn merge(&mut self, other: Self) {
        self.is_compared |= other.is_compared;
        self.is_read |= other.is_read;
        self.is_written |= other.is_written;
        self.is_written_narrowly |= other.is_written_narrowly;
        self.has_atomics |= other.has_atomics;
        self.samplers.extend(other.samplers);
    }
}

/// By variable, for the code of these functions.
pub(super) fn of_variables(facts: &Facts, functions: &BTreeSet<u32>) -> HashMap<u32, Uses> {
    let mut tracer = Tracer { facts, steps_left: facts.module().instruction_count() * STEPS };
    let mut found = HashMap::<_, Uses>::new();
    let bodies = functions.iter().map(|&function| facts.functions()[function as usize].instructions.clone());
    for instruction in bodies.flat_map(|body| facts.module().instructions_in(body)) {
        let mut uses = Uses::default();
        let image = match (instruction.opcode(), instruction.words_after_result()) {
            (op::ImageWrite, &[image, _, texel, ..]) => {
                uses.is_written = true;
                uses.is_written_narrowly =
                    !facts.ty(texel).is(TypeFlags::VECTOR) || facts.ty(texel).count() < Some(4);
                image
            }
            (op::ImageRead | op::ImageSparseRead, &[image, ..]) => {
                uses.is_read = true;
                image
            }
            (op::ImageTexelPointer, &[image, ..]) | (op::UntypedImageTexelPointerEXT, &[_, image, ..]) => {
                uses.has_atomics = true;
                image
            }
            (op::SampledImage, &[image, sampler]) => {
                uses.samplers
                    .extend(tracer.variables(sampler).into_iter().filter_map(|it| binding(facts, it)));
                image
            }
            (_, &[image, ..]) if instruction.name().contains("Dref") => {
                uses.is_compared = true;
                image
            }
            _ => continue,
        };
        for variable in tracer.variables(image) {
            found.entry(variable).or_default().merge(uses.clone());
        }
    }
    found
}

/// A variable's set and binding.
pub(super) fn binding(facts: &Facts, variable: u32) -> Option<(u32, u32)> {
    let value = |by| facts.decoration_value(variable, None, by);
    value(spirule_spirv::decoration::DescriptorSet).zip(value(spirule_spirv::decoration::Binding))
}

struct Tracer<'f> {
    facts: &'f Facts<'f>,
    steps_left: usize,
}

impl Tracer<'_> {
    /// The global variables that an image, a sampler or a pointer to one may come from.
    fn variables(&mut self, id: u32) -> Vec<u32> {
        let facts = self.facts;
        let is_handle = |&id: &u32| {
            facts.id(id).is_some_and(|it| it.is_object())
                && (facts.ty(id).is(TypeFlags::POINTER) || facts.ty(id).contains(TypeFlags::OPAQUE))
        };
        let (mut seen, mut pending) = (BTreeSet::new(), vec![id]);
        while let Some(id) = pending.pop().filter(|_| self.steps_left > 0) {
            let Some(definition) = facts.definition(id).filter(|_| seen.insert(id)) else { continue };
            let sources = match definition.opcode() {
                op::FunctionParameter => arguments(facts, definition).unwrap_or_default(),
                _ => definition.used_ids().filter(is_handle).collect(),
            };
            self.steps_left = self.steps_left.saturating_sub(1 + sources.len());
            pending.extend(sources);
        }
        seen.into_iter().filter(|&id| facts.global_index(id).is_some()).collect()
    }
}

/// What each call passes for a parameter.
pub(super) fn arguments(facts: &Facts, parameter: Instruction) -> Option<Vec<u32>> {
    let function = &facts.functions()[facts.function_of(parameter.index())? as usize];
    let before = facts.module().instructions_in(function.instructions.start..parameter.index());
    let position = before.filter(|it| it.opcode() == op::FunctionParameter).count();
    let users = facts.users(function.id).iter().map(|&user| facts.module().instruction(user as usize));
    let calls = users.filter(|user| user.opcode() == op::FunctionCall);
    Some(calls.map(|call| call.word(OpFunctionCall::Arguments + position)).collect())
}
