//! A rulebook's flat tables. They hold offsets and no pointers, so an embedded one is used where it lies.

use std::borrow::Cow;
use std::ops::Range;

use spirule_catalog::EditionSet;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::code::{Argument, Node, tag};

macro_rules! rows {
    ($($(#[$doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $ty:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, FromBytes, IntoBytes, Immutable, KnownLayout)]
        #[repr(C)]
        pub(crate) struct $name { $($(#[$field_doc])* pub $field: $ty,)* }
    )*};
}

rows! {
    /// A run of rows in another table, or of bytes in the pool of text.
    struct Span {
        start: u32,
        end: u32,
    }

    /// An `EditionSet` that needs no more than the tables' alignment.
    struct Editions {
        halves: [u32; 2],
    }

    /// Sorted by name.
    struct DocumentRow {
        name: Span,
        origin: u32,
        editions: Span,
        /// The newest reviewed one, counted within the document.
        default_edition: u32,
        enables: Span,
        unchecked: Span,
    }

    /// A rule that has no check in these editions.
    struct UncheckedRow {
        rule: u32,
        editions: Editions,
        /// The key of the instruction that its section is about, or else that of the module.
        bucket: u32,
        awaits_review: u32,
    }

    /// A `tolerate` block.
    struct ToleranceRow {
        ids: Span,
        source: Span,
    }

    struct EditionRow {
        name: Span,
        date: Span,
        url: Span,
        reviewed: u32,
        awaiting_review: u32,
    }

    /// Sorted by id.
    struct RuleRow {
        id: Span,
        document: u32,
        wordings: Span,
        units: Span,
    }

    /// Sorted by name.
    struct AliasRow {
        name: Span,
        rule: u32,
    }

    struct WordingRow {
        editions: Editions,
        fingerprint: Span,
        section: Span,
        anchor: Span,
        status: u32,
        /// The reason for a status, an erratum's evidence, or what a rule with no sentence is about.
        remark: Span,
        erratum: u32,
    }

    /// A block's statements, bound to one rule in some editions.
    struct UnitRow {
        rule: u32,
        editions: Editions,
        source: Span,
        /// Stands in for a missing `on`.
        implied_trigger: Span,
        /// For an amendment, the ids that it amends; its statements run on their checks.
        amends: Span,
    }

    /// Sorted by key.
    struct BucketRow {
        key: u32,
        checks: Span,
    }

    /// One check at one site.
    struct CheckRow {
        unit: u32,
        /// Those of its unit, here to be at hand.
        document: u32,
        editions: Editions,
        /// Which of the unit's checks, and which of that one's sites.
        ordinal: u32,
        site: u32,
        steps: Span,
        amendments: Span,
    }

    struct StepRow {
        condition: Argument,
        /// A `Grade`, or `GUARD` for a `when`.
        grade: u32,
        /// Its place among the typed steps, and among the clauses alone, from 1.
        ordinal: u32,
        clause: u32,
        operands: u32,
        first_operand: u32,
        reads_profile: u32,
    }

    /// Excuses a failing clause, lowers its grade, or tolerates it.
    struct AmendmentRow {
        /// It applies in these editions of this document.
        document: u32,
        editions: Editions,
        condition: Argument,
        /// The clause that it is for, or 0 for all.
        clause: u32,
        /// The `Grade` that the clause drops to, `ALLOW` or `TOLERATE`.
        effect: u32,
        /// For `TOLERATE`, the compilers in words.
        compilers: Span,
    }

    /// Sorted by name.
    struct NativeRow {
        name: Span,
        unit: u32,
        guard: Argument,
        grade: u32,
        english: Span,
        /// They only tolerate.
        amendments: Span,
    }

    /// An edition's cells, where they differ from the grammar's. Sorted by kind, then value.
    struct CellRow {
        /// A `KindId`, or `INSTRUCTION_CELLS`.
        kind: u32,
        value: u32,
        editions: Editions,
        capabilities: Span,
        /// As header words, or 0 for none.
        since: u32,
        until: u32,
    }

    /// One way in which a device supports a capability or an extension.
    struct EnableRow {
        name: Span,
        editions: Editions,
        form: u32,
        /// The version, extension, feature or property.
        by: Span,
        /// The bit that a property must have.
        value: Span,
        /// Versions and extensions with commas between, of which one must be there.
        requires: Span,
    }
}

pub(crate) const GUARD: u32 = 0xff;
pub(crate) const ALLOW: u32 = 0xff;
pub(crate) const TOLERATE: u32 = 0xfe;

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl CheckRow {
    /// What stands for it in a sieve's answer. Checks may share one.
    #[inline]
    pub fn bit(&self) -> u64 {
        1 << (self.unit % 64)
    }
}

impl Editions {
    pub const ALL: Self = Self { halves: [u32::MAX; 2] };

    pub fn set(self) -> EditionSet {
        EditionSet(u64::from(self.halves[1]) << 32 | u64::from(self.halves[0]))
    }
}

impl From<EditionSet> for Editions {
    fn from(set: EditionSet) -> Self {
        Self { halves: [set.0 as u32, (set.0 >> 32) as u32] }
    }
}

/// Appends rows to a table that is being built.
pub(crate) fn append<T: Clone>(table: &mut Cow<'static, [T]>, rows: impl IntoIterator<Item = T>) -> Span {
    let start = table.len();
    table.to_mut().extend(rows);
    Span::new(start, table.len())
}

macro_rules! tables {
    ($($(#[$doc:meta])* $field:ident: $row:ty,)*) => {
        #[derive(Default)]
        pub(crate) struct Tables {
            $($(#[$doc])* pub $field: Cow<'static, [$row]>,)*
        }

        impl Tables {
            pub fn pack(&self) -> Vec<u8> {
                let counts = [$(self.$field.len() as u32),*];
                [counts.as_bytes(), $(self.$field.as_bytes()),*].concat()
            }

            pub fn unpack(bytes: &'static [u8]) -> Option<Self> {
                let (counts, rest) = <[u32]>::ref_from_prefix_with_elems(bytes, [$(stringify!($field)),*].len()).ok()?;
                let mut counts = counts.iter();
                $(let ($field, rest) = <[$row]>::ref_from_prefix_with_elems(rest, *counts.next()? as usize).ok()?;)*
                rest.is_empty().then_some(Self { $($field: Cow::Borrowed($field),)* })
            }
        }
    };
}

tables! {
    /// The digest, and the vocabulary's source.
    preamble: Span,
    documents: DocumentRow,
    editions: EditionRow,
    rules: RuleRow,
    aliases: AliasRow,
    wordings: WordingRow,
    units: UnitRow,
    buckets: BucketRow,
    checks: CheckRow,
    steps: StepRow,
    amendments: AmendmentRow,
    natives: NativeRow,
    unchecked: UncheckedRow,
    tolerances: ToleranceRow,
    cells: CellRow,
    enables: EnableRow,
    nodes: Node,
    /// Lists that nodes and cells refer to.
    numbers: u32,
    /// Last, since it alone does not keep the alignment.
    pool: u8,
}

impl Tables {
    pub fn text(&self, span: Span) -> &str {
        std::str::from_utf8(&self.pool[span.range()]).unwrap_or_default()
    }

    pub fn node(&self, argument: Argument) -> Option<Node> {
        (argument.tag() == tag::NODE).then(|| self.nodes[argument.number() as usize])
    }

    /// The checks of the bucket with this key.
    pub fn checks_in(&self, key: u32) -> Range<usize> {
        self.buckets
            .binary_search_by_key(&key, |row| row.key)
            .map_or(0..0, |at| self.buckets[at].checks.range())
    }

    /// The rows with this name, in a table that is sorted by it.
    pub fn named<T>(&self, rows: &[T], name: &str, key: impl Fn(&T) -> Span) -> Range<usize> {
        let start = rows.partition_point(|row| &self.pool[key(row).range()] < name.as_bytes());
        start..start + rows[start..].partition_point(|row| &self.pool[key(row).range()] == name.as_bytes())
    }

    pub fn document_named(&self, name: &str) -> Option<usize> {
        self.documents.binary_search_by(|row| self.pool[row.name.range()].cmp(name.as_bytes())).ok()
    }

    pub fn rule_named(&self, id: &str) -> Option<usize> {
        let alias =
            || self.named(&self.aliases, id, |row| row.name).next().map(|at| self.aliases[at].rule as usize);
        self.named(&self.rules, id, |row| row.id).next().or_else(alias)
    }
}
