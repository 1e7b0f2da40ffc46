//! The functions that the rule language has built in. Each is one row of a table: its signature, and then its
//! implementation.

mod annotations;
mod constants;
mod declarations;
mod device;
mod entries;
mod flow;
mod implementation;
mod instructions;
mod pipeline;
mod searches;
mod selection;
mod sets;
mod signature;
mod types;

pub(crate) use implementation::Implementation;
pub(crate) use signature::Signature;

use crate::frame::{Frame, Value};

type Row = (Signature, Implementation);

macro_rules! primitives {
    ($($name:ident($($parameter:ident),*) -> $result:ident, $english:literal $(| $item:literal)?, $form:ident($code:expr);)*) => {
        pub(super) const TABLE: &[super::Row] = &[$((
            super::Signature {
                name: stringify!($name),
                parameters: &[$(stringify!($parameter)),*],
                result: stringify!($result),
                english: $english,
                item: [$($item)?].first().copied(),
            },
            super::Implementation::$form($code),
        )),*];
    };
}
use primitives;

/// The first few tables hold only look-ups.
const LOOK_UP_TABLES: u16 = 5;

/// The first two are about the selection and the module as a whole.
const MODULE_TABLES: u16 = 2;

const TABLES: &[&[Row]] = &[
    selection::TABLE,
    declarations::TABLE,
    types::TABLE,
    instructions::TABLE,
    annotations::TABLE,
    searches::TABLE,
    entries::TABLE,
    pipeline::TABLE,
    constants::TABLE,
    sets::TABLE,
    flow::TABLE,
    device::TABLE,
];

/// A primitive by its number: the table in the high byte, and the row in the low.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Primitive(pub u16);

impl Primitive {
    pub fn all() -> impl Iterator<Item = Self> {
        TABLES
            .iter()
            .zip(0..)
            .flat_map(|(table, at)| (0..table.len() as u16).map(move |row| Self(at << 8 | row)))
    }

    pub fn named(name: &str) -> Option<Self> {
        let in_table = |(table, at): (&&[Row], u16)| {
            Some(at << 8 | table.iter().position(|row| row.0.name == name)? as u16)
        };
        TABLES.iter().zip(0..).find_map(in_table).map(Self)
    }

    const fn row(self) -> &'static Row {
        &TABLES[self.0 as usize >> 8][self.0 as usize & 0xff]
    }

    pub fn signature(self) -> &'static Signature {
        &self.row().0
    }

    pub const fn implementation(self) -> Implementation {
        self.row().1
    }

    pub fn name(self) -> &'static str {
        self.signature().name
    }

    pub fn gives_list(self) -> bool {
        matches!(self.implementation(), Implementation::List(_))
    }

    pub fn reads_profile(self) -> bool {
        device::TABLE.iter().any(|(signature, _)| signature.name == self.name())
    }

    /// Other instructions that show why it holds for these arguments, each by its index and with what to say of it.
    pub fn notes(self, frame: &Frame, arguments: [u32; 3]) -> Vec<(usize, String)> {
        flow::notes(self.name(), frame, arguments).unwrap_or_default()
    }

    /// Whether it takes so little time that it needs no guard.
    pub fn is_look_up(self) -> bool {
        self.0 >> 8 < LOOK_UP_TABLES
            && matches!(self.implementation(), Implementation::Value(_) | Implementation::OfType(_))
    }

    /// Whether it is about the selection, or the module as a whole.
    pub fn is_about_module(self) -> bool {
        self.0 >> 8 < MODULE_TABLES
    }

    /// Whether its value may depend on the instruction being checked, beside its arguments.
    pub fn reads_instruction(self) -> bool {
        self.signature().parameters.is_empty() && !self.is_about_module() || self.name() == "extended_number"
    }

    /// Whether it gives the same for all entry points of a kind, as its first argument.
    pub fn reads_only_kind(self) -> bool {
        matches!(self.name(), "model" | "has_mode")
    }

    /// The twin that names all the entry points, where this one names one of each kind.
    pub fn whole_list(self) -> Self {
        Self::all().find(|twin| twin.name().strip_prefix("all_") == Some(self.name())).unwrap_or(self)
    }
}

#[inline]
fn known(value: impl Into<i64>) -> Value {
    Some(value.into())
}

#[inline]
fn maybe(value: Option<impl TryInto<i64>>) -> Value {
    value?.try_into().ok()
}
