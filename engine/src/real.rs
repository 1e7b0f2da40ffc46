//! Floating-point values in the rule language, whose values are all `i64`.

/// An integer that orders as the number does. A NaN has no place in the order, and so is unknown.
pub(crate) fn encode(number: f64) -> Option<i64> {
    let magnitude = number.abs().to_bits() as i64;
    (!number.is_nan()).then_some(if number < 0.0 { -magnitude } else { magnitude })
}

/// With the fewest digits that give the number back.
pub(crate) fn print(encoded: i64) -> String {
    let number = f64::from_bits(encoded.unsigned_abs()).copysign(encoded as f64);
    let text = if f64::from(number as f32) == number {
        format!("{:?}", number as f32)
    } else {
        format!("{number:?}")
    };
    text.trim_end_matches(".0").replace("inf", "infinity")
}
