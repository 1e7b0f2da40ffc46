//! The job format: what to bind, what to dispatch or draw, and what to expect.

mod buffers;
mod draw;
mod images;
mod numbers;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

pub(crate) use self::buffers::{Buffer, Field, PushConstants};
pub(crate) use self::draw::{Attribute, Draw, Topology};
pub(crate) use self::images::{AddressMode, Compare, Files, Filter, Image, Sampler};
pub use self::numbers::JobError;
pub(crate) use self::numbers::{Expected, pack, require};
use crate::values::{JsonValue, Scalar};

/// The most that a job's buffers and images may hold together, and so may its PNG files.
pub(crate) const MAX_BYTES: u64 = 32 << 20;
pub(crate) const MAX_TIMEOUT_MS: u64 = 60_000;

/// What to do with a module, or with the stages of a draw. The default runs them once on seeded inputs.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Job {
    entry_point: Option<String>,
    /// The names of the stages of a draw, where the modules hold more.
    entry_points: Vec<String>,
    /// The workgroups of a compute, task or mesh stage.
    #[schema(min_items = 3, max_items = 3)]
    pub(crate) dispatch: [u32; 3],
    pub(crate) draw: Option<Draw>,
    #[schema(minimum = 1, maximum = 60000)]
    pub(crate) timeout_ms: u64,
    pub(crate) spec_constants: Vec<SpecConstant>,
    pub(crate) push_constants: Option<PushConstants>,
    /// Without the list, every buffer is filled from `seed`.
    pub(crate) buffers: Option<Vec<Buffer>>,
    /// Images and texel buffers. Without the list, every one is filled from `seed`.
    pub(crate) images: Option<Vec<Image>>,
    pub(crate) samplers: Vec<Sampler>,
    pub(crate) seed: u64,
    /// Build the pipeline, and do not run it.
    pub compile_only: bool,
    /// Whether to report the run-time rules that the run breaks. By default, that is done wherever it can be.
    pub sanitize: Option<bool>,
    #[serde(skip)]
    pub(crate) files: Files,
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

impl Default for Job {
    fn default() -> Self {
        Self {
            entry_point: None,
            entry_points: Vec::new(),
            dispatch: [1; 3],
            draw: None,
            timeout_ms: 5000,
            spec_constants: Vec::new(),
            push_constants: None,
            buffers: None,
            images: None,
            samplers: Vec::new(),
            seed: 0,
            compile_only: false,
            sanitize: None,
            files: Files::new(),
        }
    }
}

/// Refuses a job in which two parts have one key.
fn once<K: Ord>(parts: impl IntoIterator<Item = (K, String)>) -> Result<(), JobError> {
    let mut seen = BTreeSet::new();
    parts.into_iter().try_for_each(|(key, owner)| require(seen.insert(key), &owner, "is given twice"))
}

impl Job {
    /// Reads a job from JSON.
    pub fn parse(json: &[u8]) -> Result<Self, JobError> {
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let job: Self =
            serde_json::from_slice(json).map_err(|error| JobError(format!("not a job: {error}")))?;
        let in_time = (1..=MAX_TIMEOUT_MS).contains(&job.timeout_ms);
        require(in_time, "timeout_ms", &format!("must be from 1 to {MAX_TIMEOUT_MS}"))?;
        once(job.spec_constants.iter().map(|it| (it.id, it.owner())))?;
        job.spec_constants.iter().try_for_each(|constant| constant.bytes().map(drop))?;
        job.check_buffers()?;
        job.check_images()?;
        let attributes = job.draw.iter().flat_map(|draw| draw.attributes.iter().flatten());
        once(attributes.map(|it| (it.location, format!("attribute {}", it.location))))?;
        Ok(job)
    }

    fn check_buffers(&self) -> Result<(), JobError> {
        let buffers = || self.buffers.iter().flatten();
        self.push_constants.iter().try_for_each(PushConstants::check)?;
        buffers().try_for_each(Buffer::check)?;
        once(buffers().filter_map(|it| Some(((it.set, it.binding?, it.element.unwrap_or(0)), it.owner()))))?;
        let names = || buffers().filter_map(|buffer| buffer.name.as_ref());
        once(names().map(|name| (name, format!("the name {name:?}"))))?;
        let names: BTreeSet<_> = names().collect();
        let pushed = self.push_constants.iter().flat_map(|constants| &constants.fields);
        let fields = buffers().flat_map(|buffer| &buffer.fields).chain(pushed);
        match fields.filter_map(|field| field.address_of.as_ref()).find(|name| !names.contains(name)) {
            Some(name) => Err(JobError(format!("no buffer is named {name:?}, for address_of"))),
            None => Ok(()),
        }
    }

    fn check_images(&self) -> Result<(), JobError> {
        self.images.iter().flatten().try_for_each(|image| image.check(false))?;
        self.draw.iter().flat_map(|draw| &draw.attachments).try_for_each(|image| image.check(true))?;
        let key = |it: &Image| it.binding.map(|binding| (it.set, binding, it.element.unwrap_or(0)));
        once(self.all_images().map(|it| ((key(it), it.location), it.owner())))?;
        let owner = |it: &Sampler| format!("the sampler at set {}, binding {}", it.set, it.binding);
        once(self.samplers.iter().map(|it| ((it.set, it.binding, it.element), owner(it))))
    }

    pub(crate) fn all_images(&self) -> impl Iterator<Item = &Image> {
        self.images.iter().flatten().chain(self.draw.iter().flat_map(|draw| &draw.attachments))
    }

    /// The entry points to run. With none, the modules must leave no choice.
    pub(crate) fn entry_points(&self) -> Vec<String> {
        self.entry_point.iter().chain(&self.entry_points).cloned().collect()
    }

    pub fn set_entry_points(&mut self, names: Vec<String>) {
        (self.entry_point, self.entry_points) = (None, names);
    }

    /// The PNG files that the job names. It reads none itself: hand each to [`Self::attach`].
    pub fn file_names(&self) -> BTreeSet<String> {
        self.all_images().flat_map(Image::file_names).cloned().collect()
    }

    pub fn attach(&mut self, name: String, file: Vec<u8>) -> Result<(), JobError> {
        self.files.insert(name, file);
        let bytes: usize = self.files.values().map(Vec::len).sum();
        require(bytes as u64 <= MAX_BYTES, "the job's PNG files", &format!("pass {} MiB", MAX_BYTES >> 20))
    }

    /// Each specialization constant's id, and its value as text.
    pub fn spec_constants(&self) -> impl Iterator<Item = (u32, String)> {
        self.spec_constants.iter().map(|constant| (constant.id, constant.value.to_string().replace('"', "")))
    }
}

impl SpecConstant {
    fn owner(&self) -> String {
        format!("specialization constant {}", self.id)
    }

    pub fn bytes(&self) -> Result<Vec<u8>, JobError> {
        pack(self.scalar, std::slice::from_ref(&self.value), &self.owner())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn buffer(fields: &str) -> Result<Vec<u8>, JobError> {
        let job =
            Job::parse(format!(r#"{{"buffers": [{{"binding": 1, "name": "a", {fields}}}]}}"#).as_bytes())?;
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
            (r#""type": "u8", "count": 7, "fields": [{"at": 0, "address_of": "a"}]"#, "ends past its count"),
            (
                r#""type": "u8", "fields": [{"at": 4}]"#,
                "byte 4 of the buffer at set 0, binding 1 needs either",
            ),
            (r#""type": "u8", "fields": [{"at": 0, "address_of": "b"}]"#, "no buffer is named \"b\""),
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
    fn a_field_has_a_type_of_its_own() {
        let fields = r#""type": "u8", "values": [9], "fields": [{"at": 2, "type": "i16", "values": [-2]}]"#;
        assert_eq!(buffer(fields).unwrap(), [9, 0, 0xfe, 0xff]);
    }
}
