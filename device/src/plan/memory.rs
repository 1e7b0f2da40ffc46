//! The buffers and images of a task as they are being made, and which of them the answer shows.

use super::refusal::{Refusal, unsupported};
use super::seed::Numbers;
use crate::job::{Expected, Job, MAX_BYTES};
use crate::place::Place;
use crate::task::{Data, Image};
use crate::texels::Extent;
use crate::values::{Scalar, Tolerance};

/// Each is an allocation of its own, and Vulkan only promises 4,096 of those.
const MAX_RESOURCES: usize = 1024;

pub(super) struct Memory<'j> {
    pub job: &'j Job,
    /// The extent of the attachments, in a draw.
    pub frame: Option<Extent>,
    pub buffers: Vec<Data>,
    pub images: Vec<Image>,
    pub outputs: Outputs,
    pub has_seeded_inputs: bool,
    bytes: u64,
}

#[derive(Default)]
pub(crate) struct Outputs {
    pub buffers: Vec<Output>,
    pub images: Vec<Output>,
}

/// A buffer or an image that is compared after the run.
pub(crate) struct Output {
    /// Among the task's buffers, or its images.
    pub index: usize,
    pub place: Place,
    pub scalar: Scalar,
    pub expected: Expected,
    pub tolerance: Tolerance,
}

impl<'j> Memory<'j> {
    pub fn new(job: &'j Job, frame: Option<Extent>) -> Self {
        Self {
            job,
            frame,
            buffers: Vec::new(),
            images: Vec::new(),
            outputs: Outputs::default(),
            has_seeded_inputs: false,
            bytes: 0,
        }
    }

    /// Counts a resource against the limits, before it is made.
    pub fn reserve(&mut self, bytes: u64) -> Result<usize, Refusal> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > MAX_BYTES {
            return unsupported(format!(
                "the job needs at least {} bytes, and the limit is {MAX_BYTES}",
                self.bytes
            ));
        } else if self.buffers.len() + self.images.len() >= MAX_RESOURCES {
            return unsupported(format!("the job needs more than {MAX_RESOURCES} buffers and images"));
        }
        Ok(bytes as usize)
    }

    /// The made-up numbers for one place.
    pub fn numbers(&mut self, at: (u32, u32), element: u32) -> Numbers {
        self.has_seeded_inputs = true;
        Numbers::new(self.job.seed, at, element)
    }

    pub fn numbers_for(&mut self, descriptor: &Place) -> Numbers {
        self.numbers(
            descriptor.set.zip(descriptor.binding).unwrap_or_default(),
            descriptor.element.unwrap_or(0),
        )
    }

    pub fn add_buffer(&mut self, data: Data) -> usize {
        self.buffers.push(data);
        self.buffers.len() - 1
    }
}
