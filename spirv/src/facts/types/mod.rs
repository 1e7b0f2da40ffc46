//! A summary of each type.

mod flags;
mod summarise;

pub use flags::TypeFlags;

use super::Facts;
use crate::grammar::tables::NONE;
use crate::operands::*;
use crate::{Instruction, op};

/// The facts of a type. The unknown type has no flags, and answers `None` to everything.
#[derive(Clone, Copy, Debug)]
pub struct Type {
    flags: TypeFlags,
    contents: TypeFlags,
    /// A bit for each decoration below 64: those of its members, and those of itself and all that it holds.
    member_decorations: u64,
    nested_decorations: u64,
    count: u64,
    id: u32,
    instruction: u32,
    component: u32,
    width: u32,
    /// The element, or the pointee.
    below: u32,
    innermost: u32,
    storage_class: u32,
    opcode: u16,
}

#[inline]
fn known(value: u32) -> Option<u32> {
    (value != NONE).then_some(value)
}

impl Type {
    pub const UNKNOWN: Self = Self {
        flags: TypeFlags::NONE,
        contents: TypeFlags::NONE,
        member_decorations: 0,
        nested_decorations: 0,
        count: u64::MAX,
        id: NONE,
        instruction: NONE,
        component: NONE,
        width: NONE,
        below: NONE,
        innermost: NONE,
        storage_class: NONE,
        opcode: op::Nop,
    };

    pub(super) fn declared_by(instruction: Instruction<'_>) -> Self {
        let (id, opcode) = (instruction.result_id(), instruction.opcode());
        Self { id, opcode, innermost: id, instruction: instruction.index() as u32, ..Self::UNKNOWN }
    }

    #[inline]
    pub fn id(&self) -> Option<u32> {
        known(self.id)
    }

    /// `OpNop` for the unknown type.
    #[inline]
    pub fn opcode(&self) -> u16 {
        self.opcode
    }

    #[inline]
    pub fn flags(&self) -> TypeFlags {
        self.flags
    }

    /// The flags of itself and of all that it holds. What a pointer points to is not held.
    #[inline]
    pub fn contents(&self) -> TypeFlags {
        self.contents
    }

    /// Whether it has any of these flags.
    #[inline]
    pub fn is(&self, flags: TypeFlags) -> bool {
        self.flags.intersects(flags)
    }

    /// Whether it is, or holds, a type with any of these flags.
    #[inline]
    pub fn contains(&self, flags: TypeFlags) -> bool {
        self.contents.intersects(flags)
    }

    /// Whether one of its own members has this decoration. `None` for the decorations of extensions.
    #[inline]
    pub fn has_member_with(&self, decoration: u32) -> Option<bool> {
        Some(self.member_decorations.checked_shr(decoration)? & 1 != 0)
    }

    /// Whether it, a member, or a type that it holds has this decoration. `None` for those of extensions.
    #[inline]
    pub fn contains_decoration(&self, decoration: u32) -> Option<bool> {
        Some(self.nested_decorations.checked_shr(decoration)? & 1 != 0)
    }

    /// The scalar at the bottom of a scalar, a vector, a matrix, a cooperative type or a tensor.
    #[inline]
    pub fn component(&self) -> Option<u32> {
        known(self.component)
    }

    /// The bits in a numeric component.
    #[inline]
    pub fn width(&self) -> Option<u32> {
        known(self.width)
    }

    /// Components (1 for a scalar), columns, members, or an array's constant length.
    #[inline]
    pub fn count(&self) -> Option<u64> {
        (self.count != u64::MAX).then_some(self.count)
    }

    /// One level down: a component, a column, an array's element, or the image of a sampled image.
    #[inline]
    pub fn element(&self) -> Option<u32> {
        known(self.below).filter(|_| !self.is(TypeFlags::POINTER))
    }

    /// What is left under all levels of arrays. For any other type, itself.
    #[inline]
    pub fn innermost(&self) -> Option<u32> {
        known(self.innermost)
    }

    /// `None` for an untyped pointer.
    #[inline]
    pub fn pointee(&self) -> Option<u32> {
        known(self.below).filter(|_| self.is(TypeFlags::POINTER))
    }

    #[inline]
    pub fn storage_class(&self) -> Option<u32> {
        known(self.storage_class)
    }
}

impl<'m> Facts<'m> {
    /// The type of an object, a function's return type, or a type itself.
    #[inline]
    pub fn ty(&self, id: u32) -> &Type {
        self.ids().ty(id)
    }

    /// [`Facts::ty`] of an instruction's result.
    #[inline]
    pub fn type_of_result(&self, instruction: usize) -> &Type {
        &self.types[self.rows[instruction].type_row as usize]
    }

    /// The id of [`Facts::ty`].
    #[inline]
    pub fn type_of(&self, id: u32) -> Option<u32> {
        self.ty(id).id()
    }

    /// All types, in module order.
    pub fn types(&self) -> &[Type] {
        &self.types[1..]
    }

    /// The place of [`Facts::ty`] in [`Facts::types`], for tables of one's own.
    #[inline]
    pub fn type_index(&self, id: u32) -> Option<usize> {
        self.ids().type_row(id).checked_sub(1)
    }

    /// The instruction that declares [`Facts::ty`].
    #[inline]
    pub fn type_definition(&self, id: u32) -> Option<Instruction<'m>> {
        Some(self.module.instruction(known(self.ty(id).instruction)? as usize))
    }

    /// The member types of a structure.
    #[inline]
    pub fn members(&self, id: u32) -> Option<&'m [u32]> {
        self.members_of(self.ty(id))
    }

    #[inline]
    pub(crate) fn members_of(&self, ty: &Type) -> Option<&'m [u32]> {
        let declaration = || self.module.instruction(ty.instruction as usize);
        (ty.opcode == op::TypeStruct).then(|| declaration().words_from(OpTypeStruct::Members))
    }

    /// The type of what a variable holds: its pointee, or an untyped variable's Data Type.
    #[inline]
    pub fn data_type(&self, variable: u32) -> Option<u32> {
        self.ids().data_type(variable, self.module)
    }
}
