//! The pool's side: keeps track of the announced devices and calls them.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_nats::{Client, Subscriber};
use futures_util::StreamExt;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use super::connect::connect;
use super::link::Link;
use super::{ANNOUNCE, Announcement, HELLO, PULSE, REACH, Request, Response, SILENCE, failure, subject};
use crate::task::{self, Description, Reply, Task};
use crate::{NatsOptions, PoolError};

/// How many workers a task is offered to before giving up.
const ATTEMPTS: usize = 3;
/// Every worker is heard in this time, however far away it is, since it announces itself unasked at each pulse.
const ROLL_CALL: Duration = PULSE.saturating_add(Duration::from_millis(250));
/// How many new devices are asked for their descriptions at once.
const MEETINGS: usize = 64;
/// A device without workers is listed as unhealthy for this long.
const MEMORY: Duration = Duration::from_secs(600);

pub(crate) struct Remotes {
    client: Client,
    queue: usize,
    by_digest: Mutex<BTreeMap<String, Arc<Remote>>>,
    /// The digests of the devices that have been heard, and are being asked for their descriptions.
    meeting: Mutex<BTreeSet<String>>,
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
        let announcements = client.subscribe(ANNOUNCE).await.map_err(failure)?;
        client.publish(HELLO, Default::default()).await.map_err(failure)?;
        let remotes =
            Arc::new(Self { client, queue, by_digest: Mutex::default(), meeting: Mutex::default() });
        tasks.spawn(remotes.clone().listen(announcements));
        // A service takes in later workers as they come, but a command has only those that it finds now.
        let _ = timeout(if nats.is_lasting { PULSE } else { 3 * REACH }, remotes.roll_call()).await;
        Ok(remotes)
    }

    /// Waits until the workers have been heard, and their devices are described.
    async fn roll_call(&self) -> Option<()> {
        // Once a message to ourselves is back, the server has the subscription to the announcements.
        let inbox = self.client.new_inbox();
        let mut echo = self.client.subscribe(inbox.clone()).await.ok()?;
        self.client.publish(inbox, Default::default()).await.ok()?;
        let _ = timeout(REACH, echo.next()).await;
        let start = Instant::now();
        sleep(ROLL_CALL).await;
        let is_meeting = || !lock(&self.meeting).is_empty();
        while is_meeting() || self.list().is_empty() && start.elapsed() < SILENCE {
            sleep(Duration::from_millis(20)).await;
        }
        Some(())
    }

    /// Meets new devices on the side, so that a distant one does not hold up the announcements of the others.
    async fn listen(self: Arc<Self>, mut announcements: Subscriber) {
        let mut meetings = JoinSet::new();
        while let Some(message) = announcements.next().await {
            while meetings.try_join_next().is_some() {}
            let Ok(announcement) = task::decode::<Announcement>(&message.payload) else { continue };
            let digest = announcement.digest.clone();
            if let Some(remote) = lock(&self.by_digest).get(&digest) {
                remote.hear(announcement);
                continue;
            }
            if meetings.len() < MEETINGS && lock(&self.meeting).insert(digest.clone()) {
                let remotes = self.clone();
                meetings.spawn(async move {
                    if let Some(remote) = remotes.meet(&digest).await {
                        remote.hear(announcement);
                        lock(&remotes.by_digest).insert(digest.clone(), Arc::new(remote));
                    }
                    lock(&remotes.meeting).remove(&digest);
                });
            }
        }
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
    fn hear(&self, announcement: Announcement) {
        lock(&self.workers).insert(announcement.worker.clone(), (Instant::now(), announcement));
    }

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
