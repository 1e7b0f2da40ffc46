//! Builds the summaries, bottom up.

use super::{Type, TypeFlags};
use crate::facts::{Facts, IdKind};
use crate::grammar::tables::NONE;
use crate::operands::*;
use crate::{Instruction, Traits, decoration, op, storage_class};

impl Type {
    fn set_scalar(&mut self, flags: TypeFlags, width: u32) {
        self.flags = flags | TypeFlags::SCALAR | TypeFlags::SCALAR_OR_VECTOR | width_flag(width);
        (self.width, self.component, self.count) = (width, self.id, 1);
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

fn width_flag(width: u32) -> TypeFlags {
    match width {
        8 => TypeFlags::WIDTH_8,
        16 => TypeFlags::WIDTH_16,
        32 => TypeFlags::WIDTH_32,
        64 => TypeFlags::WIDTH_64,
        _ => TypeFlags::NONE,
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
    TypeFlags::INT | TypeFlags::NUMERIC | sign | size
}

fn float_flags(width: u32, is_encoded: bool) -> TypeFlags {
    let size = match width {
        ..8 => TypeFlags::FLOAT_UNDER_8_BITS,
        8 => TypeFlags::FLOAT8,
        16 if is_encoded => TypeFlags::BFLOAT16,
        16 => TypeFlags::FLOAT16,
        32 => TypeFlags::FLOAT32,
        64 => TypeFlags::FLOAT64,
        _ => TypeFlags::NONE,
    };
    TypeFlags::FLOAT | TypeFlags::NUMERIC | size | TypeFlags::ENCODED_FLOAT.only_if(is_encoded)
}

fn pointer_flags(pointer: Instruction<'_>) -> TypeFlags {
    let is_buffer = pointer.word(OpTypePointer::StorageClass) == storage_class::PhysicalStorageBuffer;
    let class = if is_buffer { TypeFlags::BUFFER_POINTER } else { TypeFlags::OTHER_POINTER };
    TypeFlags::POINTER | class | TypeFlags::UNTYPED_POINTER.only_if(pointer.is(Traits::UNTYPED))
}

fn opaque_flags(declaration: Instruction<'_>) -> TypeFlags {
    TypeFlags::OPAQUE
        | TypeFlags::NOT_DESCRIPTOR.only_if(!declaration.is(Traits::DESCRIPTOR))
        | TypeFlags::WITHOUT_NULL.only_if(!declaration.is(Traits::NULLABLE))
}

impl Facts<'_> {
    pub(in crate::facts) fn finish_types(&mut self) {
        for row in 1..self.types.len() {
            self.types[row] = self.summarise(self.types[row]);
        }
    }

    /// Only a pointer may be declared after a type that holds it. Leaving all others out keeps types acyclic.
    #[inline(always)]
    fn part(&self, id: u32) -> Type {
        let part = self.types[self.row_of_type(id) as usize];
        if part.is(TypeFlags::KNOWN) {
            return part;
        }
        let pointer = self.definition(id).filter(|it| it.is(Traits::POINTER));
        pointer.map_or(Type::UNKNOWN, |pointer| Type { contents: pointer_flags(pointer), ..part })
    }

    fn summarise(&self, mut ty: Type) -> Type {
        let declaration = self.module.instruction(ty.instruction as usize);
        let word = |at| declaration.word(at);
        match ty.opcode {
            op::TypeVoid => ty.flags = TypeFlags::VOID,
            op::TypeBool => ty.set_scalar(TypeFlags::BOOL, NONE),
            op::TypeInt => {
                let width = word(OpTypeInt::Width);
                ty.set_scalar(int_flags(width, word(OpTypeInt::Signedness)), width);
            }
            op::TypeFloat => {
                let is_encoded = declaration.words().len() > OpTypeFloat::FloatingPointEncoding;
                ty.set_scalar(float_flags(word(OpTypeFloat::Width), is_encoded), word(OpTypeFloat::Width));
            }
            op::TypeStruct => self.summarise_struct(&mut ty, declaration.words_from(OpTypeStruct::Members)),
            op::TypeImage => ty.flags = TypeFlags::IMAGE,
            op::TypeSampler => ty.flags = TypeFlags::SAMPLER,
            op::TypeSampledImage => {
                (ty.flags, ty.below) =
                    (TypeFlags::SAMPLED_IMAGE, self.part(word(OpTypeSampledImage::ImageType)).id)
            }
            _ => self.summarise_shape(&mut ty, declaration),
        }
        if declaration.is(Traits::OPAQUE) {
            ty.flags |= opaque_flags(declaration);
        }
        ty.flags |= TypeFlags::DESCRIPTOR.only_if(declaration.is(Traits::DESCRIPTOR));
        if !ty.is(TypeFlags::POINTER) {
            self.summarise_decorations(&mut ty);
        }
        ty.flags |= TypeFlags::KNOWN;
        ty.contents |= ty.flags;
        ty
    }

    /// A shape's first operand is what it is made of, or a pointer's storage class. The second is its count, or the pointee.
    fn summarise_shape(&self, ty: &mut Type, declaration: Instruction<'_>) {
        let [first, second] = [OpTypeArray::ElementType, OpTypeArray::Length].map(|at| declaration.word(at));
        if declaration.is(Traits::POINTER) {
            (ty.flags, ty.storage_class) = (pointer_flags(declaration), first);
            ty.below = self.types[self.row_of_type(second) as usize].id;
        } else if declaration.is(Traits::VECTOR) {
            let has_id_count = declaration
                .operand_at_word(OpTypeVector::ComponentCount)
                .is_some_and(|count| count.category().uses_id());
            let count = if has_id_count { self.constant_value(second) } else { Some(second.into()) };
            ty.set_shape(TypeFlags::VECTOR | TypeFlags::SCALAR_OR_VECTOR, &self.part(first), count);
            ty.flags |= TypeFlags::COOPERATIVE_VECTOR.only_if(has_id_count)
                | ty.count()
                    .map_or(TypeFlags::SPECIALIZED_COUNT, |count| TypeFlags::LONG_VECTOR.only_if(count > 4));
        } else if declaration.is(Traits::ARRAY | Traits::RUNTIME_ARRAY | Traits::PAYLOAD_ARRAY) {
            let element = self.part(first);
            ty.set_element(&element, self.constant_value(second));
            ty.innermost = element.innermost;
            let is_specialized = self.id(second).is_some_and(|id| id.kind == IdKind::SpecConstant);
            let array = TypeFlags::ARRAY | TypeFlags::SPECIALIZED_LENGTH.only_if(is_specialized);
            ty.flags = array.only_if(declaration.is(Traits::ARRAY))
                | TypeFlags::RUNTIME_ARRAY.only_if(declaration.is(Traits::RUNTIME_ARRAY));
        } else if declaration.is(Traits::FUNCTION) {
            ty.flags = TypeFlags::FUNCTION;
        } else if declaration.is(Traits::MATRIX) {
            ty.set_shape(TypeFlags::MATRIX, &self.part(first), Some(second.into()));
        } else if declaration.is(Traits::COOPERATIVE_MATRIX) {
            ty.set_shape(TypeFlags::COOPERATIVE_MATRIX, &self.part(first), None);
        } else if declaration.is(Traits::TENSOR) {
            // A tensor is opaque unless it has its last operand, the shape.
            let without_null =
                TypeFlags::WITHOUT_NULL.only_if(declaration.words().len() <= OpTypeTensorARM::Shape);
            ty.set_shape(TypeFlags::TENSOR | without_null, &self.part(first), None);
        }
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
