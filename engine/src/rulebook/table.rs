//! One table of a rulebook: the built-in rows where they lie, and what the layers above them add and change.

use std::ops::{Index, Range};

use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::rows::Span;

pub(crate) trait Row: Copy + PartialEq + FromBytes + IntoBytes + Immutable + 'static {}
impl<T: Copy + PartialEq + FromBytes + IntoBytes + Immutable + 'static> Row for T {}

/// A row keeps its index in every layer, so the sieve and the other tables stay right.
#[derive(Clone)]
pub(crate) struct Table<T: Row> {
    built_in: &'static [T],
    added: Vec<T>,
    /// The indexes of the built-in rows that are changed, sorted, and those rows as they are now.
    changed: Vec<u32>,
    changes: Vec<T>,
}

impl<T: Row> Default for Table<T> {
    fn default() -> Self {
        Self { built_in: &[], added: Vec::new(), changed: Vec::new(), changes: Vec::new() }
    }
}

impl<T: Row> Table<T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.built_in.len() + self.added.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        (0..self.len()).map(|at| &self[at])
    }

    /// All of a table that is only ever [replaced](Self::replace), such as a sorted one.
    #[inline]
    pub fn whole(&self) -> &[T] {
        &self[0..self.len()]
    }

    pub fn push(&mut self, row: T) -> usize {
        self.added.push(row);
        self.len() - 1
    }

    pub fn append(&mut self, rows: impl IntoIterator<Item = T>) -> Span {
        let start = self.len();
        self.added.extend(rows);
        Span::new(start, self.len())
    }

    /// Appends the rows, unless `known` holds just those.
    pub fn share(&mut self, known: Span, rows: &[T]) -> Span {
        if self[known.range()] == *rows { known } else { self.append(rows.iter().copied()) }
    }

    pub fn replace(&mut self, rows: Vec<T>) {
        if !self.iter().eq(&rows) {
            *self = Self { added: rows, ..Self::default() };
        }
    }

    pub fn change(&mut self, at: usize, edit: impl FnOnce(&mut T)) {
        let mut row = self[at];
        edit(&mut row);
        match (at.checked_sub(self.built_in.len()), self.changed.binary_search(&(at as u32))) {
            (Some(added), _) => self.added[added] = row,
            (None, Ok(place)) => self.changes[place] = row,
            (None, Err(_)) if row == self.built_in[at] => {}
            (None, Err(place)) => {
                self.changed.insert(place, at as u32);
                self.changes.insert(place, row);
            }
        }
    }

    /// Writes all but the built-in rows.
    pub fn pack(&self, out: &mut Vec<u8>) {
        let counts = [self.built_in.len(), self.added.len(), self.changed.len()].map(|count| count as u32);
        for part in
            [counts.as_bytes(), self.added.as_bytes(), self.changed.as_bytes(), self.changes.as_bytes()]
        {
            out.extend_from_slice(part);
        }
    }

    /// Takes a packed table that had no built-in rows as the built-in one.
    pub fn built_in(bytes: &mut &'static [u8]) -> Option<Self> {
        let ([0, count, 0], rest) = <[u32; 3]>::read_from_prefix(bytes).ok()? else { return None };
        let (built_in, rest) = <[T]>::ref_from_prefix_with_elems(rest, count as usize).ok()?;
        *bytes = rest;
        Some(Self { built_in, ..Self::default() })
    }

    /// Lays a table that was packed over these built-in rows over them again.
    pub fn overlaid(&self, bytes: &mut &[u8]) -> Option<Self> {
        let [kept, added, changed] = take::<u32>(bytes, 3)?[..] else { return None };
        Some(Self {
            built_in: self.built_in.get(..kept as usize)?,
            added: take(bytes, added)?,
            changed: take(bytes, changed)?,
            changes: take(bytes, changed)?,
        })
    }
}

/// Copies the next rows out of bytes that need not be aligned.
fn take<T: Row>(bytes: &mut &[u8], count: u32) -> Option<Vec<T>> {
    let taken = bytes.split_off(..size_of::<T>().checked_mul(count as usize)?)?;
    let mut rows = vec![T::new_zeroed(); count as usize];
    rows.as_mut_bytes().copy_from_slice(taken);
    Some(rows)
}

impl<T: Row> Index<usize> for Table<T> {
    type Output = T;

    #[inline]
    fn index(&self, at: usize) -> &T {
        match self.built_in.get(at) {
            Some(row) if self.changed.is_empty() => row,
            Some(row) => self.changed.binary_search(&(at as u32)).map_or(row, |place| &self.changes[place]),
            None => &self.added[at - self.built_in.len()],
        }
    }
}

/// Rows that were appended together, in a table whose rows are never changed.
impl<T: Row> Index<Range<usize>> for Table<T> {
    type Output = [T];

    #[inline]
    fn index(&self, range: Range<usize>) -> &[T] {
        assert!(self.changed.is_empty());
        let below = self.built_in.len();
        self.built_in
            .get(range.clone())
            .unwrap_or_else(|| &self.added[range.start - below..range.end - below])
    }
}
