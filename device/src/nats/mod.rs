//! Devices on other machines, through NATS.
//!
//! Workers announce their devices every [`PULSE`]. Devices with equal descriptions share a subject and a queue
//! group, so the server spreads calls over them. A call is a [`link::Link`] that carries one [`Request`] and its
//! [`Response`].

mod inspect;
mod link;
mod remote;
mod share;
#[cfg(test)]
mod tests;

use std::time::Duration;

use async_nats::{Client, ConnectOptions, ServerAddr};
use serde::{Deserialize, Serialize};

pub(crate) use self::remote::{Remote, Remotes};
pub(crate) use self::share::share;
use crate::task::{Description, Reply, Task};
use crate::{NatsOptions, PoolError};

const ANNOUNCE: &str = "spirule.v1.announce";
/// Asks every worker to announce itself now.
const HELLO: &str = "spirule.v1.hello";
const PULSE: Duration = Duration::from_millis(500);
/// A peer that is silent for this long is taken for dead.
const SILENCE: Duration = Duration::from_secs(4);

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

async fn connect(nats: &NatsOptions) -> Result<Client, PoolError> {
    let address: ServerAddr = nats.url.parse().map_err(failure)?;
    let mut options = match (address.username(), address.password()) {
        (Some(user), Some(password)) => ConnectOptions::with_user_and_password(user.into(), password.into()),
        (Some(token), None) => ConnectOptions::with_token(token.into()),
        _ => ConnectOptions::new(),
    };
    if let Some(path) = &nats.credentials {
        let read = options.credentials_file(path).await;
        options = read.map_err(|error| failure(format!("{}: {error}", path.display())))?;
    }
    if let Some(authority) = &nats.authority {
        options = options.add_root_certificates(authority.clone()).require_tls(true);
    }
    if let Some((certificate, key)) = &nats.identity {
        options = options.add_client_certificate(certificate.clone(), key.clone()).require_tls(true);
    }
    let place = format!("{}:{}", address.host(), address.port());
    options.name("spirule").connect(address).await.map_err(|error| failure(format!("{place}: {error}")))
}
