//! Devices on other machines, through NATS.
//!
//! Workers announce their devices every [`PULSE`]. Devices with equal descriptions share a subject and a queue
//! group, so the server spreads calls over them. A call is a [`link::Link`] that carries one [`Request`] and its
//! [`Response`].

mod connect;
mod inspect;
mod link;
mod remote;
mod share;
#[cfg(test)]
mod tests;

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub(crate) use self::remote::{Remote, Remotes};
pub(crate) use self::share::share;
use crate::PoolError;
use crate::task::{Description, Reply, Task};

const ANNOUNCE: &str = "spirule.v1.announce";
/// Asks every worker to announce itself now.
const HELLO: &str = "spirule.v1.hello";
const PULSE: Duration = Duration::from_millis(500);
/// A peer that is silent for this long is taken for dead.
const SILENCE: Duration = Duration::from_secs(4);
/// The longest round trip to a server, or through it to a peer.
const REACH: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
struct Announcement {
    worker: String,
    digest: String,
    ready: usize,
    load: usize,
}

#[derive(Serialize, Deserialize)]
enum Request<T = Task> {
    Describe,
    Run(T),
}

#[derive(Serialize, Deserialize)]
enum Response {
    Described(Description),
    Ran(Reply),
    /// Another worker may have room.
    Refused,
}

fn subject(digest: &str) -> String {
    format!("spirule.v1.device.{digest}")
}

fn failure(error: impl std::fmt::Display) -> PoolError {
    PoolError::Nats(error.to_string())
}
