//! Extracts the layouts of Vulkan's feature and property structures, and what its extensions depend on.
//! Bindings lag behind on both.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use roxmltree::{Document, Node};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub(crate) struct Args {
    vk_xml: PathBuf,
}

/// Structures that no chain holds, but which a worker reads.
const ROOTS: [&str; 4] = [
    "VkPhysicalDeviceFeatures",
    "VkPhysicalDeviceProperties",
    "VkCooperativeMatrixPropertiesKHR",
    "VkCooperativeMatrixFlexibleDimensionsPropertiesNV",
];

pub(crate) fn run(args: &Args) -> Result<()> {
    let text = std::fs::read_to_string(&args.vk_xml).with_context(|| args.vk_xml.display().to_string())?;
    let document = Document::parse(&text)?;
    let registry = Registry::new(&document);

    let chained = registry.types.iter().filter(|(_, node)| chain(**node).is_some()).map(|(name, _)| *name);
    let mut wanted: Vec<&str> = chained.filter(|name| !registry.providers(name).is_empty()).collect();
    wanted.extend(ROOTS);
    let (mut structs, mut enums) = (BTreeMap::new(), BTreeMap::new());
    while let Some(name) = wanted.pop() {
        let Some(&node) = registry.types.get(name) else { continue };
        match node.attribute("category") {
            Some("struct") if !structs.contains_key(name) => {
                structs.insert(name, registry.structure(name, node)?);
                wanted.extend(members(node).map(|member| registry.member_type(member)));
            }
            Some("enum" | "bitmask") => {
                enums.entry(name).or_insert_with(|| registry.enumeration(name, node));
            }
            _ => {}
        }
    }
    let table = format!(
        "{{\"dependencies\": {{\n{}\n}},\n\"enums\": {{\n{}\n}},\n\"structs\": {{\n{}\n}}}}\n",
        one_per_line(&registry.dependencies()),
        one_per_line(&enums),
        one_per_line(&structs),
    );
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../device/src/worker/structs.json");
    Ok(std::fs::write(path, table)?)
}

fn one_per_line(entries: &BTreeMap<&str, Value>) -> String {
    entries.iter().map(|(name, value)| format!("\"{name}\": {value}")).collect::<Vec<_>>().join(",\n")
}

fn for_vulkan(node: Node) -> bool {
    let apis = node.attribute("api").or(node.attribute("supported"));
    apis.is_none_or(|apis| apis.split(',').any(|api| api == "vulkan"))
}

fn child_text<'a>(node: Node<'a, 'a>, tag: &str) -> Option<&'a str> {
    node.children().find(|child| child.has_tag_name(tag))?.text()
}

fn members<'a>(structure: Node<'a, 'a>) -> impl Iterator<Item = Node<'a, 'a>> {
    structure.children().filter(|&member| {
        member.has_tag_name("member")
            && for_vulkan(member)
            && !matches!(child_text(member, "name"), Some("sType" | "pNext"))
    })
}

fn chain(structure: Node) -> Option<&'static str> {
    structure.attribute("structextends")?.split(',').find_map(|base| match base {
        "VkPhysicalDeviceFeatures2" => Some("features"),
        "VkPhysicalDeviceProperties2" => Some("properties"),
        _ => None,
    })
}

struct Registry<'a> {
    root: Node<'a, 'a>,
    types: BTreeMap<&'a str, Node<'a, 'a>>,
    /// Each type with a core version or an extension that brings it.
    provided: Vec<(&'a str, Node<'a, 'a>)>,
    /// Each enumerant's type and value.
    constants: BTreeMap<&'a str, (&'a str, i64)>,
}

impl<'a> Registry<'a> {
    fn new(document: &'a Document<'a>) -> Self {
        let root = document.root_element();
        let mut registry =
            Self { root, types: BTreeMap::new(), provided: Vec::new(), constants: BTreeMap::new() };
        for node in root.descendants().filter(|node| node.ancestors().all(for_vulkan)) {
            let name = node.attribute("name").or_else(|| child_text(node, "name"));
            let (Some(name), Some(parent)) = (name, node.parent_element()) else { continue };
            match (parent.tag_name().name(), node.tag_name().name()) {
                ("types", "type") => drop(registry.types.insert(name, node)),
                ("require", "type") => {
                    let name = registry.resolve(name);
                    registry.provided.extend(parent.parent_element().map(|owner| (name, owner)));
                }
                ("enums" | "require", "enum") => {
                    let of = node.attribute("extends").or(parent.attribute("name")).unwrap_or_default();
                    registry.constants.extend(enumerant_value(node).map(|value| (name, (of, value))));
                }
                _ => {}
            }
        }
        registry
    }

    fn resolve(&self, name: &'a str) -> &'a str {
        self.types.get(name).and_then(|node| node.attribute("alias")).unwrap_or(name)
    }

    fn providers(&self, name: &str) -> Vec<Node<'a, 'a>> {
        self.provided.iter().filter(|(provided, _)| *provided == name).map(|(_, owner)| *owner).collect()
    }

    fn member_type(&self, member: Node<'a, 'a>) -> &'a str {
        let pointer =
            member.children().any(|child| child.is_text() && child.text().is_some_and(|t| t.contains('*')));
        if pointer { "pointer" } else { self.resolve(child_text(member, "type").unwrap_or_default()) }
    }

    fn structure(&self, name: &str, node: Node<'a, 'a>) -> Result<Value> {
        let members = members(node).map(|member| {
            let inline = member.children().filter(Node::is_text).find_map(|text| {
                text.text()?.trim().strip_prefix('[')?.strip_suffix(']')?.parse::<i64>().ok()
            });
            let named = child_text(member, "enum").and_then(|name| Some(self.constants.get(name)?.1));
            json!([child_text(member, "name"), self.member_type(member), inline.or(named).unwrap_or(1)])
        });
        let mut entry = json!({"members": members.collect::<Vec<_>>()});
        if let Some(tag) = node.children().find_map(|member| member.attribute("values")) {
            entry["tag"] = self.constants.get(tag).with_context(|| format!("{tag} has no value"))?.1.into();
        }
        if let Some(chain) = chain(node) {
            let (versions, extensions): (Vec<_>, Vec<_>) =
                self.providers(name).into_iter().partition(|owner| owner.has_tag_name("feature"));
            let minor = |version: &Node| version.attribute("number")?.strip_prefix("1.")?.parse::<u32>().ok();
            entry["chain"] = chain.into();
            entry["core"] = versions.iter().filter_map(minor).min().into();
            entry["extensions"] = extensions.iter().filter_map(|node| node.attribute("name")).collect();
        }
        Ok(entry)
    }

    fn enumeration(&self, name: &'a str, node: Node<'a, 'a>) -> Value {
        let bits = node.attribute("requires").or(node.attribute("bitvalues")).unwrap_or(name);
        let mut values: Vec<_> = (self.constants.iter())
            .filter(|(_, (of, _))| *of == bits)
            .map(|(name, (_, value))| (*value, *name))
            .collect();
        values.sort_unstable();
        json!({
            "mask": node.attribute("category") == Some("bitmask"),
            "size": if child_text(node, "type") == Some("VkFlags64") { 8 } else { 4 },
            "values": values,
        })
    }

    /// For each device extension, the lists of versions and extensions of which one must be there.
    fn dependencies(&self) -> BTreeMap<&'a str, Value> {
        let extensions =
            self.root.descendants().filter(|&node| node.has_tag_name("extension") && for_vulkan(node));
        let of_devices = extensions.filter(|node| node.attribute("type") == Some("device"));
        of_devices
            .filter_map(|node| Some((node.attribute("name")?, json!(ways(&mut node.attribute("depends")?)))))
            .collect()
    }
}

/// Multiplies out the start of a `depends` expression, up to a closing bracket. In one, `+` is "and", a comma is "or",
/// and both go from left to right.
fn ways<'a>(text: &mut &'a str) -> Vec<Vec<&'a str>> {
    let (mut all, mut operator) = (Vec::<Vec<_>>::new(), ",");
    while operator == "," || operator == "+" {
        let operand = if let Some(inner) = text.strip_prefix('(') {
            *text = inner;
            ways(text)
        } else {
            let name;
            (name, *text) = text.split_at(text.find([',', '+', ')']).unwrap_or(text.len()));
            vec![vec![name]]
        };
        all = match operator {
            "+" => {
                all.iter().flat_map(|way| operand.iter().map(move |more| [&way[..], more].concat())).collect()
            }
            _ => [all, operand].concat(),
        };
        (operator, *text) = text.split_at(text.len().min(1));
    }
    all
}

fn enumerant_value(node: Node) -> Option<i64> {
    if let Some(bit) = node.attribute("bitpos") {
        return Some(1 << bit.parse::<u32>().ok()?);
    }
    if let Some(offset) = node.attribute("offset") {
        let extension = node.attribute("extnumber").or_else(|| node.parent()?.parent()?.attribute("number"));
        return Some(
            1_000_000_000 + (extension?.parse::<i64>().ok()? - 1) * 1000 + offset.parse::<i64>().ok()?,
        );
    }
    node.attribute("value")?.parse().ok()
}
