//! Builds the summaries, bottom up.

use super::{Type, TypeFlags};
use crate::facts::{Facts, IdKind};
use crate::grammar::tables::NONE;
use crate::{Instruction, decoration, op, storage_class};

impl Type {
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

fn is_opaque_without_null(ty: &Type, declaration: Instruction<'_>) -> bool {
    match ty.opcode {
        op::TypeEvent | op::TypeDeviceEvent | op::TypeReserveId | op::TypeQueue => false,
        // A tensor is opaque unless it has its last operand, the shape.
        op::TypeTensorARM => declaration.words().len() < 5,
        _ => ty.is(TypeFlags::OPAQUE),
    }
}

impl Facts<'_> {
    pub(in crate::facts) fn finish_types(&mut self) {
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
                ty.flags = TypeFlags::OPAQUE | TypeFlags::SAMPLED_IMAGE | TypeFlags::NOT_DESCRIPTOR;
                ty.below = self.part(first).id;
            }
            op::TypeBufferEXT | op::TypeAccelerationStructureKHR => ty.flags = TypeFlags::OPAQUE,
            _ => ty.flags = TypeFlags::OPAQUE | TypeFlags::NOT_DESCRIPTOR,
        }
        if ty.is(TypeFlags::VECTOR) && ty.count > 4 {
            ty.flags |=
                if ty.count().is_some() { TypeFlags::LONG_VECTOR } else { TypeFlags::SPECIALIZED_COUNT };
        }
        if is_opaque_without_null(&ty, declaration) {
            ty.flags |= TypeFlags::WITHOUT_NULL;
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
