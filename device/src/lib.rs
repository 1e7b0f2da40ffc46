//! Runs SPIR-V modules on Vulkan devices without trusting their drivers.
//!
//! No driver is loaded into the calling process. A [`Pool`] keeps confined worker processes ready, gives each
//! a single task, and reports a crash or a hang as the outcome of that task alone.
//!
//! This crate is internal, and any release may change it. The stable API is that of `spirule-rules`.

mod error;
mod job;
mod judge;
mod local;
mod nats;
mod options;
mod pictures;
mod place;
mod plan;
mod pool;
mod reflect;
mod runs;
mod sanitize;
mod suitability;
mod task;
mod texels;
mod values;
mod worker;

pub use error::PoolError;
pub use job::{Job, JobError};
pub use options::{NatsOptions, PoolOptions};
pub use pictures::Png;
pub use place::Place;
pub use plan::Plan;
pub use pool::{DeviceInfo, Pool};
pub use runs::{
    Comparison, Contents, Difference, Disagreement, ModuleDiagnostic, Outcome, Picture, Run, Runs, Values,
};
pub use task::MAX_MODULES;
pub use worker::worker_main;
