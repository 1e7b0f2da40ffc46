//! The capability and version cells in which the selected edition differs from the grammar.

use crate::rulebook::tables::CellRow;

#[derive(Default)]
pub(crate) struct PrintedCells {
    /// Sorted by kind, then value.
    rows: Vec<CellRow>,
    /// A bit for each row's hash, since most look-ups find nothing.
    filter: [u64; 32],
}

impl PrintedCells {
    pub fn new(rows: Vec<CellRow>) -> Self {
        let mut filter = [0; 32];
        rows.iter().map(|row| hash(row.kind, row.value)).for_each(|bit| filter[bit / 64] |= 1 << (bit % 64));
        Self { rows, filter }
    }

    #[inline]
    pub fn find(&self, kind: u32, value: u32) -> Option<&CellRow> {
        let bit = hash(kind, value);
        if self.filter[bit / 64] >> (bit % 64) & 1 == 0 { None } else { self.search(kind, value) }
    }

    #[cold]
    fn search(&self, kind: u32, value: u32) -> Option<&CellRow> {
        self.rows.get(self.rows.binary_search_by_key(&(kind, value), |row| (row.kind, row.value)).ok()?)
    }
}

#[inline]
fn hash(kind: u32, value: u32) -> usize {
    ((kind << 20 ^ value).wrapping_mul(0x9e37_79b9) >> 21) as usize
}
