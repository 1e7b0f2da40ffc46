//! Builds a task's pipeline and runs it.

use std::ffi::CString;
use std::time::Instant;

use ash::prelude::VkResult;
use ash::vk::{self, AccessFlags, PipelineStageFlags};

use super::buffers::Buffers;
use super::descriptors::{Layout, Writer};
use super::device::Device;
use super::draw::Pass;
use super::images::Image;
use crate::task::{Done, Reply, Task};

pub(super) fn perform(device: &Device, task: &Task) -> Reply {
    let start = Instant::now();
    match compile_and_run(device, task) {
        Ok(done) => {
            let enabled = device.enabled.iter().cloned().collect();
            Reply::Done(Done { enabled, driver_micros: start.elapsed().as_micros() as u64, ..done })
        }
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

fn compile_and_run(device: &Device, task: &Task) -> Result<Done, Reply> {
    let layout = Layout::new(device, task)?;
    let (mut entries, mut data) = (Vec::new(), Vec::new());
    for (id, bytes) in &task.spec_constants {
        entries.push(vk::SpecializationMapEntry {
            constant_id: *id,
            offset: data.len() as u32,
            size: bytes.len(),
        });
        data.extend(bytes);
    }
    let specialization = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
    let names: Vec<_> =
        task.stages.iter().map(|it| CString::new(&*it.entry_point).unwrap_or_default()).collect();
    if task.draw.is_none() && task.stage_flags() != vk::ShaderStageFlags::COMPUTE.as_raw() {
        let create = vk::ShaderCreateInfoEXT::default().name(&names[0]).specialization_info(&specialization);
        return compile_alone(device, task, &layout, create).map(|()| Done::default());
    }

    let mut stages = Vec::new();
    for (stage, name) in task.stages.iter().zip(&names) {
        let create = vk::ShaderModuleCreateInfo::default().code(&stage.module);
        let module = unsafe { device.raw.create_shader_module(&create, None) }.map_err(compile_failed)?;
        let create =
            vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::from_raw(stage.stage));
        stages.push(create.module(module).name(name).specialization_info(&specialization));
    }
    let pass = task.draw.as_ref().map(|draw| Pass::new(device, task, draw)).transpose()?;
    let pipeline = match &pass {
        Some(pass) => pass.pipeline(&stages, layout.raw),
        None => {
            if device.has("computeFullSubgroups") {
                stages[0].flags = vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
            }
            let create = vk::ComputePipelineCreateInfo::default().stage(stages[0]).layout(layout.raw);
            let pipelines =
                unsafe { device.raw.create_compute_pipelines(Default::default(), &[create], None) };
            pipelines.map(|made| made[0]).map_err(|(_, error)| error)
        }
    };
    let pipeline = pipeline.map_err(compile_failed)?;
    Ok(if task.runs { run(device, task, &layout, pipeline, pass.as_ref())? } else { Done::default() })
}

/// Compiles the task's one stage as a shader object, which needs no other stage.
fn compile_alone(
    device: &Device,
    task: &Task,
    layout: &Layout,
    create: vk::ShaderCreateInfoEXT,
) -> Result<(), Reply> {
    if !device.has("shaderObject") {
        let reason = "compiling this stage alone needs VK_EXT_shader_object, which the device lacks";
        return Err(Reply::Unsupported(reason.into()));
    }
    // SAFETY: any words are bytes. Vulkan wants them aligned as words.
    let (_, code, _) = unsafe { task.stages[0].module.align_to::<u8>() };
    let create = create
        .stage(vk::ShaderStageFlags::from_raw(task.stages[0].stage))
        .code_type(vk::ShaderCodeTypeEXT::SPIRV)
        .code(code)
        .set_layouts(&layout.sets)
        .push_constant_ranges(layout.push_range.as_slice());
    let functions = ash::ext::shader_object::Device::new(&device.instance, &device.raw);
    unsafe { functions.create_shaders(&[create], None) }.map(drop).map_err(|(_, error)| compile_failed(error))
}

fn run(
    device: &Device,
    task: &Task,
    layout: &Layout,
    pipeline: vk::Pipeline,
    pass: Option<&Pass>,
) -> VkResult<Done> {
    let raw = &device.raw;
    let buffers = Buffers::new(device, &task.buffers)?;
    let images = task.images.iter().map(|image| Image::new(device, image)).collect::<VkResult<Vec<_>>>()?;
    let mut pushed = task.push_constants.bytes.clone();
    buffers.write_addresses(&mut pushed, &task.push_constants.addresses);
    unsafe {
        let create = vk::CommandPoolCreateInfo::default().queue_family_index(device.queue_family);
        let allocate = vk::CommandBufferAllocateInfo::default()
            .command_pool(raw.create_command_pool(&create, None)?)
            .command_buffer_count(1);
        let commands = raw.allocate_command_buffers(&allocate)?[0];
        // Everything so far is done and visible, before anything at `stages` starts.
        let barrier = |stages, accesses| {
            let barrier = vk::MemoryBarrier::default()
                .src_access_mask(AccessFlags::MEMORY_WRITE)
                .dst_access_mask(accesses);
            raw.cmd_pipeline_barrier(
                commands,
                PipelineStageFlags::ALL_COMMANDS,
                stages,
                Default::default(),
                &[barrier],
                &[],
                &[],
            );
        };
        let any_access = AccessFlags::MEMORY_READ | AccessFlags::MEMORY_WRITE;

        raw.begin_command_buffer(commands, &Default::default())?;
        images.iter().for_each(|image| image.upload(device, commands));
        let writer =
            Writer { device, buffers: &buffers, images: &images, commands, samplers: Default::default() };
        let sets = writer.sets(layout, &task.bindings)?;
        barrier(PipelineStageFlags::ALL_COMMANDS, any_access);

        let point =
            if pass.is_some() { vk::PipelineBindPoint::GRAPHICS } else { vk::PipelineBindPoint::COMPUTE };
        raw.cmd_bind_pipeline(commands, point, pipeline);
        if !sets.is_empty() {
            raw.cmd_bind_descriptor_sets(commands, point, layout.raw, 0, &sets, &[]);
        }
        if let Some(range) = layout.push_range {
            raw.cmd_push_constants(commands, layout.raw, range.stage_flags, 0, &pushed);
        }
        match (pass, task.groups) {
            (Some(pass), _) => pass.record(commands, &buffers, &images)?,
            (None, [x, y, z]) => raw.cmd_dispatch(commands, x, y, z),
        }

        barrier(PipelineStageFlags::ALL_COMMANDS, any_access);
        images.iter().for_each(|image| image.download(device, commands));
        barrier(PipelineStageFlags::HOST, AccessFlags::HOST_READ);
        raw.end_command_buffer(commands)?;
        let queue = raw.get_device_queue(device.queue_family, 0);
        raw.queue_submit(
            queue,
            &[vk::SubmitInfo::default().command_buffers(&[commands])],
            Default::default(),
        )?;
        raw.queue_wait_idle(queue)?;
    }
    Ok(Done {
        buffers: buffers.read(&task.buffers),
        images: images.iter().map(Image::read).collect(),
        ..Done::default()
    })
}
