//! A task's buffers on the device.

use ash::prelude::VkResult;
use ash::vk::{self, BufferUsageFlags as Usage, MemoryPropertyFlags};
use serde_bytes::ByteBuf;

use super::device::Device;
use crate::task::{Address, Data};

/// It stays mapped, so the host reads and writes it in place.
pub(super) struct Buffer {
    pub raw: vk::Buffer,
    /// 0 unless the device was opened with buffer device addresses.
    pub address: u64,
    mapped: *mut [u8],
}

impl Device {
    pub fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        properties: MemoryPropertyFlags,
    ) -> VkResult<vk::DeviceMemory> {
        let (index, _) = (0u32..)
            .zip(self.memory.memory_types_as_slice())
            .find(|(index, of)| {
                needs.memory_type_bits >> index & 1 == 1 && of.property_flags.contains(properties)
            })
            .ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
        let mut allocate =
            vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
        let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        if self.has("bufferDeviceAddress") {
            allocate = allocate.push_next(&mut flags);
        }
        unsafe { self.raw.allocate_memory(&allocate, None) }
    }

    pub fn buffer(&self, bytes: &[u8], mut usage: Usage) -> VkResult<Buffer> {
        let has_address = self.has("bufferDeviceAddress");
        if has_address {
            usage |= Usage::SHADER_DEVICE_ADDRESS;
        }
        unsafe {
            let raw = self.raw.create_buffer(
                &vk::BufferCreateInfo::default().size(bytes.len() as u64).usage(usage),
                None,
            )?;
            let coherent = MemoryPropertyFlags::HOST_VISIBLE | MemoryPropertyFlags::HOST_COHERENT;
            let memory = self.allocate(self.raw.get_buffer_memory_requirements(raw), coherent)?;
            self.raw.bind_buffer_memory(raw, memory, 0)?;
            let mapped = self.raw.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?.cast::<u8>();
            mapped.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            let which = vk::BufferDeviceAddressInfo::default().buffer(raw);
            let address = match self.minor {
                _ if !has_address => 0,
                1 => ash::khr::buffer_device_address::Device::new(&self.instance, &self.raw)
                    .get_buffer_device_address(&which),
                _ => self.raw.get_buffer_device_address(&which),
            };
            Ok(Buffer { raw, address, mapped: std::ptr::slice_from_raw_parts_mut(mapped, bytes.len()) })
        }
    }
}

impl Buffer {
    /// Call it only while the device is idle.
    pub fn read(&self) -> ByteBuf {
        // SAFETY: the mapping is never undone.
        ByteBuf::from(unsafe { &*self.mapped })
    }
}

pub(super) struct Buffers(pub Vec<Buffer>);

impl Buffers {
    pub fn new(device: &Device, contents: &[Data]) -> VkResult<Self> {
        let usage =
            Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER | Usage::VERTEX_BUFFER | Usage::INDEX_BUFFER;
        let buffers =
            Self(contents.iter().map(|data| device.buffer(&data.bytes, usage)).collect::<VkResult<_>>()?);
        for (buffer, data) in buffers.0.iter().zip(contents) {
            // SAFETY: nothing else uses the mapping before the commands are submitted.
            buffers.write_addresses(unsafe { &mut *buffer.mapped }, &data.addresses);
        }
        Ok(buffers)
    }

    fn address(&self, of: &Address) -> [u8; 8] {
        self.0[of.buffer].address.wrapping_add(of.offset).to_le_bytes()
    }

    pub fn write_addresses(&self, bytes: &mut [u8], addresses: &[Address]) {
        addresses.iter().for_each(|it| bytes[it.at..][..8].copy_from_slice(&self.address(it)));
    }

    /// An address that is still in its place reads as 0, since it differs from run to run.
    pub fn read(&self, contents: &[Data]) -> Vec<ByteBuf> {
        let read = |(buffer, data): (&Buffer, &Data)| {
            let mut bytes = buffer.read();
            for address in &data.addresses {
                let place = &mut bytes[address.at..][..8];
                if *place == self.address(address) {
                    place.fill(0);
                }
            }
            bytes
        };
        self.0.iter().zip(contents).map(read).collect()
    }
}
