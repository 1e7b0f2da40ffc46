//! What a device must have for a task's pipeline and resources. Drivers do not check these themselves.

use ash::vk::{self, DescriptorType as Kind, FormatFeatureFlags2 as Features, ShaderStageFlags};
use spirule_rules::Profile;
use spirule_spirv::facts::EntryPoint;
use spirule_spirv::operands::OpExecutionMode;
use spirule_spirv::{Analyses, Facts, Module, execution_mode, execution_model, op};

use super::images;
use super::physical::Physical;
use crate::job::Topology;
use crate::reflect;
use crate::task::{Draw, Image, Role, Task};

/// The end of two limits' names, and the descriptors that they count.
const COUNTED: [(&str, &[Kind]); 7] = [
    ("Samplers", &[Kind::SAMPLER, Kind::COMBINED_IMAGE_SAMPLER]),
    ("UniformBuffers", &[Kind::UNIFORM_BUFFER]),
    ("StorageBuffers", &[Kind::STORAGE_BUFFER]),
    ("SampledImages", &[Kind::SAMPLED_IMAGE, Kind::COMBINED_IMAGE_SAMPLER, Kind::UNIFORM_TEXEL_BUFFER]),
    ("StorageImages", &[Kind::STORAGE_IMAGE, Kind::STORAGE_TEXEL_BUFFER]),
    ("InputAttachments", &[Kind::INPUT_ATTACHMENT]),
    ("AccelerationStructures", &[Kind::ACCELERATION_STRUCTURE_KHR]),
];

struct Limits<'d>(&'d Profile);

/// Says what the device lacks.
pub(super) fn check(
    device: &Physical,
    profile: &Profile,
    task: &Task,
    modules: &[Module],
) -> Result<(), String> {
    let limits = Limits(profile);
    limits.layout(task)?;
    for (stage, module) in task.stages.iter().zip(modules) {
        let facts = Facts::new(module);
        let is_stage = |it: &&EntryPoint| {
            it.name(module) == stage.entry_point
                && reflect::stage(it.model).is_some_and(|it| it.as_raw() == stage.stage)
        };
        for &entry in facts.entry_points().iter().filter(is_stage) {
            limits.geometry(&facts, entry)?;
            limits.cooperative_matrices(&facts, entry)?;
            if task.draw.is_none() {
                stands_alone(&facts, entry)?;
            }
        }
    }
    if task.runs {
        limits.groups(task)?;
        limits.ranges(task)?;
    }
    task.draw.iter().try_for_each(|draw| limits.draw(device, draw))?;
    task.images.iter().try_for_each(|image| limits.image(device, image))
}

/// In a pipeline, either tessellation stage may have these modes. One that is compiled alone must have its own.
fn stands_alone(facts: &Facts, entry: EntryPoint) -> Result<(), String> {
    use execution_mode::{Isolines, OutputVertices, Quads, Triangles};
    let (modes, name): (&[_], _) = match entry.model {
        execution_model::TessellationControl => (&[OutputVertices], "patch size"),
        execution_model::TessellationEvaluation => (&[Triangles, Quads, Isolines], "subdivision"),
        _ => return Ok(()),
    };
    let has_one = modes.iter().any(|&mode| facts.execution_mode(entry.function, mode).is_some());
    has_one
        .then_some(())
        .ok_or_else(|| format!("this stage states no {name}, so it compiles only with the other stages"))
}

impl Limits<'_> {
    fn within(&self, name: &str, needed: u64) -> Result<(), String> {
        match self.0.limit(name).unwrap_or(0) as u64 {
            limit if needed <= limit => Ok(()),
            limit => Err(format!("the job needs a {name} of {needed}, and the device has {limit}")),
        }
    }

    fn layout(&self, task: &Task) -> Result<(), String> {
        self.within("maxPushConstantsSize", task.push_constants.bytes.len() as u64)?;
        let descriptors = || task.bindings.iter().map(|binding| binding.descriptor);
        self.within(
            "maxBoundDescriptorSets",
            descriptors().map(|it| u64::from(it.set) + 1).max().unwrap_or(0),
        )?;
        let count = |stages: Option<u32>, is_counted: &dyn Fn(Kind) -> bool| -> u64 {
            let seen = descriptors().filter(|it| stages.is_none_or(|stages| it.stages & stages != 0));
            seen.filter(|it| is_counted(Kind::from_raw(it.kind))).map(|it| u64::from(it.count)).sum()
        };
        for (name, kinds) in COUNTED {
            for stage in &task.stages {
                self.within(
                    &format!("maxPerStageDescriptor{name}"),
                    count(Some(stage.stage), &|it| kinds.contains(&it)),
                )?;
            }
            self.within(&format!("maxDescriptorSet{name}"), count(None, &|it| kinds.contains(&it)))?;
        }
        task.stages.iter().try_for_each(|stage| {
            let draw = task.draw.iter().filter(|_| stage.stage == ShaderStageFlags::FRAGMENT.as_raw());
            let colors = draw.map(|draw| draw.colors.len() as u64).sum::<u64>();
            self.within("maxPerStageResources", count(Some(stage.stage), &|it| it != Kind::SAMPLER) + colors)
        })
    }

    // Vulkan states the next two of a pipeline's stage, and not of a module.

    fn geometry(&self, facts: &Facts, entry: EntryPoint) -> Result<(), String> {
        let modes = [
            (execution_mode::Invocations, "Invocations", "maxGeometryShaderInvocations"),
            (execution_mode::OutputVertices, "OutputVertices", "maxGeometryOutputVertices"),
        ];
        modes.into_iter().filter(|_| entry.model == execution_model::Geometry).try_for_each(
            |(mode, name, limit)| match facts
                .execution_mode(entry.function, mode)
                .map_or(0, |it| it.word(OpExecutionMode::Parameters))
            {
                0 => Err(format!("Vulkan needs a geometry stage to have an {name} mode of at least 1")),
                count => self.within(limit, count.into()),
            },
        )
    }

    fn cooperative_matrices(&self, facts: &Facts, entry: EntryPoint) -> Result<(), String> {
        let analyses = Analyses::new(facts);
        let has_matrices = facts.types().iter().any(|ty| ty.opcode() == op::TypeCooperativeMatrixKHR);
        let width = analyses.workgroup_size(entry.instruction, 0, |id| analyses.specialized(id));
        match width.zip(self.0.limit("subgroupSize")) {
            Some((width, size)) if has_matrices && !width.is_multiple_of(size as u64) => Err(format!(
                "cooperative matrices need a workgroup whose width is a multiple of the subgroupSize, {size}, and this one's is {width}"
            )),
            _ => Ok(()),
        }
    }

    fn groups(&self, task: &Task) -> Result<(), String> {
        let stages = ShaderStageFlags::from_raw(task.stage_flags());
        let kinds = [
            (ShaderStageFlags::COMPUTE, "Compute"),
            (ShaderStageFlags::TASK_EXT, "Task"),
            (ShaderStageFlags::MESH_EXT, "Mesh"),
        ];
        let Some((_, kind)) = kinds.into_iter().find(|(stage, _)| stages.contains(*stage)) else {
            return Ok(());
        };
        for (axis, groups) in task.groups.into_iter().enumerate() {
            self.within(&format!("max{kind}WorkGroupCount[{axis}]"), groups.into())?;
        }
        let total = task.groups.into_iter().map(u64::from).fold(1, u64::saturating_mul);
        if kind == "Compute" { Ok(()) } else { self.within(&format!("max{kind}WorkGroupTotalCount"), total) }
    }

    fn ranges(&self, task: &Task) -> Result<(), String> {
        task.bindings.iter().try_for_each(|binding| {
            let sizes = binding
                .elements
                .iter()
                .filter_map(|it| Some(task.buffers.get(it.buffer?)?.bytes.len() as u64));
            let is_uniform = binding.descriptor.kind == Kind::UNIFORM_BUFFER.as_raw();
            self.within(
                if is_uniform { "maxUniformBufferRange" } else { "maxStorageBufferRange" },
                sizes.max().unwrap_or(0),
            )
        })
    }

    fn draw(&self, device: &Physical, draw: &Draw) -> Result<(), String> {
        self.within("maxFramebufferWidth", draw.frame.size[0].into())?;
        self.within("maxFramebufferHeight", draw.frame.size[1].into())?;
        self.within("maxFramebufferLayers", draw.frame.layers.into())?;
        self.within("maxColorAttachments", draw.colors.len() as u64)?;
        self.within("maxPerStageDescriptorInputAttachments", draw.inputs.len() as u64)?;
        self.within("maxVertexInputBindings", draw.attributes.len() as u64)?;
        if draw.topology == Topology::PatchList {
            self.within("maxTessellationPatchSize", draw.patch_points.into())?;
        }
        draw.attributes.iter().try_for_each(|attribute| {
            self.within("maxVertexInputAttributes", u64::from(attribute.location) + 1)?;
            let format = vk::Format::from_raw(attribute.format);
            let lacks = || format!("the device takes no vertex attribute of the format {format:?}");
            device
                .format_features(format, true)
                .contains(Features::VERTEX_BUFFER)
                .then_some(())
                .ok_or_else(lacks)
        })
    }

    fn image(&self, device: &Physical, image: &Image) -> Result<(), String> {
        let (format, is_buffer) = (image.format, image.shape.is_texel_buffer());
        // A driver would read past bytes that are too few.
        let bytes = if image.shape.is_multisampled {
            format.texel_bytes() as u64
        } else {
            image.extent.bytes(format)
        };
        if let Some(flaw) = image.flaw().or((image.bytes.len() as u64 != bytes).then_some("lacks its texels"))
        {
            return Err(format!("an image {flaw}"));
        }
        let needed = Features::from_raw(image.features)
            | match image.role {
                Role::Sampled if is_buffer => Features::UNIFORM_TEXEL_BUFFER,
                Role::Storage if is_buffer => Features::STORAGE_TEXEL_BUFFER,
                Role::Sampled => Features::SAMPLED_IMAGE,
                Role::Storage => Features::STORAGE_IMAGE,
                _ if format.is_depth() => Features::DEPTH_STENCIL_ATTACHMENT,
                _ => Features::COLOR_ATTACHMENT,
            };
        let lacking = needed & !device.format_features(format.vulkan(), is_buffer);
        if !lacking.is_empty() {
            return Err(format!("the device lacks {lacking:?} for the format {}", format.name()));
        } else if is_buffer {
            return self.within("maxTexelBufferElements", image.extent.size[0].into());
        }
        let wanted = images::description(image);
        let fits = device.image_limits(&wanted).is_some_and(|most| {
            let [size, largest] = [wanted.extent, most.max_extent].map(|it| [it.width, it.height, it.depth]);
            size.iter().zip(largest).all(|(&length, most)| length <= most)
                && wanted.array_layers <= most.max_array_layers
                && wanted.mip_levels <= most.max_mip_levels
                && most.sample_counts.contains(wanted.samples)
        });
        let [width, height, depth] = image.extent.size;
        fits.then_some(()).ok_or_else(|| {
            let (layers, samples) = (wanted.array_layers, wanted.samples.as_raw());
            format!(
                "the device makes no {} image of {width} by {height} by {depth} with {layers} layers and {samples} samples for {:?}",
                format.name(),
                wanted.usage
            )
        })
    }
}
