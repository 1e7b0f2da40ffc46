//! The table of known values.

use crate::Facts;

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
    /// By the slot of an id, where its value is in `values`. Most share the first, which is unknown.
    places: Vec<u32>,
    values: Vec<Value>,
    parts: Vec<Value>,
    /// Each load with a known value and the store that wrote it, in module order.
    pub stores: Vec<(u32, u32)>,
    /// For each block, whether a branch that can be taken leads to it.
    pub is_live: Vec<bool>,
}

impl Table {
    pub fn new(facts: &Facts, specialization: Specialization) -> Self {
        let (places, mut values) = (vec![0; facts.ids().slot_count()], Vec::with_capacity(64));
        values.push(Value::Unknown);
        let is_live = Vec::with_capacity(facts.blocks().len());
        Self { specialization, places, values, parts: Vec::new(), stores: Vec::new(), is_live }
    }

    #[inline]
    pub fn set(&mut self, facts: &Facts, id: u32, value: Value) {
        if let Some(place) = self.places.get_mut(facts.ids().slot(id)).filter(|_| value != Value::Unknown) {
            *place = self.values.len() as u32;
            self.values.push(value);
        }
    }

    #[inline]
    pub fn is_known(&self, facts: &Facts, id: u32) -> bool {
        self.places.get(facts.ids().slot(id)).is_some_and(|&place| place != 0)
    }

    #[inline]
    pub fn value(&self, facts: &Facts, id: u32) -> Value {
        self.places.get(facts.ids().slot(id)).map_or(Value::Unknown, |&place| self.values[place as usize])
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
