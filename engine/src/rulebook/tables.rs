//! A rulebook's tables, and the searches in them.

use std::ops::Range;

use super::rows::*;
use super::table::Table;
use crate::Origin;
use crate::code::{Argument, Node, tag};

macro_rules! tables {
    ($($(#[$doc:meta])* $field:ident: $row:ty,)*) => {
        #[derive(Clone, Default)]
        pub(crate) struct Tables {
            $($(#[$doc])* pub $field: Table<$row>,)*
        }

        impl Tables {
            /// All that is not built in.
            pub fn pack(&self) -> Vec<u8> {
                let mut bytes = Vec::new();
                $(self.$field.pack(&mut bytes);)*
                bytes
            }

            pub fn built_in(mut bytes: &'static [u8]) -> Option<Self> {
                Some(Self { $($field: Table::built_in(&mut bytes)?,)* }).filter(|_| bytes.is_empty())
            }

            /// Reads a packed layer off the front of the bytes.
            pub fn overlaid(&self, bytes: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: self.$field.overlaid(bytes)?,)* })
            }
        }
    };
}

tables! {
    /// One row.
    preamble: PreambleRow,
    documents: DocumentRow,
    /// The indexes of the documents, sorted by name.
    documents_by_name: u32,
    editions: EditionRow,
    rules: RuleRow,
    /// The indexes of the rules, sorted by id.
    rules_by_id: u32,
    aliases: AliasRow,
    wordings: WordingRow,
    unchecked: UncheckedRow,
    units: UnitRow,
    blocks: BlockRow,
    doubts: DoubtRow,
    buckets: BucketRow,
    unsieved: UnsievedRow,
    checks: CheckRow,
    steps: StepRow,
    amendments: AmendmentRow,
    natives: NativeRow,
    cells: CellRow,
    enables: EnableRow,
    nodes: Node,
    /// Lists that other rows refer to.
    numbers: u32,
    /// Last, since it alone does not keep the alignment.
    pool: u8,
}

impl Tables {
    /// Whether these are the tables below the lowest layer.
    pub fn is_empty(&self) -> bool {
        self.documents.len() == 0
    }

    pub fn text(&self, span: Span) -> &str {
        std::str::from_utf8(&self.pool[span.range()]).unwrap_or_default()
    }

    pub fn node(&self, argument: Argument) -> Option<Node> {
        (argument.tag() == tag::NODE).then(|| self.nodes[argument.number() as usize])
    }

    /// The checks of the bucket with this key.
    pub fn checks_in(&self, key: u32) -> Span {
        let buckets = self.buckets.whole();
        buckets.binary_search_by_key(&key, |row| row.key).map_or(Span::default(), |at| buckets[at].checks)
    }

    /// The bits of that bucket's checks of which the sieve knows nothing.
    pub fn unsieved_in(&self, key: u32) -> u64 {
        let rows = self.unsieved.whole();
        rows.binary_search_by_key(&key, |row| row.key).map_or(0, |at| zerocopy::transmute!(rows[at].bits))
    }

    /// The rows with this name, among rows that are sorted by it.
    pub fn named<'r, T>(&self, rows: &'r [T], name: &str, key: impl Fn(&T) -> Span) -> &'r [T] {
        let rows = &rows[rows.partition_point(|row| &self.pool[key(row).range()] < name.as_bytes())..];
        &rows[..rows.iter().take_while(|row| &self.pool[key(row).range()] == name.as_bytes()).count()]
    }

    pub fn document_named(&self, name: &str) -> Option<usize> {
        let found = self.named(self.documents_by_name.whole(), name, |&at| self.documents[at as usize].name);
        Some(*found.first()? as usize)
    }

    /// By its id, or an earlier one.
    pub fn rule_named(&self, id: &str) -> Option<usize> {
        let found = self.named(self.rules_by_id.whole(), id, |&at| self.rules[at as usize].id).first();
        let alias = || Some(&self.named(self.aliases.whole(), id, |row| row.name).first()?.rule);
        Some(*found.or_else(alias)? as usize)
    }

    pub fn natives_named(&self, name: &str) -> &[NativeRow] {
        self.named(self.natives.whole(), name, |native| native.name)
    }

    pub fn origin(&self, document: u32) -> Origin {
        Origin::ALL[self.documents[document as usize].origin as usize]
    }

    pub fn id_of_unit(&self, unit: u32) -> &str {
        self.text(self.rules[self.units[unit as usize].rule as usize].id)
    }

    pub fn units_of(&self, rule: usize) -> impl Iterator<Item = usize> {
        self.numbers[self.rules[rule].units.range()].iter().map(|&unit| unit as usize)
    }

    pub fn wordings_of(&self, rule: usize) -> impl DoubleEndedIterator<Item = &WordingRow> {
        self.rules[rule].wordings.range().map(|at| &self.wordings[at])
    }

    /// The indexes in a range, sorted by the names of their rows.
    pub fn sorted(&self, indexes: impl Iterator<Item = u32>, name: impl Fn(usize) -> Span) -> Vec<u32> {
        let mut indexes: Vec<u32> = indexes.collect();
        indexes.sort_by_key(|&at| &self.pool[name(at as usize).range()]);
        indexes
    }
}

/// The indexes of a sorted table, and after them those of the rows that it lacks.
pub(super) fn with_added(sorted: &Table<u32>, count: usize) -> impl Iterator<Item = u32> {
    let added: Range<u32> = sorted.len() as u32..count as u32;
    sorted.iter().copied().chain(added)
}
