//! What an opcode is, beyond its operands. The ingest works these out, and writes them into the grammar.

use std::ops::BitOr;

/// A set of things that a core instruction is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traits(pub(crate) u32);

macro_rules! traits {
    ($($(#[$doc:meta])* $name:ident = $bit:literal $word:literal,)*) => {
        impl Traits {
            $($(#[$doc])* pub const $name: Self = Self(1 << $bit);)*
            /// Each trait with its word in the grammar's text.
            const WORDS: &[(Self, &str)] = &[$((Self::$name, $word),)*];
        }
    };
}

traits! {
    /// It ends a block.
    TERMINATOR = 0 "terminator",
    /// It may stand in a block as well as in its [`Section`].
    ALSO_IN_BLOCKS = 1 "also-in-blocks",
    CONSTANT = 2 "constant",
    SPEC_CONSTANT = 3 "spec-constant",
    VARIABLE = 4 "variable",
    ACCESS_CHAIN = 5 "access-chain",
    /// It reads an object through its pointer.
    LOAD = 6 "load",
    /// It writes an object through its pointer.
    STORE = 7 "store",
    /// It decorates its first operand.
    DECORATION = 8 "decoration",
    /// It decorates a member of its first operand.
    MEMBER_DECORATION = 9 "member-decoration",
    /// It declares a type. The traits from here to `NULLABLE` describe that type.
    TYPE = 10 "type",
    VECTOR = 11 "vector",
    MATRIX = 12 "matrix",
    COOPERATIVE_MATRIX = 13 "cooperative-matrix",
    TENSOR = 14 "tensor",
    ARRAY = 15 "array",
    RUNTIME_ARRAY = 16 "runtime-array",
    /// It is indexed as an array is, but no rule about arrays binds it.
    PAYLOAD_ARRAY = 17 "payload-array",
    POINTER = 18 "pointer",
    FUNCTION = 19 "function",
    OPAQUE = 20 "opaque",
    /// A descriptor heap can hold it.
    DESCRIPTOR = 21 "descriptor",
    /// It has a null value, although it is opaque.
    NULLABLE = 22 "nullable",
    /// A pointer type with no pointee, or a variable or an access chain that has its data's type as an operand.
    UNTYPED = 23 "untyped",
}

impl Traits {
    pub const NONE: Self = Self(0);

    /// Whether it has any of these.
    #[inline]
    pub const fn has(self, traits: Self) -> bool {
        self.0 & traits.0 != 0
    }

    /// The trait with this word in the grammar's text.
    pub fn named(word: &str) -> Option<Self> {
        Self::WORDS.iter().find(|(_, known)| *known == word).map(|&(it, _)| it)
    }

    pub fn words(self) -> impl Iterator<Item = &'static str> {
        Self::WORDS.iter().filter(move |&&(it, _)| self.has(it)).map(|&(_, word)| word)
    }
}

impl BitOr for Traits {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A part of a module's logical layout, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    SamplerAddressing,
    EntryPoints,
    Modes,
    Sources,
    Names,
    Processes,
    Annotations,
    Globals,
    Declarations,
    Definitions,
    Graphs,
}

impl Section {
    /// In the order of the variants, with the word for each in the grammar's text, and its English.
    const ALL: [(Self, &str, &str); 15] = [
        (Self::Capabilities, "capabilities", "the capabilities"),
        (Self::Extensions, "extensions", "the extensions"),
        (Self::Imports, "imports", "the imports"),
        (Self::MemoryModel, "memory-model", "the memory model"),
        (Self::SamplerAddressing, "sampler-addressing", "the sampler addressing mode"),
        (Self::EntryPoints, "entry-points", "the entry points"),
        (Self::Modes, "modes", "the execution modes"),
        (Self::Sources, "sources", "the strings and sources"),
        (Self::Names, "names", "the names"),
        (Self::Processes, "processes", "the OpModuleProcessed instructions"),
        (Self::Annotations, "annotations", "the annotations"),
        (Self::Globals, "globals", "the types, constants and global variables"),
        (Self::Declarations, "declarations", "the functions"),
        (Self::Definitions, "definitions", "the functions"),
        (Self::Graphs, "graphs", "the graphs"),
    ];

    #[inline]
    pub(super) fn numbered(number: u32) -> Option<Self> {
        Self::ALL.get(number as usize).map(|&(section, ..)| section)
    }

    /// The section with this word in the grammar's text.
    pub fn named(word: &str) -> Option<Self> {
        Self::ALL.iter().find(|(_, known, _)| *known == word).map(|&(section, ..)| section)
    }

    pub fn word(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    /// What it holds, as a message says it.
    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].2
    }
}
