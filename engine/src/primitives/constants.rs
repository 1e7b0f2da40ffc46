//! Primitives on the values that constant folding finds. An `int` after an id is a component of it.

use spirule_spirv::TypeFlags as Flags;

use super::{known, maybe, primitives};
use crate::frame::{Frame, Value};
use crate::real;

const POSITIONS: [u32; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

primitives! {
    folded(id) -> int, "the value of {0}", Value(|f, [x, ..]| unsigned(f, x, 0).filter(|_| f.ids.ty(x).is(Flags::SCALAR)));
    folded_count(id) -> int, "the number of elements in {0}", Value(|f, [x, ..]| maybe(f.context.constants().count(x)));
    components(id) -> int, "the components of {0}" | "component {item} of {0}", List(|f, x| {
        let count = if f.context.constants().is_known(x) { f.ids.ty(x).count()? } else { 0 };
        POSITIONS.get(..POSITIONS.len().min(count as usize))
    });
    as_unsigned(id, int) -> int, "the value of {0}", Value(|f, [x, at, _]| unsigned(f, x, at));
    as_signed(id, int) -> int, "the value of {0}", Value(|f, [x, at, _]| f.context.constants().signed(x, at as usize));
    as_real(id, int) -> real, "the value of {0}", Value(|f, [x, at, _]| real::encode(number(f, x, at)?));
    magnitude(id, int) -> real, "the magnitude of {0}", Value(|f, [x, at, _]| real::encode(number(f, x, at)?.abs()));
    nan(id, int) -> truth, "{0} is a NaN", Value(|f, [x, at, _]| known(number(f, x, at)?.is_nan()));
    infinite(id, int) -> truth, "{0} is infinite", Value(|f, [x, at, _]| known(number(f, x, at)?.is_infinite()));
    fits_unsigned(id, int, int) -> truth, "{0} is in the range of unsigned integers of {2}", Value(|f, [x, at, width]| {
        is_within(f, [x, at], 0.0, f64::from(width).exp2())
    });
    fits_signed(id, int, int) -> truth, "{0} is in the range of signed integers of {2}", Value(|f, [x, at, width]| {
        let half = f64::from(width).exp2() / 2.0;
        is_within(f, [x, at], -half, half)
    });
    least_signed(id) -> int, "the least signed value of {0}", Value(|f, [x, ..]| i64::MIN.checked_shr(64_u32.checked_sub(f.ids.ty(x).width()?)?));

    null(id) -> truth, "{0} is null", Value(|f, [x, ..]| known(f.context.constants().is_null(x)));
    extent(instruction, int) -> int, "the number of parts that the index selects among", Value(|f, [i, position, _]| {
        maybe(f.analyses().extent(f.context.constants(), f.context.instruction(i)?, position as usize))
    });
    offset_base(id) -> id, "the pointer that {0} is a constant offset from", Value(|f, [x, ..]| known(f.analyses().offset_base(f.context.constants(), x).0));
    byte_offset(id) -> int, "the offset of {0} in bytes", Value(|f, [x, ..]| known(f.analyses().offset_base(f.context.constants(), x).1));

    mesh_vertex_count() -> int, "the Vertex Count of OpSetMeshOutputsEXT", Value(|f, _| maybe(mesh_counts(f)?[0]));
    mesh_primitive_count() -> int, "the Primitive Count of OpSetMeshOutputsEXT", Value(|f, _| maybe(mesh_counts(f)?[1]));
}

/// What is past the language's integers stays at the greatest of them.
#[inline]
fn unsigned(frame: &Frame, id: u32, component: u32) -> Value {
    Some(frame.context.constants().unsigned(id, component as usize)?.try_into().unwrap_or(i64::MAX))
}

/// A float, or an integer with the signedness of its type.
fn number(frame: &Frame, id: u32, component: u32) -> Option<f64> {
    let (constants, ty, at) = (frame.context.constants(), frame.ids.ty(id), component as usize);
    match ty {
        _ if ty.is(Flags::FLOAT) => constants.float(id, at),
        _ if ty.is(Flags::SIGNED) => Some(constants.signed(id, at)? as f64),
        _ => Some(constants.unsigned(id, at)? as f64),
    }
}

/// Whether a float, without its fraction, is at least `start` and below `end`.
fn is_within(frame: &Frame, [id, component]: [u32; 2], start: f64, end: f64) -> Value {
    let number = number(frame, id, component).filter(|it| !it.is_nan())?;
    known((start..end).contains(&number.trunc()))
}

fn mesh_counts(frame: &Frame) -> Option<[Option<u64>; 2]> {
    frame.analyses().mesh_counts(frame.context.constants())
}
