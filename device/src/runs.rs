//! The answer to a job: each device's outcome, and where the devices disagree.

use serde::{Serialize, Serializer};
use serde_json::Value;
use spirule_rules::Diagnostic;
use utoipa::ToSchema;

use crate::pictures::{self, Png};
use crate::place::Place;
use crate::texels::{Extent, Format};
use crate::values::{JsonValue, Scalar, Tolerance};

/// How many differences of one buffer or image are spelled out.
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
    /// What else to know: a stage that was generated, or why the run was not sanitized.
    pub notes: Vec<String>,
    /// Whether the sanitizer looked for broken run-time rules.
    pub sanitized: bool,
    pub diagnostics: Vec<ModuleDiagnostic>,
    pub buffers: Vec<Contents>,
    /// The attachments, storage images and storage texel buffers.
    pub images: Vec<Picture>,
    /// The extensions and features that the device was opened with.
    pub enabled: Vec<String>,
    /// The driver's own time to compile and run.
    #[schema(required)]
    pub driver_micros: Option<u64>,
}

/// A diagnostic, with the name of the module that it is about.
#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct ModuleDiagnostic {
    pub module: String,
    #[serde(flatten)]
    pub diagnostic: Diagnostic,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// The device did all that the job asks.
    Passed,
    /// The stage compiled, and cannot run without other stages.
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

/// An image after a run.
#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Picture {
    #[serde(flatten)]
    pub comparison: Comparison,
    pub format: &'static str,
    /// The width, the height and the depth.
    pub size: [u32; 3],
    pub layers: u32,
    /// Each texel's channels, as they are stored.
    #[schema(value_type = Vec<JsonValue>)]
    pub values: Values,
    /// In Base64, with the layers or slices one below the other. A packed format has none.
    #[schema(required, value_type = Option<String>)]
    pub png: Option<Png>,
}

/// A buffer or an image that two devices left in different states. `expected` is the first one's value.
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
    #[serde(flatten)]
    pub place: Place,
    /// How many values differ.
    pub mismatches: usize,
    /// The first few.
    pub differences: Vec<Difference>,
    /// Of an image that differs: a picture in Base64, with those pixels in magenta.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub difference_png: Option<Png>,
}

#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Difference {
    pub index: usize,
    /// In an image: the pixel's column and row, and the channel.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pixel: Option<[usize; 3]>,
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

    /// `image` says how the values make texels, if they do.
    pub(crate) fn compare(
        &self,
        place: &Place,
        image: Option<(Format, Extent)>,
        expected: impl Iterator<Item = Option<u64>>,
        tolerance: Tolerance,
    ) -> Comparison {
        let (scalar, mut mismatches, mut differences) = (self.0, 0, Vec::new());
        let mut differs = vec![false; image.map_or(0, |(format, _)| self.1.len() / format.texel_bytes())];
        for (index, (expected, found)) in expected.zip(self.bits()).enumerate() {
            let Some(expected) = expected.filter(|&it| it != found && !scalar.matches(it, found, tolerance))
            else {
                continue;
            };
            mismatches += 1;
            let pixel = image.map(|(format, extent)| {
                let (texel, width) = (index / format.channels(), extent.size[0] as usize);
                differs[texel] = true;
                [texel % width, texel / width, index % format.channels()]
            });
            if differences.len() < SHOWN_DIFFERENCES {
                let (expected, found) = (scalar.to_json(expected), scalar.to_json(found));
                differences.push(Difference { index, pixel, expected, found });
            }
        }
        let difference_png = image
            .filter(|_| mismatches > 0)
            .and_then(|(format, extent)| pictures::mark(format, extent.flat_size(), &self.1, &differs));
        Comparison { place: place.clone(), mismatches, differences, difference_png }
    }
}

impl Difference {
    /// Where it is, in words: `[3]` or `(12, 7) green`.
    pub fn position(&self) -> String {
        match self.pixel {
            Some([x, y, channel]) => format!("({x}, {y}) {}", ["red", "green", "blue", "alpha"][channel]),
            None => format!("[{}]", self.index),
        }
    }
}

impl Picture {
    /// Its size and format in words: `64 × 64, rgba8`.
    pub fn shape(&self) -> String {
        let [width, height, depth] = self.size;
        let depth = if depth > 1 { format!(" × {depth}") } else { String::new() };
        let layers = if self.layers > 1 { format!(", {} layers", self.layers) } else { String::new() };
        format!("{width} × {height}{depth}{layers}, {}", self.format)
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
        let (reason, notes, sanitized, diagnostics, buffers, images, enabled, driver_micros) =
            Default::default();
        let (device, outcome) = (device.into(), Outcome::Passed);
        Self {
            device,
            outcome,
            reason,
            notes,
            sanitized,
            diagnostics,
            buffers,
            images,
            enabled,
            driver_micros,
        }
    }

    pub(crate) fn end(&mut self, outcome: Outcome, reason: Option<String>) {
        (self.outcome, self.reason) = (outcome, reason);
    }
}
