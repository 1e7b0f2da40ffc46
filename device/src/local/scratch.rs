//! The one folder that a worker may write to.
//!
//! A driver makes its files there while it starts, and keeps them open. So the folder is removed as soon as the driver
//! is up, and a pool that is killed later has nothing to leave behind.

use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::Duration;
use std::{env, fs, io};

use tempfile::TempDir;

const PREFIX: &str = "spirule-worker-";
/// Longer than a driver may take to start.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);

pub(super) struct Scratch {
    path: PathBuf,
    folder: Option<TempDir>,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        static SWEEP: Once = Once::new();
        SWEEP.call_once(remove_abandoned);
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir()?;
        Ok(Self { path: folder.path().into(), folder: Some(folder) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Windows keeps the working folder of a process until that ends.
    pub fn unlink(&mut self) {
        self.folder.take_if(|_| cfg!(unix));
    }
}

/// Removes the empty folders of pools that were killed while a driver started.
fn remove_abandoned() {
    let entries = fs::read_dir(env::temp_dir()).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX)) {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if age().is_some_and(|age| age > ABANDONED_AFTER) {
            let _ = fs::remove_dir(entry.path());
        }
    }
}
