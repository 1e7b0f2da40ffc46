//! A summary of each type, built bottom up.

use std::ops::{BitAnd, BitOr, BitOrAssign};

use super::{Facts, IdKind};
use crate::grammar::tables::NONE;
use crate::{Instruction, decoration, op, storage_class};

/// A set of properties of a type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TypeFlags(pub u64);

macro_rules! flags {
    ($($(#[$doc:meta])* $name:ident = $bit:literal,)*) => {
        impl TypeFlags {
            $($(#[$doc])* pub const $name: Self = Self(1 << $bit);)*
        }
    };
}

// The first 16 describe the component, so that a vector of integers is `INT` too.
flags! {
    BOOL = 0,
    INT = 1,
    FLOAT = 2,
    SIGNED = 3,
    UNSIGNED = 4,
    INT8 = 5,
    INT16 = 6,
    INT32 = 7,
    INT64 = 8,
    /// The IEEE encoding only.
    FLOAT16 = 9,
    FLOAT32 = 10,
    FLOAT64 = 11,
    BFLOAT16 = 12,
    FLOAT8 = 13,
    /// A float with an encoding operand.
    ENCODED_FLOAT = 14,
    /// Any type that the module defines.
    KNOWN = 16,
    VOID = 17,
    SCALAR = 18,
    /// `OpTypeVector` or `OpTypeVectorIdEXT`.
    VECTOR = 19,
    /// `OpTypeVectorIdEXT`.
    COOPERATIVE_VECTOR = 20,
    MATRIX = 21,
    /// The KHR or the NV type.
    COOPERATIVE_MATRIX = 22,
    TENSOR = 23,
    ARRAY = 24,
    RUNTIME_ARRAY = 25,
    STRUCT = 26,
    /// Typed or untyped.
    POINTER = 27,
    UNTYPED_POINTER = 28,
    /// A pointer into `PhysicalStorageBuffer`.
    BUFFER_POINTER = 29,
    FUNCTION = 30,
    /// An image, a sampler, an event, or any other type that has no bit pattern.
    OPAQUE = 31,
    IMAGE = 32,
    SAMPLER = 33,
    SAMPLED_IMAGE = 34,
    BLOCK = 35,
    BUFFER_BLOCK = 36,
    /// An array whose length is not a plain constant.
    SPECIALIZED_LENGTH = 37,
    /// A pointer into any other storage class than `PhysicalStorageBuffer`.
    OTHER_POINTER = 40,
    /// A vector of more than four components.
    LONG_VECTOR = 41,
    /// A vector whose component count is not a plain constant.
    SPECIALIZED_COUNT = 42,
    /// An opaque type that no descriptor heap holds.
    NOT_DESCRIPTOR = 43,
}

impl TypeFlags {
    pub const NONE: Self = Self(0);
    const OF_COMPONENT: Self = Self(0xFFFF);

    #[inline]
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for TypeFlags {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for TypeFlags {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for TypeFlags {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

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
    pub(super) const UNKNOWN: Self = Self {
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
        let (id, opcode) = (instruction.word(1), instruction.opcode());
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

    fn set_scalar(&mut self, flags: TypeFlags, width: u32) {
        (self.flags, self.width, self.component, self.count) = (flags | TypeFlags::SCALAR, width, self.id, 1);
    }

    fn set_shape(&mut self, shape: TypeFlags, element: &Self, count: Option<u64>) {
        self.flags = shape | element.flags & TypeFlags::OF_COMPONENT;
        (self.component, self.width) = (element.component, element.width);
        self.set_element(element, count);
    }

    fn set_element(&mut self, element: &Self, count: Option<u64>) {
        (self.below, self.contents, self.count) = (element.id, element.contents, count.unwrap_or(u64::MAX));
        self.nested_decorations = element.nested_decorations;
    }
}

fn int_flags(width: u32, signedness: u32) -> TypeFlags {
    let sign = if signedness == 0 { TypeFlags::UNSIGNED } else { TypeFlags::SIGNED };
    let size = match width {
        8 => TypeFlags::INT8,
        16 => TypeFlags::INT16,
        32 => TypeFlags::INT32,
        64 => TypeFlags::INT64,
        _ => TypeFlags::NONE,
    };
    TypeFlags::INT | sign | size
}

fn float_flags(width: u32, is_encoded: bool) -> TypeFlags {
    let size = match width {
        8 => TypeFlags::FLOAT8,
        16 if is_encoded => TypeFlags::BFLOAT16,
        16 => TypeFlags::FLOAT16,
        32 => TypeFlags::FLOAT32,
        64 => TypeFlags::FLOAT64,
        _ => TypeFlags::NONE,
    };
    TypeFlags::FLOAT | size | if is_encoded { TypeFlags::ENCODED_FLOAT } else { TypeFlags::NONE }
}

fn pointer_flags(pointer: Instruction<'_>) -> TypeFlags {
    let mut flags = match pointer.opcode() {
        op::TypePointer => TypeFlags::POINTER,
        op::TypeUntypedPointerKHR => TypeFlags::POINTER | TypeFlags::UNTYPED_POINTER,
        _ => return TypeFlags::NONE,
    };
    if pointer.word(2) == storage_class::PhysicalStorageBuffer {
        flags |= TypeFlags::BUFFER_POINTER;
    } else {
        flags |= TypeFlags::OTHER_POINTER;
    }
    flags
}

impl<'m> Facts<'m> {
    /// The type of an object, a function's return type, or a type itself.
    #[inline]
    pub fn ty(&self, id: u32) -> &Type {
        &self.types[self.id(id).map_or(0, |id| id.type_row as usize)]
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
        (self.id(id)?.type_row as usize).checked_sub(1)
    }

    /// The instruction that declares [`Facts::ty`].
    #[inline]
    pub fn type_definition(&self, id: u32) -> Option<Instruction<'m>> {
        Some(self.module.instruction(known(self.ty(id).instruction)? as usize))
    }

    /// The member types of a structure.
    #[inline]
    pub fn members(&self, id: u32) -> Option<&'m [u32]> {
        Some(self.type_definition(id).filter(|ty| ty.opcode() == op::TypeStruct)?.words_from(2))
    }

    /// The type of what a variable holds: its pointee, or an untyped variable's Data Type.
    #[inline]
    pub fn data_type(&self, variable: u32) -> Option<u32> {
        match self.definition(variable)? {
            untyped if untyped.opcode() == op::UntypedVariableKHR => untyped.words().get(4).copied(),
            _ => self.ty(variable).pointee(),
        }
    }

    pub(super) fn finish_types(&mut self) {
        for row in 1..self.types.len() {
            self.types[row] = self.summarise(self.types[row]);
        }
    }

    /// Only a pointer may be declared after a type that holds it. Leaving all others out keeps types acyclic.
    fn part(&self, id: u32) -> Type {
        let part = self.types[self.row_of_type(id) as usize];
        if part.is(TypeFlags::KNOWN) {
            return part;
        }
        match self.definition(id).map(pointer_flags) {
            None | Some(TypeFlags::NONE) => Type::UNKNOWN,
            Some(contents) => Type { contents, ..part },
        }
    }

    fn summarise(&self, mut ty: Type) -> Type {
        let declaration = self.module.instruction(ty.instruction as usize);
        let (first, second) = (declaration.word(2), declaration.word(3));
        match ty.opcode {
            op::TypeVoid => ty.flags = TypeFlags::VOID,
            op::TypeBool => ty.set_scalar(TypeFlags::BOOL, NONE),
            op::TypeInt => ty.set_scalar(int_flags(first, second), first),
            op::TypeFloat => ty.set_scalar(float_flags(first, declaration.words().len() > 3), first),
            op::TypeVector => ty.set_shape(TypeFlags::VECTOR, &self.part(first), Some(second.into())),
            op::TypeVectorIdEXT => {
                let shape = TypeFlags::VECTOR | TypeFlags::COOPERATIVE_VECTOR;
                ty.set_shape(shape, &self.part(first), self.constant_value(second));
            }
            op::TypeMatrix => ty.set_shape(TypeFlags::MATRIX, &self.part(first), Some(second.into())),
            op::TypeCooperativeMatrixKHR | op::TypeCooperativeMatrixNV => {
                ty.set_shape(TypeFlags::COOPERATIVE_MATRIX, &self.part(first), None);
            }
            op::TypeTensorARM => ty.set_shape(TypeFlags::TENSOR, &self.part(first), None),
            op::TypeArray | op::TypeRuntimeArray | op::TypeNodePayloadArrayAMDX => {
                let element = self.part(first);
                ty.set_element(&element, self.constant_value(second));
                ty.innermost = element.innermost;
                ty.flags = match ty.opcode {
                    op::TypeArray if self.id(second).is_some_and(|id| id.kind == IdKind::SpecConstant) => {
                        TypeFlags::ARRAY | TypeFlags::SPECIALIZED_LENGTH
                    }
                    op::TypeArray => TypeFlags::ARRAY,
                    op::TypeRuntimeArray => TypeFlags::RUNTIME_ARRAY,
                    _ => TypeFlags::NONE,
                };
            }
            op::TypeStruct => self.summarise_struct(&mut ty, declaration.words_from(2)),
            op::TypePointer | op::TypeUntypedPointerKHR => {
                (ty.flags, ty.storage_class) = (pointer_flags(declaration), first);
                ty.below = self.types[self.row_of_type(second) as usize].id;
            }
            op::TypeFunction | op::TypeGraphARM => ty.flags = TypeFlags::FUNCTION,
            op::TypeImage => ty.flags = TypeFlags::OPAQUE | TypeFlags::IMAGE,
            op::TypeSampler => ty.flags = TypeFlags::OPAQUE | TypeFlags::SAMPLER,
            op::TypeSampledImage => {
                (ty.flags, ty.below) = (TypeFlags::OPAQUE | TypeFlags::SAMPLED_IMAGE, self.part(first).id);
            }
            op::TypeBufferEXT | op::TypeAccelerationStructureKHR => ty.flags = TypeFlags::OPAQUE,
            _ => ty.flags = TypeFlags::OPAQUE | TypeFlags::NOT_DESCRIPTOR,
        }
        if ty.is(TypeFlags::VECTOR) && ty.count > 4 {
            ty.flags |=
                if ty.count().is_some() { TypeFlags::LONG_VECTOR } else { TypeFlags::SPECIALIZED_COUNT };
        }
        if !ty.is(TypeFlags::POINTER) {
            self.summarise_decorations(&mut ty);
        }
        ty.flags |= TypeFlags::KNOWN;
        ty.contents |= ty.flags;
        ty
    }

    fn summarise_struct(&self, ty: &mut Type, members: &[u32]) {
        (ty.flags, ty.count) = (TypeFlags::STRUCT, members.len() as u64);
        for &member in members {
            let member = self.part(member);
            ty.contents |= member.contents;
            ty.nested_decorations |= member.nested_decorations;
        }
    }

    fn summarise_decorations(&self, ty: &mut Type) {
        for record in self.all_decorations_of(ty.id) {
            let bit = match record.decoration() {
                decoration::ArrayStrideIdEXT => 1 << decoration::ArrayStride,
                decoration::OffsetIdEXT => 1 << decoration::Offset,
                other => 1_u64.checked_shl(other).unwrap_or(0),
            };
            ty.nested_decorations |= bit;
            match (record.member(), record.decoration()) {
                (Some(_), _) => ty.member_decorations |= bit,
                (None, decoration::Block) if ty.is(TypeFlags::STRUCT) => ty.flags |= TypeFlags::BLOCK,
                (None, decoration::BufferBlock) if ty.is(TypeFlags::STRUCT) => {
                    ty.flags |= TypeFlags::BUFFER_BLOCK
                }
                _ => {}
            }
        }
    }
}
