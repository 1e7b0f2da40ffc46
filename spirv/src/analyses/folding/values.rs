//! The table of known values, and how it is read.

use super::scalars::sign_extended;
use crate::{Facts, Instruction, TypeFlags as Flags};

/// A longer vector is not folded, and no longer composite is edited, so that each instruction takes constant time.
pub(super) const MOST_PARTS: usize = 16;

/// What a specialization constant is taken to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Specialization {
    Default,
    Unknown,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Value {
    #[default]
    Unknown,
    /// What `OpConstantNull` gives: every part of it is zero.
    Null,
    /// An integer, a truth or an address. A float of any width has the bits of an `f64` here.
    Scalar(u64),
    /// Its parts are a run of [`Table::parts`]. Some of them may be unknown.
    Composite { start: u32, count: u32 },
}

pub(super) struct Table {
    pub specialization: Specialization,
    /// For each instruction, where its value is in `values`. Most share the first, which is unknown.
    places: Vec<u32>,
    values: Vec<Value>,
    parts: Vec<Value>,
    /// Each load with a known value and the store that wrote it, in module order.
    pub stores: Vec<(usize, usize)>,
    /// For each block, whether a branch that can be taken leads to it.
    pub is_live: Vec<bool>,
}

impl Table {
    pub fn new(instruction_count: usize, specialization: Specialization) -> Self {
        let (places, values) = (vec![0; instruction_count], vec![Value::Unknown]);
        Self { specialization, places, values, parts: Vec::new(), stores: Vec::new(), is_live: Vec::new() }
    }

    #[inline]
    pub fn set(&mut self, instruction: Instruction, value: Value) {
        if value != Value::Unknown {
            self.places[instruction.index()] = self.values.len() as u32;
            self.values.push(value);
        }
    }

    #[inline]
    pub fn value(&self, facts: &Facts, id: u32) -> Value {
        let place = facts.module().definition_index(id).and_then(|index| self.places.get(index));
        place.map_or(Value::Unknown, |&place| self.values[place as usize])
    }

    pub fn composite(&mut self, parts: &[Value]) -> Value {
        if parts.iter().all(|part| *part == Value::Unknown) {
            return Value::Unknown;
        }
        let start = self.parts.len() as u32;
        self.parts.extend(parts);
        Value::Composite { start, count: parts.len() as u32 }
    }

    pub fn part(&self, whole: Value, index: usize) -> Value {
        match whole {
            Value::Composite { start, count } if index < count as usize => self.parts[start as usize + index],
            Value::Null => Value::Null,
            _ => Value::Unknown,
        }
    }

    /// One component of a vector. A scalar stands for all of them.
    #[inline]
    pub fn component(&self, value: Value, component: usize) -> Option<u64> {
        match if let Value::Composite { .. } = value { self.part(value, component) } else { value } {
            Value::Scalar(bits) => Some(bits),
            Value::Null => Some(0),
            _ => None,
        }
    }
}

/// The known values of a module. A scalar has the same value for any `component`.
#[derive(Clone, Copy)]
pub struct Constants<'a> {
    pub(super) facts: &'a Facts<'a>,
    pub(super) table: &'a Table,
}

impl Constants<'_> {
    /// Whether anything is known of the value.
    #[inline]
    pub fn is_known(self, id: u32) -> bool {
        self.table.value(self.facts, id) != Value::Unknown
    }

    #[inline]
    fn bits(self, id: u32, component: usize, kind: Flags) -> Option<u64> {
        let (bits, ty) =
            (self.table.component(self.table.value(self.facts, id), component)?, self.facts.ty(id));
        (ty.is(kind) && ty.is(Flags::SCALAR | Flags::VECTOR)).then_some(bits)
    }

    /// Of an integer or a truth.
    #[inline]
    pub fn unsigned(self, id: u32, component: usize) -> Option<u64> {
        self.bits(id, component, Flags::INT | Flags::BOOL)
    }

    #[inline]
    pub fn signed(self, id: u32, component: usize) -> Option<i64> {
        Some(sign_extended(self.facts.ty(id), self.bits(id, component, Flags::INT)?))
    }

    pub fn float(self, id: u32, component: usize) -> Option<f64> {
        self.bits(id, component, Flags::FLOAT).map(f64::from_bits)
    }

    /// Whether it comes from `OpConstantNull`. So does an access chain into a null pointer.
    #[inline]
    pub fn is_null(self, id: u32) -> bool {
        self.table.value(self.facts, id) == Value::Null
    }

    /// The length of an array, or the number of components or columns.
    pub fn count(self, ty: u32) -> Option<u64> {
        let length = || self.facts.type_definition(ty)?.words().last().copied();
        let ty = self.facts.ty(ty);
        ty.count().or_else(|| {
            self.unsigned(length().filter(|_| ty.is(Flags::ARRAY | Flags::COOPERATIVE_VECTOR))?, 0)
        })
    }

    /// For a load with a known value, the store or the variable that gave it.
    pub fn store_of(self, id: u32) -> Option<usize> {
        let (load, stores) = (self.facts.module().definition_index(id)?, &self.table.stores);
        Some(stores[stores.binary_search_by_key(&load, |(load, _)| *load).ok()?].1)
    }
}
