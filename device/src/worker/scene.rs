//! The acceleration structure that ray queries get. It is empty, so every ray misses.

use ash::prelude::VkResult;
use ash::vk::{self, BufferUsageFlags};

use super::device::Device;

pub(super) fn build(device: &Device, commands: vk::CommandBuffer) -> VkResult<vk::AccelerationStructureKHR> {
    // The largest `minAccelerationStructureScratchOffsetAlignment` that Vulkan allows.
    const ALIGNMENT: u64 = 256;
    let functions = ash::khr::acceleration_structure::Device::new(&device.instance, &device.raw);
    let input =
        device.buffer(&[0; 64], BufferUsageFlags::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR)?;
    let instances = vk::AccelerationStructureGeometryInstancesDataKHR::default()
        .data(vk::DeviceOrHostAddressConstKHR { device_address: input.address.next_multiple_of(16) });
    let geometries = [vk::AccelerationStructureGeometryKHR::default()
        .geometry_type(vk::GeometryTypeKHR::INSTANCES)
        .geometry(vk::AccelerationStructureGeometryDataKHR { instances })];
    let top = vk::AccelerationStructureTypeKHR::TOP_LEVEL;
    let build = vk::AccelerationStructureBuildGeometryInfoKHR::default().ty(top).geometries(&geometries);
    unsafe {
        let (on_device, mut sizes) = (vk::AccelerationStructureBuildTypeKHR::DEVICE, Default::default());
        functions.get_acceleration_structure_build_sizes(on_device, &build, &[0], &mut sizes);
        let size = sizes.acceleration_structure_size;
        let storage =
            device.buffer(&vec![0; size as usize], BufferUsageFlags::ACCELERATION_STRUCTURE_STORAGE_KHR)?;
        let scratch = vec![0; (sizes.build_scratch_size + ALIGNMENT) as usize];
        let scratch =
            device.buffer(&scratch, BufferUsageFlags::STORAGE_BUFFER)?.address.next_multiple_of(ALIGNMENT);
        let create = vk::AccelerationStructureCreateInfoKHR::default().buffer(storage.raw).size(size).ty(top);
        let scene = functions.create_acceleration_structure(&create, None)?;
        let build = build
            .dst_acceleration_structure(scene)
            .scratch_data(vk::DeviceOrHostAddressKHR { device_address: scratch });
        functions.cmd_build_acceleration_structures(commands, &[build], &[&[Default::default()]]);
        Ok(scene)
    }
}
