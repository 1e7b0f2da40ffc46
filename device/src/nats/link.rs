//! A private channel between two inboxes, for messages of any size.
//!
//! A message goes in chunks, each acknowledged before the next, so that the server never has to buffer much.
//! An end that waits or works sends pulses, so that silence means death.

use std::io;
use std::time::Duration;

use async_nats::{Client, Message, Subject, Subscriber};
use futures_util::StreamExt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, interval, timeout};

use super::{PULSE, REACH, SILENCE};
use crate::task::{self, MAX_MESSAGE_BYTES};

/// The first byte of every packet.
const OPEN: u8 = 0;
const MORE: u8 = 1;
const LAST: u8 = 2;
const ACKNOWLEDGE: u8 = 3;
const ALIVE: u8 = 4;

pub(super) struct Link {
    client: Client,
    inbox: String,
    packets: Subscriber,
    peer: Subject,
    opened: Instant,
    /// How long the peer's first packet took. A distant peer may be silent for that much longer.
    round_trip: Option<Duration>,
}

fn lost() -> io::Error {
    io::Error::other("the remote worker stopped answering")
}

impl Link {
    async fn open(client: &Client, peer: Subject) -> io::Result<Self> {
        let inbox = client.new_inbox();
        let packets = client.subscribe(inbox.clone()).await.map_err(io::Error::other)?;
        let link =
            Self { client: client.clone(), inbox, packets, peer, opened: Instant::now(), round_trip: None };
        link.publish(OPEN, &[]).await?;
        Ok(link)
    }

    /// Connects to whichever member of the subject's queue group the server picks.
    pub async fn dial(client: &Client, subject: String) -> io::Result<Self> {
        let mut link = Self::open(client, subject.into()).await?;
        link.peer = link.next().await?.reply.ok_or_else(lost)?;
        Ok(link)
    }

    pub async fn accept(client: &Client, call: Message) -> io::Result<Self> {
        Self::open(client, call.reply.ok_or_else(lost)?).await
    }

    async fn publish(&self, tag: u8, body: &[u8]) -> io::Result<()> {
        let packet = [&[tag], body].concat().into();
        let published = self.client.publish_with_reply(self.peer.clone(), self.inbox.clone(), packet);
        timeout(SILENCE, published).await?.map_err(io::Error::other)
    }

    /// The next packet other than a pulse. An empty one is the server saying that nobody listens.
    async fn next(&mut self) -> io::Result<Message> {
        loop {
            let patience = self.round_trip.map_or(REACH, |round_trip| round_trip + SILENCE);
            let packet = timeout(patience, self.packets.next()).await.ok().flatten().ok_or_else(lost)?;
            self.round_trip.get_or_insert_with(|| self.opened.elapsed());
            if *packet.payload.first().ok_or_else(lost)? != ALIVE {
                return Ok(packet);
            }
        }
    }

    pub async fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let bytes = task::encode(message);
        let room = self.client.server_info().max_payload.clamp(2, 1 << 20) - 1;
        let mut chunks = bytes.chunks(room).peekable();
        while let Some(chunk) = chunks.next() {
            let more = chunks.peek().is_some();
            self.publish(if more { MORE } else { LAST }, chunk).await?;
            if more {
                self.next().await?;
            }
        }
        Ok(())
    }

    pub async fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut bytes = Vec::new();
        while bytes.len() <= MAX_MESSAGE_BYTES {
            let packet = self.next().await?.payload;
            bytes.extend_from_slice(&packet[1..]);
            if packet[0] == LAST {
                return task::decode(&bytes);
            }
            self.publish(ACKNOWLEDGE, &[]).await?;
        }
        Err(io::Error::other("the message is too large"))
    }

    /// Sends pulses while `work` runs, and gives it up once the server says that the peer has left.
    pub async fn pulse_during<T>(&mut self, work: impl Future<Output = T>) -> io::Result<T> {
        let mut work = std::pin::pin!(work);
        let mut pulses = interval(PULSE);
        loop {
            tokio::select! {
                done = &mut work => return Ok(done),
                _ = pulses.tick() => self.publish(ALIVE, &[]).await?,
                _ = self.packets.next() => return Err(lost()),
            }
        }
    }
}
