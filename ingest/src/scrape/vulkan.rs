//! Reads Vulkan's `validusage.json` and `vk.xml`.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use serde::Deserialize;
use spirule_catalog::{EditionSet, Enable, EnabledBy, Force};

use super::{Found, Scraped, Topic, dates};
use crate::fingerprint::fingerprint;
use crate::markup::{Block, asciidoc, html, tidy};
use crate::regex;

/// Where the VUIDs can be read. The built-ins' are in a chapter of their own.
pub(crate) const ENVIRONMENT_URL: &str = "https://docs.vulkan.org/spec/latest/appendices/spirvenv.html";
pub(crate) const INTERFACES_URL: &str = "https://docs.vulkan.org/spec/latest/chapters/interfaces.html";

#[derive(Deserialize)]
struct ValidUsage {
    #[serde(rename = "version info")]
    version: Version,
    /// By reference page, and then by the extensions that they depend on.
    validation: BTreeMap<String, BTreeMap<String, Vec<Statement>>>,
}

#[derive(Deserialize)]
struct Version {
    #[serde(rename = "api version")]
    release: Option<String>,
    date: String,
}

#[derive(Deserialize)]
struct Statement {
    vuid: String,
    text: String,
}

/// The VUIDs that concern modules: all but those of commands and structures.
pub(crate) fn valid_usage(json: &str) -> Result<Scraped, String> {
    let usage: ValidUsage = serde_json::from_str(json).map_err(|error| error.to_string())?;
    let revision = usage.version.release.filter(|it| regex!(r"^[0-9]+(\.[0-9]+)+$").is_match(it));
    let mut scraped = Scraped { revision, date: dates::parse(&usage.version.date), ..Scraped::default() };
    let mut seen = HashSet::new();
    for (page, groups) in usage.validation.iter().filter(|(page, _)| !regex!(r"^([Vv]k|PFN)").is_match(page))
    {
        let is_built_in = !page.ends_with("Spirv");
        let topic = Arc::new(if is_built_in { Topic::BuiltIn(page.clone()) } else { Topic::Prose });
        for Statement { vuid, text } in
            groups.values().flatten().filter(|statement| seen.insert(&statement.vuid))
        {
            if !regex!(r"^VUID-[\w-]+$").is_match(vuid) {
                return Err(format!("{vuid:?} is not a VUID"));
            }
            let text = asciidoc::expand_attributes(&flatten(&html::parse(text)?));
            // Older editions leave some markup unrendered.
            let text = regex!(r"<<(?:[^,>]*, *)?(.*?)>>|\b(?:code|[a-z]name):").replace_all(&text, "$1");
            scraped.sentences.push(Found {
                id: Some(vuid.clone()),
                topic: topic.clone(),
                section: page.clone(),
                anchor: if is_built_in { format!("{INTERFACES_URL}#{vuid}") } else { vuid.clone() },
                fingerprint: fingerprint(&text),
                text: text.into_owned(),
                force: Force::Normative,
                derived: None,
            });
        }
    }
    if scraped.sentences.is_empty() {
        return Err("it has no VUID that concerns a SPIR-V module".into());
    }
    Ok(scraped)
}

/// A VUID is one sentence, lists and all.
fn flatten(blocks: &[Block]) -> String {
    let parts = blocks.iter().map(|block| match block {
        Block::List(items) => items.iter().map(|item| flatten(item)).collect::<Vec<_>>().join("; "),
        other => crate::markup::text(std::slice::from_ref(other)),
    });
    tidy(&parts.collect::<Vec<_>>().join(" "))
}

/// The tables that say how a device comes to support each SPIR-V extension and capability.
pub(crate) fn enables(xml: &str) -> Result<Vec<Enable>, String> {
    let registry = roxmltree::Document::parse(xml).map_err(|error| error.to_string())?;
    let mut enables = Vec::new();
    for node in registry.descendants().filter(|node| node.has_tag_name("enable")) {
        let owner = node.parent_element().filter(|owner| owner.tag_name().name().starts_with("spirv"));
        let Some(name) = owner.and_then(|owner| owner.attribute("name")) else { continue };
        let get = |key| node.attribute(key).map(|value| value.replace("VK_API_VERSION", "VK_VERSION"));
        let need = |key| get(key).ok_or_else(|| format!("an `enable` of {name} has no `{key}`"));
        let mut requires = get("requires");
        // The structure came with 1.2, but each of its features is in 1.1 through another structure.
        if node.attribute("struct") == Some("VkPhysicalDeviceVulkan11Features") {
            requires = requires.map(|list| list.replace("VK_VERSION_1_2", "VK_VERSION_1_1"));
        }
        let requires = requires.iter().flat_map(|list| list.split(',')).map(String::from).collect();
        let by = if let Some(version) = get("version") {
            EnabledBy::Version(version)
        } else if let Some(extension) = get("extension") {
            EnabledBy::Extension(extension)
        } else if let Some(structure) = get("struct") {
            EnabledBy::Feature { structure, feature: need("feature")?, requires }
        } else {
            EnabledBy::Property {
                structure: need("property")?,
                member: need("member")?,
                value: need("value")?,
                requires,
            }
        };
        enables.push(Enable { editions: EditionSet::default(), name: name.into(), by });
    }
    if enables.is_empty() {
        return Err("it has no table of SPIR-V capabilities".into());
    }
    Ok(enables)
}
