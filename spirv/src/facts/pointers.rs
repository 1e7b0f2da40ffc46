//! The pointer that another is derived from.

use super::Facts;
use crate::grammar::tables::NONE;
use crate::operands::*;
use crate::{Instruction, Traits, op};

/// Real chains are a few long, and following them is quicker than making a table.
const SHORT_CHAIN: usize = 8;

/// The operand that an access chain or a copy starts from.
#[inline]
fn parent(instruction: Instruction<'_>) -> Option<u32> {
    let is_derived = instruction.is(Traits::ACCESS_CHAIN) || instruction.opcode() == op::CopyObject;
    let base =
        || if instruction.is(Traits::UNTYPED) { OpUntypedAccessChainKHR::Base } else { OpAccessChain::Base };
    is_derived.then(|| instruction.word(base()))
}

impl Facts<'_> {
    /// What is left of a pointer under all its access chains and copies.
    #[inline]
    pub fn base_pointer(&self, pointer: u32) -> Option<u32> {
        if self.opcode(pointer)? == op::Variable { Some(pointer) } else { self.base_of_chain(pointer) }
    }

    fn base_of_chain(&self, mut pointer: u32) -> Option<u32> {
        for _ in 0..SHORT_CHAIN {
            let Some(next) = parent(self.definition(pointer)?) else { return Some(pointer) };
            pointer = next;
        }
        self.base_of_long_chain(pointer)
    }

    #[cold]
    fn base_of_long_chain(&self, pointer: u32) -> Option<u32> {
        let bases = self.base_pointers.get_or_init(|| {
            let mut bases = Vec::with_capacity(self.rows.len());
            for instruction in self.module.instructions() {
                // A pointer that is used before it is defined has no base.
                let base = match parent(instruction) {
                    Some(parent) => bases.get(self.definitions.index(parent)).copied(),
                    None => instruction.result(),
                };
                bases.push(base.unwrap_or(NONE));
            }
            bases
        });
        bases.get(self.definitions.index(pointer)).copied().filter(|&base| base != NONE)
    }
}
