//! Works on many files at once.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

/// Hands each path's result to `take` in the order of the paths, as soon as those before it are done.
/// A single path or a single job starts no thread.
pub(crate) fn for_each<T: Send>(
    paths: &[PathBuf],
    jobs: Option<NonZeroUsize>,
    work: impl Fn(&Path) -> T + Sync,
    mut take: impl FnMut(&Path, T) + Send,
) {
    let Some(pool) = pool(paths.len(), jobs) else {
        return paths.iter().for_each(|path| take(path, work(path)));
    };
    let taker = Mutex::new((take, 0, BTreeMap::new()));
    pool.install(|| {
        // A bridge hands out the paths in order, so few results wait. `par_iter` would start in the middle too.
        paths.iter().enumerate().par_bridge().for_each(|(index, path)| {
            let result = work(path);
            let (take, taken, early) = &mut *taker.lock().unwrap_or_else(PoisonError::into_inner);
            early.insert(index, result);
            while let Some(result) = early.remove(taken) {
                take(&paths[*taken], result);
                *taken += 1;
            }
        });
    });
}

/// `None` where one thread will do, or the system gives no more.
fn pool(files: usize, jobs: Option<NonZeroUsize>) -> Option<rayon::ThreadPool> {
    let cores = || std::thread::available_parallelism().ok();
    let threads = if files > 1 { jobs.or_else(cores)?.get().min(files) } else { 1 };
    (threads > 1).then(|| ThreadPoolBuilder::new().num_threads(threads).build().ok())?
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
