//! Opening a device with some of its features and extensions.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CString;

use ash::vk;
use serde_json::{Map, Value};

use super::needs::add_implied;
use super::physical::{FIRST_FEATURES, Physical, present};
use super::structs::{Linked, TABLE};

/// A device that has this extension must be opened with it. Its features only lift its own restrictions.
const PORTABILITY: &str = "VK_KHR_portability_subset";

/// An open device. Nothing on it is ever destroyed: the process ends with its one task.
pub(super) struct Device {
    pub raw: ash::Device,
    pub instance: ash::Instance,
    pub minor: u32,
    pub queue_family: u32,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    /// The names of its extensions and features.
    pub enabled: BTreeSet<String>,
}

impl Device {
    pub fn has(&self, feature: &str) -> bool {
        self.enabled.contains(feature)
    }

    /// Only for a device on which nothing was made.
    pub fn close(self) {
        unsafe { self.raw.destroy_device(None) }
    }
}

impl Physical {
    /// Opens the device with those of the wanted features and extensions that it has.
    pub fn open(&self, mut wanted: BTreeSet<String>, draws: bool) -> Result<Device, String> {
        let features = self.features();
        let homes = complete(features, self.minor, |it| self.has(it), &mut wanted);
        let (mut linked, first) = Linked::enabling(&homes, FIRST_FEATURES);
        let names: Vec<_> =
            wanted.iter().filter(|name| self.has(name)).flat_map(|name| CString::new(&**name)).collect();
        let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        unsafe {
            let families = self.instance.get_physical_device_queue_family_properties(self.handle);
            let with = |flags| families.iter().position(|family| family.queue_flags.contains(flags));
            // Only a queue that can draw copies to depth images.
            let family = with(vk::QueueFlags::COMPUTE | vk::QueueFlags::GRAPHICS)
                .or(with(vk::QueueFlags::COMPUTE).filter(|_| !draws));
            let queue_family = family.ok_or("the device has no queue for this kind of stage")? as u32;
            let queue = [vk::DeviceQueueCreateInfo::default()
                .queue_family_index(queue_family)
                .queue_priorities(&[1.0])];
            let (p_next, p_enabled_features) = (linked.head().cast_const(), first.as_ptr().cast());
            let create = vk::DeviceCreateInfo { p_next, p_enabled_features, ..Default::default() }
                .queue_create_infos(&queue)
                .enabled_extension_names(&names);
            let raw = self.instance.create_device(self.handle, &create, None);
            Ok(Device {
                raw: raw.map_err(|error| format!("the device did not open: {error:?}"))?,
                instance: self.instance.clone(),
                minor: self.minor,
                queue_family,
                memory: self.instance.get_physical_device_memory_properties(self.handle),
                enabled: wanted,
            })
        }
    }
}

/// Adds the extensions that bring the wanted features and those that they depend on, and drops what the device
/// lacks. Returns the structure that each feature is to be set in.
fn complete<'f>(
    features: &'f Map<String, Value>,
    minor: u32,
    has: impl Fn(&str) -> bool,
    wanted: &mut BTreeSet<String>,
) -> BTreeMap<&'f str, &'f str> {
    let of_subset = present(features).filter(|(of, _)| of.contains("PortabilitySubset"));
    wanted.extend(of_subset.map(|(_, feature)| feature).chain([PORTABILITY]).map(String::from));
    let mut homes = BTreeMap::new();
    loop {
        let before = wanted.clone();
        add_implied(wanted);
        for name in wanted.clone() {
            let ways = present(features).filter(|(_, feature)| *feature == name).map(|(of, feature)| {
                (
                    feature,
                    of,
                    TABLE.providers(of, minor).filter(|it| has(it)).min_by_key(|it| rank(it, &before)),
                )
            });
            if let Some((feature, of, provider)) =
                ways.min_by_key(|(.., it)| it.map_or(1, |it| rank(it, &before)))
            {
                homes.insert(feature, of);
                wanted.extend(provider.map(String::from));
            } else if has(&name) {
                wanted.extend(TABLE.dependencies(&name, minor, |it| has(it)).map(String::from));
            }
        }
        wanted.retain(|name| homes.contains_key(name.as_str()) || has(name));
        if *wanted == before {
            return homes;
        }
    }
}

/// Of the extensions that bring a feature, the lowest is taken. Vulkan's core has the rank 1.
fn rank(extension: &str, wanted: &BTreeSet<String>) -> u8 {
    match extension {
        _ if wanted.contains(extension) => 0,
        _ if extension.starts_with("VK_KHR") => 2,
        _ if extension.starts_with("VK_EXT") => 3,
        _ => 4,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn enabled(minor: u32, features: Value, wanted: &[&str]) -> Vec<String> {
        let mut wanted = wanted.iter().map(|name| name.to_string()).collect();
        complete(
            features.as_object().unwrap(),
            minor,
            |name| name.starts_with("VK_") && name != PORTABILITY,
            &mut wanted,
        );
        wanted.into_iter().collect()
    }

    #[test]
    fn a_feature_brings_its_extension_unless_the_version_has_it() {
        let old = serde_json::json!({
            "VkPhysicalDeviceBufferDeviceAddressFeatures": {"bufferDeviceAddress": true},
            "VkPhysicalDeviceBufferDeviceAddressFeaturesEXT": {"bufferDeviceAddress": true},
        });
        let wanted = ["bufferDeviceAddress", "shaderInt8"];
        assert_eq!(enabled(1, old, &wanted), ["VK_KHR_buffer_device_address", "bufferDeviceAddress"]);
        let new = serde_json::json!({"VkPhysicalDeviceVulkan12Features": {"bufferDeviceAddress": true}});
        assert_eq!(enabled(2, new, &wanted), ["bufferDeviceAddress"]);
    }

    #[test]
    fn a_ray_query_brings_what_it_depends_on_and_no_other_ray_tracing() {
        let features = serde_json::json!({
            "VkPhysicalDeviceRayQueryFeaturesKHR": {"rayQuery": true},
            "VkPhysicalDeviceRayTracingPipelineFeaturesKHR": {"rayTracingPipeline": true},
        });
        let expected = [
            "VK_KHR_acceleration_structure",
            "VK_KHR_deferred_host_operations",
            "VK_KHR_ray_query",
            "rayQuery",
        ];
        assert_eq!(enabled(3, features, &["rayQuery"]), expected);
    }
}
