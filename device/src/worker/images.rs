//! A task's images and texel buffers on the device. Each image stays in the general layout.

use ash::prelude::VkResult;
use ash::vk::{self, BufferUsageFlags, ImageUsageFlags as Usage, ImageViewType as View};
use serde_bytes::ByteBuf;
use spirule_spirv::dim;

use super::buffers::Buffer;
use super::device::Device;
use crate::task::{self, Role};
use crate::texels::Class;

pub(super) const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// A texel buffer has only `texels` and `buffer_view`.
pub(super) struct Image<'t> {
    wanted: &'t task::Image,
    /// What the image is filled from, and read back into.
    texels: Buffer,
    raw: vk::Image,
    pub view: vk::ImageView,
    pub buffer_view: vk::BufferView,
}

pub(super) fn description(image: &task::Image) -> vk::ImageCreateInfo<'static> {
    let usage = match image.role {
        Role::Sampled => Usage::SAMPLED,
        Role::Storage => Usage::STORAGE,
        Role::InputAttachment => Usage::INPUT_ATTACHMENT,
        Role::Attachment if image.format.is_depth() => Usage::DEPTH_STENCIL_ATTACHMENT,
        Role::Attachment => Usage::COLOR_ATTACHMENT,
    };
    let (shape, [width, height, depth]) = (image.shape, image.extent.size);
    vk::ImageCreateInfo::default()
        .flags(if shape.dim == dim::Cube {
            vk::ImageCreateFlags::CUBE_COMPATIBLE
        } else {
            Default::default()
        })
        .image_type(
            [vk::ImageType::TYPE_1D, vk::ImageType::TYPE_2D, vk::ImageType::TYPE_3D][shape.axes() - 1],
        )
        .format(image.format.vulkan())
        .extent(vk::Extent3D { width, height, depth })
        .mip_levels(image.extent.levels)
        .array_layers(image.extent.layers)
        .samples(if shape.is_multisampled {
            vk::SampleCountFlags::TYPE_4
        } else {
            vk::SampleCountFlags::TYPE_1
        })
        .usage(
            usage
                | Usage::TRANSFER_DST
                | if image.is_read_back() { Usage::TRANSFER_SRC } else { Usage::empty() },
        )
}

fn whole(image: &task::Image) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default()
        .aspect_mask(if image.format.is_depth() {
            vk::ImageAspectFlags::DEPTH
        } else {
            vk::ImageAspectFlags::COLOR
        })
        .level_count(image.extent.levels)
        .layer_count(image.extent.layers)
}

impl<'t> Image<'t> {
    pub fn new(device: &Device, wanted: &'t task::Image) -> VkResult<Self> {
        let usage = match wanted.role {
            _ if !wanted.shape.is_texel_buffer() => {
                BufferUsageFlags::TRANSFER_SRC | BufferUsageFlags::TRANSFER_DST
            }
            Role::Storage => BufferUsageFlags::STORAGE_TEXEL_BUFFER,
            _ => BufferUsageFlags::UNIFORM_TEXEL_BUFFER,
        };
        let ((raw, view, buffer_view), format) = (Default::default(), wanted.format.vulkan());
        let mut image = Self { wanted, texels: device.buffer(&wanted.bytes, usage)?, raw, view, buffer_view };
        if wanted.shape.is_texel_buffer() {
            let create = vk::BufferViewCreateInfo::default()
                .buffer(image.texels.raw)
                .format(format)
                .range(vk::WHOLE_SIZE);
            image.buffer_view = unsafe { device.raw.create_buffer_view(&create, None) }?;
            return Ok(image);
        }
        let views = match wanted.shape.dim {
            dim::Dim1D => [View::TYPE_1D, View::TYPE_1D_ARRAY],
            dim::Dim3D => [View::TYPE_3D; 2],
            dim::Cube => [View::CUBE, View::CUBE_ARRAY],
            _ => [View::TYPE_2D, View::TYPE_2D_ARRAY],
        };
        unsafe {
            image.raw = device.raw.create_image(&description(wanted), None)?;
            let memory =
                device.allocate(device.raw.get_image_memory_requirements(image.raw), Default::default())?;
            device.raw.bind_image_memory(image.raw, memory, 0)?;
            let create = vk::ImageViewCreateInfo::default()
                .image(image.raw)
                .view_type(
                    views[usize::from(
                        wanted.shape.is_arrayed || wanted.is_attached() && wanted.extent.layers > 1,
                    )],
                )
                .format(format)
                .subresource_range(whole(wanted));
            image.view = device.raw.create_image_view(&create, None)?;
        }
        Ok(image)
    }

    /// Where each level lies in `texels`.
    fn regions(&self) -> Vec<vk::BufferImageCopy> {
        let (extent, mut end) = (self.wanted.extent, 0);
        let region = |level| {
            let (start, [width, height, depth]) = (end, extent.size_at(level));
            end += extent.texels_at(level) * self.wanted.format.texel_bytes() as u64;
            let layers = vk::ImageSubresourceLayers::default()
                .aspect_mask(whole(self.wanted).aspect_mask)
                .mip_level(level)
                .layer_count(extent.layers);
            vk::BufferImageCopy::default()
                .buffer_offset(start)
                .image_subresource(layers)
                .image_extent(vk::Extent3D { width, height, depth })
        };
        (0..extent.levels).map(region).collect()
    }

    /// The one texel of a multisampled image, as a shader would read it.
    fn clear_color(&self) -> vk::ClearColorValue {
        let (format, mut words) = (self.wanted.format, [0; 4]);
        let scalar = format.scalar();
        for (word, bits) in words.iter_mut().zip(scalar.read(&self.wanted.bytes)) {
            *word = match format.class() {
                Class::Normalized => (scalar.integer(bits) as f32 / format.full() as f32).to_bits(),
                _ if scalar.is_float() => (scalar.float(bits) as f32).to_bits(),
                _ => scalar.integer(bits) as u32,
            };
        }
        vk::ClearColorValue { uint32: words }
    }

    pub fn upload(&self, device: &Device, commands: vk::CommandBuffer) {
        if self.wanted.shape.is_texel_buffer() {
            return;
        }
        let (raw, range) = (&device.raw, whole(self.wanted));
        let barrier = vk::ImageMemoryBarrier::default()
            .dst_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .new_layout(LAYOUT)
            .image(self.raw)
            .subresource_range(range);
        let (from, to) = (vk::PipelineStageFlags::TOP_OF_PIPE, vk::PipelineStageFlags::TRANSFER);
        unsafe {
            raw.cmd_pipeline_barrier(commands, from, to, Default::default(), &[], &[], &[barrier]);
            if !self.wanted.shape.is_multisampled {
                raw.cmd_copy_buffer_to_image(commands, self.texels.raw, self.raw, LAYOUT, &self.regions());
            } else if self.wanted.format.is_depth() {
                let depth = vk::ClearDepthStencilValue { depth: self.clear_color().float32[0], stencil: 0 };
                raw.cmd_clear_depth_stencil_image(commands, self.raw, LAYOUT, &depth, &[range]);
            } else {
                raw.cmd_clear_color_image(commands, self.raw, LAYOUT, &self.clear_color(), &[range]);
            }
        }
    }

    pub fn download(&self, device: &Device, commands: vk::CommandBuffer) {
        if self.wanted.is_read_back() && !self.wanted.shape.is_texel_buffer() {
            unsafe {
                device.raw.cmd_copy_image_to_buffer(
                    commands,
                    self.raw,
                    LAYOUT,
                    self.texels.raw,
                    &self.regions(),
                )
            };
        }
    }

    pub fn read(&self) -> ByteBuf {
        if self.wanted.is_read_back() { self.texels.read() } else { ByteBuf::new() }
    }
}
