//! Every bound on what a client may cost the service.

use std::time::Duration;

/// Diagnostics in one answer, over all its modules. The rest are counted as omitted.
pub(crate) const DIAGNOSTICS_PER_REQUEST: usize = 20_000;
/// Modules that the validate page lists at once.
pub(crate) const MODULES_ON_A_PAGE: usize = 32;
/// Compiled selections that are kept.
pub(crate) const CACHED_SELECTIONS: usize = 64;
pub(crate) const PROFILE_BYTES: usize = 2 << 20;
pub(crate) const JOB_BYTES: usize = 8 << 20;
/// The request line with its headers.
pub(crate) const HEAD_BYTES: usize = 64 << 10;
/// How many bodies of the greatest size may be in memory at once.
pub(crate) const BODIES_IN_MEMORY: usize = 8;
/// How long stopping waits for the requests under way: longer than the longest job.
pub(crate) const DRAIN: Duration = Duration::from_secs(75);

/// The limits that an operator may set.
#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Limits")]
#[non_exhaustive]
pub struct Limits {
    /// Bytes in a request's body, as sent
    #[arg(long, env = "SPIRULE_MAX_BODY", default_value_t = 32 << 20, value_name = "BYTES")]
    pub max_body: u32,
    /// Bytes in a request's body, once inflated
    #[arg(long, env = "SPIRULE_MAX_INFLATED", default_value_t = 64 << 20, value_name = "BYTES")]
    pub max_inflated: u32,
    /// Modules in one request
    #[arg(long, env = "SPIRULE_MAX_MODULES", default_value_t = 1000, value_name = "N")]
    pub max_modules: usize,
    /// Open connections
    #[arg(long, env = "SPIRULE_MAX_CONNECTIONS", default_value_t = 900, value_name = "N")]
    pub max_connections: u16,
    /// Requests that are validated at once [default: the number of cores]
    #[arg(long, env = "SPIRULE_THREADS", value_name = "N")]
    pub threads: Option<std::num::NonZeroU16>,
    /// Requests that may wait for a thread
    #[arg(long, env = "SPIRULE_QUEUE", default_value_t = 256, value_name = "N")]
    pub queue: u16,
    /// Seconds in which a client must send its headers, and after which an idle connection closes
    #[arg(long, env = "SPIRULE_HEADER_TIMEOUT", default_value_t = 10, value_name = "SECONDS")]
    pub header_timeout: u16,
    /// Seconds in which a client must send its body, and for which it may leave an answer unread
    #[arg(long, env = "SPIRULE_BODY_TIMEOUT", default_value_t = 30, value_name = "SECONDS")]
    pub body_timeout: u16,
}

pub(crate) fn seconds(count: u16) -> Duration {
    Duration::from_secs(count.into())
}
