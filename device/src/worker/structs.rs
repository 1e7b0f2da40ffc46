//! Vulkan's feature and property structures as data, so that the chain is not limited to what `ash` knows.
//!
//! `cargo xtask vulkan-structs` generates `structs.json` from `vk.xml`.

use std::collections::BTreeMap;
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
    /// For each extension that depends on others, the ways to meet that: lists of versions and extensions.
    dependencies: BTreeMap<&'static str, Vec<Vec<&'static str>>>,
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

impl Table {
    /// The extensions that bring a structure, unless Vulkan 1.`minor` has it.
    pub fn providers(&self, structure: &str, minor: u32) -> impl Iterator<Item = &str> {
        let layout = self.structs.get(structure).filter(|layout| layout.core.is_none_or(|core| core > minor));
        layout.into_iter().flat_map(|layout| &layout.extensions).map(String::as_str)
    }

    /// The fewest extensions that a device of Vulkan 1.`minor` must enable along with this one.
    pub fn dependencies(
        &self,
        extension: &str,
        minor: u32,
        has: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = &str> {
        let version = |name: &str| name.strip_prefix("VK_VERSION_1_")?.parse::<u32>().ok();
        let ways = self.dependencies.get(extension).into_iter().flatten();
        let open = ways
            .filter(|way| way.iter().all(|name| version(name).map_or_else(|| has(name), |it| it <= minor)));
        let extensions =
            open.map(|way| Vec::from_iter(way.iter().copied().filter(|name| version(name).is_none())));
        extensions.min_by_key(Vec::len).into_iter().flatten()
    }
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
    fn zeroed(&self) -> Vec<u64> {
        vec![0; self.offsets().1.div_ceil(8)]
    }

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

/// Asks a function that lists structures of this name: first for their count, and then for them.
pub(super) fn enumerate(name: &str, mut list: impl FnMut(&mut u32, *mut c_void)) -> Vec<Value> {
    let (layout, mut count) = (&TABLE.structs[name], 0);
    list(&mut count, std::ptr::null_mut());
    let mut one = layout.zeroed();
    // SAFETY: the structure begins with its `sType`.
    unsafe { one.as_mut_ptr().cast::<i32>().write(layout.tag.unwrap_or_default()) };
    let mut all = one.repeat(count as usize);
    list(&mut count, all.as_mut_ptr().cast());
    let bytes: Vec<_> = all.iter().flat_map(|word| word.to_ne_bytes()).collect();
    bytes.chunks(size_of_val(&one[..])).take(count as usize).map(|bytes| decode(name, bytes)).collect()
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
            if layout.chain == Some(chain) && known(name, layout) {
                linked.link(name, layout.zeroed());
            }
        }
        linked
    }

    /// The structures in which just these features are set, each given with its structure's name. The one that is
    /// `unlinked` has no `pNext`, and comes apart.
    pub fn enabling(features: &BTreeMap<&str, &str>, unlinked: &str) -> (Self, Vec<u64>) {
        let (mut linked, mut apart) = (Self(Vec::new()), Vec::new());
        for (&name, layout) in TABLE
            .structs
            .iter()
            .filter(|(name, _)| **name == unlinked || features.values().any(|of| of == *name))
        {
            let mut words = layout.zeroed();
            for ((member, _, _), offset) in layout.members.iter().zip(layout.offsets().0) {
                if features.get(member.as_str()) == Some(&name) {
                    // SAFETY: the member is a `VkBool32` inside `words`.
                    unsafe { words.as_mut_ptr().byte_add(offset).cast::<vk::Bool32>().write(vk::TRUE) };
                }
            }
            if name == unlinked { apart = words } else { linked.link(name, words) }
        }
        (linked, apart)
    }

    fn link(&mut self, name: &'static str, mut words: Vec<u64>) {
        let Some(tag) = TABLE.structs[name].tag else { return };
        let (s_type, p_next) = (vk::StructureType::from_raw(tag), self.head().cast());
        // SAFETY: a tagged layout begins with room for this header, and `u64`s align it.
        unsafe {
            let header = words.as_mut_ptr().cast::<vk::BaseOutStructure>();
            ((*header).s_type, (*header).p_next) = (s_type, p_next);
        }
        self.0.push((name, words));
    }

    pub fn head(&mut self) -> *mut c_void {
        self.0.last_mut().map_or(std::ptr::null_mut(), |(_, words)| words.as_mut_ptr().cast())
    }

    pub fn to_json(&self) -> Map<String, Value> {
        let bytes = |words: &[u64]| words.iter().flat_map(|word| word.to_ne_bytes()).collect::<Vec<_>>();
        self.0.iter().map(|(name, words)| (name.to_string(), decode(name, &bytes(words)))).collect()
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
    fn a_dependency_that_the_version_meets_is_no_extension() {
        let needed = |minor| Vec::from_iter(TABLE.dependencies("VK_KHR_ray_query", minor, |_| true));
        assert_eq!(needed(1), ["VK_KHR_spirv_1_4", "VK_KHR_acceleration_structure"]);
        assert_eq!(needed(2), ["VK_KHR_acceleration_structure"]);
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
