//! Reads Vulkan Profiles files.

use serde_json::Value;

use super::bundle::{Find, Layer, layers, malformed, members};
use super::{Fact, Profile, SHAPES, Shape};
use crate::SelectionError;
use crate::limits::PROFILE_NAME_BYTES;

impl Profile {
    /// Reads the profile called `name` from a Vulkan Profiles file, or else the one whose name sorts last. Those
    /// that it builds on must be in the same file, or be built in.
    pub fn parse(json: &str, name: Option<&str>) -> Result<Self, SelectionError> {
        Self::parse_with(json, name, &mut |_| None)
    }

    /// [`Profile::parse`], where `find` gives the text of another file that has the profile with a name.
    #[doc(hidden)]
    pub fn parse_with(json: &str, name: Option<&str>, find: Find) -> Result<Self, SelectionError> {
        Self::of_layers(&layers(json, name, find)?, Self::close)
    }

    /// [`Profile::parse`], with nothing added to what the file states.
    #[doc(hidden)]
    pub fn parse_stated(json: &str, name: &str) -> Result<Self, SelectionError> {
        Self::of_layers(&layers(json, Some(name), &mut |_| None)?, |_| {})
    }

    fn of_layers(layers: &[Layer], complete: fn(&mut Self)) -> Result<Self, SelectionError> {
        let Layer { name, api_version, .. } = &layers[0];
        let mut profile = Self { name: name.clone(), api_version: *api_version, ..Self::default() };
        let is_older = |layer: &&Layer| layer.api_version < *api_version;
        layers.iter().filter(|layer| !is_older(layer)).try_for_each(|layer| profile.add_layer(layer))?;
        complete(&mut profile);
        // A parent for an older Vulkan may state less than this version guarantees.
        layers.iter().filter(is_older).try_for_each(|layer| profile.add_layer(layer))?;
        Ok(profile)
    }

    fn add_layer(&mut self, layer: &Layer) -> Result<(), SelectionError> {
        let Some(choices) = layer.choices()? else {
            self.promise_all(Self::named(&layer.name)?);
            return Ok(());
        };
        for choice in choices {
            let read = |block| {
                let mut stated = Self::default();
                stated.add(block).map(|()| stated)
            };
            let blocks = choice.into_iter().map(read).collect::<Result<Vec<_>, _>>()?;
            self.promise_all(blocks.into_iter().reduce(Self::in_common).unwrap_or_default());
        }
        Ok(())
    }

    /// What a device promises if it meets one of the two.
    fn in_common(self, mut other: Self) -> Self {
        let lesser = |(name, fact): (String, Fact)| {
            let fact = fact.or(other.facts.remove(&name)?, &name)?;
            Some((name, fact))
        };
        Self { facts: self.facts.into_iter().filter_map(lesser).collect(), ..Self::default() }
    }

    pub(super) fn promise_all(&mut self, other: Self) {
        other.facts.into_iter().for_each(|(name, fact)| self.promise(name, fact));
        other.shapes.into_iter().for_each(|shapes| self.shapes.get_or_insert_default().extend(shapes));
    }

    /// A device meets every block, so the most that any of them promises holds.
    pub(super) fn promise(&mut self, name: String, fact: Fact) {
        let fact = match self.facts.remove(&name) {
            Some(earlier) => earlier.and(fact, &name),
            None => fact,
        };
        self.facts.insert(name, fact);
    }

    fn add(&mut self, block: &Value) -> Result<(), SelectionError> {
        members(&block["extensions"]).for_each(|(name, _)| self.state(name.clone(), &Value::Bool(true)));
        for (structure, values) in members(&block["features"]).chain(members(&block["properties"])) {
            for (member, value) in members(values).chain(members(&values["limits"])) {
                if member.len() > PROFILE_NAME_BYTES {
                    return Err(malformed(format!("a name is longer than {PROFILE_NAME_BYTES} bytes")));
                }
                self.state(fact_name(structure, member), value);
            }
        }
        if let Some(shapes) = block[SHAPES].as_array() {
            let shapes: Option<Vec<_>> = shapes.iter().map(Shape::parse).collect();
            let shapes = shapes.ok_or_else(|| {
                malformed(format!(
                    "an entry of `{SHAPES}` needs a scope, and whole numbers for MSize, NSize and KSize"
                ))
            })?;
            self.shapes.get_or_insert_default().extend(shapes);
        }
        Ok(())
    }

    fn state(&mut self, name: String, value: &Value) {
        let fact = match value {
            Value::Bool(truth) => Fact::Truth(*truth),
            Value::Number(number) if !number.is_f64() => Fact::Number(number.as_i64().unwrap_or(i64::MAX)),
            Value::String(text) if text.starts_with("VK_") => Fact::Names([text.clone()].into()),
            Value::Array(items) if items.iter().all(Value::is_string) => {
                Fact::Names(items.iter().filter_map(Value::as_str).map(String::from).collect())
            }
            Value::Array(items) => {
                let numbers = items.iter().enumerate().filter(|(_, item)| item.is_number());
                return numbers.for_each(|(index, item)| self.state(format!("{name}[{index}]"), item));
            }
            Value::Object(_) if name != "limits" => {
                let numbers = members(value).filter(|(_, item)| item.is_number());
                return numbers.for_each(|(member, item)| self.state(format!("{name}.{member}"), item));
            }
            _ => return,
        };
        self.promise(name, fact);
    }
}

/// The member's name, but for those that mean different things in two structures or were renamed on promotion.
fn fact_name(structure: &str, member: &str) -> String {
    match (structure.trim_start_matches("VkPhysicalDevice"), member) {
        ("MeshShaderPropertiesNV" | "CooperativeMatrixPropertiesNV", _) => format!("{member}NV"),
        ("SubgroupProperties", "supportedStages") => "subgroupSupportedStages".into(),
        ("SubgroupProperties", "supportedOperations") => "subgroupSupportedOperations".into(),
        ("SubgroupProperties", "quadOperationsInAllStages") => "subgroupQuadOperationsInAllStages".into(),
        _ => member.into(),
    }
}
