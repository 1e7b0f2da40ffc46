//! The threads that do CPU-bound work, behind a bounded queue.
//!
//! Under load a thread goes from one job to the next without sleeping, which tokio's blocking pool behind a
//! semaphore cannot do. For a small module, the waking costs as much as the validation.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use tokio::sync::{Semaphore, oneshot};

use crate::problem::Problem;

/// As much as the command line's main thread has.
const STACK_BYTES: usize = 8 << 20;

type Job = Box<dyn FnOnce() + Send>;

/// Dropping it ends the threads.
pub(crate) struct Threads {
    jobs: mpsc::Sender<Job>,
    /// One permit for each job that may be running or waiting.
    places: Arc<Semaphore>,
}

impl Threads {
    pub fn start(count: usize, queue: usize) -> std::io::Result<Self> {
        let (jobs, waiting) = mpsc::channel::<Job>();
        let waiting = Arc::new(Mutex::new(waiting));
        for _ in 0..count {
            let waiting = waiting.clone();
            let next = move || waiting.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            thread.spawn(|| std::iter::from_fn(next).for_each(|job| job()))?;
        }
        Ok(Self { jobs, places: Arc::new(Semaphore::new(count + queue)) })
    }

    pub fn has_room(&self) -> bool {
        self.places.available_permits() > 0
    }

    /// Sheds the work if the queue is full. Work whose caller has left is not begun.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let place = self.places.clone().try_acquire_owned().map_err(|_| Problem::overloaded())?;
        let (reply, answer) = oneshot::channel();
        let job = move || {
            if !reply.is_closed() {
                let outcome = catch_unwind(AssertUnwindSafe(work));
                // Before the answer, so that the caller's next request finds its place free.
                drop(place);
                let _ = reply.send(outcome.unwrap_or_else(|_| Err(Problem::internal("a panic"))));
            }
        };
        self.jobs.send(Box::new(job)).map_err(Problem::internal)?;
        answer.await.map_err(Problem::internal)?
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_panic_fails_its_own_work_alone() {
        let threads = Threads::start(1, 0).unwrap();
        assert_eq!(threads.run::<()>(|| panic!("on purpose")).await.unwrap_err().status, 500);
        assert_eq!(threads.run(|| Ok(7)).await.unwrap(), 7);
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
