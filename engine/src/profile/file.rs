//! Reads Vulkan Profiles files.

use serde_json::Value;

use super::{Fact, Profile, SHAPES, Shape, parse_version};
use crate::SelectionError;

impl Profile {
    /// Reads the profile called `name` from a Vulkan Profiles file, or else the one whose name sorts last.
    pub fn parse(json: &str, name: Option<&str>) -> Result<Self, SelectionError> {
        let file: Value = serde_json::from_str(json.trim_start_matches('\u{feff}'))
            .map_err(|e| malformed(e.to_string()))?;
        let names = || members(&file["profiles"]).map(|(name, _)| name.as_str());
        let name = name.or(names().max()).ok_or_else(|| malformed("it has no `profiles`".into()))?;
        let chosen =
            file["profiles"].get(name).ok_or_else(|| SelectionError::unknown("profile", name, names()))?;
        let api_version = chosen["api-version"].as_str().and_then(parse_version);
        let api_version = api_version.ok_or_else(|| malformed(format!("{name:?} has no `api-version`")))?;

        let mut profile = Self { name: name.into(), api_version, ..Self::default() };
        let blocks = blocks(&file, name)?;
        blocks.iter().try_for_each(|block| profile.add(block))?;
        if blocks.iter().any(|block| block["extensions"].is_object()) {
            profile.close_extensions();
        }
        Ok(profile)
    }

    fn add(&mut self, block: &Value) -> Result<(), SelectionError> {
        members(&block["extensions"]).for_each(|(name, _)| self.state(name.clone(), &Value::Bool(true)));
        for (structure, values) in members(&block["features"]).chain(members(&block["properties"])) {
            for (member, value) in members(values).chain(members(&values["limits"])) {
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
            Value::String(text) if text.starts_with("VK_") => Fact::Names(vec![text.clone()]),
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
        // A device meets every block, so the most that any of them promises holds.
        let merged = match (self.facts.remove(&name), fact) {
            (Some(Fact::Truth(a)), Fact::Truth(b)) => Fact::Truth(a || b),
            (Some(Fact::Number(a)), Fact::Number(b)) if name.starts_with("min") => Fact::Number(a.min(b)),
            (Some(Fact::Number(a)), Fact::Number(b)) => Fact::Number(a.max(b)),
            (Some(Fact::Names(mut all)), Fact::Names(more)) => {
                all.extend(more);
                all.sort();
                all.dedup();
                Fact::Names(all)
            }
            (_, fact) => fact,
        };
        self.facts.insert(name, merged);
    }
}

/// The capability blocks of a profile and of those that it builds on. A choice between blocks promises none of them.
fn blocks<'f>(file: &'f Value, name: &'f str) -> Result<Vec<&'f Value>, SelectionError> {
    let strings = |list: &'f Value| list.as_array().into_iter().flatten().filter_map(Value::as_str);
    let (mut profiles, mut blocks) = (std::collections::BTreeSet::new(), std::collections::BTreeSet::new());
    let mut open = vec![name];
    while let Some(name) = open.pop() {
        if profiles.insert(name) {
            // What a profile in another file promises stays unstated.
            open.extend(strings(&file["profiles"][name]["profiles"]));
            blocks.extend(strings(&file["profiles"][name]["capabilities"]));
        }
    }
    let missing = |name| malformed(format!("it has no capabilities named {name:?}"));
    blocks.into_iter().map(|name| file["capabilities"].get(name).ok_or_else(|| missing(name))).collect()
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

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn malformed(why: String) -> SelectionError {
    SelectionError::Malformed(format!("not a Vulkan Profiles file: {why}"))
}
