//! One device of this machine: its queue, and the keepers that each hold a worker ready for it.

mod process;
mod scratch;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{Semaphore, mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout_at};

pub(crate) use self::process::Process;
use crate::task::{Description, Reply, Task};
use crate::{PoolError, PoolOptions};

/// After this many failed starts in a row, the device is taken out until a probe succeeds.
const MAX_FAILED_STARTS: u32 = 3;
const MAX_PROBE_INTERVAL: Duration = Duration::from_secs(30);

pub(crate) struct Local {
    pub description: Description,
    queue: mpsc::UnboundedSender<Queued>,
    /// One permit for each task that may be running or waiting.
    places: Semaphore,
    capacity: usize,
    shared: Arc<Shared>,
}

struct Shared {
    name: String,
    options: PoolOptions,
    queue: tokio::sync::Mutex<mpsc::UnboundedReceiver<Queued>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    ready: usize,
    /// Why the device is taken out.
    fault: Option<String>,
}

struct Queued {
    task: Arc<Task>,
    reply: oneshot::Sender<Result<Reply, PoolError>>,
}

impl Local {
    pub fn start(description: Description, options: &PoolOptions, keepers: &mut JoinSet<()>) -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        let shared = Arc::new(Shared {
            name: description.name.clone(),
            options: options.clone(),
            queue: receiver.into(),
            state: Mutex::default(),
        });
        for _ in 0..options.workers {
            keepers.spawn(shared.clone().keep());
        }
        let capacity = options.workers + options.queue;
        Self { description, queue: sender, places: Semaphore::new(capacity), capacity, shared }
    }

    pub fn fault(&self) -> Option<String> {
        self.shared.state().fault.clone()
    }

    /// The workers that are started and idle.
    pub fn ready(&self) -> usize {
        self.shared.state().ready
    }

    /// The tasks that are running or waiting.
    pub fn load(&self) -> usize {
        self.capacity - self.places.available_permits()
    }

    pub async fn submit(&self, task: Arc<Task>) -> Result<Reply, PoolError> {
        let _place = self.places.try_acquire().map_err(|_| PoolError::Busy)?;
        let (reply, answer) = oneshot::channel();
        let _ = self.queue.send(Queued { task, reply });
        answer.await.unwrap_or_else(|_| Err(self.shared.unavailable("the pool is closing")))
    }
}

impl Shared {
    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    fn unavailable(&self, reason: &str) -> PoolError {
        PoolError::Unavailable { device: self.name.clone(), reason: reason.into() }
    }

    async fn next(&self) -> Option<Queued> {
        self.queue.lock().await.recv().await
    }

    /// Starts a worker, gives it one task, and starts the next.
    async fn keep(self: Arc<Self>) {
        let mut held = None;
        let mut failures = 0;
        loop {
            let served = match Process::start(&self.options, Some(&self.name)).await {
                Ok((process, _)) => self.serve(process, &mut held).await,
                Err(reason) => Err(reason),
            };
            let Err(reason) = served else {
                failures = 0;
                continue;
            };
            failures += 1;
            let pause = MAX_PROBE_INTERVAL.min(Duration::from_millis(50 << failures.min(16)));
            if failures < MAX_FAILED_STARTS {
                sleep(pause).await;
                continue;
            }
            tracing::warn!(device = self.name, reason, "the device is taken out");
            self.state().fault = Some(reason.clone());
            let probe = Instant::now() + pause;
            while let Some(queued) = match held.take() {
                None => timeout_at(probe, self.next()).await.ok().flatten(),
                held => held,
            } {
                let _ = queued.reply.send(Err(self.unavailable(&reason)));
            }
        }
    }

    /// Fails if the worker dies before it takes a task; a task that it had been offered stays in `held`.
    async fn serve(&self, mut process: Process, held: &mut Option<Queued>) -> Result<(), String> {
        self.state().fault = None;
        if held.is_none() {
            self.state().ready += 1;
            *held = tokio::select! {
                queued = self.next() => queued,
                () = process.exited() => None,
            };
            self.state().ready -= 1;
        }
        let accepted = match held {
            Some(queued) => process.offer(&queued.task).await,
            None => false,
        };
        let Some(Queued { task, mut reply }) = held.take_if(|_| accepted) else {
            return Err(process.finish().await);
        };
        let answer = tokio::select! {
            answer = process.reply(&task) => answer,
            () = reply.closed() => None,
        };
        match answer {
            Some(answer) => {
                let _ = reply.send(Ok(answer));
                process.finish().await;
            }
            None => drop(reply.send(Ok(Reply::Crashed(process.finish().await)))),
        }
        Ok(())
    }
}
