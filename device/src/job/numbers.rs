//! From the JSON values of a job to bytes, and what a job may be refused for.

use serde_json::Value;

use crate::values::Scalar;

/// A job that is malformed, or that does not suit its module.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct JobError(pub(crate) String);

/// Refuses the job for what is wrong with one of its parts, unless `holds`.
pub(crate) fn require(holds: bool, owner: &str, otherwise: &str) -> Result<(), JobError> {
    holds.then_some(()).ok_or_else(|| JobError(format!("{owner} {otherwise}")))
}

fn parse(scalar: Scalar, value: &Value, owner: &str) -> Result<u64, JobError> {
    let refuse = || JobError(format!("{owner} holds {value}, which is not a value of type {scalar}"));
    scalar.parse(value).ok_or_else(refuse)
}

pub(crate) fn pack(scalar: Scalar, values: &[Value], owner: &str) -> Result<Vec<u8>, JobError> {
    let mut bytes = Vec::new();
    for value in values {
        scalar.write(parse(scalar, value, owner)?, &mut bytes);
    }
    Ok(bytes)
}

/// The first values that a buffer or an image should hold after a run.
#[derive(Debug, Default)]
pub(crate) struct Expected {
    pub bytes: Vec<u8>,
    /// For each value, whether it matters.
    pub matters: Vec<bool>,
}

impl Expected {
    /// `null` stands for any value.
    pub fn new(scalar: Scalar, values: &[Value], owner: &str) -> Result<Self, JobError> {
        let mut bytes = Vec::new();
        for value in values {
            scalar.write(if value.is_null() { 0 } else { parse(scalar, value, owner)? }, &mut bytes);
        }
        Ok(Self { bytes, matters: values.iter().map(|value| !value.is_null()).collect() })
    }

    pub fn bits(&self, scalar: Scalar) -> impl Iterator<Item = Option<u64>> {
        scalar.read(&self.bytes).zip(&self.matters).map(|(bits, matters)| matters.then_some(bits))
    }
}
