//! The facts of each id, and the way from an id to them.

use std::hint::cold_path;

use super::enclosure::Enclosure;
use super::{IdKind, Type};
use crate::module::Definitions;
use crate::{Module, op};

/// The facts of one id.
#[derive(Clone, Copy, Debug)]
pub struct IdFacts {
    pub(super) opcode: u16,
    pub(super) kind: IdKind,
    pub(super) is_non_semantic: bool,
    pub(super) type_row: u32,
    pub(super) enclosure: Enclosure,
}

impl IdFacts {
    /// The opcode that defines it.
    #[inline]
    pub fn opcode(&self) -> u16 {
        self.opcode
    }

    #[inline]
    pub fn kind(&self) -> IdKind {
        self.kind
    }

    /// Whether it is a constant, a variable or another value, and so not a type, a label or a function.
    #[inline]
    pub fn is_object(&self) -> bool {
        matches!(self.kind, IdKind::Constant | IdKind::SpecConstant | IdKind::Variable | IdKind::Value)
    }

    #[inline]
    pub fn is_non_semantic(&self) -> bool {
        self.is_non_semantic
    }

    /// Whether it is outside all functions.
    #[inline]
    pub fn is_global(&self) -> bool {
        self.enclosure == Enclosure::OUTSIDE
    }

    /// Specialization constants count.
    #[inline]
    pub fn is_constant(&self) -> bool {
        matches!(self.kind, IdKind::Constant | IdKind::SpecConstant)
    }
}

/// The tables behind [`Facts::id`](super::Facts::id) and [`Facts::ty`](super::Facts::ty), by value.
///
/// Where ids are dense, no look-up makes a call.
#[derive(Clone, Copy)]
pub struct Ids<'f> {
    pub(super) definitions: Definitions<'f>,
    pub(super) rows: &'f [IdFacts],
    /// [`Ids::type_row`] of each id that is not sparse, which saves a step on the commonest look-up.
    pub(super) type_rows: &'f [u32],
    pub(super) types: &'f [Type],
}

impl<'f> Ids<'f> {
    /// Whether no id is past the bound, or far larger than the module.
    #[inline]
    pub fn are_dense(&self) -> bool {
        self.definitions.sparse.is_none()
    }

    /// An id's place in a table of one's own that has [`Ids::slot_count`] entries. An undefined id may have none.
    #[inline]
    pub fn slot(&self, id: u32) -> usize {
        if self.are_dense() { id as usize } else { self.definitions.index(id) }
    }

    pub fn slot_count(&self) -> usize {
        if self.are_dense() { self.definitions.dense.len() } else { self.rows.len() }
    }

    #[inline]
    pub fn definition_index(&self, id: u32) -> Option<usize> {
        self.definitions.get(id)
    }

    #[inline]
    pub fn get(&self, id: u32) -> Option<&'f IdFacts> {
        self.of_instruction(self.definitions.index(id))
    }

    #[inline]
    pub fn of_instruction(&self, index: usize) -> Option<&'f IdFacts> {
        self.rows.get(index)
    }

    /// 0 for the unknown type, and else one more than [`Facts::type_index`](super::Facts::type_index).
    #[inline]
    pub fn type_row(&self, id: u32) -> usize {
        let Some(&row) = self.type_rows.get(id as usize) else {
            cold_path();
            return self.definitions.sparse.map_or(0, |_| sparse_type_row(self.definitions, self.rows, id));
        };
        row as usize
    }

    #[inline]
    pub fn ty(&self, id: u32) -> &'f Type {
        let Some(ty) = self.types.get(self.type_row(id)) else {
            cold_path();
            return &Type::UNKNOWN;
        };
        ty
    }

    #[inline(always)]
    pub fn data_type(&self, variable: u32, module: &Module) -> Option<u32> {
        let index = self.definitions.index(variable);
        let row = self.of_instruction(index)?;
        match row.kind {
            IdKind::Variable if row.opcode != op::Variable => module.word_of(index, 4),
            _ => self.types.get(row.type_row as usize)?.pointee(),
        }
    }
}

#[cold]
fn sparse_type_row(definitions: Definitions, rows: &[IdFacts], id: u32) -> usize {
    rows.get(definitions.index(id)).map_or(0, |id| id.type_row as usize)
}
