//! What the evaluators know of a primitive.

use spirule_spirv::{Type, TypeFlags};

use crate::frame::{Frame, Value};

/// It runs only when all its arguments are known. Those that it does not take are 0.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Implementation {
    Value(fn(&Frame, [u32; 3]) -> Value),
    /// It reads only the type of its one argument, and gives `None` for the unknown type.
    OfType(fn(&Type) -> Value),
    List(for<'a> fn(&Frame<'a>, u32) -> Option<&'a [u32]>),
    /// Whether the type of its argument is or holds a type with any of these flags.
    Contains(&'static [TypeFlags]),
    /// Its second argument is a list.
    Fold(fn(&Frame, u32, &[u32]) -> Value),
    /// Its first argument is text.
    Named(fn(&Frame, &str, u32) -> Value),
}
