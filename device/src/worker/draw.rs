//! The render pass, the fixed-function state and the commands of a draw.

use ash::prelude::VkResult;
use ash::vk;

use super::buffers::Buffers;
use super::device::Device;
use super::images::{self, Image, LAYOUT};
use crate::job::Topology;
use crate::task::{Draw, Task};

/// A render pass with one subpass. Its attachments keep what was uploaded to them until the draw covers it.
pub(super) struct Pass<'t> {
    device: &'t Device,
    task: &'t Task,
    draw: &'t Draw,
    raw: vk::RenderPass,
    /// The task's images, in the order of the pass's attachments.
    attached: Vec<usize>,
}

impl<'t> Pass<'t> {
    pub fn new(device: &'t Device, task: &'t Task, draw: &'t Draw) -> VkResult<Self> {
        let mut attached = Vec::new();
        let mut refer = |image: Option<usize>| {
            let attachment = image.map_or(vk::ATTACHMENT_UNUSED, |_| attached.len() as u32);
            attached.extend(image);
            vk::AttachmentReference { attachment, layout: LAYOUT }
        };
        let colors: Vec<_> = draw.colors.iter().map(|color| refer(color.map(|(image, _)| image))).collect();
        let inputs: Vec<_> = draw.inputs.iter().map(|&input| refer(input)).collect();
        let depth = refer(draw.depth);
        let describe = |&index: &usize| {
            let image = images::description(&task.images[index]);
            let attachment = vk::AttachmentDescription::default().format(image.format).samples(image.samples);
            attachment.initial_layout(LAYOUT).final_layout(LAYOUT)
        };
        let attachments: Vec<_> = attached.iter().map(describe).collect();
        let subpass = [vk::SubpassDescription::default()
            .color_attachments(&colors)
            .input_attachments(&inputs)
            .depth_stencil_attachment(&depth)];
        let create = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpass);
        Ok(Self {
            device,
            task,
            draw,
            raw: unsafe { device.raw.create_render_pass(&create, None) }?,
            attached,
        })
    }

    fn area(&self) -> vk::Rect2D {
        vk::Extent2D { width: self.draw.frame.size[0], height: self.draw.frame.size[1] }.into()
    }

    /// Nothing is culled or blended. With a depth attachment, the nearest fragment wins.
    pub fn pipeline(
        &self,
        stages: &[vk::PipelineShaderStageCreateInfo],
        layout: vk::PipelineLayout,
    ) -> VkResult<vk::Pipeline> {
        let draw = self.draw;
        let (bindings, attributes): (Vec<_>, Vec<_>) = (0..)
            .zip(&draw.attributes)
            .map(|(binding, it)| {
                let (format, input_rate) =
                    (vk::Format::from_raw(it.format), vk::VertexInputRate::from_raw(it.per_instance.into()));
                (
                    vk::VertexInputBindingDescription { binding, stride: it.stride, input_rate },
                    vk::VertexInputAttributeDescription { location: it.location, binding, format, offset: 0 },
                )
            })
            .unzip();
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::from_raw(draw.topology as i32));
        let tessellation =
            vk::PipelineTessellationStateCreateInfo::default().patch_control_points(draw.patch_points);
        let [width, height, _] = draw.frame.size.map(|length| length as f32);
        let (viewports, scissors) =
            ([vk::Viewport { width, height, max_depth: 1.0, ..Default::default() }], [self.area()]);
        let viewport =
            vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(draw.depth.is_some())
            .depth_write_enable(draw.depth.is_some())
            .depth_compare_op(vk::CompareOp::LESS_OR_EQUAL);
        let masks = draw
            .colors
            .iter()
            .map(|color| vk::ColorComponentFlags::from_raw(color.map_or(0, |(_, mask)| mask)));
        let masks: Vec<_> = masks
            .map(|mask| vk::PipelineColorBlendAttachmentState::default().color_write_mask(mask))
            .collect();
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&masks);
        let mut create = vk::GraphicsPipelineCreateInfo::default()
            .stages(stages)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .layout(layout)
            .render_pass(self.raw);
        if !self.is_of_meshes() {
            create = create.vertex_input_state(&input).input_assembly_state(&assembly);
        }
        if draw.topology == Topology::PatchList {
            create = create.tessellation_state(&tessellation);
        }
        let pipelines =
            unsafe { self.device.raw.create_graphics_pipelines(Default::default(), &[create], None) };
        pipelines.map(|made| made[0]).map_err(|(_, error)| error)
    }

    fn is_of_meshes(&self) -> bool {
        self.task.stage_flags() & vk::ShaderStageFlags::MESH_EXT.as_raw() != 0
    }

    /// The pipeline and its resources must be bound.
    pub fn record(&self, commands: vk::CommandBuffer, buffers: &Buffers, images: &[Image]) -> VkResult<()> {
        let (raw, draw) = (&self.device.raw, self.draw);
        let views: Vec<_> = self.attached.iter().map(|&index| images[index].view).collect();
        let create = vk::FramebufferCreateInfo::default()
            .render_pass(self.raw)
            .attachments(&views)
            .width(draw.frame.size[0])
            .height(draw.frame.size[1])
            .layers(draw.frame.layers);
        unsafe {
            let begin = vk::RenderPassBeginInfo::default()
                .render_pass(self.raw)
                .framebuffer(raw.create_framebuffer(&create, None)?)
                .render_area(self.area());
            raw.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
            for (binding, attribute) in (0..).zip(&draw.attributes) {
                raw.cmd_bind_vertex_buffers(commands, binding, &[buffers.0[attribute.buffer].raw], &[0]);
            }
            if self.is_of_meshes() {
                let [x, y, z] = self.task.groups;
                ash::ext::mesh_shader::Device::new(&self.device.instance, raw)
                    .cmd_draw_mesh_tasks(commands, x, y, z);
            } else if let Some(indices) = draw.indices {
                raw.cmd_bind_index_buffer(commands, buffers.0[indices].raw, 0, vk::IndexType::UINT32);
                raw.cmd_draw_indexed(commands, draw.count, draw.instances, 0, 0, 0);
            } else {
                raw.cmd_draw(commands, draw.count, draw.instances, 0, 0);
            }
            raw.cmd_end_render_pass(commands);
        }
        Ok(())
    }
}
