//! Conditions as the rulebook stores them: flat nodes that share their subexpressions, and a sieve.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::frame::Frame;

/// Gives the screen of the bucket with a key, unless none of its checks binds the frame's module. It takes for each
/// document the bit of its edition if it binds the module.
pub type Sieve = fn(u32, &Frame, &[u64]) -> Option<Screen>;

/// Takes the same bits. Gives those of the checks that may fail at the frame's place.
pub type Screen = fn(&Frame, &[u64]) -> u64;

/// The sieve that leaves every check to the interpreter.
pub fn suspect_all(_: u32, _: &Frame, _: &[u64]) -> Option<Screen> {
    Some(|_, _| u64::MAX)
}

/// A value that a node reads. The commonest need no node of their own: a tag says which, and the rest is a number.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    FromBytes,
    IntoBytes,
    Immutable,
    KnownLayout,
)]
#[repr(transparent)]
pub(crate) struct Argument(pub u32);

pub(crate) mod tag {
    pub const CONSTANT: u32 = 0;
    pub const NODE: u32 = 1;
    /// The instruction's word at this offset.
    pub const WORD: u32 = 2;
    /// The type of the id in that word.
    pub const TYPE_OF_WORD: u32 = 3;
    pub const VARIABLE: u32 = 4;
    pub const UNKNOWN: u32 = 5;
}

impl Argument {
    const TAG_SHIFT: u32 = 29;
    pub const LARGEST: u32 = (1 << Self::TAG_SHIFT) - 1;
    pub const FALSE: Self = Self::new(tag::CONSTANT, 0);
    pub const TRUE: Self = Self::new(tag::CONSTANT, 1);
    pub const UNKNOWN: Self = Self::new(tag::UNKNOWN, 0);

    pub const fn new(tag: u32, number: u32) -> Self {
        Self(tag << Self::TAG_SHIFT | number)
    }

    #[inline]
    pub fn tag(self) -> u32 {
        self.0 >> Self::TAG_SHIFT
    }

    #[inline]
    pub fn number(self) -> u32 {
        self.0 & Self::LARGEST
    }

    pub fn constant(self) -> Option<u32> {
        (self.tag() == tag::CONSTANT).then(|| self.number())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(crate) struct Node {
    pub operation: u16,
    /// Which primitive, operator or quantifier.
    pub variant: u16,
    /// Arguments, or plain numbers where `operation` says so.
    pub a: Argument,
    pub b: Argument,
    pub c: Argument,
}

impl Node {
    /// The number whose low and high words are `b` and `c`.
    #[inline]
    pub fn wide(self) -> i64 {
        i64::from(self.c.0) << 32 | i64::from(self.b.0)
    }
}

pub(crate) mod operation {
    /// `b` and `c` are its low and high words.
    pub const WIDE_CONSTANT: u16 = 0;
    /// The operand of instruction `a` that `variant` and `b` find (see `access`), if it is in bucket `c`.
    pub const FIELD: u16 = 1;
    /// The same, of the instruction being checked.
    pub const OPERAND: u16 = 2;
    pub const CALL: u16 = 3;
    /// A call whose first argument is the text from `a` to `b`.
    pub const CALL_WITH_TEXT: u16 = 4;
    pub const NOT: u16 = 5;
    pub const AND: u16 = 6;
    pub const OR: u16 = 7;
    pub const BINARY: u16 = 8;
    /// The flags of all that the type of `a` holds.
    pub const CONTENTS: u16 = 9;
    pub const IF: u16 = 10;
    /// Whether `a` is among the numbers from `b` to `c`.
    pub const ONE_OF: u16 = 11;
    /// The shape of the type of `a`, as bits.
    pub const SHAPE: u16 = 12;
    pub const KNOWN: u16 = 13;
    pub const LENGTH: u16 = 14;
    pub const INDEX: u16 = 15;
    /// Over list `a` with body `b` and variable `c`.
    pub const QUANTIFIED: u16 = 16;
    /// Whether `a` has any, or all, of the bits whose low and high words are `b` and `c`.
    pub const HAS_ANY: u16 = 17;
    pub const HAS_ALL: u16 = 18;
}

pub(crate) mod access {
    //! An `Access` as a node's `variant` and one number.

    use crate::access::{Access, Path};

    const WORD: u16 = 0xff;
    const SLOT: u16 = 0xfe;

    pub fn encode(Access { slot, path }: Access) -> (u16, u32) {
        let (form, number) = match path {
            Path::Word(offset) => (WORD, offset),
            Path::Slot => (SLOT, 0),
            Path::Parameter { enumerant, position } => (position as u16, enumerant),
        };
        (form << 8 | slot as u16, number)
    }

    #[inline]
    pub fn decode(variant: u16, number: u32) -> Access {
        let path = match variant >> 8 {
            WORD => Path::Word(number),
            SLOT => Path::Slot,
            position => Path::Parameter { enumerant: number, position: position.into() },
        };
        Access { slot: (variant & 0xff).into(), path }
    }
}
