//! Typed values: between JSON and a buffer's bytes, and how close two of them are.

use half::f16;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

/// One value. A string holds NaN, inf, -inf or a long integer.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it is only a schema")]
pub(crate) enum JsonValue {
    Number(f64),
    Text(String),
    Truth(bool),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Scalar {
    Bool,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
}

/// How far a value may lie from the expected one. Meeting any one bound is enough.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Tolerance {
    pub absolute: f64,
    pub relative: f64,
    pub ulp: u64,
}

impl std::fmt::Display for Scalar {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Scalar {
    pub fn size(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::Bool | Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The integer type of the same width.
    pub fn with_sign(self, signed: bool) -> Self {
        let all = [Self::U8, Self::I8, Self::U16, Self::I16, Self::U32, Self::I32, Self::U64, Self::I64];
        all[self.size().ilog2() as usize * 2 + usize::from(signed)]
    }

    pub fn width(self) -> u32 {
        self.size() as u32 * 8
    }

    /// The bits of a JSON number, or of a string that holds one: JSON itself has no NaN or infinity.
    pub fn parse(self, value: &Value) -> Option<u64> {
        if self == Self::Bool {
            return value.as_bool().map(u64::from);
        }
        if self.is_float() {
            let number = value.as_f64().or_else(|| value.as_str()?.parse().ok())?;
            let bits = self.float_bits(number);
            return (self.float(bits).is_finite() == number.is_finite()).then_some(bits);
        }
        let number = match value {
            Value::Number(number) => number.as_i128()?,
            other => other.as_str()?.parse().ok()?,
        };
        let bits = number as u64 & (u64::MAX >> (64 - self.width()));
        (self.integer(bits) == number).then_some(bits)
    }

    pub fn float_bits(self, number: f64) -> u64 {
        match self {
            Self::F16 => f16::from_f64(number).to_bits().into(),
            Self::F32 => (number as f32).to_bits().into(),
            _ => number.to_bits(),
        }
    }

    pub fn float(self, bits: u64) -> f64 {
        match self {
            Self::F16 => f16::from_bits(bits as u16).into(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    pub fn integer(self, bits: u64) -> i128 {
        let unused = 64 - self.width();
        if self.is_signed() { ((bits << unused) as i64 >> unused).into() } else { bits.into() }
    }

    pub fn to_json(self, bits: u64) -> Value {
        match self {
            Self::Bool => (bits != 0).into(),
            _ if self.is_signed() => (self.integer(bits) as i64).into(),
            _ if !self.is_float() => bits.into(),
            _ if !self.float(bits).is_finite() => self.float(bits).to_string().into(),
            Self::F64 => self.float(bits).into(),
            // By way of text, so that 0.1 is not widened to 0.10000000149011612.
            _ => (self.float(bits) as f32).to_string().parse::<f64>().ok().into(),
        }
    }

    pub fn write(self, bits: u64, bytes: &mut Vec<u8>) {
        bytes.extend(&bits.to_le_bytes()[..self.size()]);
    }

    pub fn read(self, bytes: &[u8]) -> impl Iterator<Item = u64> {
        let little_endian =
            |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        bytes.chunks_exact(self.size()).map(little_endian)
    }

    /// Any NaN matches any NaN, the two zeros match, and an infinity matches only itself.
    pub fn matches(self, expected: u64, found: u64, tolerance: Tolerance) -> bool {
        let (steps, distance, size) = if self.is_float() {
            let (a, b) = (self.float(expected), self.float(found));
            if !a.is_finite() || !b.is_finite() {
                return a == b || a.is_nan() && b.is_nan();
            }
            (self.ordinal(expected).abs_diff(self.ordinal(found)), (a - b).abs(), a.abs())
        } else {
            let steps = self.integer(expected).abs_diff(self.integer(found));
            (steps, steps as f64, self.integer(expected).abs() as f64)
        };
        steps <= tolerance.ulp.into() || distance <= tolerance.absolute.max(tolerance.relative * size)
    }

    /// A float's place among all floats of its type.
    fn ordinal(self, bits: u64) -> i128 {
        let sign = 1 << (self.width() - 1);
        if bits & sign == 0 { bits.into() } else { -i128::from(bits ^ sign) }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Scalar::*;
    use super::*;

    #[test]
    fn values_survive_a_buffer() {
        let cases = [
            (U64, json!(u64::MAX)),
            (I64, json!(i64::MIN)),
            (I8, json!(-128)),
            (F16, json!(-1.5)),
            (F32, json!(0.1)),
            (F32, json!("NaN")),
            (F64, json!("-inf")),
            (Bool, json!(true)),
        ];
        for (scalar, value) in cases {
            let mut bytes = Vec::new();
            scalar.write(scalar.parse(&value).unwrap(), &mut bytes);
            assert_eq!(scalar.read(&bytes).map(|bits| scalar.to_json(bits)).collect::<Vec<_>>(), [value]);
        }
    }

    #[test]
    fn a_value_outside_its_type_is_refused() {
        let cases =
            [(U8, json!(256)), (U64, json!(-1)), (I32, json!(1.5)), (F16, json!(1e6)), (F32, json!("x"))];
        for (scalar, value) in cases {
            assert_eq!(scalar.parse(&value), None, "{value} as {scalar:?}");
        }
    }

    #[test]
    fn tolerances_bound_the_distance() {
        let exact = Tolerance::default();
        let cases = [
            (F32, json!(1), json!(1.0000001), exact, false),
            (F32, json!(1), json!(1.0000001), Tolerance { ulp: 1, ..exact }, true),
            (F32, json!(-1e-45), json!(1e-45), Tolerance { ulp: 1, ..exact }, false),
            (F32, json!(0.0), json!(-0.0), exact, true),
            (F16, json!("NaN"), json!("NaN"), exact, true),
            (F16, json!(65504), json!("inf"), Tolerance { ulp: 9, absolute: f64::MAX, ..exact }, false),
            (F64, json!(100), json!(101), Tolerance { relative: 0.01, ..exact }, true),
            (F64, json!(100), json!(102), Tolerance { relative: 0.01, absolute: 1.0, ..exact }, false),
            (U64, json!(u64::MAX), json!(u64::MAX - 1), exact, false),
            (I8, json!(-1), json!(1), Tolerance { absolute: 2.0, ..exact }, true),
        ];
        for (scalar, expected, found, tolerance, matches) in cases {
            let bits = |value| scalar.parse(value).unwrap();
            assert_eq!(
                scalar.matches(bits(&expected), bits(&found), tolerance),
                matches,
                "{expected} {found}"
            );
        }
    }
}
