//! Vulkan's feature and property structures as data, so that the chain is not limited to what `ash` knows.
//!
//! `cargo xtask vulkan-structs` generates `structs.json` from `vk.xml`.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_void;
use std::sync::LazyLock;

use ash::vk;
use serde::Deserialize;
use serde_json::{Map, Value};

pub(super) static TABLE: LazyLock<Table> =
    LazyLock::new(|| serde_json::from_str(include_str!("structs.json")).expect("the generated table parses"));

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub(super) struct Table {
    pub shader_extensions: BTreeSet<&'static str>,
    enums: BTreeMap<&'static str, Enum>,
    structs: BTreeMap<&'static str, Layout>,
}

#[derive(Deserialize)]
struct Enum {
    mask: bool,
    size: usize,
    values: Vec<(u64, String)>,
}

#[derive(Deserialize)]
struct Layout {
    /// The `sType`, where the structure begins with one and `pNext`.
    tag: Option<i32>,
    chain: Option<Chain>,
    /// The minor version of Vulkan that made it core.
    core: Option<u32>,
    #[serde(default)]
    extensions: Vec<String>,
    /// Name, type and array length.
    members: Vec<(String, String, usize)>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Chain {
    Features,
    Properties,
}

/// The size and alignment of a C type.
fn measure(name: &str) -> (usize, usize) {
    let size = match name {
        "uint8_t" | "char" => 1,
        "uint16_t" => 2,
        "size_t" | "pointer" => size_of::<usize>(),
        "uint64_t" | "int64_t" | "VkDeviceSize" | "VkDeviceAddress" => 8,
        _ => match TABLE.structs.get(name) {
            Some(layout) => {
                let align = layout.members.iter().map(|(_, of, _)| measure(of).1).max().unwrap_or(1);
                return (layout.offsets().1.next_multiple_of(align), align);
            }
            None => TABLE.enums.get(name).map_or(4, |enumeration| enumeration.size),
        },
    };
    (size, size)
}

impl Layout {
    /// Where each member starts, and where the last one ends.
    fn offsets(&self) -> (Vec<usize>, usize) {
        let mut end = if self.tag.is_some() { size_of::<vk::BaseOutStructure>() } else { 0 };
        let place = |(_, of, count): &(String, String, usize)| {
            let (size, align) = measure(of);
            let start = end.next_multiple_of(align);
            end = start + size * count;
            start
        };
        (self.members.iter().map(place).collect(), end)
    }
}

/// The C value of type `name` at the start of `bytes`, as a Vulkan Profiles file spells it.
pub(super) fn decode(name: &str, bytes: &[u8]) -> Value {
    if let Some(layout) = TABLE.structs.get(name) {
        let members = layout.members.iter().zip(layout.offsets().0).filter(|((_, of, _), _)| of != "pointer");
        let member = |((member, of, count), offset): (&(String, String, usize), usize)| {
            let size = measure(of).0;
            let bytes = &bytes[offset..offset + size * count];
            let value = match (of.as_str(), count) {
                ("char", _) => String::from_utf8_lossy(bytes).split('\0').next().into(),
                (_, 1) => decode(of, bytes),
                _ => bytes.chunks(size).map(|element| decode(of, element)).collect(),
            };
            (member.clone(), value)
        };
        return members.map(member).collect::<Map<_, _>>().into();
    }
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    match (name, TABLE.enums.get(name)) {
        (_, Some(Enum { mask: true, values, .. })) => {
            let set = values.iter().filter(|(bit, _)| bit.is_power_of_two() && bits & bit != 0);
            set.map(|(_, name)| name.as_str()).collect()
        }
        (_, Some(Enum { values, .. })) => values
            .iter()
            .find(|(value, _)| *value == bits)
            .map_or(bits.into(), |(_, name)| name.as_str().into()),
        ("VkBool32", _) => (bits != 0).into(),
        ("float", _) => f32::from_bits(bits as u32).into(),
        ("int32_t", _) => (bits as i32).into(),
        _ => bits.into(),
    }
}

/// The bytes of a structure that a driver filled in.
///
/// # Safety
/// The value must have started out as all zeros, so that its padding is initialised.
pub(super) unsafe fn bytes_of<T>(value: &T) -> &[u8] {
    unsafe { std::slice::from_raw_parts(std::ptr::from_ref(value).cast(), size_of::<T>()) }
}

/// Zeroed structures, linked through `pNext`.
pub(super) struct Linked(Vec<(&'static str, Vec<u64>)>);

impl Linked {
    /// The structures of `chain` that a device of Vulkan 1.`minor` with these extensions knows.
    pub fn new(chain: Chain, minor: u32, has_extension: impl Fn(&str) -> bool) -> Self {
        let known = |name: &str, layout: &Layout| match layout.core {
            // From 1.2 on, one structure per version holds what was promoted, and a chain may not have both.
            Some(core) if core <= minor => minor < 2 || name.starts_with("VkPhysicalDeviceVulkan1"),
            _ => layout.extensions.iter().any(|extension| has_extension(extension)),
        };
        let mut linked = Self(Vec::new());
        for (&name, layout) in &TABLE.structs {
            let Some(tag) = layout.tag.filter(|_| layout.chain == Some(chain) && known(name, layout)) else {
                continue;
            };
            let mut words = vec![0u64; layout.offsets().1.div_ceil(8)];
            let (s_type, p_next) = (vk::StructureType::from_raw(tag), linked.head().cast());
            // SAFETY: a tagged layout begins with room for this header, and `u64`s align it.
            unsafe {
                let header = words.as_mut_ptr().cast::<vk::BaseOutStructure>();
                ((*header).s_type, (*header).p_next) = (s_type, p_next);
            }
            linked.0.push((name, words));
        }
        linked
    }

    pub fn head(&mut self) -> *mut c_void {
        self.0.last_mut().map_or(std::ptr::null_mut(), |(_, words)| words.as_mut_ptr().cast())
    }

    pub fn to_json(&self) -> Map<String, Value> {
        let bytes = |words: &[u64]| words.iter().flat_map(|word| word.to_ne_bytes()).collect::<Vec<_>>();
        self.0.iter().map(|(name, words)| (name.to_string(), decode(name, &bytes(words)))).collect()
    }

    /// Turns off the features whose names `unwanted` picks.
    pub fn disable(&mut self, unwanted: impl Fn(&str) -> bool) {
        for (name, words) in &mut self.0 {
            let layout = &TABLE.structs[name];
            for ((member, _, _), offset) in layout.members.iter().zip(layout.offsets().0) {
                if unwanted(member) {
                    // SAFETY: the member is a `VkBool32` inside `words`.
                    unsafe { words.as_mut_ptr().byte_add(offset).cast::<vk::Bool32>().write(vk::FALSE) };
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layouts_agree_with_the_bindings() {
        assert_eq!(measure("VkPhysicalDeviceProperties").0, size_of::<vk::PhysicalDeviceProperties>());
        assert_eq!(measure("VkPhysicalDeviceFeatures").0, size_of::<vk::PhysicalDeviceFeatures>());
        assert_eq!(
            measure("VkPhysicalDeviceVulkan12Properties").0,
            size_of::<vk::PhysicalDeviceVulkan12Properties>()
        );
    }

    #[test]
    fn every_member_has_a_type_of_known_size() {
        let plain = ["uint8_t", "uint16_t", "uint32_t", "int32_t", "uint64_t", "int64_t", "char", "float"];
        let others = ["size_t", "pointer", "VkBool32", "VkDeviceSize", "VkDeviceAddress"];
        for (member, of, _) in TABLE.structs.values().flat_map(|layout| &layout.members) {
            let of = of.as_str();
            let listed = TABLE.structs.contains_key(of) || TABLE.enums.contains_key(of);
            assert!(listed || plain.contains(&of) || others.contains(&of), "{member} is a {of}");
        }
    }

    #[test]
    fn a_promoted_structure_gives_way_to_its_version() {
        let features = |minor| Linked::new(Chain::Features, minor, |_| true).to_json();
        assert!(features(1).contains_key("VkPhysicalDeviceShaderFloat16Int8Features"));
        assert!(!features(1).contains_key("VkPhysicalDeviceVulkan12Features"));
        assert!(!features(2).contains_key("VkPhysicalDeviceShaderFloat16Int8Features"));
        assert_eq!(features(2)["VkPhysicalDeviceVulkan12Features"]["shaderFloat16"], false);
    }
}
