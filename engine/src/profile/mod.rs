//! What one Vulkan device, or a class of them, supports.

mod built_in;
mod bundle;
mod fact;
mod file;
mod shapes;

use std::collections::BTreeMap;

pub(crate) use shapes::{SHAPES, Shape};

pub(crate) use self::fact::Fact;
use crate::SelectionError;
use crate::target::version;

/// Each line has a feature, a colon, and the versions and extensions that bring it. `xtask` writes it.
const FEATURES: &str = include_str!("features.txt");
/// Each paragraph has a version or a feature, and then what Vulkan guarantees of a device that has it.
const GUARANTEES: [&str; 2] = [include_str!("guarantees.txt"), include_str!("optional-limits.txt")];

/// The features that do what one of spirv-val's flags does.
const OPTIONS: [(&str, &str); 7] = [
    ("VK_KHR_relaxed_block_layout", "relax-block-layout"),
    ("uniformBufferStandardLayout", "uniform-buffer-standard-layout"),
    ("scalarBlockLayout", "scalar-block-layout"),
    ("workgroupMemoryExplicitLayoutScalarBlockLayout", "workgroup-scalar-block-layout"),
    ("maintenance4", "allow-localsizeid"),
    ("maintenance8", "allow-offset-texture-operand"),
    ("maintenance9", "allow-vulkan-32-bit-bitwise"),
];

/// A Vulkan Profiles file, reduced to what modules depend on.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Profile {
    name: String,
    api_version: u32,
    /// By member name, which is the same in an extension's structure and in the core one that absorbed it.
    pub(crate) facts: BTreeMap<String, Fact>,
    /// Whether a feature or an extension that it does not name is absent. It is open only while it is being built,
    /// in the examples of rules, and in the search for a module's requirements.
    is_closed: bool,
    shapes: Option<Vec<Shape>>,
}

impl Profile {
    /// A profile that states only these words: a version, then `shaderInt64=false`, `maxTexelOffset=7` and the like.
    #[doc(hidden)]
    pub fn from_facts(text: &str) -> Result<Self, SelectionError> {
        let mut profile = Self::default();
        for word in text.split_whitespace() {
            let (name, value) = word.split_once('=').unwrap_or(("apiVersion", word));
            if name == "apiVersion" {
                let malformed = || SelectionError::Malformed(format!("{value:?} is no Vulkan version"));
                profile.api_version = parse_version(value).ok_or_else(malformed)?;
                continue;
            }
            if name == SHAPES {
                profile.shapes = Some(Vec::new());
            } else {
                profile.facts.insert(name.into(), Fact::parse(value));
            }
        }
        Ok(profile)
    }

    /// The inverse of [`Profile::from_facts`], without the features that are absent.
    #[doc(hidden)]
    pub fn to_facts(&self) -> String {
        let stated = self.facts.iter().filter(|(_, fact)| **fact != Fact::Truth(false));
        let lines: String = stated.map(|(name, fact)| format!("{name}={fact}\n")).collect();
        format!("{}\n{lines}", version_name(self.api_version))
    }

    /// Gives what it does not state the value that Vulkan guarantees. Any other feature or extension is absent.
    fn close(&mut self) {
        self.is_closed = true;
        let mut guaranteed = Self::default();
        for paragraph in GUARANTEES.iter().flat_map(|text| text.split("\nwith ").skip(1)) {
            let mut lines = paragraph.lines();
            if lines.next().is_some_and(|condition| self.feature(condition) == Some(true)) {
                for (name, value) in lines.filter_map(|line| line.split_once('=')) {
                    guaranteed.promise(name.into(), Fact::parse(value));
                }
            }
        }
        for (name, fact) in guaranteed.facts {
            // A profile may list only the stages that it adds to those which every device has.
            if name.contains("SupportedStages") || !self.facts.contains_key(&name) {
                self.promise(name, fact);
            }
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The Vulkan version, laid out as in a module's header.
    pub fn api_version(&self) -> u32 {
        self.api_version
    }

    /// Whether the device has `VK_VERSION_1_2` or `VK_KHR_maintenance4`; `None` where the profile does not say.
    pub(crate) fn provides(&self, name: &str) -> Option<bool> {
        match name.strip_prefix("VK_VERSION_") {
            Some(number) => Some(parse_version(number)? <= self.api_version),
            None if name == "VK_KHR_relaxed_block_layout" && self.api_version >= version(1, 1) => Some(true),
            None => self.truth(name).or(self.is_closed.then_some(false)),
        }
    }

    fn truth(&self, name: &str) -> Option<bool> {
        if let Fact::Truth(truth) = self.facts.get(name)? { Some(*truth) } else { None }
    }

    /// A feature, a Boolean property, an extension, a version, or `property:VK_…` for one of a property's values.
    /// `None` where an open profile does not state it.
    #[doc(hidden)]
    pub fn feature(&self, name: &str) -> Option<bool> {
        if name.starts_with("VK_") {
            return self.provides(name);
        }
        let listed = || {
            let (property, value) = name.split_once(':')?;
            let Fact::Names(names) = self.facts.get(property)? else { return None };
            Some(names.iter().any(|name| is_same_value(name, value)))
        };
        self.truth(name).or_else(listed).or(self.is_closed.then_some(false))
    }

    /// Whether the device has a version or an extension in which this feature can be turned on.
    #[doc(hidden)]
    pub fn knows_feature(&self, name: &str) -> bool {
        let mut rows = feature_table().filter(|(feature, _)| *feature == name);
        rows.any(|(_, mut providers)| providers.any(|provider| self.provides(provider) == Some(true)))
    }

    /// A numeric property. An element of one is named `maxComputeWorkGroupSize[1]` or `maxTileShadingRate.width`.
    #[doc(hidden)]
    pub fn limit(&self, name: &str) -> Option<i64> {
        if let Fact::Number(number) = self.facts.get(name)? { Some(*number) } else { None }
    }

    pub(crate) fn shapes(&self) -> Option<&[Shape]> {
        self.shapes.as_deref()
    }

    /// The options that do what the device's features do.
    pub(crate) fn options(&self) -> impl Iterator<Item = &'static str> {
        OPTIONS.iter().filter(|(feature, _)| self.feature(feature) != Some(false)).map(|(_, option)| *option)
    }

    /// A profile that states nothing but the version.
    pub(crate) fn open(api_version: u32) -> Self {
        Self { api_version, ..Self::default() }
    }

    /// The layout features that an open profile does not state, and that validation therefore grants.
    pub(crate) fn unstated_layouts(&self) -> impl Iterator<Item = &'static str> {
        let layouts = OPTIONS.iter().filter(|(_, option)| option.ends_with("layout"));
        layouts.map(|(feature, _)| *feature).filter(|feature| self.feature(feature).is_none())
    }
}

/// Each feature with the versions and extensions of which one brings it.
pub(crate) fn feature_table()
-> impl Iterator<Item = (&'static str, impl Iterator<Item = &'static str> + Clone)> {
    let rows = FEATURES.lines().filter_map(|line| line.split_once(": "));
    rows.map(|(feature, providers)| (feature, providers.split(' ')))
}

/// A value keeps its meaning when promotion changes or drops its vendor's suffix.
fn is_same_value(a: &str, b: &str) -> bool {
    fn stem(name: &str) -> &str {
        ["_KHR", "_EXT", "_NV"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name)
    }
    stem(a) == stem(b)
}

/// `1.3`, `1.3.296` or `1_3`.
pub(crate) fn parse_version(text: &str) -> Option<u32> {
    let mut numbers = text.split(['.', '_']).map(str::parse);
    Some(version(numbers.next()?.ok()?, numbers.next()?.ok()?)).filter(|&word| word >= version(1, 0))
}

pub(crate) fn version_name(word: u32) -> String {
    spirule_spirv::Version::from_word(word).to_string()
}
