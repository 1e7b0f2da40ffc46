//! The grammar's flat tables. They hold offsets and no pointers, so a packed grammar is used where it lies.

use std::borrow::Cow;
use std::ops::Range;

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

/// Stands for "no row" and "no version".
pub(crate) const NONE: u32 = u32::MAX;

macro_rules! rows {
    ($($(#[$doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $ty:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, FromBytes, IntoBytes, Immutable, KnownLayout)]
        #[repr(C)]
        pub(crate) struct $name { $($(#[$field_doc])* pub(crate) $field: $ty,)* }
    )*};
}

rows! {
    /// A run of rows in another table, or of bytes in the string pool.
    struct Span {
        start: u32,
        end: u32,
    }

    /// An instruction or an enumerant.
    struct EntryRow {
        number: u32,
        operands: Span,
        name: Span,
        class: Span,
        aliases: Span,
        capabilities: Span,
        extensions: Span,
        version: u32,
        last_version: u32,
        section: u32,
        traits: u32,
        /// The set of an instruction, or the kind of an enumerant.
        owner: u32,
    }

    struct OperandRow {
        category: u8,
        quantifier: u8,
        kind: u16,
        /// For a pair, the row of its first half; the second follows it.
        halves: u16,
        /// Its place in its owner's list.
        position: u16,
        /// The enumerant that this is a parameter of.
        enumerant: u32,
        name: Span,
    }

    struct KindRow {
        name: Span,
        category: u32,
        set: u32,
        enumerants: Span,
    }

    struct SetRow {
        name: Span,
        /// Whether the import name ends in a version number.
        versioned: u32,
        instructions: Span,
    }

    /// Sorted by scope, then name.
    struct NameRow {
        scope: u32,
        name: Span,
        row: u32,
    }

    struct GeneratorRow {
        number: u32,
        name: Span,
    }
}

impl Span {
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// What a name is looked up among.
#[derive(Clone, Copy)]
pub(crate) enum Scope {
    InstructionsOfSet = 0,
    KindsOfSet = 1 << 16,
    EnumerantsOfKind = 2 << 16,
}

impl Scope {
    pub(crate) fn of(self, owner: u32) -> u32 {
        self as u32 | owner
    }
}

macro_rules! tables {
    ($($(#[$doc:meta])* $field:ident: $row:ty,)*) => {
        #[derive(Default, PartialEq)]
        pub(crate) struct Tables {
            $($(#[$doc])* pub(crate) $field: Cow<'static, [$row]>,)*
            pub(crate) pool: Cow<'static, str>,
        }

        impl Tables {
            /// Each table is its row count, then its rows. The string pool comes last.
            pub(crate) fn pack(&self) -> Vec<u8> {
                let mut bytes = Vec::new();
                $(
                    bytes.extend_from_slice((self.$field.len() as u32).as_bytes());
                    bytes.extend_from_slice(self.$field.as_bytes());
                )*
                bytes.extend_from_slice((self.pool.len() as u32).as_bytes());
                bytes.extend_from_slice(self.pool.as_bytes());
                bytes
            }

            pub(crate) fn copy(mut bytes: &[u8]) -> Option<Self> {
                $(let $field = copy_table::<$row>(&mut bytes)?.into();)*
                Some(Self { $($field,)* pool: String::from_utf8(copy_table(&mut bytes)?).ok()?.into() })
            }

            pub(crate) fn unpack(bytes: &'static [u8]) -> Option<Self> {
                $(
                    let (count, bytes) = u32::read_from_prefix(bytes).ok()?;
                    let ($field, bytes) = <[$row]>::ref_from_prefix_with_elems(bytes, count as usize).ok()?;
                )*
                let (length, bytes) = u32::read_from_prefix(bytes).ok()?;
                let pool = std::str::from_utf8(bytes).ok().filter(|pool| pool.len() == length as usize)?;
                Some(Self { $($field: Cow::Borrowed($field),)* pool: pool.into() })
            }
        }
    };
}

tables! {
    /// The version word and the revision of the core grammar.
    edition: u32,
    /// The row of each core opcode.
    by_opcode: u32,
    /// By set, then number.
    instructions: EntryRow,
    /// By kind, then value.
    enumerants: EntryRow,
    operands: OperandRow,
    kinds: KindRow,
    /// The core instructions are set 0.
    sets: SetRow,
    names: NameRow,
    generators: GeneratorRow,
    /// Lists of aliases and of extensions.
    texts: Span,
    capabilities: u32,
}

fn copy_table<T: Clone + FromBytes + IntoBytes>(bytes: &mut &[u8]) -> Option<Vec<T>> {
    let count = u32::read_from_bytes(bytes.split_off(..4)?).ok()? as usize;
    let packed = bytes.split_off(..count.checked_mul(size_of::<T>())?)?;
    let mut rows = vec![T::new_zeroed(); count];
    rows.as_mut_bytes().copy_from_slice(packed);
    Some(rows)
}

impl Tables {
    #[inline]
    pub(crate) fn text(&self, span: Span) -> &str {
        self.pool.get(span.range()).unwrap_or_default()
    }

    pub(crate) fn name_key(&self, row: &NameRow) -> (u32, &[u8]) {
        (row.scope, &self.pool.as_bytes()[row.name.range()])
    }

    pub(crate) fn find(&self, scope: u32, name: &str) -> Option<usize> {
        // Names differ early, so comparing byte by byte is faster than a call of `memcmp`.
        let order = |row: &NameRow| {
            row.scope.cmp(&scope).then_with(|| self.name_key(row).1.iter().cmp(name.as_bytes()))
        };
        let at = self.names.binary_search_by(order).ok()?;
        Some(self.names[at].row as usize)
    }
}

/// Finds a number among rows sorted by it. Most lists go 0, 1, 2 with few gaps, so it is at its own place or just before.
#[inline]
pub(crate) fn by_number(rows: &[EntryRow], number: u32) -> Option<&EntryRow> {
    let near =
        rows[..rows.len().min(number as usize + 1)].iter().rev().take(8).find(|row| row.number <= number);
    near.filter(|row| row.number == number).or_else(|| bisect(rows, number))
}

fn bisect(rows: &[EntryRow], number: u32) -> Option<&EntryRow> {
    rows.get(rows.binary_search_by_key(&number, |row| row.number).ok()?)
}
