//! Handles to the entries of a grammar. All are `Copy`.

use super::tables::{EntryRow, KindRow, NONE, OperandRow, Scope, SetRow, Span, Tables, by_number};
use super::{Category, KindId, Quantifier, Section, SetId, Traits};
use crate::Version;

macro_rules! entry {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'g> {
            tables: &'g Tables,
            pub(crate) row: &'g EntryRow,
        }

        impl<'g> $name<'g> {
            #[inline]
            pub(crate) fn new(tables: &'g Tables, row: &'g EntryRow) -> Self {
                Self { tables, row }
            }

            #[inline]
            pub fn name(self) -> &'g str {
                self.tables.text(self.row.name)
            }

            pub fn aliases(self) -> impl ExactSizeIterator<Item = &'g str> {
                texts(self.tables, self.row.aliases)
            }

            /// Any one of these capabilities enables it. For a capability, these are the ones that it implies.
            #[inline]
            pub fn capabilities(self) -> &'g [u32] {
                &self.tables.capabilities[self.row.capabilities.range()]
            }

            /// Any one of these extensions makes it available before its version.
            pub fn extensions(self) -> impl ExactSizeIterator<Item = &'g str> + Clone {
                texts(self.tables, self.row.extensions)
            }

            /// The first core version that has it; `None` if none does.
            #[inline]
            pub fn version(self) -> Option<Version> {
                version(self.row.version)
            }

            #[inline]
            pub fn last_version(self) -> Option<Version> {
                version(self.row.last_version)
            }

            fn operand_specs(self) -> impl ExactSizeIterator<Item = OperandSpec<'g>> + Clone {
                let rows = &self.tables.operands[self.row.operands.range()];
                rows.iter().map(move |row| OperandSpec::new(self.tables, row))
            }
        }

        impl std::fmt::Debug for $name<'_> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.name())
            }
        }
    };
}

fn texts(tables: &Tables, span: Span) -> impl ExactSizeIterator<Item = &str> + Clone {
    tables.texts[span.range()].iter().map(|&text| tables.text(text))
}

#[inline]
fn version(word: u32) -> Option<Version> {
    (word != NONE).then(|| Version::from_word(word))
}

entry! {
    /// The grammar of a core or extended instruction.
    InstructionSpec
}

impl<'g> InstructionSpec<'g> {
    /// The opcode, or the number within an extended set.
    #[inline]
    pub fn number(self) -> u32 {
        self.row.number
    }

    /// The opcode of a core instruction.
    #[inline]
    pub fn opcode(self) -> u16 {
        self.row.number as u16
    }

    #[inline]
    pub fn set(self) -> InstructionSet<'g> {
        InstructionSet::new(self.tables, SetId(self.row.owner as u16))
    }

    /// The section that lists a core instruction, such as `Arithmetic`.
    pub fn class(self) -> &'g str {
        self.tables.text(self.row.class)
    }

    /// Where a core instruction stands in the logical layout. `None` for one that belongs in a function.
    #[inline]
    pub fn section(self) -> Option<Section> {
        Section::numbered(self.row.section)
    }

    #[inline]
    pub fn traits(self) -> Traits {
        Traits(self.row.traits)
    }

    /// An extended instruction's list leaves out the four operands of `OpExtInst` itself.
    pub fn operands(self) -> impl ExactSizeIterator<Item = OperandSpec<'g>> + Clone {
        self.operand_specs()
    }
}

entry! {
    /// One value, or one bit, of an operand kind.
    Enumerant
}

impl<'g> Enumerant<'g> {
    #[inline]
    pub fn value(self) -> u32 {
        self.row.number
    }

    #[inline]
    pub fn kind(self) -> Kind<'g> {
        Kind::new(self.tables, KindId(self.row.owner as u16))
    }

    /// The extra operands that follow it.
    pub fn parameters(self) -> impl ExactSizeIterator<Item = OperandSpec<'g>> + Clone {
        self.operand_specs()
    }
}

/// An operand of an instruction, or a parameter of an enumerant.
#[derive(Clone, Copy)]
pub struct OperandSpec<'g> {
    tables: &'g Tables,
    row: &'g OperandRow,
}

impl<'g> OperandSpec<'g> {
    #[inline]
    pub(crate) fn new(tables: &'g Tables, row: &'g OperandRow) -> Self {
        Self { tables, row }
    }

    /// An identifier that is unique in its list, such as `ResultType`.
    #[inline]
    pub fn name(self) -> &'g str {
        self.tables.text(self.row.name)
    }

    #[inline]
    pub fn kind(self) -> Kind<'g> {
        Kind::new(self.tables, KindId(self.row.kind))
    }

    #[inline]
    pub fn category(self) -> Category {
        Category::from_byte(self.row.category)
    }

    #[inline]
    pub fn quantifier(self) -> Quantifier {
        match self.row.quantifier {
            0 => Quantifier::One,
            1 => Quantifier::Optional,
            _ => Quantifier::Many,
        }
    }

    /// Its place among its instruction's operands or its enumerant's parameters.
    #[inline]
    pub fn position(self) -> usize {
        self.row.position.into()
    }

    /// The enumerant that this is a parameter of.
    #[inline]
    pub fn enumerant(self) -> Option<Enumerant<'g>> {
        Some(Enumerant::new(self.tables, self.tables.enumerants.get(self.row.enumerant as usize)?))
    }

    /// The two halves of a pair. They have the pair's name and position.
    pub fn halves(self) -> Option<[Self; 2]> {
        let half = |n| Self::new(self.tables, &self.tables.operands[usize::from(self.row.halves) + n]);
        (self.category() == Category::Pair).then(|| [half(0), half(1)])
    }
}

/// An operand kind, such as `IdRef` or `StorageClass`.
#[derive(Clone, Copy)]
pub struct Kind<'g> {
    tables: &'g Tables,
    id: KindId,
}

impl<'g> Kind<'g> {
    #[inline]
    pub(crate) fn new(tables: &'g Tables, id: KindId) -> Self {
        Self { tables, id }
    }

    #[inline]
    fn row(self) -> &'g KindRow {
        &self.tables.kinds[usize::from(self.id.0)]
    }

    #[inline]
    pub fn id(self) -> KindId {
        self.id
    }

    #[inline]
    pub fn name(self) -> &'g str {
        self.tables.text(self.row().name)
    }

    #[inline]
    pub fn category(self) -> Category {
        Category::from_byte(self.row().category as u8)
    }

    /// The set that declares it.
    #[inline]
    pub fn set(self) -> SetId {
        SetId(self.row().set as u16)
    }

    /// By value.
    pub fn enumerants(self) -> impl ExactSizeIterator<Item = Enumerant<'g>> {
        let rows = &self.tables.enumerants[self.row().enumerants.range()];
        rows.iter().map(move |row| Enumerant::new(self.tables, row))
    }

    #[inline]
    pub fn enumerant(self, value: u32) -> Option<Enumerant<'g>> {
        let row = by_number(&self.tables.enumerants[self.row().enumerants.range()], value)?;
        Some(Enumerant::new(self.tables, row))
    }

    /// Finds an enumerant by its name or an alias.
    pub fn enumerant_named(self, name: &str) -> Option<Enumerant<'g>> {
        let row = self.tables.find(Scope::EnumerantsOfKind.of(self.id.0.into()), name)?;
        Some(Enumerant::new(self.tables, &self.tables.enumerants[row]))
    }
}

/// The core instructions, or an extended instruction set.
#[derive(Clone, Copy)]
pub struct InstructionSet<'g> {
    tables: &'g Tables,
    id: SetId,
}

impl<'g> InstructionSet<'g> {
    #[inline]
    pub(crate) fn new(tables: &'g Tables, id: SetId) -> Self {
        Self { tables, id }
    }

    #[inline]
    fn row(self) -> &'g SetRow {
        &self.tables.sets[usize::from(self.id.0)]
    }

    #[inline]
    pub fn id(self) -> SetId {
        self.id
    }

    /// The import name, without the version of a versioned set.
    #[inline]
    pub fn name(self) -> &'g str {
        self.tables.text(self.row().name)
    }

    /// Whether modules import it with a version after its name, as in `NonSemantic.ClspvReflection.5`.
    pub fn is_versioned(self) -> bool {
        self.row().versioned != 0
    }

    /// By number.
    pub fn instructions(self) -> impl ExactSizeIterator<Item = InstructionSpec<'g>> {
        let rows = &self.tables.instructions[self.row().instructions.range()];
        rows.iter().map(move |row| InstructionSpec::new(self.tables, row))
    }

    #[inline]
    pub fn instruction(self, number: u32) -> Option<InstructionSpec<'g>> {
        let row = by_number(&self.tables.instructions[self.row().instructions.range()], number)?;
        Some(InstructionSpec::new(self.tables, row))
    }

    /// Finds an instruction by its name or an alias.
    pub fn instruction_named(self, name: &str) -> Option<InstructionSpec<'g>> {
        let row = self.tables.find(Scope::InstructionsOfSet.of(self.id.0.into()), name)?;
        Some(InstructionSpec::new(self.tables, &self.tables.instructions[row]))
    }

    /// Finds one of the set's own kinds, or else a core one.
    pub fn kind_named(self, name: &str) -> Option<Kind<'g>> {
        let find = |set: SetId| self.tables.find(Scope::KindsOfSet.of(set.0.into()), name);
        Some(Kind::new(self.tables, KindId(find(self.id).or_else(|| find(SetId::CORE))? as u16)))
    }
}
