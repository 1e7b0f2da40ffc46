//! The pool's side: keeps track of the announced devices and calls them.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_nats::Client;
use futures_util::StreamExt;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout_at};

use super::link::Link;
use super::{
    ANNOUNCE, Announcement, HELLO, NatsOptions, Request, Response, SILENCE, connect, failure, subject,
};
use crate::PoolError;
use crate::task::{self, Description, Reply, Task};

/// How many workers a task is offered to before giving up.
const ATTEMPTS: usize = 3;
/// How long a starting pool listens for workers.
const ROLL_CALL: Duration = Duration::from_millis(300);
/// A device without workers is listed as unhealthy for this long.
const MEMORY: Duration = Duration::from_secs(600);

pub(crate) struct Remotes {
    client: Client,
    queue: usize,
    by_digest: Mutex<BTreeMap<String, Arc<Remote>>>,
}

/// All remote devices of one description.
pub(crate) struct Remote {
    pub description: Description,
    client: Client,
    subject: String,
    places: Semaphore,
    /// Each worker's latest announcement, and when it came.
    workers: Mutex<BTreeMap<String, (Instant, Announcement)>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

async fn call(client: &Client, subject: &str, request: Request<&Task>) -> io::Result<Response> {
    let mut link = Link::dial(client, subject.into()).await?;
    link.send(&request).await?;
    link.receive().await
}

impl Remotes {
    pub async fn watch(
        nats: &NatsOptions,
        queue: usize,
        tasks: &mut JoinSet<()>,
    ) -> Result<Arc<Self>, PoolError> {
        let client = connect(nats).await?;
        let mut announcements = client.subscribe(ANNOUNCE).await.map_err(failure)?;
        client.publish(HELLO, Default::default()).await.map_err(failure)?;
        let remotes = Arc::new(Self { client, queue, by_digest: Mutex::default() });
        let deadline = Instant::now() + ROLL_CALL;
        while let Ok(Some(message)) = timeout_at(deadline, announcements.next()).await {
            remotes.hear(&message.payload).await;
        }
        let watcher = remotes.clone();
        tasks.spawn(async move {
            while let Some(message) = announcements.next().await {
                watcher.hear(&message.payload).await;
            }
        });
        Ok(remotes)
    }

    async fn hear(&self, payload: &[u8]) -> Option<()> {
        let announcement: Announcement = task::decode(payload).ok()?;
        let digest = &announcement.digest;
        let known = lock(&self.by_digest).get(digest).cloned();
        let remote = match known {
            Some(remote) => remote,
            None => Arc::new(self.meet(digest).await?),
        };
        let digest = digest.clone();
        lock(&remote.workers).insert(announcement.worker.clone(), (Instant::now(), announcement));
        lock(&self.by_digest).insert(digest, remote);
        Some(())
    }

    async fn meet(&self, digest: &str) -> Option<Remote> {
        let subject = subject(digest);
        let Ok(Response::Described(mut description)) = call(&self.client, &subject, Request::Describe).await
        else {
            return None;
        };
        description.name = format!("{}@{digest}", description.name);
        let places = Semaphore::new(self.queue.max(1));
        Some(Remote { description, client: self.client.clone(), subject, places, workers: Mutex::default() })
    }

    pub fn list(&self) -> Vec<Arc<Remote>> {
        let mut by_digest = lock(&self.by_digest);
        by_digest.retain(|_, remote| {
            let mut workers = lock(&remote.workers);
            workers.retain(|_, (heard, _)| heard.elapsed() < MEMORY);
            !workers.is_empty()
        });
        by_digest.values().cloned().collect()
    }
}

impl Remote {
    fn live_workers(&self) -> Vec<(usize, usize)> {
        let workers = lock(&self.workers);
        let live = workers.values().filter(|(heard, _)| heard.elapsed() < SILENCE);
        live.map(|(_, announcement)| (announcement.ready, announcement.load)).collect()
    }

    pub fn fault(&self) -> Option<String> {
        self.live_workers().is_empty().then(|| "no worker announces it any more".into())
    }

    pub fn ready_and_load(&self) -> (usize, usize) {
        self.live_workers().iter().fold((0, 0), |sum, (ready, load)| (sum.0 + ready, sum.1 + load))
    }

    /// A task has no effect outside its reply, so it is safe to offer again when a worker vanishes.
    pub async fn submit(&self, task: &Task) -> Result<Reply, PoolError> {
        let _place = self.places.try_acquire().map_err(|_| PoolError::Busy)?;
        let mut error = PoolError::Busy;
        for _ in 0..ATTEMPTS {
            error = match call(&self.client, &self.subject, Request::Run(task)).await {
                Ok(Response::Ran(reply)) => return Ok(reply),
                Ok(_) => PoolError::Busy,
                Err(lost) => {
                    PoolError::Unavailable { device: self.description.name.clone(), reason: lost.to_string() }
                }
            };
        }
        Err(error)
    }
}
