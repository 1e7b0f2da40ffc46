//! A type's shape and components as bits, so that a pattern such as `32-bit float vector` is one mask test.

use spirule_spirv::facts::TypeFlags;

macro_rules! shapes {
    ($($name:ident)*) => {$(
        pub(crate) const $name: u32 = {
            assert!(TypeFlags::$name.0 <= u32::MAX as u64);
            TypeFlags::$name.0 as u32
        };
    )*};
}

shapes! {
    BOOL INT FLOAT NUMERIC SIGNED UNSIGNED WIDTH_8 WIDTH_16 WIDTH_32 WIDTH_64 SCALAR VECTOR SCALAR_OR_VECTOR MATRIX
    COOPERATIVE_MATRIX COOPERATIVE_VECTOR TENSOR VOID STRUCT ARRAY RUNTIME_ARRAY POINTER OPAQUE
}

/// The bits that are not about the component.
pub(crate) const SHAPES: u32 = !(SCALAR - 1);
