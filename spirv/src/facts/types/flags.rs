//! The properties that a type may have.

use std::ops::{BitAnd, BitOr, BitOrAssign};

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
    VECTOR = 19,
    /// A vector whose component count is an id.
    COOPERATIVE_VECTOR = 20,
    MATRIX = 21,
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
    /// An opaque type that has no null value.
    WITHOUT_NULL = 44,
    /// A type that a descriptor heap holds.
    DESCRIPTOR = 45,
}

impl TypeFlags {
    pub const NONE: Self = Self(0);
    pub(super) const OF_COMPONENT: Self = Self(0xFFFF);

    #[inline]
    pub(super) const fn only_if(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }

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
