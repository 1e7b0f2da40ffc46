//! Whether a task is one that a plan could have made for its stages. A task from another machine is not trusted.

use std::collections::BTreeSet;

use ash::vk::{DescriptorType, ShaderStageFlags};

use crate::job::MAX_BYTES;
use crate::reflect::{self, Reflection, Resource};
use crate::task::{Binding, Data, Draw, Element, Role, Shape, Task};

pub(crate) fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    holds.then_some(()).ok_or_else(|| otherwise.into())
}

/// `stages` are the reflections of the task's stages, whose modules are valid.
pub(crate) fn suits(task: &Task, stages: &[Reflection]) -> Result<(), String> {
    let flags = ShaderStageFlags::from_raw(task.stage_flags());
    let has = |stage| flags.contains(stage);
    let is_pipeline = match task.draw {
        Some(_) => {
            flags.as_raw().count_ones() as usize == stages.len()
                && has(ShaderStageFlags::VERTEX) != has(ShaderStageFlags::MESH_EXT)
                && !has(ShaderStageFlags::COMPUTE)
        }
        None => stages.len() == 1 && (has(ShaderStageFlags::COMPUTE) || !task.runs),
    };
    require(is_pipeline, "its stages make no pipeline")?;
    require(
        stages.iter().all(|stage| !stage.has_other_resources),
        "it uses a resource that cannot be bound",
    )?;

    let resources = reflect::resources(stages);
    let place = |binding: &Binding| (binding.descriptor.set, binding.descriptor.binding);
    let places: BTreeSet<_> = task.bindings.iter().map(place).collect();
    require(places.len() == task.bindings.len(), "a descriptor is given twice")?;
    let is_bound = resources.iter().all(|(place, resource)| !resource.is_used() || places.contains(place));
    require(is_bound, "a descriptor that the entry point uses is missing")?;
    for binding in &task.bindings {
        let (ours, elements) = (binding.descriptor, &binding.elements);
        let resource = resources.get(&place(binding)).filter(|it| {
            let theirs = it.descriptor;
            (ours.kind == theirs.kind && ours.stages & theirs.stages == theirs.stages)
                && (ours.count == theirs.count || it.is_runtime_array && ours.count > theirs.count)
        });
        let resource = resource.ok_or("a descriptor is not the module's")?;
        let is_filled =
            elements.len() == ours.count as usize && elements.iter().all(|it| fills(it, resource, task));
        require(is_filled || !task.runs, "it lacks a buffer, an image or a sampler that suits a descriptor")?;
    }

    let pushed = task.push_constants.bytes.len() as u64;
    let block = stages.iter().filter_map(|stage| Some(stage.push_constants.as_ref()?.layout().bytes)).max();
    require(
        pushed >= block.unwrap_or(0) && pushed.is_multiple_of(4),
        "its push constants do not fill the module's block",
    )?;
    let has_room = |data: &Data| {
        data.addresses
            .iter()
            .all(|it| it.buffer < task.buffers.len() && it.at.saturating_add(8) <= data.bytes.len())
    };
    require(
        task.buffers.iter().chain([&task.push_constants]).all(has_room),
        "an address has no place or no buffer",
    )?;
    require(task.buffers.iter().all(|data| !data.bytes.is_empty()), "a buffer is empty")?;
    require(
        task.draw.iter().all(|draw| is_complete(draw, task)),
        "its draw lacks a buffer or an attachment",
    )?;
    // Beside the job's own bytes there is padding, and the sanitizer's records, which are smaller than their code.
    let code: u64 = task.stages.iter().map(|stage| stage.module.len() as u64 * 4).sum();
    let sizes = task.buffers.iter().map(|data| data.bytes.len() as u64);
    let sizes = sizes.chain(task.images.iter().map(|image| image.extent.bytes(image.format)));
    require(
        sizes.fold(0, u64::saturating_add) <= MAX_BYTES + (1 << 20) + code,
        "its buffers and images are past the limit",
    )
}

fn fills(element: &Element, resource: &Resource, task: &Task) -> bool {
    let has_image = resource.image.is_none_or(|ty| {
        element.image.and_then(|index| task.images.get(index)).is_some_and(|image| {
            let has_format = ty.format.map_or(image.format.holds(ty.sampled_type), |it| it == image.format);
            image.role == resource.role() && image.shape == ty.shape && has_format
        })
    });
    let has_buffer =
        resource.blocks.is_empty() || element.buffer.is_some_and(|index| index < task.buffers.len());
    has_image && has_buffer && element.sampler.is_some() == resource.has_sampler()
}

fn is_complete(draw: &Draw, task: &Task) -> bool {
    let is_attachment = |index: usize, role, is_depth| {
        task.images.get(index).is_some_and(|image| {
            let is_flat = image.shape == Shape::PLAIN || role == Role::InputAttachment;
            image.role == role && is_flat && image.format.is_depth() == is_depth && image.extent == draw.frame
        })
    };
    let inputs = task.bindings.iter().filter(|it| {
        it.descriptor.kind == DescriptorType::INPUT_ATTACHMENT.as_raw() && it.descriptor.stages != 0
    });
    let indices = draw.indices.map(|index| task.buffers.get(index).map_or(0, |data| data.bytes.len() / 4));
    draw.colors.iter().flatten().all(|&(index, _)| is_attachment(index, Role::Attachment, false))
        && draw.depth.is_none_or(|index| is_attachment(index, Role::Attachment, true))
        && draw.inputs.iter().flatten().all(|&index| is_attachment(index, Role::InputAttachment, false))
        && inputs.flat_map(|it| &it.elements).all(|element| draw.inputs.contains(&element.image))
        && draw.attributes.iter().all(|attribute| attribute.buffer < task.buffers.len())
        && indices.is_none_or(|count| count >= draw.count as usize)
}
