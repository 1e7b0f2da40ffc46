//! The job format: what to bind, what to dispatch, and what to expect.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::values::{JsonValue, Scalar, Tolerance};

/// The most that a job's buffers may hold together.
pub(crate) const MAX_BUFFER_BYTES: u64 = 32 << 20;
/// Past this many values, a seeded buffer holds zeros.
const MAX_SEEDED_VALUES: u64 = 1 << 16;
pub(crate) const MAX_TIMEOUT_MS: u64 = 60_000;

/// A job that is malformed, or that does not suit its module.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct JobError(pub(crate) String);

/// What to do with a module on a device. The default runs it once on seeded inputs.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Job {
    pub(crate) entry_point: Option<String>,
    #[schema(min_items = 3, max_items = 3)]
    pub(crate) dispatch: [u32; 3],
    #[schema(minimum = 1, maximum = 60000)]
    pub(crate) timeout_ms: u64,
    pub(crate) spec_constants: Vec<SpecConstant>,
    pub(crate) push_constants: Option<PushConstants>,
    /// Without the list, every buffer is filled from `seed`.
    pub(crate) buffers: Option<Vec<Buffer>>,
    pub(crate) seed: u64,
    /// Build the pipeline, and do not dispatch it.
    pub compile_only: bool,
    /// Instrument the module, so that the run reports the run-time rules that it breaks.
    pub sanitize: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SpecConstant {
    pub id: u32,
    #[serde(rename = "type")]
    scalar: Scalar,
    #[schema(value_type = JsonValue)]
    value: Value,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PushConstants {
    #[serde(rename = "type")]
    scalar: Scalar,
    #[schema(value_type = Vec<JsonValue>)]
    values: Vec<Value>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Buffer {
    #[serde(default)]
    pub set: u32,
    pub binding: u32,
    #[serde(rename = "type")]
    pub scalar: Scalar,
    #[serde(default)]
    #[schema(value_type = Vec<JsonValue>)]
    values: Vec<Value>,
    count: Option<u64>,
    /// The first values after the run; `null` stands for any.
    #[serde(default)]
    #[schema(value_type = Vec<Option<JsonValue>>)]
    expect: Vec<Value>,
    #[serde(default)]
    pub tolerance: Tolerance,
}

impl Default for Job {
    fn default() -> Self {
        Self {
            entry_point: None,
            dispatch: [1; 3],
            timeout_ms: 5000,
            spec_constants: Vec::new(),
            push_constants: None,
            buffers: None,
            seed: 0,
            compile_only: false,
            sanitize: false,
        }
    }
}

impl Job {
    /// Reads a job from JSON.
    pub fn parse(json: &[u8]) -> Result<Self, JobError> {
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let job: Self =
            serde_json::from_slice(json).map_err(|error| JobError(format!("not a job: {error}")))?;
        if !(1..=MAX_TIMEOUT_MS).contains(&job.timeout_ms) {
            return Err(JobError(format!("timeout_ms must be from 1 to {MAX_TIMEOUT_MS}")));
        }
        let mut ids = BTreeSet::new();
        if let Some(twice) = job.spec_constants.iter().find(|constant| !ids.insert(constant.id)) {
            return Err(JobError(format!("specialization constant {} is given twice", twice.id)));
        }
        job.spec_constants.iter().try_for_each(|constant| constant.bytes().map(drop))?;
        let mut places = BTreeSet::new();
        for buffer in job.buffers.iter().flatten() {
            let problem = if !places.insert((buffer.set, buffer.binding)) {
                "is given twice"
            } else if buffer.count() == 0 {
                "is empty: give it values or a count"
            } else if buffer.values.len().max(buffer.expect.len()) as u64 > buffer.count() {
                "has more values or expected values than its count"
            } else {
                continue;
            };
            return Err(JobError(format!("{} {problem}", buffer.name())));
        }
        Ok(job)
    }

    /// Each specialization constant's id, and its value as text.
    pub fn spec_constants(&self) -> impl Iterator<Item = (u32, String)> {
        self.spec_constants.iter().map(|constant| (constant.id, constant.value.to_string().replace('"', "")))
    }
}

fn parse(scalar: Scalar, value: &Value, owner: impl Fn() -> String) -> Result<u64, JobError> {
    let refuse = || JobError(format!("{} holds {value}, which is not a value of type {scalar}", owner()));
    scalar.parse(value).ok_or_else(refuse)
}

fn pack(scalar: Scalar, values: &[Value], owner: impl Fn() -> String) -> Result<Vec<u8>, JobError> {
    let mut bytes = Vec::new();
    for value in values {
        scalar.write(parse(scalar, value, &owner)?, &mut bytes);
    }
    Ok(bytes)
}

impl SpecConstant {
    pub fn bytes(&self) -> Result<Vec<u8>, JobError> {
        pack(self.scalar, std::slice::from_ref(&self.value), || {
            format!("specialization constant {}", self.id)
        })
    }
}

impl PushConstants {
    pub fn bytes(&self) -> Result<Vec<u8>, JobError> {
        pack(self.scalar, &self.values, || "push_constants".into())
    }
}

impl Buffer {
    /// A buffer of `count` small values that depend only on `seed` and the buffer's place.
    pub fn seeded(set: u32, binding: u32, scalar: Scalar, count: u64, seed: u64) -> Self {
        let mut state = seed ^ u64::from(set) << 48 ^ u64::from(binding) << 32;
        let mut next = || {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            // From 1 to 16: safe as a divisor and a shift, and summed exactly in any order.
            let small = (state >> 60) + 1;
            if scalar.is_float() { Value::from(small as f64 / 4.0) } else { small.into() }
        };
        let values = (0..count.min(MAX_SEEDED_VALUES)).map(|_| next()).collect();
        Self {
            set,
            binding,
            scalar,
            values,
            count: Some(count),
            expect: Vec::new(),
            tolerance: Tolerance::default(),
        }
    }

    pub fn name(&self) -> String {
        format!("the buffer at set {}, binding {}", self.set, self.binding)
    }

    fn count(&self) -> u64 {
        self.count.unwrap_or(self.values.len().max(self.expect.len()) as u64)
    }

    pub fn size(&self) -> u64 {
        self.count().saturating_mul(self.scalar.size() as u64)
    }

    /// The values, then zeros up to the count. Check [`Self::size`] first.
    pub fn bytes(&self) -> Result<Vec<u8>, JobError> {
        let mut bytes = pack(self.scalar, &self.values, || self.name())?;
        bytes.resize(self.size() as usize, 0);
        Ok(bytes)
    }

    pub fn expected(&self) -> Result<Vec<Option<u64>>, JobError> {
        let bits = |value: &Value| (!value.is_null()).then(|| parse(self.scalar, value, || self.name()));
        self.expect.iter().map(|value| bits(value).transpose()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn buffer(fields: &str) -> Result<Vec<u8>, JobError> {
        let job = Job::parse(format!(r#"{{"buffers": [{{"binding": 1, {fields}}}]}}"#).as_bytes())?;
        job.buffers.unwrap()[0].bytes()
    }

    #[test]
    fn a_count_pads_the_values_with_zeros() {
        assert_eq!(buffer(r#""type": "i16", "values": [-2], "count": 2"#).unwrap(), [0xfe, 0xff, 0, 0]);
    }

    #[test]
    fn a_bad_buffer_is_named() {
        let cases = [
            (r#""type": "u8""#, "binding 1 is empty"),
            (r#""type": "u8", "values": [300]"#, "binding 1 holds 300, which is not a value of type u8"),
            (r#""type": "u8", "count": 1, "expect": [1, 2]"#, "binding 1 has more values"),
            (r#""type": "u8", "value": [1]"#, "unknown field `value`"),
            (r#""type": "float", "count": 1"#, "unknown variant `float`"),
        ];
        for (fields, message) in cases {
            let error = buffer(fields).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }

    #[test]
    fn a_bad_specialization_constant_is_the_job_s_fault() {
        let error =
            Job::parse(br#"{"spec_constants": [{"id": 4, "type": "f32", "value": "n/a"}]}"#).unwrap_err();
        assert!(error.to_string().contains("constant 4 holds \"n/a\""), "{error}");
    }

    #[test]
    fn a_byte_order_mark_is_read_past() {
        assert_eq!(Job::parse("\u{feff}{\"seed\": 3}\r\n".as_bytes()).unwrap().seed, 3);
    }

    #[test]
    fn seeded_buffers_depend_on_seed_and_place_alone() {
        let bytes = |binding, seed| Buffer::seeded(0, binding, Scalar::F32, 32, seed).bytes().unwrap();
        assert_eq!(bytes(0, 1), bytes(0, 1));
        assert_ne!(bytes(0, 1), bytes(0, 2));
        assert_ne!(bytes(0, 1), bytes(1, 1));
    }
}
