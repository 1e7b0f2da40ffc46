//! Primitives on the descriptors that an entry point needs.

use std::collections::{BTreeMap, BTreeSet};

use spirule_spirv::facts::{Facts, TypeFlags as Flags};
use spirule_spirv::{decoration, dim, op, storage_class};

use super::pipeline::{size, specialized_count};
use super::usage::{Variables, measured};
use super::{known, maybe, primitives};
use crate::evaluate::frame::{Frame, Value};

primitives! {
    writable_resources(instruction) -> int, "the number of writable storage resources", Value(writable_resources);
    written_resources(instruction) -> int, "the number of storage buffers and images that are written", Value(written_resources);
    descriptors(text, instruction) -> int, "the number of {0} that {1} uses", Named(descriptors);
    members_end(id) -> int, "the end of the last member of {0}", Value(|f, [x, ..]| members_end(f, x));
}

const CLASSES: &[u32] =
    &[storage_class::StorageBuffer, storage_class::Uniform, storage_class::UniformConstant];

#[derive(Clone, Copy, PartialEq)]
enum Resource {
    Sampler,
    SampledImage,
    CombinedImageSampler,
    StorageImage,
    InputAttachment,
    UniformBuffer,
    StorageBuffer,
    Tensor,
}

/// What each of Vulkan's limits on the descriptors of a stage counts. Texel buffers count as images.
const LIMITED: [(&str, &[Resource]); 7] = {
    use Resource::*;
    [
        ("samplers", &[Sampler, CombinedImageSampler]),
        ("sampled images", &[SampledImage, CombinedImageSampler]),
        ("storage images", &[StorageImage]),
        ("input attachments", &[InputAttachment]),
        ("uniform buffers", &[UniformBuffer]),
        ("storage buffers", &[StorageBuffer]),
        (
            "resources",
            &[
                SampledImage,
                CombinedImageSampler,
                StorageImage,
                InputAttachment,
                UniformBuffer,
                StorageBuffer,
            ],
        ),
    ]
};

fn resource(facts: &Facts, variable: u32) -> Option<Resource> {
    let ty = facts.definition(facts.ty(facts.data_type(variable)?).innermost()?)?;
    Some(match (facts.ty(variable).storage_class()?, ty.opcode()) {
        (storage_class::Uniform, _) if !facts.ty(ty.word(1)).is(Flags::BUFFER_BLOCK) => {
            Resource::UniformBuffer
        }
        (storage_class::Uniform | storage_class::StorageBuffer, _) => Resource::StorageBuffer,
        (_, op::TypeSampler) => Resource::Sampler,
        (_, op::TypeSampledImage) if facts.definition(ty.word(2))?.word(3) == dim::Buffer => {
            Resource::SampledImage
        }
        (_, op::TypeSampledImage) => Resource::CombinedImageSampler,
        (_, op::TypeImage) if ty.word(3) == dim::SubpassData => Resource::InputAttachment,
        (_, op::TypeImage) if ty.word(3) == dim::TileImageDataEXT => return None,
        (_, op::TypeImage) if ty.word(7) == 2 => Resource::StorageImage,
        (_, op::TypeImage) => Resource::SampledImage,
        (_, op::TypeTensorARM) => Resource::Tensor,
        _ => return None,
    })
}

/// Variables with one set and one binding share their descriptors. A runtime array needs at least one.
fn descriptors(frame: &Frame, name: &str, entry: u32) -> Value {
    let (facts, &(name, counted)) = (frame.facts, LIMITED.iter().find(|limited| limited.0 == name)?);
    measured(frame, entry, Variables { classes: CLASSES, with_listed: false }, name, |variables| {
        let mut bindings = BTreeMap::new();
        for &variable in
            variables.iter().filter(|&&id| resource(facts, id).is_some_and(|it| counted.contains(&it)))
        {
            let Some(binding) = binding(facts, variable) else { continue };
            let array = facts.data_type(variable).filter(|&ty| facts.ty(ty).is(Flags::ARRAY));
            let most = bindings.entry(binding).or_insert(0);
            *most = array.and_then(|array| specialized_count(frame, array)).unwrap_or(1).max(*most);
        }
        size(bindings.into_values().fold(0, u64::saturating_add))
    })
}

fn binding(facts: &Facts, variable: u32) -> Option<(u32, u32)> {
    let value = |decoration| facts.decoration_value(variable, None, decoration);
    value(decoration::DescriptorSet).zip(value(decoration::Binding))
}

/// Storage buffers, images and tensors that no `NonWritable` covers. An array counts once.
fn writable_resources(frame: &Frame, [entry, ..]: [u32; 3]) -> Value {
    let facts = frame.facts;
    let has_writable_member = |variable| {
        let block = facts.ty(facts.data_type(variable)?).innermost()?;
        frame.context.remembered("has a writable member", [block as usize], || {
            let is_open = |member| facts.decoration(block, Some(member), decoration::NonWritable).is_none();
            known((0..facts.members(block)?.len() as u32).any(is_open))
        })
    };
    let is_writable = |&&variable: &&u32| match resource(facts, variable) {
        _ if facts.is_decorated(variable, decoration::NonWritable) => false,
        Some(Resource::StorageBuffer) => has_writable_member(variable) == Some(1),
        other => matches!(other, Some(Resource::StorageImage | Resource::Tensor)),
    };
    measured(frame, entry, Variables { classes: CLASSES, with_listed: true }, "writable", |variables| {
        maybe(Some(variables.iter().filter(is_writable).count()))
    })
}

/// The bindings that the entry point uses and that an instruction writes to.
fn written_resources(frame: &Frame, [entry, ..]: [u32; 3]) -> Value {
    let facts = frame.facts;
    measured(frame, entry, Variables { classes: CLASSES, with_listed: false }, "written", |variables| {
        let is_storage =
            |id| matches!(resource(facts, id), Some(Resource::StorageBuffer | Resource::StorageImage));
        let written = variables.iter().filter(|&&id| is_storage(id) && is_written(frame, id) == Some(1));
        maybe(Some(written.map(|&id| binding(facts, id).ok_or(id)).collect::<BTreeSet<_>>().len()))
    })
}

/// Follows a variable through access chains, copies and loaded images.
fn is_written(frame: &Frame, variable: u32) -> Value {
    frame.context.remembered("is written", [variable as usize], || {
        let (facts, mut open) = (frame.facts, vec![variable]);
        while let Some(id) = open.pop() {
            frame.context.spend(facts.users(id).len())?;
            for user in facts.users(id).iter().map(|&user| frame.module.instruction(user as usize)) {
                let derives = || match user.opcode() {
                    op::Load | op::CopyObject if facts.ty(user.word(2)).is(Flags::IMAGE) => true,
                    op::ImageTexelPointer => true,
                    _ => user
                        .result()
                        .is_some_and(|result| facts.base_pointer(result) == facts.base_pointer(id)),
                };
                match user.opcode() {
                    op::Store | op::CopyMemory | op::CopyMemorySized | op::ImageWrite
                        if user.word(1) == id =>
                    {
                        return known(true);
                    }
                    op::AtomicLoad => {}
                    _ if user.name().starts_with("OpAtomic") => return known(true),
                    _ => open.extend(user.result().filter(|_| derives())),
                }
            }
        }
        known(false)
    })
}

/// A member of unknown size, such as a runtime array, counts for nothing.
fn members_end(frame: &Frame, id: u32) -> Value {
    let (facts, structure) = (frame.facts, frame.facts.type_of(id)?);
    frame.context.remembered("end of the members", [structure as usize], || {
        let end = |(&ty, member)| {
            let offset = facts.decoration_value(structure, Some(member), decoration::Offset)?;
            Some(frame.context.footprint(ty)?.packed_bytes.saturating_add(offset.into()))
        };
        size(facts.members(structure)?.iter().zip(0..).filter_map(end).max()?)
    })
}
