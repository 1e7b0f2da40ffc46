//! Works on many files or rules at once.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::{Mutex, PoisonError};

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

/// Hands each item's result to `take` in the order of the items, as soon as those before it are done.
/// A single item or a single job starts no thread.
pub(crate) fn for_each<I: Sync, T: Send>(
    items: &[I],
    jobs: Option<NonZeroUsize>,
    work: impl Fn(&I) -> T + Sync,
    mut take: impl FnMut(&I, T) + Send,
) {
    let Some(pool) = pool(items.len(), jobs) else {
        return items.iter().for_each(|item| take(item, work(item)));
    };
    let taker = Mutex::new((take, 0, BTreeMap::new()));
    pool.install(|| {
        // A bridge hands out the items in order, so few results wait. `par_iter` would start in the middle too.
        items.iter().enumerate().par_bridge().for_each(|(index, item)| {
            let result = work(item);
            let (take, taken, early) = &mut *taker.lock().unwrap_or_else(PoisonError::into_inner);
            early.insert(index, result);
            while let Some(result) = early.remove(taken) {
                take(&items[*taken], result);
                *taken += 1;
            }
        });
    });
}

/// `None` where one thread will do, or the system gives no more.
fn pool(items: usize, jobs: Option<NonZeroUsize>) -> Option<rayon::ThreadPool> {
    let cores = || std::thread::available_parallelism().ok();
    let threads = if items > 1 { jobs.or_else(cores)?.get().min(items) } else { 1 };
    (threads > 1).then(|| ThreadPoolBuilder::new().num_threads(threads).build().ok())?
}

/// The items' results, in their order, with a progress bar.
pub(crate) fn map<I: Sync, T: Send>(
    items: &[I],
    jobs: Option<NonZeroUsize>,
    work: impl Fn(&I) -> T + Sync,
) -> Vec<T> {
    let (mut results, progress) = (Vec::new(), crate::console::progress(items.len()));
    for_each(items, jobs, work, |_, result| {
        results.push(result);
        progress.iter().for_each(|bar| bar.inc(1));
    });
    results
}
