//! The capability and version cells in which the selected edition differs from the grammar.

use spirule_spirv::Version;
use spirule_spirv::grammar::{Enumerant, InstructionSpec};

use super::Context;

/// What a module needs in order to use an instruction or an enumerant, in the selected edition.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Cells<'a> {
    /// Any one enables it.
    pub capabilities: &'a [u32],
    /// `None` where it is in no version.
    pub since: Option<Version>,
    pub until: Option<Version>,
}

/// Stands for the kind of an instruction's cells.
pub(crate) const INSTRUCTION_CELLS: u32 = u32::MAX;

pub(crate) struct PrintedRow {
    /// A `KindId`, or [`INSTRUCTION_CELLS`].
    pub kind: u32,
    pub value: u32,
    pub capabilities: Vec<u32>,
    pub since: Option<Version>,
    pub until: Option<Version>,
}

#[derive(Default)]
pub(crate) struct PrintedCells {
    /// Sorted by kind, then value.
    rows: Vec<PrintedRow>,
    /// A bit for each row's hash, since most look-ups find nothing.
    filter: [u64; 32],
}

impl PrintedCells {
    pub fn new(rows: Vec<PrintedRow>) -> Self {
        let mut filter = [0; 32];
        rows.iter().map(|row| hash(row.kind, row.value)).for_each(|bit| filter[bit / 64] |= 1 << (bit % 64));
        Self { rows, filter }
    }

    #[inline]
    fn find(&self, kind: u32, value: u32) -> Option<&PrintedRow> {
        let bit = hash(kind, value);
        if self.filter[bit / 64] >> (bit % 64) & 1 == 0 { None } else { self.search(kind, value) }
    }

    #[cold]
    fn search(&self, kind: u32, value: u32) -> Option<&PrintedRow> {
        self.rows.get(self.rows.binary_search_by_key(&(kind, value), |row| (row.kind, row.value)).ok()?)
    }
}

#[inline]
fn hash(kind: u32, value: u32) -> usize {
    ((kind << 20 ^ value).wrapping_mul(0x9e37_79b9) >> 21) as usize
}

impl<'a> Context<'a> {
    #[inline(always)]
    pub fn cells_of_instruction<'s>(&'s self, spec: InstructionSpec<'s>) -> Cells<'s> {
        let grammar =
            Cells { capabilities: spec.capabilities(), since: spec.version(), until: spec.last_version() };
        self.printed_cells(INSTRUCTION_CELLS, spec.number()).unwrap_or(grammar)
    }

    #[inline(always)]
    pub fn cells_of_enumerant<'s>(&'s self, enumerant: Enumerant<'s>) -> Cells<'s> {
        let (capabilities, since, until) =
            (enumerant.capabilities(), enumerant.version(), enumerant.last_version());
        self.printed_cells(enumerant.kind().id().0.into(), enumerant.value()).unwrap_or(Cells {
            capabilities,
            since,
            until,
        })
    }

    #[inline(always)]
    fn printed_cells(&self, kind: u32, value: u32) -> Option<Cells<'a>> {
        let row = self.printed.cells.find(kind, value)?;
        Some(Cells { capabilities: &row.capabilities, since: row.since, until: row.until })
    }
}
