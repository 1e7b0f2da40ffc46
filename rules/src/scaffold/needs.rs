//! Works out the capabilities and extensions that an example needs.

use spirule_spirv::grammar::{Enumerant, Kind, Section};
use spirule_spirv::{Category, Facts, Grammar, Instruction, Module, Version, capability, op};

use super::Header;

struct Needs<'a> {
    /// The kind `Capability`.
    known: Option<Kind<'a>>,
    version: Version,
    withheld: &'a [&'a str],
    /// With those of the example itself, and those that are implied.
    capabilities: Vec<u32>,
    extensions: Vec<String>,
    capability_lines: String,
    extension_lines: String,
}

/// The `OpCapability` lines and the `OpExtension` lines that a module lacks. If there is none, as an example
/// may be malformed on purpose, they are `Shader` and what the header adds.
pub(super) fn declarations(
    grammar: &Grammar,
    module: Option<&Module>,
    version: Version,
    header: &Header<'_>,
) -> (String, String) {
    let declares =
        |it: Instruction| matches!(it.spec().section(), Some(Section::Capabilities | Section::Extensions));
    let facts = module.filter(|it| it.instructions().any(declares)).map(Facts::new);
    let known = grammar.kind_named("Capability");
    let mut needs = Needs {
        known,
        version,
        withheld: &header.withheld,
        capabilities: facts.iter().flat_map(Facts::capabilities).copied().collect(),
        extensions: facts.iter().flat_map(Facts::extensions).map(str::to_owned).collect(),
        capability_lines: String::new(),
        extension_lines: String::new(),
    };
    let (extensions, capabilities): (Vec<&str>, Vec<&str>) =
        header.added.iter().partition(|name| name.starts_with("SPV_"));
    for name in extensions {
        needs.extension(None, [name].into_iter());
    }
    for added in capabilities.iter().filter_map(|name| known?.enumerant_named(name)) {
        needs.capability(&[added.value()]);
    }
    match module {
        Some(module) => module.instructions().for_each(|instruction| needs.instruction(instruction)),
        None => needs.capability(&[capability::Shader]),
    }
    (needs.capability_lines, needs.extension_lines)
}

impl Needs<'_> {
    /// Declares the first of these, unless one of them is declared or withheld.
    fn capability(&mut self, any_of: &[u32]) {
        if any_of.is_empty() || any_of.iter().any(|value| self.capabilities.contains(value)) {
            return;
        }
        let entries: Vec<_> = any_of.iter().filter_map(|&value| self.known?.enumerant(value)).collect();
        let is_withheld = |entry: &Enumerant<'_>| {
            entry.aliases().chain([entry.name()]).any(|name| self.withheld.contains(&name))
        };
        let Some(first) = entries.first().filter(|_| !entries.iter().any(is_withheld)) else { return };
        self.capability_lines.extend(["OpCapability ", first.name(), "\n"]);
        let mut implied = vec![first.value()];
        while let Some(entry) = implied.pop().and_then(|value| self.known?.enumerant(value)) {
            self.extension(entry.version(), entry.extensions());
            self.capabilities.push(entry.value());
            implied.extend(entry.capabilities().iter().filter(|value| !self.capabilities.contains(value)));
        }
    }

    /// Declares the first of these, unless the version has what they add, or one is declared or withheld.
    fn extension<'n>(&mut self, core_since: Option<Version>, any_of: impl Iterator<Item = &'n str>) {
        if core_since.is_some_and(|since| since <= self.version) {
            return;
        }
        let names: Vec<_> = any_of.collect();
        let is_settled =
            |name: &&str| self.withheld.contains(name) || self.extensions.iter().any(|other| other == name);
        if let Some(name) = names.first().filter(|_| !names.iter().any(is_settled)) {
            self.extension_lines += &format!("OpExtension \"{name}\"\n");
            self.extensions.push((*name).to_owned());
        }
    }

    fn instruction(&mut self, instruction: Instruction<'_>) {
        for spec in [instruction.spec()].into_iter().chain(instruction.extended_spec()) {
            self.capability(spec.capabilities());
            self.extension(spec.version().filter(|_| spec.set().name() == "core"), spec.extensions());
        }
        for operand in instruction.operands() {
            let is_present = |entry: &Enumerant<'_>| match operand.category() {
                Category::Mask => operand.word() & entry.value() != 0,
                _ => operand.word() == entry.value(),
            };
            for entry in operand.kind().enumerants().filter(is_present) {
                self.capability(entry.capabilities());
                self.extension(entry.version(), entry.extensions());
            }
        }
        match (instruction.opcode(), instruction.words_after_result()) {
            (op::TypeInt, [8, _]) => self.capability(&[capability::Int8]),
            (op::TypeInt, [16, _]) => self.capability(&[capability::Int16]),
            (op::TypeInt, [64, _]) => self.capability(&[capability::Int64]),
            (op::TypeFloat, [16]) => self.capability(&[capability::Float16]),
            (op::TypeFloat, [64]) => self.capability(&[capability::Float64]),
            (op::TypeVector, [_, 8 | 16]) => {
                self.capability(&[capability::Vector16, capability::LongVectorEXT])
            }
            (op::ExtInstImport, _) if instruction.is_non_semantic() => {
                self.extension(Some(Version::new(1, 6)), ["SPV_KHR_non_semantic_info"].into_iter());
            }
            _ => {}
        }
    }
}
