//! The capabilities, extensions and models that a module declares.

use std::borrow::Cow;

use super::Facts;
use crate::operands::*;
use crate::{Instruction, op};

/// The capabilities below this have a bit each. All that there are so far do.
const BITS: usize = 8192;

pub(super) struct Declarations<'m> {
    /// Declared and implied, each once.
    capabilities: Vec<u32>,
    capability_bits: [u64; BITS / 64],
    extensions: Vec<Cow<'m, str>>,
    /// The addressing model and the memory model.
    models: Option<[u32; 2]>,
}

impl<'m> Declarations<'m> {
    pub(super) fn new() -> Self {
        let capabilities = Vec::with_capacity(16);
        Self { capabilities, capability_bits: [0; _], extensions: Vec::new(), models: None }
    }

    #[inline]
    pub(super) fn add(&mut self, instruction: Instruction<'m>) {
        match instruction.opcode() {
            op::Capability => self.add_capability(instruction, 0),
            op::ConditionalCapabilityINTEL => self.add_capability(instruction, 1),
            op::Extension => self.extensions.push(instruction.string(OpExtension::Name)),
            op::ConditionalExtensionINTEL => {
                self.extensions.push(instruction.string(OpConditionalExtensionINTEL::Name))
            }
            op::MemoryModel => {
                self.models = self.models.or(Some([
                    instruction.word(OpMemoryModel::AddressingModel),
                    instruction.word(OpMemoryModel::MemoryModel),
                ]))
            }
            _ => {}
        }
    }

    fn add_capability(&mut self, instruction: Instruction<'m>, operand: usize) {
        let Some(operand) = instruction.operand(operand) else { return };
        let mut next = self.capabilities.len();
        self.insert(operand.word());
        while let Some(&capability) = self.capabilities.get(next) {
            for &implied in operand.kind().enumerant(capability).map_or(&[][..], |entry| entry.capabilities())
            {
                self.insert(implied);
            }
            next += 1;
        }
    }

    fn insert(&mut self, capability: u32) {
        if self.has(capability) {
            return;
        }
        self.capabilities.push(capability);
        if let Some(bits) = self.capability_bits.get_mut(capability as usize / 64) {
            *bits |= 1 << (capability % 64);
        }
    }

    #[inline]
    fn has(&self, capability: u32) -> bool {
        match self.capability_bits.get(capability as usize / 64) {
            Some(bits) => bits >> (capability % 64) & 1 != 0,
            None => self.capabilities.contains(&capability),
        }
    }

    pub(super) fn finish(&mut self) {
        self.extensions.sort_unstable();
        self.extensions.dedup();
    }
}

impl Facts<'_> {
    /// Whether the module declares this capability, or one that implies it.
    #[inline]
    pub fn has_capability(&self, capability: u32) -> bool {
        self.declarations.has(capability)
    }

    /// The declared capabilities and those that they imply, each once.
    pub fn capabilities(&self) -> &[u32] {
        &self.declarations.capabilities
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.declarations.extensions.binary_search_by(|declared| declared.as_ref().cmp(name)).is_ok()
    }

    /// The declared extensions, sorted, each once.
    pub fn extensions(&self) -> impl ExactSizeIterator<Item = &str> {
        self.declarations.extensions.iter().map(AsRef::as_ref)
    }

    #[inline]
    pub fn addressing_model(&self) -> Option<u32> {
        Some(self.declarations.models?[0])
    }

    #[inline]
    pub fn memory_model(&self) -> Option<u32> {
        Some(self.declarations.models?[1])
    }
}
