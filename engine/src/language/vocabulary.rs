//! The definitions and groups that all rule files share.

use std::collections::HashMap;

use super::block::{Block, Definition, Header, parse_file};
use super::{AtLine, Fault};

#[derive(Debug, Clone, Default)]
pub(crate) struct Vocabulary {
    pub definitions: HashMap<String, Definition>,
    pub groups: HashMap<String, Vec<String>>,
    /// All of it as one rule file.
    pub source: String,
}

impl Vocabulary {
    pub fn parse(source: &str) -> Result<Self, Fault> {
        let mut vocabulary = Self::default();
        parse_file(source)?.iter().try_for_each(|block| vocabulary.add(block))?;
        Ok(vocabulary)
    }

    /// Adds the block if it is a definition or a group.
    pub fn add(&mut self, block: &Block) -> Result<(), Fault> {
        let (name, taken) = match &block.header {
            Header::Define(definition) => {
                let name = &definition.name;
                let built_in = crate::primitives::find(name).is_some();
                (name, built_in || self.definitions.insert(name.clone(), definition.clone()).is_some())
            }
            Header::Group { name, members } => {
                (name, self.groups.insert(name.clone(), members.clone()).is_some())
            }
            _ => return Ok(()),
        };
        if taken {
            return Err(format!("`{name}` is already defined")).at(block.line);
        }
        self.source.push_str(&block.source);
        self.source.push('\n');
        Ok(())
    }
}
