//! The answer to a job: each device's outcome, and where the devices disagree.

use serde::{Serialize, Serializer};
use serde_json::Value;
use spirule_rules::Diagnostic;
use utoipa::ToSchema;

use crate::values::{JsonValue, Scalar, Tolerance};

/// How many differences of one buffer are spelled out.
const SHOWN_DIFFERENCES: usize = 8;

#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Runs {
    pub runs: Vec<Run>,
    pub disagreements: Vec<Disagreement>,
}

#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Run {
    pub device: String,
    pub outcome: Outcome,
    /// Why the outcome is not `passed`, or why nothing was run.
    #[schema(required)]
    pub reason: Option<String>,
    pub diagnostics: Vec<Diagnostic>,
    pub buffers: Vec<Contents>,
    /// The driver's own time to compile and dispatch.
    #[schema(required)]
    pub driver_micros: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// The device did all that the job asks.
    Passed,
    /// The stage compiled, and is of a kind that is never run.
    Compiled,
    Mismatch,
    Invalid,
    Unsupported,
    CompileFailed,
    Timeout,
    Crashed,
}

/// A buffer after a run.
#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Contents {
    #[serde(flatten)]
    pub comparison: Comparison,
    #[serde(rename = "type")]
    pub(crate) scalar: Scalar,
    #[schema(value_type = Vec<JsonValue>)]
    pub values: Values,
}

/// A buffer that two devices left in different states. `expected` is the first one's value.
#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Disagreement {
    pub devices: [String; 2],
    #[serde(flatten)]
    pub comparison: Comparison,
}

#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Comparison {
    pub set: u32,
    pub binding: u32,
    pub mismatches: usize,
    /// The first few.
    pub differences: Vec<Difference>,
}

#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Difference {
    pub index: usize,
    #[schema(value_type = JsonValue)]
    pub expected: Value,
    #[schema(value_type = JsonValue)]
    pub found: Value,
}

/// Kept as bytes, which as JSON values would take up to 32 times the room.
#[derive(Debug)]
pub struct Values(pub(crate) Scalar, pub(crate) Vec<u8>);

impl Values {
    pub fn iter(&self) -> impl Iterator<Item = Value> {
        self.bits().map(|bits| self.0.to_json(bits))
    }

    pub(crate) fn bits(&self) -> impl Iterator<Item = u64> {
        self.0.read(&self.1)
    }

    pub(crate) fn compare(
        &self,
        (set, binding): (u32, u32),
        expected: impl Iterator<Item = Option<u64>>,
        tolerance: Tolerance,
    ) -> Comparison {
        let scalar = self.0;
        let pairs = expected
            .zip(self.bits())
            .enumerate()
            .filter_map(|(index, (expected, found))| Some((index, expected?, found)));
        let mut wrong = pairs.filter(|&(_, expected, found)| !scalar.matches(expected, found, tolerance));
        let spell = |(index, expected, found)| Difference {
            index,
            expected: scalar.to_json(expected),
            found: scalar.to_json(found),
        };
        let differences: Vec<_> = wrong.by_ref().take(SHOWN_DIFFERENCES).map(spell).collect();
        Comparison { set, binding, mismatches: differences.len() + wrong.count(), differences }
    }
}

impl Serialize for Values {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Compiled => "compiled",
            Self::Mismatch => "mismatch",
            Self::Invalid => "invalid",
            Self::Unsupported => "unsupported",
            Self::CompileFailed => "compile_failed",
            Self::Timeout => "timeout",
            Self::Crashed => "crashed",
        }
    }
}

impl Runs {
    /// Whether no run failed, and all agree.
    pub fn passed(&self) -> bool {
        self.disagreements.is_empty()
            && self.runs.iter().all(|run| matches!(run.outcome, Outcome::Passed | Outcome::Compiled))
    }
}

impl Run {
    pub(crate) fn new(device: &str) -> Self {
        let (reason, diagnostics, buffers, driver_micros) = Default::default();
        Self { device: device.into(), outcome: Outcome::Passed, reason, diagnostics, buffers, driver_micros }
    }

    pub(crate) fn end(&mut self, outcome: Outcome, reason: Option<String>) {
        (self.outcome, self.reason) = (outcome, reason);
    }
}
