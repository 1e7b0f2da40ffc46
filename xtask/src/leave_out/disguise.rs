//! Gives an extension new names and numbers, so that nothing built in knows it.

use std::collections::{BTreeSet, HashMap};

use regex::{Captures, Regex};
use spirule_spirv::{Category, Instruction, Module, op};

/// One line of the core grammar that defines an instruction or an enumerant.
pub struct Entry<'g> {
    /// `Op` for an instruction.
    kind: &'g str,
    name: &'g str,
    number: &'g str,
    fields: Vec<&'g str>,
    /// What disguised extensions add to its lists.
    added: Vec<(&'static str, String)>,
}

pub struct Disguise {
    pub original: String,
    pub name: String,
    names: HashMap<String, String>,
    /// By kind and old number.
    numbers: HashMap<(String, u32), u32>,
    /// The grammar's lines for the new entries.
    pub lines: Vec<String>,
}

/// The enumerants of masks, and of these kinds, stand in constants, where no tool can tell them from other numbers.
const IN_CONSTANTS: [&str; 1] = ["Scope"];

impl<'g> Entry<'g> {
    pub fn parse(line: &'g str) -> Option<Self> {
        let (kind, name, number, fields) = match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["op", name, number, ref fields @ ..] => ("Op", name, number, fields.to_vec()),
            ["enumerant", kind, name, number, ref fields @ ..] => (kind, name, number, fields.to_vec()),
            _ => return None,
        };
        Some(Self { kind, name, number, fields, added: Vec::new() })
    }

    fn list(&self, field: &str) -> Vec<&'g str> {
        self.fields.iter().filter_map(|it| it.strip_prefix(field)).flat_map(|list| list.split(',')).collect()
    }

    fn names(&self) -> Vec<&'g str> {
        [vec![self.name], self.list("aliases=")].concat()
    }

    fn head(&self, name: &str, number: &str) -> String {
        if self.kind == "Op" {
            format!("op {name} {number}")
        } else {
            format!("enumerant {} {name} {number}", self.kind)
        }
    }

    pub fn line(&self) -> String {
        let added = |field: &str| {
            self.added
                .iter()
                .filter(|it| field.starts_with(it.0))
                .map(|it| format!(",{}", it.1))
                .collect::<String>()
        };
        self.fields
            .iter()
            .fold(self.head(self.name, self.number), |line, field| format!("{line} {field}{}", added(field)))
    }
}

impl Disguise {
    /// The extension's own entries get the `vendor`'s suffix and numbers from `first` on. Those that it shares with
    /// the core, or that cannot be renumbered, come to accept its new capabilities too.
    pub fn new(
        extension: &str,
        page: &str,
        vendor: &str,
        first: u32,
        entries: &mut [Entry],
        used_kinds: &BTreeSet<&str>,
    ) -> Self {
        let name = format!("SPV_{vendor}_{}", &extension["SPV_KHR_".len()..]);
        let words: BTreeSet<&str> = page.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        let lists_it = |entry: &Entry| entry.list("extensions=").contains(&extension);
        let capabilities: Vec<&str> = entries
            .iter()
            .filter(|it| it.kind == "Capability" && lists_it(it))
            .flat_map(Entry::names)
            .collect();
        let is_own = |entry: &Entry| {
            let is_enabled = entry.kind != "Capability"
                && entry.list("version=") == ["none"]
                && entry.list("capabilities=").iter().any(|it| capabilities.contains(it));
            (lists_it(entry) || is_enabled && entry.names().iter().any(|it| words.contains(it)))
                && (entry.kind == "Op"
                    || used_kinds.contains(entry.kind) && !IN_CONSTANTS.contains(&entry.kind))
        };
        let mut disguise = Self {
            original: extension.into(),
            name,
            names: HashMap::new(),
            numbers: HashMap::new(),
            lines: Vec::new(),
        };
        disguise.names.insert(extension.into(), disguise.name.clone());
        let renamed =
            |entry: &Entry| format!("{}{vendor}", entry.name.trim_end_matches("KHR").trim_end_matches("EXT"));
        for entry in entries.iter().filter(|entry| is_own(entry)) {
            disguise.names.extend(entry.names().into_iter().map(|old| (old.into(), renamed(entry))));
        }
        for entry in entries {
            let needed = entry.list("capabilities=").into_iter();
            let (own, others): (Vec<_>, Vec<_>) = needed.partition(|it| capabilities.contains(it));
            let own: Vec<String> = own.iter().filter_map(|it| disguise.names.get(*it).cloned()).collect();
            if !is_own(entry) {
                entry.added.extend(lists_it(entry).then(|| ("extensions=", disguise.name.clone())));
                // What a capability lists is what it implies.
                entry.added.extend(
                    own.into_iter().filter(|_| entry.kind != "Capability").map(|it| ("capabilities=", it)),
                );
                continue;
            }
            let number = first + disguise.numbers.len() as u32;
            disguise.numbers.insert((entry.kind.into(), entry.number.parse().unwrap_or_default()), number);
            let mut line = vec![entry.head(&renamed(entry), &number.to_string()), "version=none".into()];
            line.extend(
                entry
                    .fields
                    .iter()
                    .filter(|it| it.contains(':') || it.starts_with("class="))
                    .map(|&it| it.into()),
            );
            let needed = [own, others.into_iter().map(Into::into).collect()].concat();
            line.extend((!needed.is_empty()).then(|| format!("capabilities={}", needed.join(","))));
            line.extend(lists_it(entry).then(|| format!("extensions={}", disguise.name)));
            disguise.lines.push(line.join(" "));
        }
        disguise
    }

    pub fn page(&self, page: &str) -> String {
        let word = Regex::new(r"(?-u)\w+").expect("the pattern is valid");
        word.replace_all(page, |it: &Captures| {
            self.names.get(&it[0]).map_or(&it[0], String::as_str).to_owned()
        })
        .into()
    }

    /// The module as it would be written for the disguised extension. `None` if it does not declare the original.
    pub fn module(&self, module: &Module) -> Option<Vec<u8>> {
        let declares = |it: Instruction| {
            it.opcode() == op::Extension && it.operands().any(|name| name.string() == self.original)
        };
        module.instructions().find(|&it| declares(it))?;
        let renumbered = |kind: &str, old: u32| self.numbers.get(&(kind.into(), old)).copied().unwrap_or(old);
        let mut bytes: Vec<u8> = module.words()[..5].iter().flat_map(|word| word.to_le_bytes()).collect();
        for instruction in module.instructions() {
            let mut words = instruction.words().to_vec();
            words[0] = words[0] & !0xffff | renumbered("Op", instruction.opcode().into());
            for operand in instruction.operands() {
                match operand.category() {
                    Category::Value => {
                        words[operand.offset()] = renumbered(operand.kind().name(), operand.word())
                    }
                    Category::Opcode => words[operand.offset()] = renumbered("Op", operand.word()),
                    _ => {}
                }
            }
            let start = bytes.len();
            bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
            if declares(instruction) {
                // The new name is as long as the old.
                bytes[start + 4..][..self.name.len()].copy_from_slice(self.name.as_bytes());
            }
        }
        Some(bytes)
    }
}
