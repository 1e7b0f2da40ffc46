//! The functions that the rule language has built in. Each is one row of a table.
//!
//! A row's English has `{0}` for its first argument. A condition's has `is` or `has` as its verb.

mod annotations;
mod declarations;
mod device;
mod entries;
mod instructions;
mod pipeline;
mod resources;
mod searches;
mod selection;
mod sets;
mod types;
mod usage;

pub(crate) use entries::{reads_only_kind, whole_list};
pub(crate) use searches::{LastWalk, Matches};
use spirule_spirv::facts::TypeFlags;
pub(crate) use usage::Usage;

use crate::evaluate::frame::{Frame, Value};

#[derive(Debug)]
pub(crate) struct Primitive {
    pub name: &'static str,
    /// `id`, `int`, `instruction`, `text`, `list`, or an operand kind.
    pub parameters: &'static [&'static str],
    /// One of those, `type`, `truth`, `version` or `opcode`. For a list, that of its items.
    pub result: &'static str,
    pub english: &'static str,
    pub body: Implementation,
}

/// A body runs only when all its arguments are known. Those that it does not take are 0.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Implementation {
    Value(fn(&Frame, [u32; 3]) -> Value),
    List(for<'a> fn(&Frame<'a>, u32) -> Option<&'a [u32]>),
    /// Whether the type of its argument is or holds a type with any of these flags.
    Contains(&'static [TypeFlags]),
    /// Its second argument is a list.
    Fold(fn(&Frame, u32, &[u32]) -> Value),
    /// Its first argument is text.
    Named(fn(&Frame, &str, u32) -> Value),
}

macro_rules! primitives {
    ($($name:ident($($parameter:ident),*) -> $result:ident, $english:literal, $form:ident($body:expr);)*) => {
        pub(super) const TABLE: &[super::Primitive] = &[$(super::Primitive {
            name: stringify!($name),
            parameters: &[$(stringify!($parameter)),*],
            result: stringify!($result),
            english: $english,
            body: super::Implementation::$form($body),
        }),*];
    };
}
use primitives;

/// The first few tables hold only look-ups.
const LOOK_UP_TABLES: u16 = 5;

/// The first two are about the selection and the module as a whole.
const MODULE_TABLES: u16 = 2;

const TABLES: &[&[Primitive]] = &[
    selection::TABLE,
    declarations::TABLE,
    types::TABLE,
    instructions::TABLE,
    annotations::TABLE,
    searches::TABLE,
    entries::TABLE,
    pipeline::TABLE,
    resources::TABLE,
    sets::TABLE,
    device::TABLE,
];

impl Primitive {
    pub fn gives_list(&self) -> bool {
        matches!(self.body, Implementation::List(_))
    }

    pub fn reads_profile(&self) -> bool {
        device::TABLE.iter().any(|primitive| primitive.name == self.name)
    }
}

pub(crate) fn all() -> impl Iterator<Item = &'static Primitive> {
    TABLES.iter().copied().flatten()
}

pub(crate) fn find(name: &str) -> Option<&'static Primitive> {
    all().find(|primitive| primitive.name == name)
}

/// The table in the high byte, and the row in the low.
pub(crate) fn index_of(primitive: &Primitive) -> u16 {
    let row = |table: &[Primitive]| table.iter().position(|known| known.name == primitive.name);
    TABLES.iter().zip(0..).find_map(|(table, at)| Some(at << 8 | row(table)? as u16)).unwrap_or_default()
}

/// Whether it takes so little time that it needs no guard.
pub(crate) fn is_look_up(index: u16) -> bool {
    index >> 8 < LOOK_UP_TABLES && matches!(at(index).body, Implementation::Value(_))
}

/// Whether its value may depend on the instruction being checked, beside its arguments.
pub(crate) fn reads_instruction(index: u16) -> bool {
    let is_of_module = index >> 8 < MODULE_TABLES;
    at(index).parameters.is_empty() && !is_of_module || at(index).name == "extended_number"
}

pub(crate) const fn at(index: u16) -> &'static Primitive {
    &TABLES[index as usize >> 8][index as usize & 0xff]
}

#[inline]
fn known(value: impl Into<i64>) -> Value {
    Some(value.into())
}

#[inline]
fn maybe(value: Option<impl TryInto<i64>>) -> Value {
    value?.try_into().ok()
}
