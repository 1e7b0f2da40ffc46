//! The index of the instruction that defines each id.

use std::collections::BTreeMap;
use std::hint::cold_path;

use crate::grammar::tables::NONE;

/// How far ids may exceed the number of words and still size a table. Remapping tools hash them up to about 25,000.
const DENSE_ALLOWANCE: usize = 1 << 15;

pub(super) struct DefinitionTable {
    dense: Vec<u32>,
    sparse: BTreeMap<u32, u32>,
}

impl DefinitionTable {
    pub fn new(bound: u32, word_count: usize) -> Self {
        Self {
            dense: vec![NONE; (bound as usize).min(word_count + DENSE_ALLOWANCE)],
            sparse: BTreeMap::new(),
        }
    }

    /// The first definition stands.
    #[inline]
    pub fn insert(&mut self, id: u32, index: u32) {
        let entry = match self.dense.get_mut(id as usize) {
            Some(entry) => entry,
            None => sparse_entry(&mut self.sparse, id),
        };
        *entry = index.min(*entry);
    }

    #[inline]
    pub fn view(&self) -> Definitions<'_> {
        Definitions { dense: &self.dense, sparse: Some(&self.sparse).filter(|sparse| !sparse.is_empty()) }
    }
}

/// A [`DefinitionTable`] that a loop can keep in registers.
#[derive(Clone, Copy)]
pub(crate) struct Definitions<'m> {
    pub dense: &'m [u32],
    pub sparse: Option<&'m BTreeMap<u32, u32>>,
}

impl Definitions<'_> {
    #[inline]
    pub fn get(self, id: u32) -> Option<usize> {
        Some(self.index(id)).filter(|&index| index != NONE as usize)
    }

    /// Past the end of any table if nothing defines it, so that one comparison tells.
    #[inline]
    pub fn index(self, id: u32) -> usize {
        match self.dense.get(id as usize) {
            Some(&index) => index as usize,
            None => {
                cold_path();
                self.sparse.map_or(NONE, |sparse| sparse_index(sparse, id)) as usize
            }
        }
    }
}

#[cold]
fn sparse_index(sparse: &BTreeMap<u32, u32>, id: u32) -> u32 {
    *sparse.get(&id).unwrap_or(&NONE)
}

#[cold]
fn sparse_entry(sparse: &mut BTreeMap<u32, u32>, id: u32) -> &mut u32 {
    sparse.entry(id).or_insert(NONE)
}
