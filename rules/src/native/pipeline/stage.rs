//! One entry point, as a stage of the pipeline.

use std::fmt;

use spirule_engine::{Context, Native, PipelineFindings, Reported};
use spirule_spirv::facts::EntryPoint;
use spirule_spirv::{Instruction, TypeFlags, decoration, execution_model as model};

use crate::native::enumerant;

pub(super) struct Stage<'a> {
    /// Its module's place in the pipeline.
    pub module: usize,
    pub context: &'a Context<'a>,
    pub entry: &'a EntryPoint,
    /// The global variables that it statically uses, in module order.
    pub used: Vec<u32>,
    /// Its module's part of [`super::types::numbered`].
    pub type_numbers: &'a [u64],
}

impl<'a> Stage<'a> {
    pub fn model(&self) -> u32 {
        self.entry.model
    }

    /// Its `OpEntryPoint`.
    pub fn instruction(&self) -> Instruction<'a> {
        self.context.module.instruction(self.entry.instruction as usize)
    }

    pub fn definition(&self, id: u32) -> Instruction<'a> {
        self.context.facts.definition(id).unwrap_or(self.instruction())
    }

    pub fn mode(&self, mode: u32) -> Option<Instruction<'a>> {
        self.context.facts.execution_mode(self.entry.function, mode)
    }

    /// The variables of a storage class that it statically uses.
    pub fn used_in(&self, class: u32) -> impl Iterator<Item = u32> {
        self.used.iter().copied().filter(move |&id| self.context.facts.ty(id).storage_class() == Some(class))
    }

    /// The same, with those that it only lists.
    pub fn declared_in(&self, class: u32) -> Vec<u32> {
        let Context { facts, module, .. } = self.context;
        let listed = self.entry.interface(module).iter().copied();
        let mut ids: Vec<_> = listed.filter(|&id| facts.ty(id).storage_class() == Some(class)).collect();
        ids.extend(self.used_in(class));
        ids.sort_unstable_by_key(|&id| module.definition_index(id));
        ids.dedup();
        ids
    }

    /// Equal for types that are declared alike, in any two stages.
    pub fn type_number(&self, ty: u32) -> Option<u64> {
        self.type_numbers.get(self.context.facts.type_index(ty)?).copied()
    }

    /// [`Self::type_number`] of what a variable holds.
    pub fn held_number(&self, variable: u32) -> Option<u64> {
        self.type_number(self.context.facts.data_type(variable)?)
    }

    /// What a variable holds, in words.
    pub fn describe_held(&self, variable: u32) -> String {
        self.context.describe(self.context.facts.data_type(variable).unwrap_or_default())
    }

    /// Whether a type has a length that the application may still change.
    pub fn awaits_specialization(&self, ty: u32) -> bool {
        let specialized = TypeFlags::SPECIALIZED_LENGTH | TypeFlags::SPECIALIZED_COUNT;
        !self.context.is_specialized() && self.context.facts.ty(ty).contains(specialized)
    }

    /// Whether a variable has a decoration, itself or on the members of its block.
    pub fn has_decoration(&self, variable: u32, decoration: u32) -> bool {
        let facts = self.context.facts;
        let block = facts.data_type(variable).and_then(|ty| facts.ty(ty).innermost());
        facts.is_decorated(variable, decoration)
            || block.is_some_and(|block| facts.decoration(block, Some(0), decoration).is_some())
    }

    /// What an input or an output holds for one vertex or primitive.
    pub fn held_by_one(&self, variable: u32) -> Option<u32> {
        let (facts, ty) = (self.context.facts, self.context.facts.data_type(variable)?);
        let has = |decoration| self.has_decoration(variable, decoration);
        let is_arrayed = self.context.analyses.is_arrayed(self.model(), variable) && !has(decoration::Patch)
            || self.model() == model::Fragment && has(decoration::PerVertexKHR);
        let element = facts
            .ty(ty)
            .element()
            .filter(|_| is_arrayed && facts.ty(ty).is(TypeFlags::ARRAY | TypeFlags::RUNTIME_ARRAY));
        Some(element.unwrap_or(ty))
    }

    /// Blames an instruction of this stage.
    pub fn report<'f>(
        &self,
        findings: &'f mut PipelineFindings,
        clause: Native,
        at: Instruction<'f>,
        message: impl FnOnce() -> String,
    ) -> Reported<'f> {
        findings.report(self.module, clause, at, message)
    }

    /// Adds a note at this stage's `OpEntryPoint`.
    pub fn show(&self, reported: Reported) {
        reported.note_in(self.module, self.instruction(), &self.to_string());
    }

    /// Adds a note at an instruction of this stage. `says` follows the stage's name.
    pub fn show_at(&self, reported: Reported, at: Instruction, says: &str) {
        reported.note_in(self.module, at, &format!("{self} {says}"));
    }
}

/// As in "the vertex stage".
impl fmt::Display for Stage<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = match self.model() {
            model::Vertex => "vertex",
            model::TessellationControl => "tessellation control",
            model::TessellationEvaluation => "tessellation evaluation",
            model::Geometry => "geometry",
            model::Fragment => "fragment",
            model::GLCompute => "compute",
            model::TaskEXT | model::TaskNV => "task",
            model::MeshEXT | model::MeshNV => "mesh",
            model::RayGenerationKHR => "ray generation",
            model::IntersectionKHR => "intersection",
            model::AnyHitKHR => "any-hit",
            model::ClosestHitKHR => "closest-hit",
            model::MissKHR => "miss",
            model::CallableKHR => "callable",
            other => enumerant(self.context, "ExecutionModel", other),
        };
        write!(f, "the {name} stage")
    }
}
