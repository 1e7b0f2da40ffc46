//! Literal numbers, between text and bits.

use crate::{fp_encoding, op};

/// The type of a literal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Format {
    Int {
        width: u32,
        is_signed: bool,
    },
    Float(Float),
    /// A float whose encoding is not known here, and which is written as raw words.
    Other,
}

/// The bits in each field of a float, after its sign.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Float {
    exponent: u32,
    fraction: u32,
}

const F32: Float = Float { exponent: 8, fraction: 23 };
const F64: Float = Float { exponent: 11, fraction: 52 };
const E4M3: Float = Float { exponent: 4, fraction: 3 };

impl Format {
    pub(super) const FLOAT32: Self = Self::Float(F32);

    /// The format that an `OpTypeInt` or `OpTypeFloat` declares, given its words.
    pub(super) fn of_type(words: &[u32]) -> Option<Self> {
        Some(match (*words.first()? as u16, words.get(2..)?) {
            (op::TypeInt, &[width @ 1..=64, signedness]) => Self::Int { width, is_signed: signedness != 0 },
            (op::TypeFloat, [16]) => Self::Float(Float { exponent: 5, fraction: 10 }),
            (op::TypeFloat, [32]) => Self::Float(F32),
            (op::TypeFloat, [64]) => Self::Float(F64),
            (op::TypeFloat, [16, fp_encoding::BFloat16KHR]) => {
                Self::Float(Float { exponent: 8, fraction: 7 })
            }
            (op::TypeFloat, [8, fp_encoding::Float8E4M3EXT]) => Self::Float(E4M3),
            (op::TypeFloat, [8, fp_encoding::Float8E5M2EXT]) => {
                Self::Float(Float { exponent: 5, fraction: 2 })
            }
            (op::TypeFloat, [6, fp_encoding::Float6E2M3EXT]) => {
                Self::Float(Float { exponent: 2, fraction: 3 })
            }
            (op::TypeFloat, [6, fp_encoding::Float6E3M2EXT]) => {
                Self::Float(Float { exponent: 3, fraction: 2 })
            }
            (op::TypeFloat, [4, fp_encoding::Float4E2M1EXT]) => {
                Self::Float(Float { exponent: 2, fraction: 1 })
            }
            (op::TypeInt | op::TypeFloat, _) => Self::Other,
            _ => return None,
        })
    }

    pub(super) fn width(self) -> u32 {
        match self {
            Self::Int { width, .. } => width,
            Self::Float(float) => 1 + float.exponent + float.fraction,
            Self::Other => 32,
        }
    }

    /// The bits as a module holds them: a narrow signed integer is sign-extended to whole words.
    pub(super) fn parse(self, text: &str) -> Option<u64> {
        let (is_negative, digits) = text.strip_prefix('-').map_or((false, text), |digits| (true, digits));
        let digits = if is_negative { digits } else { digits.strip_prefix('+').unwrap_or(digits) };
        match self {
            Self::Int { width, is_signed } => {
                let (magnitude, unused) = (unsigned(digits)?, 64 - width);
                let most = if is_negative { 1 << (width - 1) } else { u64::MAX >> unused };
                let bits = (if is_negative { magnitude.wrapping_neg() } else { magnitude }) << unused;
                let bits = if is_signed { (bits as i64 >> unused) as u64 } else { bits >> unused };
                (magnitude <= most).then_some(if width <= 32 { bits & 0xFFFF_FFFF } else { bits })
            }
            Self::Float(float) => Some(float.parse(digits)? | u64::from(is_negative) << (self.width() - 1)),
            Self::Other => None,
        }
    }

    /// `None` if no text parses to these bits.
    pub(super) fn print(self, bits: u64) -> Option<String> {
        let unused = 64 - self.width();
        let text = match self {
            Self::Int { is_signed: true, .. } => ((bits << unused) as i64 >> unused).to_string(),
            Self::Float(float) => {
                let sign = if (bits << unused) >> 63 == 1 { "-" } else { "" };
                format!("{sign}{}", float.print(bits & u64::MAX >> (unused + 1)))
            }
            _ => bits.to_string(),
        };
        (self.parse(&text) == Some(bits)).then_some(text)
    }
}

fn strip_hex_prefix(text: &str) -> Option<&str> {
    text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"))
}

fn unsigned(text: &str) -> Option<u64> {
    let (digits, radix) = strip_hex_prefix(text).map_or((text, 10), |digits| (digits, 16));
    u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
}

/// A one-word integer of either sign.
pub(super) fn word(text: &str) -> Option<u32> {
    Some(Format::Int { width: 32, is_signed: false }.parse(text)? as u32)
}

impl Float {
    fn bias(self) -> i64 {
        (1 << (self.exponent - 1)) - 1
    }

    /// The first bits past the finite numbers. The narrowest formats have no infinity.
    fn finite_end(self) -> u64 {
        match self {
            E4M3 => 0x7F,
            Self { exponent: ..4, .. } => 1 << (self.exponent + self.fraction),
            _ => ((1 << self.exponent) - 1) << self.fraction,
        }
    }

    /// The bits of `significand` times 2 to the `power`, rounded toward zero as spirv-as does. The top
    /// exponent is taken as any other, which is how hex floats spell infinities and NaNs.
    fn encode(self, significand: u128, power: i64) -> Option<u64> {
        let Some(top_bit) = significand.checked_ilog2() else { return Some(0) };
        let field = (i64::from(top_bit) + power + self.bias()).max(1);
        let shift = power - (field - self.bias() - i64::from(self.fraction));
        let fraction = match u32::try_from(shift) {
            Ok(left) => significand.unbounded_shl(left),
            Err(_) => significand.unbounded_shr(shift.unsigned_abs().min(128) as u32),
        };
        // The leading one, where there is one, carries into the exponent.
        (field < 1 << self.exponent).then(|| ((field as u64 - 1) << self.fraction) + fraction as u64)
    }

    /// The significand, and the power of two of its lowest bit.
    fn decode(self, bits: u64) -> (u64, i64) {
        let (field, one) = ((bits >> self.fraction) as i64, 1 << self.fraction);
        let significand = bits & (one - 1) | if field == 0 { 0 } else { one };
        (significand, field.max(1) - self.bias() - i64::from(self.fraction))
    }

    fn parse(self, text: &str) -> Option<u64> {
        if let Some(hex) = strip_hex_prefix(text) {
            let (digits, power) = hex.split_once(['p', 'P'])?;
            let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
            let fraction = fraction.trim_end_matches('0');
            let significand = u128::from_str_radix(&format!("0{whole}{fraction}"), 16).ok()?;
            return self
                .encode(significand, i64::from(power.parse::<i32>().ok()?) - 4 * fraction.len() as i64);
        }
        if !text.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            return None;
        }
        let bits = match self {
            F64 => text.parse::<f64>().ok()?.to_bits(),
            _ => {
                let (significand, power) = F32.decode(text.parse::<f32>().ok()?.to_bits().into());
                self.encode(significand.into(), power)?
            }
        };
        (bits < self.finite_end()).then_some(bits)
    }

    fn print(self, bits: u64) -> String {
        let (significand, power) = self.decode(bits);
        if bits == 0 || (1 << self.fraction..self.finite_end()).contains(&bits) {
            let text = match self {
                F64 => format!("{:?}", f64::from_bits(bits)),
                _ => {
                    format!("{:?}", f32::from_bits(F32.encode(significand.into(), power).unwrap_or(0) as u32))
                }
            };
            return text.trim_end_matches(".0").to_owned();
        }
        let top_bit = significand.ilog2();
        let digits = format!(".{:016x}", significand.unbounded_shl(64 - top_bit));
        format!("0x1{}p{:+}", digits.trim_end_matches('0').trim_end_matches('.'), power + i64::from(top_bit))
    }
}

/// The low and the high word of a number, given the words of its `OpTypeInt` or `OpTypeFloat`.
pub fn literal_words(ty: &[u32], text: &str) -> Option<[u32; 2]> {
    Format::of_type(ty)?.parse(text).map(|bits| [bits as u32, (bits >> 32) as u32])
}

/// The value of a float's literal, given the words of its `OpTypeFloat`.
pub(crate) fn float_value(ty: &[u32], literal: &[u32]) -> Option<f64> {
    let Format::Float(float) = Format::of_type(ty)? else { return None };
    let bits = literal.iter().take(2).rev().fold(0, |high, &word| high << 32 | u64::from(word));
    let sign = 1 << (float.exponent + float.fraction);
    let magnitude = match bits & (sign - 1) {
        bits if float == F64 => f64::from_bits(bits),
        bits if float == F32 && bits <= float.finite_end() => f32::from_bits(bits as u32).into(),
        bits if bits < float.finite_end() => {
            let (significand, power) = float.decode(bits);
            significand as f64 * (power as f64).exp2()
        }
        bits if bits == float.finite_end() && float != E4M3 => f64::INFINITY,
        _ => f64::NAN,
    };
    Some(if bits & sign == 0 { magnitude } else { -magnitude })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_narrow_float_prints_and_parses_back() {
        for declaration in [&[16][..], &[16, 0], &[8, 4214], &[8, 4215], &[6, 4223], &[4, 4225]] {
            let format = Format::of_type(&[&[op::TypeFloat.into(), 1], declaration].concat()).unwrap();
            for bits in 0..1 << format.width() {
                assert!(format.print(bits).is_some(), "{format:?} {bits:#x}");
            }
        }
    }

    #[test]
    fn floats_are_spelled_as_spirv_as_spells_them() {
        let spellings = [
            ("1.5", 0x3FC0_0000),
            ("-0", 0x8000_0000),
            ("0x1p+128", 0x7F80_0000),
            ("0x1.8p+128", 0x7FC0_0000),
            ("0x1p-149", 1),
        ];
        for (text, bits) in spellings {
            assert_eq!(Format::FLOAT32.parse(text), Some(bits));
            assert_eq!(Format::FLOAT32.print(bits).unwrap(), text);
        }
        for text in ["1e39", "0x1p+129", "inf", "nan", "--1", ""] {
            assert_eq!(Format::FLOAT32.parse(text), None, "{text}");
        }
    }

    #[test]
    fn integers_must_fit() {
        let short = Format::Int { width: 16, is_signed: true };
        assert_eq!(
            ["-1", "0xFFFF", "-32768"].map(|text| short.parse(text)),
            [0xFFFF_FFFF, 0xFFFF_FFFF, 0xFFFF_8000].map(Some)
        );
        assert_eq!(["65536", "-32769", "1.0"].map(|text| short.parse(text)), [None; 3]);
    }
}
