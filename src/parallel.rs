//! Works on many files at once.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

/// Hands each path's result to `take` in the order of the paths, as soon as those before it are done.
/// A single path starts no thread.
pub(crate) fn for_each<T: Send>(
    paths: &[PathBuf],
    jobs: Option<NonZeroUsize>,
    work: impl Fn(&Path) -> T + Sync,
    mut take: impl FnMut(&Path, T) + Send,
) {
    if let [path] = paths {
        return take(path, work(path));
    }
    let next = AtomicUsize::new(0);
    let taker = Mutex::new((take, 0, BTreeMap::new()));
    let worker = || {
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for index in indexes.take_while(|&index| index < paths.len()) {
            let result = work(&paths[index]);
            let (take, taken, early) = &mut *taker.lock().unwrap_or_else(PoisonError::into_inner);
            early.insert(index, result);
            while let Some(result) = early.remove(taken) {
                take(&paths[*taken], result);
                *taken += 1;
            }
        }
    };
    let threads = jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from);
    std::thread::scope(|scope| {
        for _ in 1..threads.min(paths.len()) {
            scope.spawn(worker);
        }
        worker();
    });
}

/// The paths' results, in their order.
pub(crate) fn map<T: Send>(paths: &[PathBuf], work: impl Fn(&Path) -> T + Sync) -> Vec<T> {
    let (mut results, progress) = (Vec::new(), crate::console::progress(paths.len()));
    for_each(paths, None, work, |_, result| {
        results.push(result);
        progress.iter().for_each(|bar| bar.inc(1));
    });
    results
}
