//! What a module has at all. Most questions end here.

use super::Flow;
use crate::{Instruction, Traits, TypeFlags, op, storage_class};

pub(super) struct Survey {
    pub has_branches: bool,
    /// Whether an invocation can end in a function that is called.
    pub has_calls_that_end: bool,
    pub has_descriptor_arrays: bool,
}

/// Whether an instruction ends its invocation, as `OpKill` does.
pub(super) fn is_ending(it: Instruction) -> bool {
    let goes_on =
        matches!(it.opcode(), op::Branch | op::BranchConditional | op::Switch | op::Return | op::ReturnValue);
    it.is(Traits::TERMINATOR) && !goes_on && it.opcode() != op::Unreachable
}

impl<'a> Flow<'a> {
    pub(super) fn survey(self) -> &'a Survey {
        self.kept.survey.get_or_init(|| {
            let forms = || self.module.representatives();
            Survey {
                has_branches: forms().any(|it| matches!(it.opcode(), op::BranchConditional | op::Switch)),
                has_calls_that_end: !self.facts.calls().is_empty() && forms().any(is_ending),
                has_descriptor_arrays: self
                    .facts
                    .global_variables()
                    .iter()
                    .any(|&id| self.is_descriptor_array(id)),
            }
        })
    }

    pub(super) fn is_descriptor_array(self, variable: u32) -> bool {
        let (ty, class) = (self.facts.data_type(variable), self.facts.ty(variable).storage_class());
        ty.zip(class).is_some_and(|(ty, class)| self.holds_descriptors(ty, class))
    }

    /// Whether a type in this storage class is an array of descriptors.
    pub(super) fn holds_descriptors(self, ty: u32, class: u32) -> bool {
        let is_descriptor = |element| match class {
            storage_class::UniformConstant => {
                self.facts.ty(element).is(TypeFlags::OPAQUE | TypeFlags::TENSOR)
            }
            storage_class::Uniform | storage_class::StorageBuffer => {
                self.facts.ty(element).is(TypeFlags::BLOCK | TypeFlags::BUFFER_BLOCK)
            }
            _ => false,
        };
        self.facts.ty(ty).innermost().is_some_and(|element| element != ty && is_descriptor(element))
    }
}
