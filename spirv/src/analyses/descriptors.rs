//! The descriptors that an entry point needs of a Vulkan device.

use std::collections::{BTreeMap, BTreeSet};

use super::Analyses;
use super::usage::Variables;
use crate::operands::*;
use crate::{Facts, TypeFlags as Flags, decoration, dim, op, storage_class};

const CLASSES: &[u32] =
    &[storage_class::StorageBuffer, storage_class::Uniform, storage_class::UniformConstant];

/// Vulkan's resource types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    Sampler,
    SampledImage,
    CombinedImageSampler,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    InputAttachment,
    UniformBuffer,
    StorageBuffer,
    AccelerationStructure,
    Tensor,
}

/// What each of Vulkan's limits on the descriptors of a stage counts.
const LIMITED: [(&str, &[Resource]); 9] = {
    use Resource::*;
    [
        ("samplers", &[Sampler, CombinedImageSampler]),
        ("sampled images", &[SampledImage, CombinedImageSampler, UniformTexelBuffer]),
        ("storage images", &[StorageImage, StorageTexelBuffer]),
        ("input attachments", &[InputAttachment]),
        ("uniform buffers", &[UniformBuffer]),
        ("storage buffers", &[StorageBuffer]),
        ("acceleration structures", &[AccelerationStructure]),
        ("storage tensors", &[Tensor]),
        (
            "resources",
            &[
                SampledImage,
                CombinedImageSampler,
                StorageImage,
                UniformTexelBuffer,
                StorageTexelBuffer,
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
        (storage_class::Uniform, _) if !facts.ty(ty.result_id()).is(Flags::BUFFER_BLOCK) => {
            Resource::UniformBuffer
        }
        (storage_class::Uniform | storage_class::StorageBuffer, _) => Resource::StorageBuffer,
        (_, op::TypeSampler) => Resource::Sampler,
        (_, op::TypeSampledImage)
            if facts.definition(ty.word(OpTypeSampledImage::ImageType))?.word(OpTypeImage::Dim)
                == dim::Buffer =>
        {
            Resource::UniformTexelBuffer
        }
        (_, op::TypeSampledImage) => Resource::CombinedImageSampler,
        (_, op::TypeImage) if ty.word(OpTypeImage::Dim) == dim::SubpassData => Resource::InputAttachment,
        (_, op::TypeImage) if ty.word(OpTypeImage::Dim) == dim::TileImageDataEXT => return None,
        (_, op::TypeImage) => match (ty.word(OpTypeImage::Sampled), ty.word(OpTypeImage::Dim)) {
            (2, dim::Buffer) => Resource::StorageTexelBuffer,
            (2, _) => Resource::StorageImage,
            (_, dim::Buffer) => Resource::UniformTexelBuffer,
            _ => Resource::SampledImage,
        },
        (_, op::TypeAccelerationStructureKHR) => Resource::AccelerationStructure,
        (_, op::TypeTensorARM) => Resource::Tensor,
        _ => return None,
    })
}

fn binding(facts: &Facts, variable: u32) -> Option<(u32, u32)> {
    let value = |decoration| facts.decoration_value(variable, None, decoration);
    value(decoration::DescriptorSet).zip(value(decoration::Binding))
}

impl Analyses<'_> {
    /// A variable's set and binding, and what it needs to find there.
    pub fn bound_resource(&self, variable: u32) -> Option<((u32, u32), Resource)> {
        self.facts.ty(variable).storage_class().filter(|class| CLASSES.contains(class))?;
        Some((binding(self.facts, variable)?, resource(self.facts, variable)?))
    }

    /// How many descriptors count against the limit on "samplers", "storage images" or the like. Variables with one
    /// set and one binding share their descriptors. A runtime array needs at least one.
    pub fn descriptors(&self, name: &str, entry: u32) -> Option<u64> {
        let &(name, _) = LIMITED.iter().find(|limited| limited.0 == name)?;
        self.measured(entry, Variables { classes: CLASSES, with_listed: false }, name, |variables| {
            Some(self.descriptors_by_binding(name, variables).into_values().fold(0, u64::saturating_add))
        })
    }

    /// The same for some variables, by their sets and bindings.
    pub fn descriptors_by_binding(&self, name: &str, variables: &[u32]) -> BTreeMap<(u32, u32), u64> {
        let counted = LIMITED.iter().find(|limited| limited.0 == name).map_or(&[][..], |limited| limited.1);
        let mut bindings = BTreeMap::new();
        for &variable in variables {
            let bound = self.bound_resource(variable).filter(|(_, resource)| counted.contains(resource));
            let Some((binding, resource)) = bound else { continue };
            // The limits on acceleration structures count bindings.
            let is_counted_array =
                |&ty: &u32| self.facts.ty(ty).is(Flags::ARRAY) && resource != Resource::AccelerationStructure;
            let array = self.facts.data_type(variable).filter(is_counted_array);
            let most = bindings.entry(binding).or_insert(0);
            *most = array.and_then(|array| self.specialized_count(array)).unwrap_or(1).max(*most);
        }
        bindings
    }

    /// Storage buffers, images and tensors that no `NonWritable` covers. An array counts once.
    pub fn writable_resources(&self, entry: u32) -> Option<u64> {
        let facts = self.facts;
        let has_writable_member = |variable| {
            let block = facts.ty(facts.data_type(variable)?).innermost()?;
            self.remembered("has a writable member", [block as usize], || {
                let is_open =
                    |member| facts.decoration(block, Some(member), decoration::NonWritable).is_none();
                Some((0..facts.members(block)?.len() as u32).any(is_open))
            })
        };
        let is_writable = |&&variable: &&u32| match resource(facts, variable) {
            _ if facts.is_decorated(variable, decoration::NonWritable) => false,
            Some(Resource::StorageBuffer) => has_writable_member(variable) == Some(true),
            other => matches!(
                other,
                Some(Resource::StorageImage | Resource::StorageTexelBuffer | Resource::Tensor)
            ),
        };
        self.measured(entry, Variables { classes: CLASSES, with_listed: true }, "writable", |variables| {
            Some(variables.iter().filter(is_writable).count() as u64)
        })
    }

    /// The bindings that the entry point uses and that an instruction writes to.
    pub fn written_resources(&self, entry: u32) -> Option<u64> {
        let facts = self.facts;
        self.measured(entry, Variables { classes: CLASSES, with_listed: false }, "written", |variables| {
            let is_storage = |id| {
                matches!(
                    resource(facts, id),
                    Some(Resource::StorageBuffer | Resource::StorageImage | Resource::StorageTexelBuffer)
                )
            };
            let written = variables.iter().filter(|&&id| is_storage(id) && self.is_written(id) == Some(true));
            Some(written.map(|&id| binding(facts, id).ok_or(id)).collect::<BTreeSet<_>>().len() as u64)
        })
    }

    /// Follows a variable through access chains, copies and loaded images.
    fn is_written(&self, variable: u32) -> Option<bool> {
        self.remembered("is written", [variable as usize], || {
            let (facts, mut open) = (self.facts, vec![variable]);
            while let Some(id) = open.pop() {
                self.spend(facts.users(id).len())?;
                for user in facts.users(id).iter().map(|&user| self.module.instruction(user as usize)) {
                    let derives = || match user.opcode() {
                        op::Load | op::CopyObject if facts.ty(user.word(OpLoad::Result)).is(Flags::IMAGE) => {
                            true
                        }
                        op::ImageTexelPointer => true,
                        _ => user
                            .result()
                            .is_some_and(|result| facts.base_pointer(result) == facts.base_pointer(id)),
                    };
                    match user.opcode() {
                        op::Store | op::CopyMemory | op::CopyMemorySized | op::ImageWrite
                            if user.word(OpStore::Pointer) == id =>
                        {
                            return Some(true);
                        }
                        op::AtomicLoad => {}
                        _ if user.name().starts_with("OpAtomic") => return Some(true),
                        _ => open.extend(user.result().filter(|_| derives())),
                    }
                }
            }
            Some(false)
        })
    }
}
