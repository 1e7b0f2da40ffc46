//! Gathers a profile and those that it builds on, which may be in other files.

use std::rc::Rc;

use serde_json::{Map, Value, json};

use super::{Profile, parse_version};
use crate::SelectionError;
use crate::limits::{PROFILE_LAYERS, PROFILE_NAME_BYTES, PROFILE_VALUES};

/// Marks a bundle. The parents that it lacks are built in, whatever other files come with it.
const STANDS_ALONE: &str = "stands-alone";

/// Gives the text of a Vulkan Profiles file that has the profile with this name.
pub(super) type Find<'f> = &'f mut dyn FnMut(&str) -> Option<String>;

/// One profile without its parents.
pub(super) struct Layer {
    pub name: String,
    pub api_version: u32,
    /// `None` for a built-in profile.
    file: Option<Rc<Value>>,
}

impl Layer {
    /// Each item of its `capabilities`: the blocks of which a device meets at least one. `None` if it is built in.
    pub fn choices(&self) -> Result<Option<Vec<Vec<&Value>>>, SelectionError> {
        let Some(file) = &self.file else { return Ok(None) };
        let block = |name: &Value| {
            let block = name.as_str().and_then(|name| file["capabilities"].get(name));
            block.ok_or_else(|| malformed(format!("it has no capabilities named {name}")))
        };
        let items = list(&file["profiles"][&self.name]["capabilities"]).iter();
        let choices = items.map(|item| item.as_array().map_or(std::slice::from_ref(item), Vec::as_slice));
        choices.map(|choice| choice.iter().map(block).collect()).collect::<Result<_, _>>().map(Some)
    }
}

/// A small file can name one large block any number of times.
fn check_size(layers: &[Layer]) -> Result<(), SelectionError> {
    let mut count = 0;
    for layer in layers {
        let mut open: Vec<&Value> = layer.choices()?.into_iter().flatten().flatten().collect();
        while let Some(value) = open.pop() {
            // A long text costs as much as many short ones.
            let bytes = members(value).map(|(name, _)| name.len()).sum::<usize>()
                + value.as_str().map_or(0, str::len);
            count += 1 + bytes / PROFILE_NAME_BYTES;
            if count > PROFILE_VALUES {
                return Err(malformed(format!(
                    "{:?} states more than {PROFILE_VALUES} values",
                    layers[0].name
                )));
            }
            open.extend(list(value).iter().chain(members(value).map(|(_, member)| member)));
        }
    }
    Ok(())
}

/// The profile called `name`, or else the one whose name sorts last, and then all that it builds on.
pub(super) fn layers(json: &str, name: Option<&str>, find: Find) -> Result<Vec<Layer>, SelectionError> {
    let file = read(json)?;
    let names = || members(&file["profiles"]).map(|(name, _)| name.as_str());
    let name = name.or(names().max()).ok_or_else(|| malformed("it has no `profiles`".into()))?;
    if names().all(|known| known != name) {
        return Err(SelectionError::unknown("profile", name, names()));
    }
    let mut layers = vec![layer(name, file.clone())?];
    let mut next = 0;
    while let Some(Layer { name: child, file, .. }) = layers.get(next) {
        next += 1;
        let (child, Some(file)) = (child.clone(), file.clone()) else { continue };
        for parent in list(&file["profiles"][&child]["profiles"]).iter().filter_map(Value::as_str) {
            if layers.iter().any(|layer| layer.name == parent) {
                continue;
            }
            if layers.len() == PROFILE_LAYERS {
                return Err(malformed(format!("{name:?} builds on {PROFILE_LAYERS} profiles or more")));
            }
            layers.push(if file["profiles"].get(parent).is_some() {
                layer(parent, file.clone())?
            } else if let Some(text) = (file[STANDS_ALONE] != true).then(|| find(parent)).flatten() {
                layer(parent, read(&text)?)?
            } else if let Ok(built_in) = Profile::named(parent) {
                Layer { name: parent.into(), api_version: built_in.api_version, file: None }
            } else {
                return Err(SelectionError::Malformed(format!(
                    "the profile {child:?} builds on {parent:?}, which is not built in, and is in no file beside it"
                )));
            });
        }
    }
    check_size(&layers)?;
    Ok(layers)
}

fn layer(name: &str, file: Rc<Value>) -> Result<Layer, SelectionError> {
    let api_version = file["profiles"][name]["api-version"].as_str().and_then(parse_version);
    let api_version = api_version.ok_or_else(|| malformed(format!("{name:?} has no `api-version`")))?;
    Ok(Layer { name: name.into(), api_version, file: Some(file) })
}

fn read(json: &str) -> Result<Rc<Value>, SelectionError> {
    let file = serde_json::from_str(json.trim_start_matches('\u{feff}'));
    file.map(Rc::new).map_err(|error| malformed(error.to_string()))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

impl Profile {
    /// The names of the profiles in a Vulkan Profiles file. Any other text has none.
    #[doc(hidden)]
    pub fn names_in(json: &str) -> Vec<String> {
        let names = |file: Rc<Value>| members(&file["profiles"]).map(|(name, _)| name.clone()).collect();
        read(json).map(names).unwrap_or_default()
    }

    /// A Vulkan Profiles file that stands alone, and in which [`Profile::parse`] takes this profile unasked.
    #[doc(hidden)]
    pub fn bundle(json: &str, name: Option<&str>, find: Find) -> Result<String, SelectionError> {
        let layers = layers(json, name, find)?;
        // The parents get names that sort first.
        let key = |at: usize| match &layers[at] {
            Layer { name, file: None, .. } => name.clone(),
            Layer { name, .. } if at == 0 => name.clone(),
            Layer { name, .. } => format!(" {name}"),
        };
        let (mut capabilities, mut profiles) = (Map::new(), Map::new());
        for (at, layer) in layers.iter().enumerate() {
            let Some(choices) = layer.choices()? else { continue };
            let mut add = |block: &Value| {
                let name = capabilities.len().to_string();
                capabilities.insert(name.clone(), block.clone());
                name
            };
            let choices: Vec<Vec<_>> =
                choices.into_iter().map(|choice| choice.into_iter().map(&mut add).collect()).collect();
            let parents: Vec<_> = (1..layers.len()).filter(|_| at == 0).map(key).collect();
            let version = super::version_name(layer.api_version);
            profiles.insert(
                key(at),
                json!({"api-version": version, "capabilities": choices, "profiles": parents}),
            );
        }
        Ok(json!({"capabilities": capabilities, "profiles": profiles, STANDS_ALONE: true}).to_string())
    }
}

pub(super) fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub(super) fn malformed(why: String) -> SelectionError {
    SelectionError::Malformed(format!("not a Vulkan Profiles file: {why}"))
}
