//! What the Rust text of [`Rulebook::to_sieve`](crate::Rulebook::to_sieve) is made of.

pub use spirule_spirv::Type;

use super::long_lists::{self, LONG};
use crate::code::access;
pub use crate::code::{Screen, Sieve, suspect_all};
pub use crate::frame::{Frame, Value, contents, id_of, item, shape, word};
pub use crate::language::syntax::Operator;
use crate::limits;
use crate::primitives::{Implementation, Primitive};

/// The quantifiers' items and positions.
pub type Variables = [u32; limits::VARIABLES];

pub type List<'a> = Option<&'a [u32]>;

// With the primitive as a constant, its body is inlined.

#[inline(always)]
pub fn call<const PRIMITIVE: u16>(frame: &Frame, arguments: [u32; 3]) -> Value {
    let Implementation::Value(body) = (const { Primitive(PRIMITIVE).implementation() }) else { return None };
    body(frame, arguments)
}

#[inline(always)]
pub fn call_on_type<const PRIMITIVE: u16>(ty: &Type) -> Value {
    let Implementation::OfType(body) = (const { Primitive(PRIMITIVE).implementation() }) else { return None };
    body(ty)
}

#[inline(always)]
pub fn call_list<'a, const PRIMITIVE: u16>(frame: &Frame<'a>, argument: u32) -> List<'a> {
    let Implementation::List(body) = (const { Primitive(PRIMITIVE).implementation() }) else { return None };
    body(frame, argument)
}

#[inline(always)]
pub fn call_fold<const PRIMITIVE: u16>(frame: &Frame, first: u32, list: &[u32]) -> Value {
    let Implementation::Fold(body) = (const { Primitive(PRIMITIVE).implementation() }) else { return None };
    body(frame, first, list)
}

#[inline(always)]
pub fn call_named<const PRIMITIVE: u16>(frame: &Frame, text: &str, second: u32) -> Value {
    let Implementation::Named(body) = (const { Primitive(PRIMITIVE).implementation() }) else { return None };
    body(frame, text, second)
}

#[inline(always)]
pub fn operand<'a>(frame: &Frame<'a>, variant: u16, number: u32) -> List<'a> {
    frame.operand(access::decode(variant, number))
}

#[inline(always)]
pub fn field<'a>(frame: &Frame<'a>, holder: i64, bucket: u32, variant: u16, number: u32) -> List<'a> {
    frame.field(holder, bucket, access::decode(variant, number))
}

#[inline(always)]
pub fn is(value: Value, truth: i64) -> bool {
    matches!(value, Some(value) if value == truth)
}

/// A module with sparse ids is left to the interpreter, so the sieve has no code to look those up.
#[inline(always)]
pub fn is_dense(frame: &Frame) -> bool {
    frame.ids.are_dense()
}

#[inline]
pub fn has_profile(frame: &Frame) -> bool {
    frame.context.profile.is_some()
}

#[inline]
pub fn wants_hazards(frame: &Frame) -> bool {
    frame.context.wants_hazards
}

/// Whether `holds` for some item, which it finds in the variable `slot`, with its position in the next.
#[inline]
pub fn find(
    frame: &Frame,
    list: List,
    mut variables: Variables,
    slot: usize,
    mut holds: impl FnMut(&Variables) -> bool,
) -> Option<bool> {
    let (items, mut position) = (list?, 0);
    frame.context.spend(items.len())?;
    while position < items.len() {
        (variables[slot], variables[slot + 1]) = (items[position], position as u32);
        if holds(&variables) {
            return Some(true);
        }
        position += 1;
    }
    Some(false)
}

/// [`find`], where `holds` reads only the item. `question` tells it from all other such conditions.
#[inline]
pub fn find_once(
    frame: &Frame,
    list: List,
    variables: Variables,
    (slot, question): (usize, usize),
    holds: impl FnMut(&Variables) -> bool,
) -> Option<bool> {
    if list?.len() <= LONG {
        return find(frame, list, variables, slot, holds);
    }
    let answer = || find(frame, list, variables, slot, holds).map(i64::from);
    Some(long_lists::remembered(frame, [0, question], list?, answer)? == 1)
}

#[inline]
pub fn sum(
    frame: &Frame,
    list: List,
    variables: Variables,
    slot: usize,
    body: impl Fn(&Variables) -> Value,
) -> Value {
    let mut total = Some(0_i64);
    find(frame, list, variables, slot, |variables| {
        total = total.and_then(|total| total.checked_add(body(variables)?));
        total.is_none()
    })?;
    total
}
