//! spirule's pool of Vulkan devices.
