//! Reads the known values. The module is folded for the first one that its own instruction does not settle.

use std::cell::OnceCell;

use super::folder::{fold_declarations, fold_module, literal};
use super::scalars::sign_extended;
use super::values::{Specialization, Table, Value};
use crate::operands::*;
use crate::{Facts, TypeFlags as Flags, op, storage_class};

/// How much is folded, and how.
#[derive(Clone, Copy)]
pub(super) enum Folding {
    AtDefaults,
    WithoutDefaults,
    /// Only what stands before the functions, which is all that types and modes can name.
    Declarations,
}

/// A table for each [`Folding`].
#[derive(Default)]
pub(in crate::analyses) struct Folded([OnceCell<Table>; 3]);

/// The known values of a module. A scalar has the same value for any `component`.
#[derive(Clone, Copy)]
pub struct Constants<'a> {
    facts: &'a Facts<'a>,
    table: &'a OnceCell<Table>,
    pub(super) folding: Folding,
}

impl<'a> Constants<'a> {
    #[inline]
    pub(super) fn new(facts: &'a Facts<'a>, folded: &'a Folded, folding: Folding) -> Self {
        Self { facts, table: &folded.0[folding as usize], folding }
    }

    pub(super) fn table(self) -> &'a Table {
        self.table.get_or_init(|| match self.folding {
            Folding::AtDefaults => fold_module(self.facts, Specialization::Default),
            Folding::WithoutDefaults => fold_module(self.facts, Specialization::Unknown),
            Folding::Declarations => fold_declarations(self.facts),
        })
    }

    #[inline]
    fn value(&self, id: u32) -> Value {
        match self.table.get() {
            Some(table) => table.value(self.facts, id),
            None => self.value_before_folding(id),
        }
    }

    fn value_before_folding(&self, id: u32) -> Value {
        let Some(definition) = self.facts.definition(id) else { return Value::Unknown };
        let class = |pointer| self.facts.ty(definition.word(pointer)).storage_class();
        match definition.opcode() {
            op::Constant => literal(self.facts, definition).unwrap_or_default(),
            op::Load if class(OpLoad::Pointer) != Some(storage_class::Function) => Value::Unknown,
            op::Variable | op::FunctionParameter | op::FunctionCall => Value::Unknown,
            _ => self.table().value(self.facts, id),
        }
    }

    /// Whether anything is known of the value.
    #[inline]
    pub fn is_known(self, id: u32) -> bool {
        self.value(id) != Value::Unknown
    }

    fn bits(&self, id: u32, component: usize, kind: Flags) -> Option<u64> {
        let bits = match self.value(id) {
            Value::Unknown => return None,
            Value::Scalar(bits) => bits,
            other => self.table().component(other, component)?,
        };
        let ty = self.facts.ty(id);
        (ty.is(kind) && ty.is(Flags::SCALAR_OR_VECTOR)).then_some(bits)
    }

    /// Of an integer or a truth.
    #[inline]
    pub fn unsigned(self, id: u32, component: usize) -> Option<u64> {
        self.facts
            .constant_word(id)
            .map(u64::from)
            .or_else(|| self.bits(id, component, Flags::INT | Flags::BOOL))
    }

    #[inline]
    pub fn signed(self, id: u32, component: usize) -> Option<i64> {
        let other =
            || self.bits(id, component, Flags::INT).map(|bits| sign_extended(self.facts.ty(id), bits));
        self.facts.constant_word(id).map(|word| word.cast_signed().into()).or_else(other)
    }

    pub fn float(self, id: u32, component: usize) -> Option<f64> {
        self.bits(id, component, Flags::FLOAT).map(f64::from_bits)
    }

    /// Whether it comes from `OpConstantNull`. So does an access chain into a null pointer.
    #[inline]
    pub fn is_null(self, id: u32) -> bool {
        self.facts.may_be_null(id) && self.value(id) == Value::Null
    }

    /// The length of an array, or the number of components or columns.
    #[inline]
    pub fn count(self, ty: u32) -> Option<u64> {
        let length = || self.facts.type_definition(ty)?.words().last().copied();
        let ty = self.facts.ty(ty);
        ty.count().or_else(|| {
            self.unsigned(length().filter(|_| ty.is(Flags::ARRAY | Flags::COOPERATIVE_VECTOR))?, 0)
        })
    }

    /// For a load with a known value, the store or the variable that gave it.
    pub fn store_of(self, id: u32) -> Option<usize> {
        let (load, stores) = (self.facts.module().definition_index(id)?, &self.table().stores);
        Some(stores[stores.binary_search_by_key(&(load as u32), |(load, _)| *load).ok()?].1 as usize)
    }
}
