//! A task's pipeline layout, and the descriptor sets that fill it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use ash::prelude::VkResult;
use ash::vk::{self, DescriptorType};

use super::buffers::Buffers;
use super::device::Device;
use super::images::{Image, LAYOUT};
use super::scene;
use crate::task::{Binding, Element, Sampler, Task};

pub(super) struct Layout {
    pub raw: vk::PipelineLayout,
    pub sets: Vec<vk::DescriptorSetLayout>,
    pub push_range: Option<vk::PushConstantRange>,
}

impl Layout {
    pub fn new(device: &Device, task: &Task) -> VkResult<Self> {
        let descriptors = || task.bindings.iter().map(|binding| binding.descriptor);
        let set_layout = |set| {
            let bindings: Vec<_> = (descriptors().filter(|descriptor| descriptor.set == set))
                .map(|descriptor| {
                    vk::DescriptorSetLayoutBinding::default()
                        .binding(descriptor.binding)
                        .descriptor_type(DescriptorType::from_raw(descriptor.kind))
                        .descriptor_count(descriptor.count)
                        .stage_flags(vk::ShaderStageFlags::from_raw(descriptor.stages))
                })
                .collect();
            let create = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            unsafe { device.raw.create_descriptor_set_layout(&create, None) }
        };
        let set_count = descriptors().map(|descriptor| descriptor.set + 1).max().unwrap_or(0);
        let sets = (0..set_count).map(set_layout).collect::<VkResult<Vec<_>>>()?;
        let (size, stage_flags) =
            (task.push_constants.bytes.len() as u32, vk::ShaderStageFlags::from_raw(task.stage_flags()));
        let push_range = (size > 0).then_some(vk::PushConstantRange { stage_flags, offset: 0, size });
        let create = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&sets)
            .push_constant_ranges(push_range.as_slice());
        Ok(Self { raw: unsafe { device.raw.create_pipeline_layout(&create, None) }?, sets, push_range })
    }
}

/// Writes the descriptors of a task whose buffers and images are made.
pub(super) struct Writer<'w> {
    pub device: &'w Device,
    pub buffers: &'w Buffers,
    pub images: &'w [Image<'w>],
    /// Where acceleration structures are built.
    pub commands: vk::CommandBuffer,
    pub samplers: HashMap<Sampler, vk::Sampler>,
}

impl Writer<'_> {
    pub fn sets(mut self, layout: &Layout, bindings: &[Binding]) -> VkResult<Vec<vk::DescriptorSet>> {
        if bindings.is_empty() {
            return Ok(Vec::new());
        }
        let size = |it: &Binding| vk::DescriptorPoolSize {
            ty: DescriptorType::from_raw(it.descriptor.kind),
            descriptor_count: it.descriptor.count,
        };
        let sizes: Vec<_> = bindings.iter().map(size).collect();
        let create =
            vk::DescriptorPoolCreateInfo::default().max_sets(layout.sets.len() as u32).pool_sizes(&sizes);
        let sets = unsafe {
            let pool = self.device.raw.create_descriptor_pool(&create, None)?;
            let allocate =
                vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layout.sets);
            self.device.raw.allocate_descriptor_sets(&allocate)?
        };
        bindings.iter().try_for_each(|binding| self.write(sets[binding.descriptor.set as usize], binding))?;
        Ok(sets)
    }

    fn write(&mut self, set: vk::DescriptorSet, Binding { descriptor, elements }: &Binding) -> VkResult<()> {
        let kind = DescriptorType::from_raw(descriptor.kind);
        let write = vk::WriteDescriptorSet::default()
            .dst_set(set)
            .dst_binding(descriptor.binding)
            .descriptor_type(kind);
        let raw = &self.device.raw;
        let update = |write: vk::WriteDescriptorSet| unsafe { raw.update_descriptor_sets(&[write], &[]) };
        match kind {
            DescriptorType::UNIFORM_BUFFER | DescriptorType::STORAGE_BUFFER => {
                let buffers =
                    elements.iter().filter_map(|it| it.buffer).map(|index| self.buffers.0[index].raw);
                let whole = |buffer| vk::DescriptorBufferInfo { buffer, offset: 0, range: vk::WHOLE_SIZE };
                update(write.buffer_info(&Vec::from_iter(buffers.map(whole))));
            }
            DescriptorType::UNIFORM_TEXEL_BUFFER | DescriptorType::STORAGE_TEXEL_BUFFER => {
                let views =
                    elements.iter().filter_map(|it| it.image).map(|index| self.images[index].buffer_view);
                update(write.texel_buffer_view(&Vec::from_iter(views)));
            }
            DescriptorType::ACCELERATION_STRUCTURE_KHR => {
                let scenes = vec![scene::build(self.device, self.commands)?; elements.len()];
                let mut next = vk::WriteDescriptorSetAccelerationStructureKHR::default()
                    .acceleration_structures(&scenes);
                update(write.descriptor_count(descriptor.count).push_next(&mut next));
            }
            _ => update(
                write.image_info(&elements.iter().map(|it| self.image(it)).collect::<VkResult<Vec<_>>>()?),
            ),
        }
        Ok(())
    }

    fn image(&mut self, element: &Element) -> VkResult<vk::DescriptorImageInfo> {
        Ok(vk::DescriptorImageInfo {
            sampler: element.sampler.map(|sampler| self.sampler(sampler)).transpose()?.unwrap_or_default(),
            image_view: element.image.map(|index| self.images[index].view).unwrap_or_default(),
            image_layout: LAYOUT,
        })
    }

    fn sampler(&mut self, wanted: Sampler) -> VkResult<vk::Sampler> {
        let vacancy = match self.samplers.entry(wanted) {
            Entry::Occupied(made) => return Ok(*made.get()),
            Entry::Vacant(vacancy) => vacancy,
        };
        let (filter, address) =
            (wanted.filter as i32, vk::SamplerAddressMode::from_raw(wanted.address as i32));
        let create = vk::SamplerCreateInfo::default()
            .mag_filter(vk::Filter::from_raw(filter))
            .min_filter(vk::Filter::from_raw(filter))
            .mipmap_mode(vk::SamplerMipmapMode::from_raw(filter))
            .address_mode_u(address)
            .address_mode_v(address)
            .address_mode_w(address)
            .compare_enable(wanted.compare.is_some())
            .compare_op(vk::CompareOp::from_raw(wanted.compare.map_or(0, |compare| compare as i32)))
            .max_lod(vk::LOD_CLAMP_NONE);
        Ok(*vacancy.insert(unsafe { self.device.raw.create_sampler(&create, None) }?))
    }
}
