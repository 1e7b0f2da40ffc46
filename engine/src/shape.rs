//! A type's shape and components as bits, so that a pattern such as `32-bit float vector` is one mask test.

use spirule_spirv::facts::{Type, TypeFlags};

pub(crate) const BOOL: u32 = 1 << 0;
pub(crate) const INT: u32 = 1 << 1;
pub(crate) const FLOAT: u32 = 1 << 2;
pub(crate) const NUMERIC: u32 = 1 << 3;
pub(crate) const SIGNED: u32 = 1 << 4;
pub(crate) const UNSIGNED: u32 = 1 << 5;
pub(crate) const WIDTH_8: u32 = 1 << 6;
pub(crate) const WIDTH_16: u32 = 1 << 7;
pub(crate) const WIDTH_32: u32 = 1 << 8;
pub(crate) const WIDTH_64: u32 = 1 << 9;
pub(crate) const SCALAR: u32 = 1 << 10;
pub(crate) const VECTOR: u32 = 1 << 11;
pub(crate) const SCALAR_OR_VECTOR: u32 = 1 << 12;
pub(crate) const MATRIX: u32 = 1 << 13;
pub(crate) const COOPERATIVE_MATRIX: u32 = 1 << 14;
pub(crate) const COOPERATIVE_VECTOR: u32 = 1 << 15;
pub(crate) const TENSOR: u32 = 1 << 16;
pub(crate) const VOID: u32 = 1 << 17;
pub(crate) const STRUCT: u32 = 1 << 18;
pub(crate) const ARRAY: u32 = 1 << 19;
pub(crate) const RUNTIME_ARRAY: u32 = 1 << 20;
pub(crate) const POINTER: u32 = 1 << 21;
pub(crate) const OPAQUE: u32 = 1 << 22;

/// The bits that are not about the component.
pub(crate) const SHAPES: u32 = !(SCALAR - 1);

pub(crate) fn of(ty: &Type) -> u32 {
    const BY_FLAG: [(TypeFlags, u32); 17] = [
        (TypeFlags::BOOL, BOOL),
        (TypeFlags::INT, INT | NUMERIC),
        (TypeFlags::FLOAT, FLOAT | NUMERIC),
        (TypeFlags::SIGNED, SIGNED),
        (TypeFlags::UNSIGNED, UNSIGNED),
        (TypeFlags::SCALAR, SCALAR | SCALAR_OR_VECTOR),
        (TypeFlags::VECTOR, VECTOR | SCALAR_OR_VECTOR),
        (TypeFlags::MATRIX, MATRIX),
        (TypeFlags::COOPERATIVE_MATRIX, COOPERATIVE_MATRIX),
        (TypeFlags::COOPERATIVE_VECTOR, COOPERATIVE_VECTOR),
        (TypeFlags::TENSOR, TENSOR),
        (TypeFlags::VOID, VOID),
        (TypeFlags::STRUCT, STRUCT),
        (TypeFlags::ARRAY, ARRAY),
        (TypeFlags::RUNTIME_ARRAY, RUNTIME_ARRAY),
        (TypeFlags::POINTER, POINTER),
        (TypeFlags::OPAQUE, OPAQUE),
    ];
    let width = match ty.width() {
        Some(8) => WIDTH_8,
        Some(16) => WIDTH_16,
        Some(32) => WIDTH_32,
        Some(64) => WIDTH_64,
        _ => 0,
    };
    BY_FLAG.iter().fold(width, |bits, &(flag, bit)| if ty.is(flag) { bits | bit } else { bits })
}
