//! The definitions and groups that all rule files share.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use super::block::{Block, Definition, Header, parse_file};
use super::{AtLine, Fault};
use crate::primitives::Primitive;

#[derive(Debug, Clone, Default)]
pub(crate) struct Vocabulary {
    definitions: HashMap<String, Word>,
    groups: HashMap<String, Word>,
    /// All of it as one rule file.
    pub source: String,
}

/// Wording one failure takes few words, so each is parsed when it is first used.
#[derive(Debug, Clone)]
struct Word {
    source: Range<usize>,
    header: OnceLock<Option<Header>>,
}

impl Vocabulary {
    /// Takes the `source` of another.
    pub fn restore(source: &str) -> Self {
        let (mut vocabulary, mut start) = (Self { source: source.into(), ..Self::default() }, 0);
        for block in source.split_inclusive(SEPARATOR) {
            let mut words =
                block.split(|c: char| c.is_whitespace() || "(=\"".contains(c)).filter(|it| !it.is_empty());
            let table = if words.next() == Some("group") {
                &mut vocabulary.groups
            } else {
                &mut vocabulary.definitions
            };
            let word = Word { source: start..start + block.len(), header: OnceLock::new() };
            table.insert(words.next().unwrap_or_default().into(), word);
            start += block.len();
        }
        vocabulary
    }

    /// Adds the block if it is a definition or a group.
    pub fn add(&mut self, block: &Block) -> Result<(), Fault> {
        let (name, table) = match &block.header {
            Header::Define(definition) => (&definition.name, &mut self.definitions),
            Header::Group { name, .. } => (name, &mut self.groups),
            _ => return Ok(()),
        };
        if table.contains_key(name) || Primitive::named(name).is_some() {
            return Err(format!("`{name}` is already defined")).at(block.line);
        }
        let source = self.source.len()..self.source.len() + block.source.len();
        table.insert(name.clone(), Word { source, header: Some(block.header.clone()).into() });
        self.source.extend([&block.source, SEPARATOR]);
        Ok(())
    }

    pub fn definition(&self, name: &str) -> Option<&Definition> {
        let Header::Define(definition) = self.header(self.definitions.get(name)?)? else { return None };
        Some(definition)
    }

    pub fn defined_names(&self) -> impl Iterator<Item = &str> {
        self.definitions.keys().map(String::as_str)
    }

    pub fn group(&self, name: &str) -> Option<&Vec<String>> {
        let Header::Group { members, .. } = self.header(self.groups.get(name)?)? else { return None };
        Some(members)
    }

    fn header<'v>(&self, word: &'v Word) -> Option<&'v Header> {
        word.header
            .get_or_init(|| Some(parse_file(&self.source[word.source.clone()]).ok()?.pop()?.header))
            .as_ref()
    }
}

/// Ends each block of the source. No block holds it, since comments are gone by then.
const SEPARATOR: &str = "\n#\n";
