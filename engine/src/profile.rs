//! What one Vulkan device, or a class of them, supports.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::{SelectionError, target::version};

/// A Vulkan Profiles file, reduced to what modules depend on.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Profile {
    name: String,
    api_version: u32,
    extensions: BTreeSet<String>,
    /// By member name, which is the same in an extension's structure and in the core one that absorbed it.
    features: BTreeMap<String, bool>,
    properties: BTreeMap<String, Value>,
}

impl Profile {
    /// Reads the profile called `name` from a Vulkan Profiles file, or else the file's last one.
    pub fn parse(json: &str, name: Option<&str>) -> Result<Self, SelectionError> {
        let malformed = |why: String| SelectionError::Malformed(format!("not a Vulkan Profiles file: {why}"));
        let file: Value = serde_json::from_str(json.trim_start_matches('\u{feff}'))
            .map_err(|e| malformed(e.to_string()))?;
        let profiles =
            file["profiles"].as_object().ok_or_else(|| malformed("it has no `profiles`".into()))?;
        let name = name.or(profiles.keys().next_back().map(String::as_str)).unwrap_or_default();
        let chosen = profiles
            .get(name)
            .ok_or_else(|| SelectionError::unknown("profile", name, profiles.keys().map(String::as_str)))?;
        let mut numbers = chosen["api-version"].as_str().unwrap_or_default().split('.').map(str::parse);
        let (Some(Ok(major)), Some(Ok(minor))) = (numbers.next(), numbers.next()) else {
            return Err(malformed(format!("{name:?} has no `api-version`")));
        };
        let mut profile = Self { name: name.into(), api_version: version(major, minor), ..Self::default() };
        for block in chosen["capabilities"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            profile.add(&file["capabilities"][block]);
        }
        Ok(profile)
    }

    fn add(&mut self, block: &Value) {
        self.extensions.extend(members(&block["extensions"]).map(|(name, _)| name.clone()));
        for (name, value) in members(&block["features"]).flat_map(|(_, structure)| members(structure)) {
            *self.features.entry(name.clone()).or_default() |= value.as_bool() == Some(true);
        }
        for (_, structure) in members(&block["properties"]) {
            let all = members(structure).chain(members(&structure["limits"]));
            self.properties.extend(all.map(|(name, value)| (name.clone(), value.clone())));
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The Vulkan version, laid out as in a module's header.
    pub fn api_version(&self) -> u32 {
        self.api_version
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.contains(name)
    }

    /// A feature or a Boolean property; `None` where the profile does not state it.
    pub fn feature(&self, name: &str) -> Option<bool> {
        self.features.get(name).copied().or_else(|| self.properties.get(name)?.as_bool())
    }

    /// A numeric property, or one element of it.
    pub fn limit(&self, name: &str, index: usize) -> Option<i64> {
        let value = self.properties.get(name)?;
        value.get(index).unwrap_or(value).as_i64()
    }
}

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}
