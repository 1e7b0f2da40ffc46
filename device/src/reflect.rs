//! What an entry point needs from a pipeline layout.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use ash::vk::{DescriptorType, ShaderStageFlags};
use spirule_spirv::facts::EntryPoint;
use spirule_spirv::operands::*;
use spirule_spirv::{Facts, TypeFlags, decoration, dim, execution_model, op, storage_class};

use crate::JobError;
use crate::task::Descriptor;
use crate::values::Scalar;

/// How many elements a seeded run gives a runtime array: one for each invocation of a large workgroup.
const SEEDED_ELEMENTS: u64 = 1024;

pub(crate) struct Reflection {
    pub entry: EntryPoint,
    /// The functions that the entry point reaches, by their numbers.
    pub functions: BTreeSet<u32>,
    /// By set and binding.
    pub resources: BTreeMap<(u32, u32), Resource>,
    pub push_constants: Option<Contents>,
    pub spec_constants: BTreeMap<u32, Scalar>,
}

pub(crate) struct Resource {
    pub descriptor: Descriptor,
    /// Whether the entry point statically uses it.
    pub used: bool,
    pub contents: Contents,
}

/// What a block holds, as far as seeding it goes.
#[derive(Clone, Copy)]
pub(crate) struct Contents {
    /// The type of its last member's components.
    pub scalar: Scalar,
    pub bytes: u64,
}

const WORD: Contents = Contents { scalar: Scalar::U32, bytes: 4 };

impl Contents {
    pub fn count(self) -> u64 {
        self.bytes.div_ceil(self.scalar.size() as u64).max(1)
    }
}

impl Reflection {
    pub fn new(facts: &Facts, entry_point: Option<&str>) -> Result<Self, JobError> {
        let entry = choose_entry_point(facts, entry_point)?;
        let mut functions = BTreeSet::new();
        let mut pending = Vec::from_iter(facts.function_with_id(entry.function));
        while let Some(function) = pending.pop() {
            if functions.insert(function) {
                pending.extend(facts.call_graph().edges(function));
            }
        }
        let used: BTreeSet<_> =
            functions.iter().flat_map(|&function| facts.globals_used_by(function)).collect();
        let layouts = layouts(facts);
        let (mut resources, mut push_constants) = (BTreeMap::<_, Resource>::new(), None);
        for variable in facts.global_variables() {
            let (class, used) = (facts.ty(*variable).storage_class(), used.contains(variable));
            let data = facts.data_type(*variable).unwrap_or_default();
            let contents = |of| layouts.get(&of).copied().unwrap_or(WORD);
            if used && class == Some(storage_class::PushConstant) {
                push_constants = Some(contents(data));
            }
            let place = |by| facts.decoration_value(*variable, None, by);
            let Some((set, binding)) = place(decoration::DescriptorSet).zip(place(decoration::Binding))
            else {
                continue;
            };
            let is_array = facts.ty(data).is(TypeFlags::ARRAY) || facts.ty(data).is(TypeFlags::RUNTIME_ARRAY);
            let one = facts.ty(data).element().filter(|_| is_array).unwrap_or(data);
            let count = length(facts, data).map_or(1, |length| length.try_into().unwrap_or(u32::MAX));
            let descriptor =
                Descriptor { set, binding, kind: descriptor_type(facts, class, one).as_raw(), count };
            let resource = Resource { descriptor, used, contents: contents(one) };
            let merged = match resources.remove(&(set, binding)) {
                Some(alias) if alias.used => alias.merge(resource),
                _ => resource,
            };
            resources.insert((set, binding), merged);
        }
        Ok(Self { entry, functions, resources, push_constants, spec_constants: spec_constants(facts) })
    }

    pub fn stage(&self) -> Option<ShaderStageFlags> {
        Some(match self.entry.model {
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
}

impl Resource {
    pub fn is_one_buffer(&self) -> bool {
        let kind = DescriptorType::from_raw(self.descriptor.kind);
        self.descriptor.count == 1
            && matches!(kind, DescriptorType::STORAGE_BUFFER | DescriptorType::UNIFORM_BUFFER)
    }

    /// Two variables at one binding: two views of a buffer, or a sampler and its image.
    fn merge(mut self, alias: Self) -> Self {
        if alias.used {
            let kinds = [self.descriptor.kind, alias.descriptor.kind].map(DescriptorType::from_raw);
            if kinds[0] != kinds[1] && kinds.iter().all(|&kind| kind <= DescriptorType::SAMPLED_IMAGE) {
                self.descriptor.kind = DescriptorType::COMBINED_IMAGE_SAMPLER.as_raw();
            }
            self.descriptor.count = self.descriptor.count.max(alias.descriptor.count);
            self.contents.bytes = self.contents.bytes.max(alias.contents.bytes);
        }
        self
    }
}

/// The named entry point, or the only one. Of several with one name, the compute one.
/// The type of each specialization constant, by its `SpecId`.
pub(crate) fn spec_constants(facts: &Facts) -> BTreeMap<u32, Scalar> {
    let ids = facts.decorations().iter().filter(|record| record.decoration() == decoration::SpecId);
    let ty = |constant| scalar(facts, constant).unwrap_or(Scalar::Bool);
    ids.filter_map(|id| Some((id.value(facts.module())?, ty(id.target())))).collect()
}

fn choose_entry_point(facts: &Facts, wanted: Option<&str>) -> Result<EntryPoint, JobError> {
    let names: BTreeSet<_> = facts.entry_points().iter().map(|entry| entry.name(facts.module())).collect();
    let name = wanted.or(names.first().filter(|_| names.len() == 1).map(|name| &**name));
    let named = facts.entry_points().iter().filter(|entry| Some(&*entry.name(facts.module())) == name);
    let chosen = named.min_by_key(|entry| entry.model != execution_model::GLCompute);
    let given =
        wanted.map_or("the job names no entry_point".into(), |name| format!("no entry point is {name:?}"));
    chosen.copied().ok_or_else(|| JobError(format!("{given}; the module has {:?}", Vec::from_iter(&names))))
}

fn descriptor_type(facts: &Facts, class: Option<u32>, of: u32) -> DescriptorType {
    let definition = facts.type_definition(of);
    let image = definition.and_then(|definition| match definition.opcode() {
        op::TypeImage => Some(definition),
        op::TypeSampledImage => facts.definition(definition.word(OpTypeSampledImage::ImageType)),
        _ => None,
    });
    match (
        facts.ty(of).opcode(),
        image.map(|image| (image.word(OpTypeImage::Dim), image.word(OpTypeImage::Sampled))),
    ) {
        (_, Some((dim::Buffer, 2))) => DescriptorType::STORAGE_TEXEL_BUFFER,
        (_, Some((dim::Buffer, _))) => DescriptorType::UNIFORM_TEXEL_BUFFER,
        (_, Some((dim::SubpassData, _))) => DescriptorType::INPUT_ATTACHMENT,
        (op::TypeImage, Some((_, 2))) => DescriptorType::STORAGE_IMAGE,
        (op::TypeImage, _) => DescriptorType::SAMPLED_IMAGE,
        (op::TypeSampledImage, _) => DescriptorType::COMBINED_IMAGE_SAMPLER,
        (op::TypeSampler, _) => DescriptorType::SAMPLER,
        (op::TypeAccelerationStructureKHR, _) => DescriptorType::ACCELERATION_STRUCTURE_KHR,
        _ if class == Some(storage_class::Uniform) && !facts.is_decorated(of, decoration::BufferBlock) => {
            DescriptorType::UNIFORM_BUFFER
        }
        _ => DescriptorType::STORAGE_BUFFER,
    }
}

/// The component type of a number, or of a vector or matrix of them.
pub(crate) fn scalar(facts: &Facts, id: u32) -> Option<Scalar> {
    let ty = facts.ty(id);
    let [float, signed, unsigned] = match ty.width()? {
        8 => [Scalar::U8, Scalar::I8, Scalar::U8],
        16 => [Scalar::F16, Scalar::I16, Scalar::U16],
        32 => [Scalar::F32, Scalar::I32, Scalar::U32],
        64 => [Scalar::F64, Scalar::I64, Scalar::U64],
        _ => return None,
    };
    let is_float = ty.is(TypeFlags::FLOAT) && !ty.is(TypeFlags::ENCODED_FLOAT);
    Some(if is_float {
        float
    } else if ty.is(TypeFlags::SIGNED) {
        signed
    } else {
        unsigned
    })
}

fn length(facts: &Facts, array: u32) -> Option<u64> {
    let definition = facts.definition(array).filter(|definition| definition.opcode() == op::TypeArray)?;
    facts.default_value(definition.word(OpTypeArray::Length))
}

/// The contents of every type. A type follows its parts, so one pass does.
fn layouts(facts: &Facts) -> HashMap<u32, Contents> {
    let mut layouts = HashMap::new();
    for (id, ty) in facts.types().iter().filter_map(|ty| Some((ty.id()?, ty))) {
        let of = |id: Option<u32>| id.and_then(|id| layouts.get(&id)).copied().unwrap_or(WORD);
        let element = of(ty.element());
        let repeat = |count: u64| {
            let stride =
                facts.decoration_value(id, None, decoration::ArrayStride).map_or(element.bytes, u64::from);
            Contents { bytes: stride.saturating_mul(count), ..element }
        };
        let member = |(index, &member): (u32, &u32)| {
            let value = |by| facts.decoration_value(id, Some(index), by).map(u64::from);
            let row_major = facts.decoration(id, Some(index), decoration::RowMajor).is_some();
            let matrix = Some(facts.ty(member)).filter(|ty| ty.is(TypeFlags::MATRIX));
            let lines =
                matrix.and_then(|ty| if row_major { facts.ty(ty.element()?).count() } else { ty.count() });
            let strided = lines.zip(value(decoration::MatrixStride)).map(|(lines, stride)| lines * stride);
            let inner = of(Some(member));
            let end = value(decoration::Offset).unwrap_or(0).saturating_add(strided.unwrap_or(inner.bytes));
            Contents { bytes: end, ..inner }
        };
        let contents = match ty.opcode() {
            op::TypeInt | op::TypeFloat => {
                scalar(facts, id).map_or(WORD, |scalar| Contents { scalar, bytes: scalar.size() as u64 })
            }
            op::TypePointer | op::TypeUntypedPointerKHR => Contents { bytes: 8, ..WORD },
            op::TypeArray => repeat(length(facts, id).unwrap_or(SEEDED_ELEMENTS)),
            op::TypeRuntimeArray => repeat(SEEDED_ELEMENTS),
            op::TypeStruct => {
                let members = (0..).zip(facts.members(id).unwrap_or_default()).map(member);
                members.max_by_key(|contents| contents.bytes).unwrap_or(WORD)
            }
            _ => repeat(ty.count().unwrap_or(1)),
        };
        layouts.insert(id, contents);
    }
    layouts
}
