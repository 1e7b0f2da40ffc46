//! Compiles a task's entry point and dispatches it.
//!
//! Every `unsafe` block here makes plain Vulkan calls with structures that outlive them. The module was
//! validated and its layout reflected; whatever a driver does beyond that stays inside this process.

use std::ffi::{CStr, CString};
use std::time::Instant;

use ash::prelude::VkResult;
use ash::vk::{self, Handle};
use serde_bytes::ByteBuf;

use super::physical::Device;
use crate::task::{Dispatch, Reply, Task};

pub(super) fn perform(device: &Device, task: &Task) -> Reply {
    let start = Instant::now();
    match Context::new(device, task).and_then(|context| context.perform()) {
        Ok(buffers) => Reply::Done { buffers, driver_micros: start.elapsed().as_micros() as u64 },
        Err(reply) => reply,
    }
}

impl From<vk::Result> for Reply {
    fn from(error: vk::Result) -> Self {
        match error {
            vk::Result::ERROR_OUT_OF_HOST_MEMORY | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => {
                Reply::Unsupported("the job needs more memory than a worker may use".into())
            }
            _ => Reply::Crashed(format!("the driver failed with {error:?}")),
        }
    }
}

fn compile_failed(error: vk::Result) -> Reply {
    Reply::CompileFailed(format!("the driver refused the module with {error:?}"))
}

struct Context<'a> {
    device: &'a Device,
    task: &'a Task,
    stage: vk::ShaderStageFlags,
    sets: Vec<vk::DescriptorSetLayout>,
    push_range: Option<vk::PushConstantRange>,
    layout: vk::PipelineLayout,
}

impl<'a> Context<'a> {
    fn new(device: &'a Device, task: &'a Task) -> Result<Self, Reply> {
        check_limits(&device.limits, task).map_err(Reply::Unsupported)?;
        let stage = vk::ShaderStageFlags::from_raw(task.stage);
        let set_layout = |set| {
            let bindings: Vec<_> = (task.descriptors.iter().filter(|descriptor| descriptor.set == set))
                .map(|descriptor| {
                    vk::DescriptorSetLayoutBinding::default()
                        .binding(descriptor.binding)
                        .descriptor_type(vk::DescriptorType::from_raw(descriptor.kind))
                        .descriptor_count(descriptor.count)
                        .stage_flags(stage)
                })
                .collect();
            let create = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            unsafe { device.raw.create_descriptor_set_layout(&create, None) }
        };
        let set_count = task.descriptors.iter().map(|descriptor| descriptor.set + 1).max().unwrap_or(0);
        let sets = (0..set_count).map(set_layout).collect::<VkResult<Vec<_>>>()?;
        let size = task.push_constants.len() as u32;
        let push_range = (size > 0).then_some(vk::PushConstantRange { stage_flags: stage, offset: 0, size });
        let create = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&sets)
            .push_constant_ranges(push_range.as_slice());
        let layout = unsafe { device.raw.create_pipeline_layout(&create, None) }?;
        Ok(Self { device, task, stage, sets, push_range, layout })
    }

    fn perform(&self) -> Result<Vec<ByteBuf>, Reply> {
        let name = CString::new(&*self.task.entry_point).unwrap_or_default();
        let (mut entries, mut data) = (Vec::new(), Vec::new());
        for (id, bytes) in &self.task.spec_constants {
            let offset = data.len() as u32;
            entries.push(vk::SpecializationMapEntry { constant_id: *id, offset, size: bytes.len() });
            data.extend(bytes);
        }
        let specialization = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
        if self.stage != vk::ShaderStageFlags::COMPUTE {
            return self.compile_graphics(&name, &specialization).map(|()| Vec::new());
        }
        let create = vk::ComputePipelineCreateInfo::default()
            .stage(self.stage(&name, &specialization)?)
            .layout(self.layout);
        let pipelines =
            unsafe { self.device.raw.create_compute_pipelines(Default::default(), &[create], None) };
        let pipeline = pipelines.map_err(|(_, error)| compile_failed(error))?[0];
        self.task.dispatch.as_ref().map_or(Ok(Vec::new()), |dispatch| Ok(self.dispatch(pipeline, dispatch)?))
    }

    fn stage<'b>(
        &self,
        name: &'b CStr,
        specialization: &'b vk::SpecializationInfo,
    ) -> Result<vk::PipelineShaderStageCreateInfo<'b>, Reply> {
        let create = vk::ShaderModuleCreateInfo::default().code(&self.task.module);
        let module =
            unsafe { self.device.raw.create_shader_module(&create, None) }.map_err(compile_failed)?;
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(self.stage).module(module);
        Ok(stage.name(name).specialization_info(specialization))
    }

    /// Compiles one stage alone: as a shader object, else as part of a pipeline library.
    fn compile_graphics(&self, name: &CStr, specialization: &vk::SpecializationInfo) -> Result<(), Reply> {
        if let Some(loader) = &self.device.shader_objects {
            let code: Vec<u8> = self.task.module.iter().flat_map(|word| word.to_ne_bytes()).collect();
            let create = vk::ShaderCreateInfoEXT::default()
                .stage(self.stage)
                .code_type(vk::ShaderCodeTypeEXT::SPIRV)
                .code(&code)
                .name(name)
                .set_layouts(&self.sets)
                .push_constant_ranges(self.push_range.as_slice())
                .specialization_info(specialization);
            let shaders = unsafe { loader.create_shaders(&[create], None) };
            return shaders.map(drop).map_err(|(_, error)| compile_failed(error));
        }
        let part = match self.stage {
            vk::ShaderStageFlags::VERTEX => {
                Some(vk::GraphicsPipelineLibraryFlagsEXT::PRE_RASTERIZATION_SHADERS)
            }
            vk::ShaderStageFlags::FRAGMENT => Some(vk::GraphicsPipelineLibraryFlagsEXT::FRAGMENT_SHADER),
            _ => None,
        };
        let Some(part) = part.filter(|_| self.device.pipeline_libraries) else {
            let reason = "compiling this stage alone needs VK_EXT_shader_object, which the device lacks";
            return Err(Reply::Unsupported(reason.into()));
        };
        let stages = [self.stage(name, specialization)?];
        let mut library = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(part);
        let mut rendering = vk::PipelineRenderingCreateInfo::default();
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default();
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let create = vk::GraphicsPipelineCreateInfo::default()
            .flags(vk::PipelineCreateFlags::LIBRARY_KHR)
            .stages(&stages)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth)
            .dynamic_state(&dynamic)
            .layout(self.layout)
            .push_next(&mut library)
            .push_next(&mut rendering);
        let pipelines =
            unsafe { self.device.raw.create_graphics_pipelines(Default::default(), &[create], None) };
        pipelines.map(drop).map_err(|(_, error)| compile_failed(error))
    }

    fn dispatch(&self, pipeline: vk::Pipeline, dispatch: &Dispatch) -> VkResult<Vec<ByteBuf>> {
        let raw = &self.device.raw;
        let buffers =
            dispatch.buffers.iter().map(|bytes| self.upload(bytes)).collect::<VkResult<Vec<_>>>()?;
        let sets = self.bind(&buffers)?;
        unsafe {
            let create = vk::CommandPoolCreateInfo::default().queue_family_index(self.device.queue_family);
            let allocate = vk::CommandBufferAllocateInfo::default()
                .command_pool(raw.create_command_pool(&create, None)?)
                .command_buffer_count(1);
            let commands = raw.allocate_command_buffers(&allocate)?[0];
            let compute = vk::PipelineBindPoint::COMPUTE;
            raw.begin_command_buffer(commands, &Default::default())?;
            raw.cmd_bind_pipeline(commands, compute, pipeline);
            if !sets.is_empty() {
                raw.cmd_bind_descriptor_sets(commands, compute, self.layout, 0, &sets, &[]);
            }
            if self.push_range.is_some() {
                raw.cmd_push_constants(commands, self.layout, self.stage, 0, &self.task.push_constants);
            }
            let [x, y, z] = dispatch.groups;
            raw.cmd_dispatch(commands, x, y, z);
            let barrier = vk::MemoryBarrier::default()
                .src_access_mask(vk::AccessFlags::SHADER_WRITE)
                .dst_access_mask(vk::AccessFlags::HOST_READ);
            let (from, to) = (vk::PipelineStageFlags::COMPUTE_SHADER, vk::PipelineStageFlags::HOST);
            raw.cmd_pipeline_barrier(commands, from, to, Default::default(), &[barrier], &[], &[]);
            raw.end_command_buffer(commands)?;
            let queue = raw.get_device_queue(self.device.queue_family, 0);
            raw.queue_submit(
                queue,
                &[vk::SubmitInfo::default().command_buffers(&[commands])],
                Handle::from_raw(0),
            )?;
            raw.queue_wait_idle(queue)?;
            let download = |(_, mapped): &(vk::Buffer, *mut [u8])| ByteBuf::from(&**mapped);
            Ok(buffers.iter().map(download).collect())
        }
    }

    /// A buffer that holds `bytes`, and its mapping.
    fn upload(&self, bytes: &[u8]) -> VkResult<(vk::Buffer, *mut [u8])> {
        let raw = &self.device.raw;
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::UNIFORM_BUFFER;
        let coherent = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        unsafe {
            let create = vk::BufferCreateInfo::default().size(bytes.len() as u64).usage(usage);
            let buffer = raw.create_buffer(&create, None)?;
            let needs = raw.get_buffer_memory_requirements(buffer);
            let (index, _) = (0u32..)
                .zip(self.device.memory.memory_types_as_slice())
                .find(|(index, of)| {
                    needs.memory_type_bits >> index & 1 == 1 && of.property_flags.contains(coherent)
                })
                .ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
            let allocate =
                vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
            let memory = raw.allocate_memory(&allocate, None)?;
            raw.bind_buffer_memory(buffer, memory, 0)?;
            let mapped = raw.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?.cast::<u8>();
            mapped.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            Ok((buffer, std::ptr::slice_from_raw_parts_mut(mapped, bytes.len())))
        }
    }

    fn bind(&self, buffers: &[(vk::Buffer, *mut [u8])]) -> VkResult<Vec<vk::DescriptorSet>> {
        if buffers.is_empty() {
            return Ok(Vec::new());
        }
        let raw = &self.device.raw;
        let sizes = [vk::DescriptorType::STORAGE_BUFFER, vk::DescriptorType::UNIFORM_BUFFER]
            .map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: buffers.len() as u32 });
        let create =
            vk::DescriptorPoolCreateInfo::default().max_sets(self.sets.len() as u32).pool_sizes(&sizes);
        unsafe {
            let pool = raw.create_descriptor_pool(&create, None)?;
            let allocate =
                vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&self.sets);
            let sets = raw.allocate_descriptor_sets(&allocate)?;
            for (descriptor, &(buffer, _)) in self.task.descriptors.iter().zip(buffers) {
                let whole = [vk::DescriptorBufferInfo { buffer, offset: 0, range: vk::WHOLE_SIZE }];
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(sets[descriptor.set as usize])
                    .dst_binding(descriptor.binding)
                    .descriptor_type(vk::DescriptorType::from_raw(descriptor.kind))
                    .buffer_info(&whole);
                raw.update_descriptor_sets(&[write], &[]);
            }
            Ok(sets)
        }
    }
}

/// The limits that bind a job and not a module. Drivers do not check them.
fn check_limits(limits: &vk::PhysicalDeviceLimits, task: &Task) -> Result<(), String> {
    let within = |needed: u64, name: &str, limit: u32| match needed <= limit.into() {
        true => Ok(()),
        false => Err(format!("the job needs a {name} of {needed}, and the device has {limit}")),
    };
    within(task.push_constants.len() as u64, "maxPushConstantsSize", limits.max_push_constants_size)?;
    let resources = task.descriptors.iter().map(|descriptor| u64::from(descriptor.count)).sum();
    within(resources, "maxPerStageResources", limits.max_per_stage_resources)?;
    for descriptor in &task.descriptors {
        within(u64::from(descriptor.set) + 1, "maxBoundDescriptorSets", limits.max_bound_descriptor_sets)?;
    }
    let Some(dispatch) = &task.dispatch else { return Ok(()) };
    for (groups, limit) in dispatch.groups.into_iter().zip(limits.max_compute_work_group_count) {
        within(groups.into(), "maxComputeWorkGroupCount", limit)?;
    }
    task.descriptors.iter().zip(&dispatch.buffers).try_for_each(|(descriptor, bytes)| {
        match vk::DescriptorType::from_raw(descriptor.kind) {
            vk::DescriptorType::UNIFORM_BUFFER => {
                within(bytes.len() as u64, "maxUniformBufferRange", limits.max_uniform_buffer_range)
            }
            _ => within(bytes.len() as u64, "maxStorageBufferRange", limits.max_storage_buffer_range),
        }
    })
}
