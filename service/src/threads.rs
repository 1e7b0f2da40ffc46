//! The threads that do CPU-bound work, behind a bounded queue.
//!
//! Under load a thread goes from one job to the next without sleeping, which tokio's blocking pool behind a
//! semaphore cannot do. For a small module, the waking costs as much as the validation.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use spirule_rules::limits::Cancellation;
use tokio::sync::{Semaphore, oneshot};

use crate::problem::Problem;

/// As much as the command line's main thread has.
const STACK_BYTES: usize = 8 << 20;

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Queue {
    state: Mutex<State>,
    has_job: Condvar,
}

#[derive(Default)]
struct State {
    jobs: VecDeque<Job>,
    sleepers: usize,
    /// A thread was woken and has not yet run. It will wake the next, if jobs are left by then.
    is_waking: bool,
    is_closed: bool,
}

impl Queue {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wake_if_needed(&self, mut state: MutexGuard<State>) {
        if !state.jobs.is_empty() && state.sleepers > 0 && !std::mem::replace(&mut state.is_waking, true) {
            drop(state);
            self.has_job.notify_one();
        }
    }

    fn push(&self, job: Job) {
        let mut state = self.lock();
        state.jobs.push_back(job);
        self.wake_if_needed(state);
    }

    fn pop(&self) -> Option<Job> {
        let mut state = self.lock();
        while state.jobs.is_empty() && !state.is_closed {
            state.sleepers += 1;
            state = self.has_job.wait(state).unwrap_or_else(PoisonError::into_inner);
            (state.sleepers, state.is_waking) = (state.sleepers - 1, false);
        }
        let job = state.jobs.pop_front();
        self.wake_if_needed(state);
        job
    }
}

/// Whoever waits for a job. A request's future is dropped when its client hangs up, and this with it.
struct Caller(Cancellation);

impl Drop for Caller {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// Dropping it ends the threads.
pub(crate) struct Threads {
    queue: Arc<Queue>,
    /// One permit for each job that may be running or waiting.
    places: Arc<Semaphore>,
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.queue.lock().is_closed = true;
        self.queue.has_job.notify_all();
    }
}

impl Threads {
    pub fn start(count: usize, queue: usize) -> std::io::Result<Self> {
        let threads = Self { queue: Arc::default(), places: Arc::new(Semaphore::new(count + queue)) };
        for _ in 0..count {
            let queue = threads.queue.clone();
            let thread = std::thread::Builder::new().name("validation".into()).stack_size(STACK_BYTES);
            thread.spawn(move || std::iter::from_fn(|| queue.pop()).for_each(|job| job()))?;
        }
        Ok(threads)
    }

    pub fn has_room(&self) -> bool {
        self.places.available_permits() > 0
    }

    /// Sheds the work if the queue is full. Work whose caller has left is not begun, or is cut short.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let place = self.places.clone().try_acquire_owned().map_err(|_| Problem::overloaded())?;
        let (reply, answer) = oneshot::channel();
        let caller = Caller(Cancellation::default());
        let cancellation = caller.0.clone();
        let job = move || {
            if !reply.is_closed() {
                cancellation.watch();
                let outcome = catch_unwind(AssertUnwindSafe(work));
                // Before the answer, so that the caller's next request finds its place free.
                drop(place);
                let _ = reply.send(outcome.unwrap_or_else(|_| Err(Problem::internal("a panic"))));
            }
        };
        self.queue.push(Box::new(job));
        answer.await.map_err(Problem::internal)?
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_panic_fails_its_own_work_alone() {
        let threads = Threads::start(1, 0).unwrap();
        assert_eq!(threads.run::<()>(|| panic!("on purpose")).await.unwrap_err().status, 500);
        assert_eq!(threads.run(|| Ok(7)).await.unwrap(), 7);
    }

    #[tokio::test]
    async fn work_sees_that_its_caller_has_left() {
        let threads = Threads::start(1, 1).unwrap();
        let (begun, witness) = mpsc::channel();
        let mut endless = Box::pin(threads.run(move || {
            begun.send(()).unwrap();
            while !Cancellation::is_thread_cancelled() {
                std::thread::yield_now();
            }
            Ok(())
        }));
        assert!((&mut endless).now_or_never().is_none());
        witness.recv().unwrap();
        drop(endless);
        assert!(!threads.run(|| Ok(Cancellation::is_thread_cancelled())).await.unwrap());
    }

    #[tokio::test]
    async fn a_full_queue_sheds_and_abandoned_work_is_not_begun() {
        let threads = Threads::start(1, 1).unwrap();
        let ((release, held), (begun, witness)) = (mpsc::channel::<()>(), mpsc::channel());
        let mut first = Box::pin(threads.run(move || Ok(held.recv())));
        assert!((&mut first).now_or_never().is_none());
        assert!(threads.run(move || Ok(begun.send(()))).now_or_never().is_none());
        assert_eq!(threads.run(|| Ok(())).await.unwrap_err().status, 503);
        drop(release);
        assert!(first.await.is_ok() && witness.recv().is_err());
    }
}
