//! What an operation gives for one component of known operands. `None` where that is undefined, or not worked out.

use crate::{Type, TypeFlags as Flags, op};

/// One component of an operand.
#[derive(Clone, Copy)]
pub(super) struct Scalar<'t> {
    pub bits: Option<u64>,
    pub ty: &'t Type,
}

impl Scalar<'_> {
    fn signed(self) -> Option<i64> {
        Some(sign_extended(self.ty, self.bits?))
    }

    fn float(self) -> Option<f64> {
        self.bits.map(f64::from_bits)
    }
}

pub(super) fn sign_extended(ty: &Type, bits: u64) -> i64 {
    let unused = unused_bits(ty);
    (bits << unused) as i64 >> unused
}

fn unused_bits(ty: &Type) -> u32 {
    64 - ty.width().unwrap_or(64).clamp(1, 64)
}

/// `b` is the second operand, if the operation has one.
pub(super) fn operate(opcode: u16, result: &Type, a: Scalar, b: Scalar) -> Option<u64> {
    if result.is(Flags::FLOAT) {
        rounded(result, float(opcode, result, a, b)?)
    } else if result.is(Flags::BOOL) {
        truth(opcode, a, b).map(u64::from)
    } else {
        Some(integer(opcode, result, a, b)? & u64::MAX >> unused_bits(result))
    }
}

/// The extended instructions with which shaders guard a value.
pub(super) fn operate_extended(name: &str, result: &Type, a: Scalar, b: Scalar) -> Option<u64> {
    let integer = |value: i64| Some(value as u64 & u64::MAX >> unused_bits(result));
    let number = |operand: Scalar| operand.float().filter(|it| !it.is_nan());
    match name {
        "FAbs" | "fabs" => rounded(result, a.float()?.abs()),
        "FMin" | "NMin" | "fmin" => rounded(result, number(a)?.min(number(b)?)),
        "FMax" | "NMax" | "fmax" => rounded(result, number(a)?.max(number(b)?)),
        "SAbs" | "s_abs" => integer(a.signed()?.wrapping_abs()),
        "SMin" | "s_min" => integer(a.signed()?.min(b.signed()?)),
        "SMax" | "s_max" => integer(a.signed()?.max(b.signed()?)),
        "UMin" | "u_min" => Some(a.bits?.min(b.bits?)),
        "UMax" | "u_max" => Some(a.bits?.max(b.bits?)),
        _ => None,
    }
}

/// A narrower float is known only where no rounding can have changed it.
fn rounded(ty: &Type, value: f64) -> Option<u64> {
    let is_exact = ty.is(Flags::FLOAT64) || value.fract() == 0.0 && value.abs() <= 4.0;
    if ty.is(Flags::FLOAT32) {
        Some(f64::from(value as f32).to_bits())
    } else {
        is_exact.then(|| value.to_bits())
    }
}

fn float(opcode: u16, result: &Type, a: Scalar, b: Scalar) -> Option<f64> {
    Some(match opcode {
        op::FNegate => -a.float()?,
        op::FAdd => a.float()? + b.float()?,
        op::FSub => a.float()? - b.float()?,
        op::FMul | op::VectorTimesScalar => a.float()? * b.float()?,
        op::FDiv => a.float()? / b.float()?,
        op::FConvert => a.float()?,
        op::ConvertSToF => a.signed()? as f64,
        op::ConvertUToF => a.bits? as f64,
        op::Bitcast if a.ty.is(Flags::INT32) && result.is(Flags::FLOAT32) => {
            f32::from_bits(a.bits? as u32).into()
        }
        op::Bitcast if a.ty.is(Flags::INT64) && result.is(Flags::FLOAT64) => a.float()?,
        _ => return None,
    })
}

fn integer(opcode: u16, result: &Type, a: Scalar, b: Scalar) -> Option<u64> {
    let shift = || u32::try_from(b.bits?).ok().filter(|&shift| shift < 64 - unused_bits(result));
    // Any integer type holds so small a number, or the conversion is undefined.
    let truncated = || a.float().filter(|it| it.abs() < f64::from(i32::MAX)).map(|it| it as i64);
    Some(match opcode {
        op::IAdd => a.bits?.wrapping_add(b.bits?),
        op::ISub => a.bits?.wrapping_sub(b.bits?),
        op::IMul => a.bits?.wrapping_mul(b.bits?),
        op::UDiv => a.bits?.checked_div(b.bits?)?,
        op::UMod => a.bits?.checked_rem(b.bits?)?,
        op::SDiv => a.signed()?.checked_div(b.signed()?)? as u64,
        op::SRem => a.signed()?.checked_rem(b.signed()?)? as u64,
        op::SMod => {
            a.signed()?.checked_rem(b.signed()?)?.checked_add(b.signed()?)?.checked_rem(b.signed()?)? as u64
        }
        op::SNegate => a.bits?.wrapping_neg(),
        op::Not => !a.bits?,
        op::UConvert | op::ConvertPtrToU | op::ConvertUToPtr => a.bits?,
        op::SConvert => a.signed()? as u64,
        op::ConvertFToS => truncated()? as u64,
        op::ConvertFToU => truncated()?.try_into().ok()?,
        op::Bitcast if a.ty.is(Flags::FLOAT32) && result.is(Flags::INT32) => {
            (a.float()? as f32).to_bits().into()
        }
        op::Bitcast if !a.ty.is(Flags::FLOAT) && unused_bits(a.ty) == unused_bits(result) => a.bits?,
        op::ShiftLeftLogical => a.bits? << shift()?,
        op::ShiftRightLogical => a.bits? >> shift()?,
        op::ShiftRightArithmetic => (a.signed()? >> shift()?) as u64,
        op::BitwiseOr => a.bits? | b.bits?,
        op::BitwiseAnd => a.bits? & b.bits?,
        op::BitwiseXor => a.bits? ^ b.bits?,
        op::BitCount => a.bits?.count_ones().into(),
        _ => return None,
    })
}

fn truth(opcode: u16, a: Scalar, b: Scalar) -> Option<bool> {
    use std::cmp::Ordering::{Equal, Greater, Less};
    let order = || Some(a.float()?.partial_cmp(&b.float()?));
    Some(match opcode {
        // One operand may settle these, as the first does in `d != 0 && x`.
        op::LogicalAnd => ![a.bits, b.bits].contains(&Some(0)) && a.bits? & b.bits? == 1,
        op::LogicalOr => [a.bits, b.bits].contains(&Some(1)) || a.bits? | b.bits? == 1,
        op::ULessThan if b.bits == Some(0) => false,
        op::UGreaterThan if a.bits == Some(0) => false,
        op::LogicalNot => a.bits? == 0,
        op::IEqual | op::LogicalEqual | op::PtrEqual => a.bits? == b.bits?,
        op::INotEqual | op::LogicalNotEqual | op::PtrNotEqual => a.bits? != b.bits?,
        op::ULessThan => a.bits? < b.bits?,
        op::ULessThanEqual => a.bits? <= b.bits?,
        op::UGreaterThan => a.bits? > b.bits?,
        op::UGreaterThanEqual => a.bits? >= b.bits?,
        op::SLessThan => a.signed()? < b.signed()?,
        op::SLessThanEqual => a.signed()? <= b.signed()?,
        op::SGreaterThan => a.signed()? > b.signed()?,
        op::SGreaterThanEqual => a.signed()? >= b.signed()?,
        op::IsNan => a.float()?.is_nan(),
        op::IsInf => a.float()?.is_infinite(),
        op::FOrdEqual => matches!(order()?, Some(Equal)),
        op::FUnordEqual => matches!(order()?, Some(Equal) | None),
        op::FOrdNotEqual => matches!(order()?, Some(Less | Greater)),
        op::FUnordNotEqual => matches!(order()?, Some(Less | Greater) | None),
        op::FOrdLessThan => matches!(order()?, Some(Less)),
        op::FUnordLessThan => matches!(order()?, Some(Less) | None),
        op::FOrdLessThanEqual => matches!(order()?, Some(Less | Equal)),
        op::FUnordLessThanEqual => matches!(order()?, Some(Less | Equal) | None),
        op::FOrdGreaterThan => matches!(order()?, Some(Greater)),
        op::FUnordGreaterThan => matches!(order()?, Some(Greater) | None),
        op::FOrdGreaterThanEqual => matches!(order()?, Some(Greater | Equal)),
        op::FUnordGreaterThanEqual => matches!(order()?, Some(Greater | Equal) | None),
        _ => return None,
    })
}
