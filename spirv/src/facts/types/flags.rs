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

// Those that the rule language's patterns name come first, so that they fit in 32 bits.
flags! {
    BOOL = 0,
    INT = 1,
    FLOAT = 2,
    /// An integer or a float.
    NUMERIC = 3,
    SIGNED = 4,
    UNSIGNED = 5,
    WIDTH_8 = 6,
    WIDTH_16 = 7,
    WIDTH_32 = 8,
    WIDTH_64 = 9,
    SCALAR = 10,
    VECTOR = 11,
    SCALAR_OR_VECTOR = 12,
    MATRIX = 13,
    COOPERATIVE_MATRIX = 14,
    /// A vector whose component count is an id.
    COOPERATIVE_VECTOR = 15,
    TENSOR = 16,
    VOID = 17,
    STRUCT = 18,
    ARRAY = 19,
    RUNTIME_ARRAY = 20,
    /// Typed or untyped.
    POINTER = 21,
    /// An image, a sampler, an event, or any other type that has no bit pattern.
    OPAQUE = 22,
    /// Any type that the module defines.
    KNOWN = 23,
    UNTYPED_POINTER = 24,
    /// A pointer into `PhysicalStorageBuffer`.
    BUFFER_POINTER = 25,
    FUNCTION = 26,
    IMAGE = 27,
    SAMPLER = 28,
    SAMPLED_IMAGE = 29,
    BLOCK = 30,
    BUFFER_BLOCK = 31,
    /// An array whose length is not a plain constant.
    SPECIALIZED_LENGTH = 32,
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
    INT8 = 48,
    INT16 = 49,
    INT32 = 50,
    INT64 = 51,
    /// The IEEE encoding only.
    FLOAT16 = 52,
    FLOAT32 = 53,
    FLOAT64 = 54,
    BFLOAT16 = 55,
    FLOAT8 = 56,
    /// A float with an encoding operand.
    ENCODED_FLOAT = 57,
    FLOAT_UNDER_8_BITS = 58,
}

impl TypeFlags {
    pub const NONE: Self = Self(0);
    /// Those before `SCALAR` and from `INT8` on describe the component, so that a vector of integers is `INT` too.
    pub(super) const OF_COMPONENT: Self = Self((Self::SCALAR.0 - 1) | !(Self::INT8.0 - 1));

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
