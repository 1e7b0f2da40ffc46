//! Many instructions may quantify over one long list, such as the members of a structure. Where the answer depends
//! on the list alone, it is worked out once.

use crate::code::{Argument, operation, tag};
use crate::frame::{Frame, Value};
use crate::primitives::{Implementation, Primitive};
use crate::rulebook::tables::Tables;

/// A shorter list is quicker to go through again.
pub(crate) const LONG: usize = 32;

/// `question` tells this quantifier from all others. The list lives as long as the module's facts do.
#[cold]
pub(crate) fn remembered(
    frame: &Frame,
    question: [usize; 2],
    items: &[u32],
    answer: impl FnOnce() -> Value,
) -> Value {
    frame.analyses().remembered(
        "quantifier",
        [question[0], question[1], items.as_ptr().addr(), items.len()],
        answer,
    )
}

/// Whether a quantifier's body reads nothing of the instruction being checked, and no variable before `slot`.
pub(crate) fn reads_only_item(tables: &Tables, body: Argument, slot: u32) -> bool {
    let Some(node) = tables.node(body) else {
        return match body.tag() {
            tag::VARIABLE => body.number() >= slot,
            other => !matches!(other, tag::WORD | tag::TYPE_OF_WORD),
        };
    };
    let all = |parts: &[Argument]| parts.iter().all(|&part| reads_only_item(tables, part, slot));
    match node.operation {
        operation::WIDE_CONSTANT => true,
        operation::OPERAND => false,
        operation::NOT
        | operation::KNOWN
        | operation::HAS_ANY
        | operation::HAS_ALL
        | operation::ONE_OF
        | operation::SHAPE
        | operation::CONTENTS
        | operation::FIELD
        | operation::LENGTH => all(&[node.a]),
        operation::AND | operation::OR | operation::BINARY | operation::INDEX => all(&[node.a, node.b]),
        // An argument of a definition may quantify over an earlier slot than the definition's own.
        operation::QUANTIFIED => node.c.0 >= slot && all(&[node.a, node.b]),
        operation::IF => all(&[node.a, node.b, node.c]),
        _ => match Primitive(node.variant).implementation() {
            _ if Primitive(node.variant).reads_instruction() => false,
            Implementation::Named(_) => all(&[node.c]),
            Implementation::Value(_) => all(&[node.a, node.b, node.c]),
            Implementation::Fold(_) => all(&[node.a, node.b]),
            Implementation::OfType(_) | Implementation::List(_) | Implementation::Contains(_) => {
                all(&[node.a])
            }
        },
    }
}
