//! What an entry point needs from a pipeline, and from the resources that are bound to it.

mod interface;
mod layouts;
mod members;
mod uses;

use std::collections::{BTreeMap, BTreeSet};

use ash::vk::{DescriptorType, ShaderStageFlags};
use spirule_spirv::facts::EntryPoint;
use spirule_spirv::operands::*;
use spirule_spirv::{
    Analyses, Facts, Instruction, Module, TypeFlags, decoration, dim, execution_model, op, storage_class,
};

pub(crate) use self::interface::{Slot, per_vertex_type, slots};
pub(crate) use self::layouts::{Block, Matrices, Parts, scalar};
pub(crate) use self::uses::Uses;
use crate::task::{Descriptor, Role, Shape};
use crate::texels::Format;
use crate::values::Scalar;

/// By set and binding.
pub(crate) type Resources = BTreeMap<(u32, u32), Resource>;

pub(crate) struct Reflection {
    pub entry: EntryPoint,
    /// The functions that the entry point reaches, by their numbers.
    pub functions: BTreeSet<u32>,
    pub resources: Resources,
    pub push_constants: Option<Block>,
    /// Whether it uses a resource that no descriptor set can hold here: a tensor, a heap or a tile image.
    pub has_other_resources: bool,
}

/// What the variables of one binding need to find there.
#[derive(Clone)]
pub(crate) struct Resource {
    /// Its `stages` are none unless an entry point statically uses it. A runtime array has the least `count` that its
    /// constant indexes need.
    pub descriptor: Descriptor,
    pub is_array: bool,
    pub is_runtime_array: bool,
    /// Each type that a buffer is viewed as.
    pub blocks: Vec<Block>,
    pub image: Option<ImageType>,
    pub uses: Uses,
    /// Whether two of the variables need different things, so that no resource suits both.
    pub is_ambiguous: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct ImageType {
    pub shape: Shape,
    pub sampled_type: Scalar,
    pub format: Option<Format>,
    /// A hint of the module's, which Vulkan ignores.
    pub is_depth: bool,
    pub input_attachment_index: Option<u32>,
}

impl Reflection {
    /// The module's specialization constants must have their final values: see [`specialized`].
    pub fn new(facts: &Facts, entry: EntryPoint) -> Self {
        let mut functions = BTreeSet::new();
        let mut pending = Vec::from_iter(facts.function_with_id(entry.function));
        while let Some(function) = pending.pop() {
            if functions.insert(function) {
                pending.extend(facts.call_graph().edges(function));
            }
        }
        let used: BTreeSet<_> =
            functions.iter().flat_map(|&function| facts.globals_used_by(function)).collect();
        let analyses = Analyses::new(facts);
        let (types, mut uses) = (Block::of_module(&analyses), uses::of_variables(facts, &functions));
        let (mut resources, mut push_constants, mut has_other_resources) = (Resources::new(), None, false);
        for &variable in facts.global_variables() {
            let (class, is_used) = (facts.ty(variable).storage_class(), used.contains(&variable));
            if is_used && class == Some(storage_class::PushConstant) {
                push_constants = Some(types.with(facts.data_type(variable).unwrap_or_default()));
            }
            let Some(mut resource) = Resource::new(&analyses, &types, variable) else {
                let is_resource =
                    matches!(class, Some(storage_class::UniformConstant | storage_class::TileImageEXT));
                has_other_resources |= is_used && is_resource;
                continue;
            };
            resource.descriptor.stages = stage(entry.model).filter(|_| is_used).map_or(0, |it| it.as_raw());
            resource.uses = uses.remove(&variable).unwrap_or_default();
            resource.join(&mut resources);
        }
        Self { entry, functions, resources, push_constants, has_other_resources }
    }
}

/// The resources of a pipeline with these stages.
pub(crate) fn resources<'r>(stages: impl IntoIterator<Item = &'r Reflection>) -> Resources {
    let mut all = Resources::new();
    stages.into_iter().flat_map(|stage| stage.resources.values()).for_each(|it| it.clone().join(&mut all));
    all
}

pub(crate) fn stage(model: u32) -> Option<ShaderStageFlags> {
    Some(match model {
        execution_model::Vertex => ShaderStageFlags::VERTEX,
        execution_model::TessellationControl => ShaderStageFlags::TESSELLATION_CONTROL,
        execution_model::TessellationEvaluation => ShaderStageFlags::TESSELLATION_EVALUATION,
        execution_model::Geometry => ShaderStageFlags::GEOMETRY,
        execution_model::Fragment => ShaderStageFlags::FRAGMENT,
        execution_model::GLCompute => ShaderStageFlags::COMPUTE,
        execution_model::TaskEXT | execution_model::TaskNV => ShaderStageFlags::TASK_EXT,
        execution_model::MeshEXT | execution_model::MeshNV => ShaderStageFlags::MESH_EXT,
        _ => return None,
    })
}

impl Resource {
    fn new(analyses: &Analyses, types: &Block, variable: u32) -> Option<Self> {
        let facts = analyses.facts();
        let ((set, binding), data) =
            (uses::binding(facts, variable)?, facts.data_type(variable).unwrap_or_default());
        let is_runtime_array = facts.ty(data).is(TypeFlags::RUNTIME_ARRAY);
        let is_array = is_runtime_array || facts.ty(data).is(TypeFlags::ARRAY);
        let one = facts.ty(data).element().filter(|_| is_array).unwrap_or(data);
        let count = match is_runtime_array {
            true => last_constant_index(analyses, variable).map(|index| index.saturating_add(1)),
            false => analyses.specialized_count(data).filter(|_| is_array),
        };
        let count = count.map_or(1, |count| count.try_into().unwrap_or(u32::MAX));
        let definition = facts.type_definition(one).and_then(|definition| match definition.opcode() {
            op::TypeImage => Some(definition),
            op::TypeSampledImage => facts.definition(definition.word(OpTypeSampledImage::ImageType)),
            _ => None,
        });
        let kind = descriptor_type(facts, facts.ty(variable).storage_class()?, one, definition)?;
        let image = definition.map(|image| ImageType {
            shape: Shape {
                dim: image.word(OpTypeImage::Dim),
                is_arrayed: image.word(OpTypeImage::Arrayed) == 1,
                is_multisampled: image.word(OpTypeImage::MS) == 1,
            },
            sampled_type: scalar(facts, image.word(OpTypeImage::SampledType)).unwrap_or(Scalar::F32),
            format: Format::declared(image.word(OpTypeImage::ImageFormat)),
            is_depth: image.word(OpTypeImage::Depth) == 1,
            input_attachment_index: facts.decoration_value(variable, None, decoration::InputAttachmentIndex),
        });
        let is_buffer = matches!(kind, DescriptorType::STORAGE_BUFFER | DescriptorType::UNIFORM_BUFFER);
        Some(Self {
            descriptor: Descriptor { set, binding, kind: kind.as_raw(), count, stages: 0 },
            is_array,
            is_runtime_array,
            blocks: Vec::from_iter(is_buffer.then(|| types.with(one))),
            image,
            uses: Uses::default(),
            is_ambiguous: false,
        })
    }

    pub fn kind(&self) -> DescriptorType {
        DescriptorType::from_raw(self.descriptor.kind)
    }

    pub fn is_used(&self) -> bool {
        self.descriptor.stages != 0
    }

    /// What its image is for, if it has one.
    pub fn role(&self) -> Role {
        match self.kind() {
            DescriptorType::STORAGE_IMAGE | DescriptorType::STORAGE_TEXEL_BUFFER => Role::Storage,
            DescriptorType::INPUT_ATTACHMENT => Role::InputAttachment,
            _ => Role::Sampled,
        }
    }

    pub fn has_sampler(&self) -> bool {
        matches!(self.kind(), DescriptorType::SAMPLER | DescriptorType::COMBINED_IMAGE_SAMPLER)
    }

    /// Adds it to what its binding holds. A variable that is used sets aside those that are not.
    fn join(self, resources: &mut Resources) {
        match resources.get_mut(&(self.descriptor.set, self.descriptor.binding)) {
            Some(held) if held.is_used() && self.is_used() => held.merge(self),
            Some(held) if held.is_used() => {}
            _ => drop(resources.insert((self.descriptor.set, self.descriptor.binding), self)),
        }
    }

    /// Two variables at one binding: two views of a buffer, a sampler and its image, or one resource in two stages.
    fn merge(&mut self, alias: Self) {
        let kinds = [self.kind(), alias.kind()];
        let can_combine = kinds.iter().all(|&kind| kind <= DescriptorType::SAMPLED_IMAGE);
        if kinds[0] != kinds[1] && can_combine {
            self.descriptor.kind = DescriptorType::COMBINED_IMAGE_SAMPLER.as_raw();
        }
        self.is_ambiguous |= alias.is_ambiguous || kinds[0] != kinds[1] && !can_combine;
        match (&mut self.image, alias.image) {
            (Some(ours), Some(mut theirs)) => {
                (ours.format, theirs.format) = (ours.format.or(theirs.format), theirs.format.or(ours.format));
                (ours.is_depth, theirs.is_depth) = [ours.is_depth || theirs.is_depth; 2].into();
                self.is_ambiguous |= *ours != theirs;
            }
            (ours, theirs) => *ours = ours.or(theirs),
        }
        self.descriptor.count = self.descriptor.count.max(alias.descriptor.count);
        self.descriptor.stages |= alias.descriptor.stages;
        self.is_array |= alias.is_array;
        self.is_runtime_array |= alias.is_runtime_array;
        self.blocks.extend(alias.blocks);
        self.uses.merge(alias.uses);
    }
}

fn last_constant_index(analyses: &Analyses, array: u32) -> Option<u64> {
    let facts = analyses.facts();
    let users = facts.users(array).iter().map(|&user| facts.module().instruction(user as usize));
    let chains = users.filter(|user| matches!(user.opcode(), op::AccessChain | op::InBoundsAccessChain));
    chains.filter_map(|chain| analyses.specialized(chain.word(OpAccessChain::Indexes))).max()
}

fn descriptor_type(facts: &Facts, class: u32, of: u32, image: Option<Instruction>) -> Option<DescriptorType> {
    let image = image.map(|image| (image.word(OpTypeImage::Dim), image.word(OpTypeImage::Sampled)));
    Some(match (facts.ty(of).opcode(), image) {
        (_, Some((dim::Buffer, 2))) => DescriptorType::STORAGE_TEXEL_BUFFER,
        (_, Some((dim::Buffer, _))) => DescriptorType::UNIFORM_TEXEL_BUFFER,
        (_, Some((dim::SubpassData, _))) => DescriptorType::INPUT_ATTACHMENT,
        (op::TypeImage, Some((_, 2))) => DescriptorType::STORAGE_IMAGE,
        (op::TypeImage, _) => DescriptorType::SAMPLED_IMAGE,
        (op::TypeSampledImage, _) => DescriptorType::COMBINED_IMAGE_SAMPLER,
        (op::TypeSampler, _) => DescriptorType::SAMPLER,
        (op::TypeAccelerationStructureKHR, _) => DescriptorType::ACCELERATION_STRUCTURE_KHR,
        _ if class == storage_class::Uniform && !facts.is_decorated(of, decoration::BufferBlock) => {
            DescriptorType::UNIFORM_BUFFER
        }
        _ if matches!(class, storage_class::Uniform | storage_class::StorageBuffer) => {
            DescriptorType::STORAGE_BUFFER
        }
        _ => return None,
    })
}

fn specializable<'f>(facts: &'f Facts) -> impl Iterator<Item = (u32, Instruction<'f>)> {
    let ids = facts.decorations().iter().filter(|record| record.decoration() == decoration::SpecId);
    ids.filter_map(|id| id.value(facts.module()).zip(facts.definition(id.target())))
}

/// The type of each specialization constant, by its `SpecId`.
pub(crate) fn spec_constants(facts: &Facts) -> BTreeMap<u32, Scalar> {
    let ty = |constant: Instruction| scalar(facts, constant.result_id()).unwrap_or(Scalar::Bool);
    specializable(facts).map(|(id, constant)| (id, ty(constant))).collect()
}

/// The module with these values, by `SpecId`, as its defaults. They can change the length of an array.
pub(crate) fn specialized(module: &Module, values: &[(u32, Vec<u8>)]) -> Module<'static> {
    let (facts, mut words) = (Facts::new(module), module.words().to_vec());
    let values: BTreeMap<_, _> = values.iter().map(|(id, bytes)| (*id, bytes)).collect();
    for (id, constant) in specializable(&facts) {
        let ty = scalar(&facts, constant.result_id()).unwrap_or(Scalar::Bool);
        let Some(bits) = values.get(&id).and_then(|bytes| ty.read(bytes).next()) else { continue };
        let own = &mut words[constant.offset()..][..constant.words().len()];
        if ty == Scalar::Bool {
            let opcode = if bits != 0 { op::SpecConstantTrue } else { op::SpecConstantFalse };
            own[0] = own[0] & !0xffff | u32::from(opcode);
        }
        let extended = ty.integer(bits) as u64;
        own.iter_mut()
            .skip(3)
            .zip([extended as u32, (extended >> 32) as u32])
            .for_each(|(word, to)| *word = to);
    }
    Module::from_words(module.grammar(), words).expect("no instruction changed its length")
}
