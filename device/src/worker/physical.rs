//! Finding devices, and asking what they have.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, c_void};

use ash::vk;
use serde_json::{Map, Value, json};

use super::loader::{self, no_driver};
use super::structs::{Chain, Linked, bytes_of, decode, enumerate};

/// The features of Vulkan 1.0.
pub(super) const FIRST_FEATURES: &str = "VkPhysicalDeviceFeatures";

pub(super) struct Physical {
    entry: ash::Entry,
    pub instance: ash::Instance,
    pub handle: vk::PhysicalDevice,
    extensions: BTreeMap<String, u32>,
    features: OnceCell<Map<String, Value>>,
    pub name: String,
    pub product: String,
    pub minor: u32,
}

fn text(name: Result<&CStr, impl Sized>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}

/// Every device of Vulkan 1.1 or later that the loader finds.
pub(super) fn find() -> Result<Vec<Physical>, String> {
    let (entry, instance) = loader::instance()?;
    unsafe {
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
            found.push(Physical {
                entry,
                instance,
                handle,
                extensions,
                features: OnceCell::new(),
                name,
                product,
                minor,
            });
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
    pub fn has(&self, extension: &str) -> bool {
        self.extensions.contains_key(extension)
    }

    /// By structure, as a Vulkan Profiles file has them.
    pub fn features(&self) -> &Map<String, Value> {
        self.features.get_or_init(|| self.query_features())
    }

    fn query_features(&self) -> Map<String, Value> {
        let mut linked = Linked::new(Chain::Features, self.minor, |extension| self.has(extension));
        let mut first = vk::PhysicalDeviceFeatures2 { p_next: linked.head(), ..Default::default() };
        // SAFETY: the chain holds only structures that the device knows, each of its full size.
        unsafe { self.instance.get_physical_device_features2(self.handle, &mut first) };
        let mut features = linked.to_json();
        // SAFETY: the structure has no padding.
        features.insert(FIRST_FEATURES.into(), decode(FIRST_FEATURES, unsafe { bytes_of(&first.features) }));
        features
    }

    /// The names of its extensions and features.
    pub fn switches(&self) -> BTreeSet<String> {
        present(self.features())
            .map(|(_, feature)| feature)
            .chain(self.extensions.keys().map(String::as_str))
            .map(String::from)
            .collect()
    }

    pub fn layers(&self) -> Vec<String> {
        let layers = unsafe { self.instance.enumerate_device_layer_properties(self.handle) };
        layers.unwrap_or_default().iter().map(|layer| text(layer.layer_name_as_c_str())).collect()
    }

    /// In buffers, or else in images.
    pub fn format_features(&self, format: vk::Format, in_buffers: bool) -> vk::FormatFeatureFlags2 {
        let (mut all, mut query) = (vk::FormatProperties3::default(), vk::FormatProperties2::default());
        if self.minor >= 3 {
            query = query.push_next(&mut all);
        }
        unsafe { self.instance.get_physical_device_format_properties2(self.handle, format, &mut query) };
        let old = query.format_properties;
        match (self.minor >= 3, in_buffers) {
            (true, true) => all.buffer_features,
            (true, false) => all.optimal_tiling_features,
            // Before Vulkan 1.3, the flags past the first 31 are not stated for each format.
            (false, _) => {
                let stated = if in_buffers { old.buffer_features } else { old.optimal_tiling_features };
                vk::FormatFeatureFlags2::from_raw(u64::from(stated.as_raw()) | u64::MAX << 31)
            }
        }
    }

    pub fn image_limits(&self, image: &vk::ImageCreateInfo) -> Option<vk::ImageFormatProperties> {
        let vk::ImageCreateInfo { format, image_type, tiling, usage, flags, .. } = *image;
        unsafe {
            self.instance.get_physical_device_image_format_properties(
                self.handle,
                format,
                image_type,
                tiling,
                usage,
                flags,
            )
        }
        .ok()
    }

    /// The device as a Vulkan Profiles file, with its cooperative-matrix shapes.
    pub fn profile(&self) -> Value {
        let mut linked = Linked::new(Chain::Properties, self.minor, |extension| self.has(extension));
        // SAFETY: as in `query_features`; the structures start zeroed.
        let (version, properties) = unsafe {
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
                "features": self.features(),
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

    /// The shapes of `VK_NV_cooperative_matrix2`, which is newer than `ash`.
    pub fn flexible_matrices(&self) -> Vec<Value> {
        type List = unsafe extern "system" fn(vk::PhysicalDevice, *mut u32, *mut c_void) -> vk::Result;
        let name = c"vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV";
        let function = unsafe { self.entry.get_instance_proc_addr(self.instance.handle(), name.as_ptr()) };
        let Some(function) = function.filter(|_| self.has("VK_NV_cooperative_matrix2")) else {
            return Vec::new();
        };
        // SAFETY: that is the function's signature, and it writes no more structures than `count`.
        enumerate("VkCooperativeMatrixFlexibleDimensionsPropertiesNV", |count, shapes| unsafe {
            let _ = std::mem::transmute::<unsafe extern "system" fn(), List>(function)(
                self.handle,
                count,
                shapes,
            );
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
}

/// Each feature that the device has, after the name of its structure.
pub(super) fn present(features: &Map<String, Value>) -> impl Iterator<Item = (&str, &str)> {
    features.iter().flat_map(|(of, members)| {
        let present = members.as_object().into_iter().flatten().filter(|(_, has)| **has == true);
        present.map(move |(feature, _)| (of.as_str(), feature.as_str()))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn short_names_drop_versions_and_marks() {
        assert_eq!(super::short_name("llvmpipe (LLVM 15.0.6, 256 bits)"), "lavapipe");
        assert_eq!(super::short_name("Intel(R) Arc(TM) A770 Graphics (DG2)"), "intel-arc-a770-graphics");
    }
}
