//! What a tree works out once and keeps in a variable. The Rust compiler cannot, since it must assume that any call
//! changes the module's tables.

use crate::code::{Argument, operation, tag};
use crate::primitives::{Implementation, Primitive};
use crate::rulebook::tables::Tables;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lookup {
    /// The type of an id.
    Type(Argument),
    Value(Argument),
    List(Argument),
}

impl Lookup {
    /// An id has the same type as its type does.
    pub fn type_of(id: Argument) -> Self {
        Self::Type(if id.tag() == tag::TYPE_OF_WORD { Argument::new(tag::WORD, id.number()) } else { id })
    }

    /// The same in every bucket, so that equal trees have equal text. No name starts another.
    pub fn name(self) -> String {
        match self {
            Self::Type(id) => format!("t{:x}_", id.0),
            Self::Value(value) => format!("x{:x}_", value.0),
            Self::List(list) => format!("l{:x}_", list.0),
        }
    }

    pub fn rust_type(self) -> &'static str {
        match self {
            Self::Type(_) => "&'a Type",
            Self::Value(_) => "Value",
            Self::List(_) => "List<'a>",
        }
    }
}

/// Adds the look-ups that are made whenever this value is worked out, each after those that it needs.
pub(super) fn of_value(tables: &Tables, value: Argument, lookups: &mut Vec<Lookup>) {
    let Some(node) = tables.node(value) else {
        return lookups.extend((value.tag() == tag::TYPE_OF_WORD).then(|| Lookup::type_of(value)));
    };
    let implementation = || Primitive(node.variant).implementation();
    match node.operation {
        operation::WIDE_CONSTANT | operation::CALL_WITH_TEXT => {}
        operation::FIELD | operation::OPERAND => of_list(tables, value, lookups),
        operation::LENGTH | operation::INDEX | operation::QUANTIFIED => of_list(tables, node.a, lookups),
        operation::SHAPE | operation::CONTENTS => of_type(tables, node.a, lookups),
        operation::CALL if Primitive(node.variant).is_about_module() => {}
        operation::CALL if matches!(implementation(), Implementation::OfType(_)) => {
            of_type(tables, node.a, lookups)
        }
        operation::CALL | operation::IF => {
            of_value(tables, node.a, lookups);
            lookups.push(Lookup::Value(value));
        }
        operation::BINARY => {
            of_value(tables, node.a, lookups);
            // The second operand is skipped where the first is unknown, which may save a search.
            if is_quick(tables, node.b) {
                of_value(tables, node.b, lookups);
            }
        }
        _ => of_value(tables, node.a, lookups),
    }
}

fn of_type(tables: &Tables, id: Argument, lookups: &mut Vec<Lookup>) {
    of_value(tables, id, lookups);
    lookups.push(Lookup::type_of(id));
}

fn of_list(tables: &Tables, list: Argument, lookups: &mut Vec<Lookup>) {
    if let Some(node) = tables.node(list) {
        of_value(tables, node.a, lookups);
        lookups.push(Lookup::List(list));
    }
}

/// Whether a value takes so little time that it needs no guard.
pub(super) fn is_quick(tables: &Tables, value: Argument) -> bool {
    let Some(node) = tables.node(value) else { return true };
    let arguments = match node.operation {
        operation::CALL if Primitive(node.variant).is_look_up() => 3,
        operation::CALL | operation::CALL_WITH_TEXT | operation::QUANTIFIED | operation::OPERAND => {
            return false;
        }
        operation::IF => 3,
        operation::AND | operation::OR | operation::BINARY | operation::INDEX => 2,
        _ => 1,
    };
    [node.a, node.b, node.c][..arguments].iter().all(|&argument| is_quick(tables, argument))
}
