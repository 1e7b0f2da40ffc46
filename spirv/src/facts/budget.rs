//! How much work may still go into one module, and whether anybody still waits for it.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Steps for the work that could grow faster than its module. A step is about one look-up in a table.
pub struct Budget {
    left: Cell<u64>,
    cancellation: Option<Cancellation>,
}

impl Budget {
    /// Without bound, until [`Budget::renew`] sets one.
    pub(super) fn new() -> Self {
        Self { left: Cell::new(u64::MAX), cancellation: WATCHED.with_borrow(Clone::clone) }
    }

    /// `None` once the steps are used up or the work is cancelled. What was being computed is then unknown.
    #[inline]
    pub fn spend(&self, steps: usize) -> Option<()> {
        let is_cancelled = self.cancellation.as_ref().is_some_and(Cancellation::is_cancelled);
        let left = if is_cancelled { 0 } else { self.left.get().saturating_sub(steps as u64) };
        self.left.set(left);
        (left > 0).then_some(())
    }

    /// Starts again with so many steps, and gives how many were left.
    pub fn renew(&self, steps: u64) -> u64 {
        self.left.replace(steps)
    }
}

thread_local! {
    static WATCHED: RefCell<Option<Cancellation>> = const { RefCell::new(None) };
}

/// A flag by which one thread ends the work of another.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Makes it the flag of every budget that this thread starts from here on.
    pub fn watch(self) {
        WATCHED.set(Some(self));
    }

    /// Whether the flag that this thread watches is set.
    pub fn is_thread_cancelled() -> bool {
        WATCHED.with_borrow(|watched| watched.as_ref().is_some_and(Self::is_cancelled))
    }
}
