//! Finding devices, describing them as profiles, and opening them.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};

use ash::vk;
use serde_json::{Value, json};

use super::structs::{Chain, Linked, TABLE, bytes_of, decode};

/// Names the Vulkan loader, where it is not on the library path.
pub(super) const LOADER_VARIABLE: &str = "SPIRULE_VULKAN_LOADER";

/// Features that cost time, exclude others, or mean nothing to a shader.
const UNWANTED: [&str; 5] =
    ["protectedMemory", "CaptureReplay", "MultiDevice", "shadingRateImage", "fragmentDensityMap"];

pub(super) struct Physical {
    entry: ash::Entry,
    instance: ash::Instance,
    handle: vk::PhysicalDevice,
    extensions: BTreeMap<String, u32>,
    pub name: String,
    pub product: String,
    pub minor: u32,
}

/// An open device. Nothing is ever destroyed: the process ends with its one task.
pub(super) struct Device {
    pub raw: ash::Device,
    pub queue_family: u32,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    pub limits: vk::PhysicalDeviceLimits,
    pub shader_objects: Option<ash::ext::shader_object::Device>,
    pub pipeline_libraries: bool,
}

fn text(name: Result<&CStr, impl Sized>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}

/// Every device of Vulkan 1.1 or later that the loader finds.
pub(super) fn find() -> Result<Vec<Physical>, String> {
    // SAFETY: loading runs the driver's code, which is what this process is for.
    let entry = unsafe {
        std::env::var_os(LOADER_VARIABLE)
            .map_or_else(|| ash::Entry::load(), |path| ash::Entry::load_from(path))
    };
    let entry = entry.map_err(|error| format!("the Vulkan loader did not load: {error}"))?;
    // Unloading the loader would run the drivers' destructors under their own threads.
    std::mem::forget(entry.clone());
    let application = vk::ApplicationInfo::default().api_version(vk::make_api_version(0, 1, 4, 0));
    let no_driver = |error| format!("the Vulkan loader found no driver: {error:?}");
    // SAFETY: plain Vulkan calls on handles that they returned, with structures that outlive them.
    unsafe {
        let create = vk::InstanceCreateInfo::default().application_info(&application);
        let instance = entry.create_instance(&create, None).map_err(no_driver)?;
        let mut found = Vec::new();
        let mut seen = BTreeMap::<String, u32>::new();
        for handle in instance.enumerate_physical_devices().map_err(no_driver)? {
            let properties = instance.get_physical_device_properties(handle);
            let product = text(properties.device_name_as_c_str());
            let minor = vk::api_version_minor(properties.api_version).min(4);
            if minor == 0 {
                continue;
            }
            let name = short_name(&product);
            let name = match *seen.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
                1 => name,
                count => format!("{name}-{count}"),
            };
            let extensions =
                (instance.enumerate_device_extension_properties(handle).map_err(no_driver)?.iter())
                    .map(|extension| (text(extension.extension_name_as_c_str()), extension.spec_version))
                    .collect();
            let (entry, instance) = (entry.clone(), instance.clone());
            found.push(Physical { entry, instance, handle, extensions, name, product, minor });
        }
        Ok(found)
    }
}

/// A name that is easy to type, and that outlives a driver update.
fn short_name(product: &str) -> String {
    let lower = product.to_lowercase();
    let model = lower.split(" (").next().unwrap_or_default();
    match model {
        "llvmpipe" => "lavapipe".into(),
        "swiftshader device" => "swiftshader".into(),
        _ => {
            let words = model.split(|c: char| !c.is_ascii_alphanumeric());
            words.filter(|word| !matches!(*word, "" | "r" | "tm")).collect::<Vec<_>>().join("-")
        }
    }
}

impl Physical {
    fn has(&self, extension: &str) -> bool {
        self.extensions.contains_key(extension)
    }

    fn features(&self, extensions: impl Fn(&str) -> bool) -> (vk::PhysicalDeviceFeatures, Linked) {
        let mut linked = Linked::new(Chain::Features, self.minor, extensions);
        let mut features = vk::PhysicalDeviceFeatures2 { p_next: linked.head(), ..Default::default() };
        // SAFETY: the chain holds only structures that the device knows, each of its full size.
        unsafe { self.instance.get_physical_device_features2(self.handle, &mut features) };
        (features.features, linked)
    }

    /// The device as a Vulkan Profiles file, with its cooperative-matrix shapes.
    pub fn profile(&self) -> Value {
        let (core, linked) = self.features(|extension| self.has(extension));
        let mut features = linked.to_json();
        let mut linked = Linked::new(Chain::Properties, self.minor, |extension| self.has(extension));
        // SAFETY: as in `features`; the structures start zeroed, or have no padding.
        let (version, properties) = unsafe {
            let name = "VkPhysicalDeviceFeatures";
            features.insert(name.into(), decode(name, bytes_of(&core)));
            let mut query: vk::PhysicalDeviceProperties2 = std::mem::zeroed();
            (query.s_type, query.p_next) = (vk::StructureType::PHYSICAL_DEVICE_PROPERTIES_2, linked.head());
            self.instance.get_physical_device_properties2(self.handle, &mut query);
            let (name, mut properties) = ("VkPhysicalDeviceProperties", linked.to_json());
            properties.insert(name.into(), decode(name, bytes_of(&query.properties)));
            (query.properties.api_version, properties)
        };
        json!({
            "$schema": "https://schema.khronos.org/vulkan/profiles-0.8-latest.json",
            "capabilities": {"device": {
                "extensions": self.extensions,
                "features": features,
                "properties": properties,
                "cooperativeMatrixProperties": self.cooperative_matrices(),
            }},
            "profiles": {format!("VP_SPIRULE_{}", self.name.replace('-', "_")): {
                "version": 1,
                "api-version": format!("1.{}.{}", self.minor, vk::api_version_patch(version)),
                "label": self.product,
                "description": "Exported by spirule",
                "capabilities": ["device"],
            }},
        })
    }

    fn cooperative_matrices(&self) -> Vec<Value> {
        if !self.has("VK_KHR_cooperative_matrix") {
            return Vec::new();
        }
        let loader = ash::khr::cooperative_matrix::Instance::new(&self.entry, &self.instance);
        // SAFETY: the device has the extension.
        let shapes = unsafe { loader.get_physical_device_cooperative_matrix_properties(self.handle) };
        let describe = |shape: &vk::CooperativeMatrixPropertiesKHR| {
            let component =
                |of: vk::ComponentTypeKHR| decode("VkComponentTypeKHR", &of.as_raw().to_le_bytes());
            json!({
                "MSize": shape.m_size,
                "NSize": shape.n_size,
                "KSize": shape.k_size,
                "AType": component(shape.a_type),
                "BType": component(shape.b_type),
                "CType": component(shape.c_type),
                "ResultType": component(shape.result_type),
                "saturatingAccumulation": shape.saturating_accumulation == vk::TRUE,
                "scope": decode("VkScopeKHR", &shape.scope.as_raw().to_le_bytes()),
            })
        };
        shapes.unwrap_or_default().iter().map(describe).collect()
    }

    /// Opens the device with every feature that a shader can use, robust buffer access among them.
    pub fn open(&self, device_addresses: bool) -> Result<Device, String> {
        let enabled = |extension: &str| self.has(extension) && TABLE.shader_extensions.contains(extension);
        let (core, mut linked) = self.features(enabled);
        linked.disable(|feature| {
            UNWANTED.iter().any(|unwanted| feature.contains(unwanted))
                || feature == "bufferDeviceAddress" && !device_addresses
        });
        let names: Vec<_> = self
            .extensions
            .keys()
            .filter(|name| enabled(name))
            .flat_map(|name| CString::new(&**name))
            .collect();
        let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        // SAFETY: plain Vulkan calls, with structures that outlive them.
        unsafe {
            let families = self.instance.get_physical_device_queue_family_properties(self.handle);
            let family =
                families.iter().position(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE));
            let queue_family = family.ok_or("the device has no compute queue")? as u32;
            let queue = [vk::DeviceQueueCreateInfo::default()
                .queue_family_index(queue_family)
                .queue_priorities(&[1.0])];
            let create = vk::DeviceCreateInfo { p_next: linked.head(), ..Default::default() }
                .queue_create_infos(&queue)
                .enabled_extension_names(&names)
                .enabled_features(&core);
            let raw = self.instance.create_device(self.handle, &create, None);
            let raw = raw.map_err(|error| format!("the device did not open: {error:?}"))?;
            Ok(Device {
                queue_family,
                memory: self.instance.get_physical_device_memory_properties(self.handle),
                limits: self.instance.get_physical_device_properties(self.handle).limits,
                shader_objects: enabled("VK_EXT_shader_object")
                    .then(|| ash::ext::shader_object::Device::new(&self.instance, &raw)),
                pipeline_libraries: enabled("VK_EXT_graphics_pipeline_library"),
                raw,
            })
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn short_names_drop_versions_and_marks() {
        assert_eq!(super::short_name("llvmpipe (LLVM 15.0.6, 256 bits)"), "lavapipe");
        assert_eq!(super::short_name("Intel(R) Arc(TM) A770 Graphics (DG2)"), "intel-arc-a770-graphics");
    }
}
