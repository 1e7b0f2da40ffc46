//! The grammar as data: instructions, operand kinds, enumerants and extended instruction sets.

mod entries;
mod extend;
mod parse;
pub(crate) mod tables;
mod traits;

use std::fmt;
use std::sync::Arc;

pub use entries::{Enumerant, InstructionSet, InstructionSpec, Kind, OperandSpec};
pub use extend::extend;
pub use parse::GrammarError;
use tables::Tables;
pub use traits::{Section, Traits};

use crate::Version;

/// What instructions look like. Cloning is cheap.
#[derive(Clone, PartialEq)]
pub struct Grammar {
    pub(crate) tables: Arc<Tables>,
}

/// An operand kind of one grammar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KindId(pub u16);

/// An instruction set of one grammar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SetId(pub u16);

impl SetId {
    pub const CORE: Self = Self(0);
}

/// How the operands of a kind are encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Category {
    ResultType,
    /// A use of an id: `IdRef`, `IdScope` or `IdMemorySemantics`.
    Id,
    Result,
    /// A one-word literal integer.
    Integer,
    /// A one-word literal float.
    Float,
    String,
    /// A literal as wide as a type: the value of `OpConstant`, a case of `OpSwitch`.
    TypedNumber,
    /// The number of an extended instruction.
    ExtendedInstruction,
    /// The opcode inside `OpSpecConstantOp`.
    Opcode,
    /// One enumerant.
    Value,
    /// Any number of enumerants, one bit each.
    Mask,
    /// Two operands that repeat together. A decoded instruction has the halves, not the pair.
    Pair,
}

impl Category {
    /// In the order of the variants, with the word for each in the grammar's text.
    const ALL: [(Self, &str); 12] = [
        (Self::ResultType, "result-type"),
        (Self::Id, "id"),
        (Self::Result, "result"),
        (Self::Integer, "integer"),
        (Self::Float, "float"),
        (Self::String, "string"),
        (Self::TypedNumber, "typed-number"),
        (Self::ExtendedInstruction, "extended-instruction"),
        (Self::Opcode, "opcode"),
        (Self::Value, "value"),
        (Self::Mask, "mask"),
        (Self::Pair, "pair"),
    ];

    #[inline]
    pub(crate) fn from_byte(byte: u8) -> Self {
        Self::ALL.get(usize::from(byte)).map_or(Self::Integer, |&(category, _)| category)
    }

    /// Whether the operand refers to an id that is defined elsewhere.
    #[inline]
    pub fn uses_id(self) -> bool {
        matches!(self, Self::ResultType | Self::Id)
    }
}

/// How many times an operand stands in an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Quantifier {
    One,
    Optional,
    Many,
}

impl Grammar {
    /// Reads the text form that `docs/modules.md` describes.
    pub fn parse(text: &str) -> Result<Self, GrammarError> {
        Ok(Self { tables: Arc::new(parse::parse(text)?) })
    }

    /// Uses what [`Grammar::to_packed`] of this same build wrote, without copying it. `None` if the bytes
    /// are not 4-aligned or not whole.
    pub fn from_packed(bytes: &'static [u8]) -> Option<Self> {
        Some(Self { tables: Arc::new(Tables::unpack(bytes)?) })
    }

    /// The same, from bytes that do not last and need not be aligned.
    pub fn copy_packed(bytes: &[u8]) -> Option<Self> {
        Some(Self { tables: Arc::new(Tables::copy(bytes)?) })
    }

    pub fn to_packed(&self) -> Vec<u8> {
        self.tables.pack()
    }

    /// The newest version that the grammar describes.
    pub fn version(&self) -> Version {
        Version::from_word(self.tables.edition[0])
    }

    pub fn revision(&self) -> u32 {
        self.tables.edition[1]
    }

    #[inline]
    pub fn instruction(&self, opcode: u16) -> Option<InstructionSpec<'_>> {
        let row = *self.tables.by_opcode.get(usize::from(opcode))?;
        Some(InstructionSpec::new(&self.tables, self.tables.instructions.get(row as usize)?))
    }

    /// Finds a core instruction by its name or an alias, such as `OpLoad`.
    pub fn instruction_named(&self, name: &str) -> Option<InstructionSpec<'_>> {
        self.set(SetId::CORE).instruction_named(name)
    }

    /// The core instructions, by opcode.
    pub fn instructions(&self) -> impl ExactSizeIterator<Item = InstructionSpec<'_>> {
        self.set(SetId::CORE).instructions()
    }

    /// The core instructions that have any of these traits.
    pub fn instructions_with(&self, traits: Traits) -> impl Iterator<Item = InstructionSpec<'_>> {
        self.instructions().filter(move |spec| spec.traits().has(traits))
    }

    #[inline]
    pub fn kind(&self, id: KindId) -> Kind<'_> {
        Kind::new(&self.tables, id)
    }

    /// Finds a core operand kind, such as `StorageClass`.
    pub fn kind_named(&self, name: &str) -> Option<Kind<'_>> {
        self.set(SetId::CORE).kind_named(name)
    }

    /// The operand kinds of all sets.
    pub fn kinds(&self) -> impl ExactSizeIterator<Item = Kind<'_>> {
        (0..self.tables.kinds.len()).map(|id| self.kind(KindId(id as u16)))
    }

    /// Finds an enumerant of a core kind, such as `("StorageClass", 7)`.
    pub fn enumerant(&self, kind: &str, value: u32) -> Option<Enumerant<'_>> {
        self.kind_named(kind)?.enumerant(value)
    }

    #[inline]
    pub fn set(&self, id: SetId) -> InstructionSet<'_> {
        InstructionSet::new(&self.tables, id)
    }

    /// The extended instruction sets.
    pub fn sets(&self) -> impl ExactSizeIterator<Item = InstructionSet<'_>> {
        (1..self.tables.sets.len()).map(|id| self.set(SetId(id as u16)))
    }

    /// Finds an extended set by its name, or by the name that `OpExtInstImport` gives, version and all.
    pub fn set_named(&self, name: &str) -> Option<InstructionSet<'_>> {
        self.sets().find(|set| {
            name.strip_prefix(set.name())
                .is_some_and(|rest| rest.is_empty() || set.is_versioned() && rest.starts_with('.'))
        })
    }

    /// The name of the tool with this number, which is the upper half of a header's generator word.
    pub fn generator_name(&self, tool: u16) -> Option<&str> {
        let row = self.tables.generators.iter().find(|row| row.number == u32::from(tool))?;
        Some(self.tables.text(row.name))
    }
}

impl fmt::Debug for Grammar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Grammar({} revision {})", self.version(), self.revision())
    }
}

/// The identifier for an operand that the spec calls `spec_name`: `Result Type` is `ResultType`, `x` is
/// `X`, `D~ref~` is `Dref`, and `max_x_size` is `MaxXSize`.
pub fn identifier(spec_name: &str) -> String {
    let mut name = String::with_capacity(spec_name.len());
    for word in spec_name.split(|c: char| c.is_whitespace() || "_-,/".contains(c)) {
        let mut letters = word.chars().filter(char::is_ascii_alphanumeric);
        name.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        name.extend(letters);
    }
    name
}
