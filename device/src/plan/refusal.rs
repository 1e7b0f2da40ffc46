//! Why a module and a job make no task.

use crate::JobError;

pub(super) enum Refusal {
    /// The job is wrong, whatever the device.
    Job(JobError),
    /// The job is beyond what the pool can do. This is the outcome on each device.
    Unsupported(String),
}

impl From<JobError> for Refusal {
    fn from(error: JobError) -> Self {
        Self::Job(error)
    }
}

pub(super) fn unsupported<T>(reason: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal::Unsupported(reason.into()))
}

pub(super) fn wrong<T>(mistake: impl Into<String>) -> Result<T, Refusal> {
    Err(JobError(mistake.into()).into())
}
