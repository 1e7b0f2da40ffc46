//! The rows of a rulebook's tables. They hold offsets and no pointers, so built-in ones are used where they lie.

use std::ops::Range;

use spirule_catalog::EditionSet;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::Grade;
use crate::code::Argument;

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

    struct PreambleRow {
        digest: Span,
        /// The definitions and groups, as one rule file.
        vocabulary: Span,
    }

    struct DocumentRow {
        name: Span,
        origin: u32,
        editions: Span,
        /// The newest reviewed one, counted within the document.
        default_edition: u32,
        enables: Span,
        unchecked: Span,
    }

    struct EditionRow {
        name: Span,
        date: Span,
        url: Span,
        is_reviewed: u32,
        /// How many of its rules are new or reworded since this release.
        awaiting_review: u32,
    }

    struct RuleRow {
        id: Span,
        document: u32,
        wordings: Span,
        /// Their indexes, among the numbers.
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
        /// The rule in our own words, where they are written.
        says: Span,
        help: Span,
        /// `NONE`, `MISPRINTED` or `MISSING`.
        erratum: u32,
        is_reviewed: u32,
        /// Without a check, it binds the modules that have an instruction of the bucket with this key.
        bucket: u32,
    }

    /// A wording that has no check.
    struct UncheckedRow {
        rule: u32,
        wording: u32,
    }

    /// A block's statements, bound to one rule in some editions.
    struct UnitRow {
        rule: u32,
        document: u32,
        editions: Editions,
        /// Those of its editions that reword the sentence, so that it only warns.
        lapsed: Editions,
        source: Span,
        /// What it checks in our own words, where they are written.
        says: Span,
        /// Stands in for a missing `on`.
        implied_trigger: Span,
        /// For an amendment, the ids that it amends; its statements run on their checks.
        amends: Span,
        is_derived: u32,
        is_reviewed: u32,
        /// No extension relaxes its native clauses.
        is_firm: u32,
        /// The `Grade` that none of its clauses exceeds.
        loudest: u32,
    }

    /// A block that the next layer needs too: it amends checks, is a ruleset, or its header has a pattern.
    struct BlockRow {
        header: Span,
        source: Span,
        /// For an amendment by a sentence, the unit that says where it applies; else `NONE`.
        unit: u32,
    }

    /// A rule that an unreviewed extension may relax, in a way that was not understood. Sorted by rule.
    struct DoubtRow {
        rule: u32,
        document: u32,
        editions: Editions,
    }

    /// Sorted by key.
    struct BucketRow {
        key: u32,
        checks: Span,
    }

    /// The checks of a bucket that the sieve was made without, as the bits of its answer. Sorted by key.
    struct UnsievedRow {
        key: u32,
        bits: [u32; 2],
    }

    /// One check at one site.
    struct CheckRow {
        unit: u32,
        /// Which of the unit's checks, and which of that one's sites in this bucket.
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
        /// It applies where this unit does, or with `NONE`, everywhere.
        unit: u32,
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
        /// The version, extension, feature or property.
        by: Span,
        /// The bit that a property must have.
        value: Span,
        /// Versions and extensions with commas between, of which one must be there.
        requires: Span,
    }
}

pub(crate) const NONE: u32 = u32::MAX;
pub(crate) const GUARD: u32 = 0xff;
pub(crate) const ALLOW: u32 = 0xff;
pub(crate) const TOLERATE: u32 = 0xfe;

/// An erratum corrects a sentence, or stands for one that an edition lost.
pub(crate) const MISPRINTED: u32 = 0;
pub(crate) const MISSING: u32 = 1;

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl StepRow {
    pub fn is_hazard(&self) -> bool {
        Grade::ALL.get(self.grade as usize).is_some_and(|grade| grade.is_hazard())
    }
}

impl CheckRow {
    /// What stands for it in a sieve's answer. Checks may share one.
    #[inline]
    pub fn bit(&self) -> u64 {
        1 << (self.unit % 64)
    }

    /// Tells one of its clauses from the others of its unit.
    pub fn number_of(&self, step: &StepRow) -> u32 {
        self.ordinal << 8 | step.clause
    }
}

/// The same for a native clause, by its English.
pub(crate) fn native_number(english: Span) -> u32 {
    1 << 31 | english.start
}

impl Editions {
    #[inline]
    pub fn set(self) -> EditionSet {
        EditionSet(zerocopy::transmute!(self.halves))
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.set().0 & other.set().0 != 0
    }

    pub fn add(&mut self, other: Self) {
        *self = EditionSet(self.set().0 | other.set().0).into();
    }
}

impl From<EditionSet> for Editions {
    fn from(set: EditionSet) -> Self {
        Self { halves: zerocopy::transmute!(set.0) }
    }
}

/// Starts the remark of a rule that another one covers, whose id and a full stop follow.
pub(crate) const COVERED: &str = "Reported as ";
