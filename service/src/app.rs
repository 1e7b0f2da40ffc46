//! The state that all requests share.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use spirule_device::{DeviceInfo, Pool};
use spirule_frontend::{Checker, Choices, Library};
use spirule_lookup::Lookup;
use tokio::sync::Semaphore;

use crate::access::Access;
use crate::limits::{BODIES_IN_MEMORY, CACHED_SELECTIONS, Limits};
use crate::metrics::Metrics;
use crate::problem::Problem;
use crate::threads::Threads;
use crate::{Database, Settings, StartError};

const DATABASE_POLL: Duration = Duration::from_secs(1);

pub(crate) struct App {
    pub limits: Limits,
    pub access: Access,
    pub public_url: Option<String>,
    pub pool: Pool,
    pub metrics: Metrics,
    /// One permit for each byte of request bodies that may be in memory.
    pub body_bytes: Arc<Semaphore>,
    pub threads: Threads,
    database: Option<PathBuf>,
    current: Mutex<Generation>,
}

/// One state of the database, and the selections compiled against it.
struct Generation {
    stamp: Stamp,
    library: Arc<Library>,
    lookup: Arc<Lookup>,
    checkers: HashMap<(Choices, Vec<String>), Arc<Checker>>,
}

type Stamp = Vec<(SystemTime, u64)>;

/// Changes whenever the database is written to.
fn stamp(database: Option<&PathBuf>) -> Stamp {
    let files =
        database.into_iter().flat_map(|path| [path.clone(), format!("{}-wal", path.display()).into()]);
    let written = files.flat_map(std::fs::metadata).filter(|file| file.len() > 0);
    written.filter_map(|file| Some((file.modified().ok()?, file.len()))).collect()
}

impl Generation {
    async fn first(database: &Database) -> Result<Self, spirule_frontend::Error> {
        match Self::load(database.path.clone()).await {
            Err(error) if !database.is_required => {
                tracing::error!(%error, "going on without the database");
                Ok(Self { stamp: stamp(database.path.as_ref()), ..Self::load(None).await? })
            }
            loaded => loaded,
        }
    }

    async fn load(database: Option<PathBuf>) -> Result<Self, spirule_frontend::Error> {
        let load = move || {
            let stamp = stamp(database.as_ref());
            let library = Arc::new(Library::loaded(database)?);
            Ok(Self {
                stamp,
                lookup: Arc::new(Lookup::new(library.clone())?),
                library,
                checkers: HashMap::new(),
            })
        };
        let loaded = tokio::task::spawn_blocking(load).await;
        loaded.map_err(|panic| spirule_frontend::Error::Database(panic.to_string()))?
    }
}

impl App {
    pub async fn new(
        settings: &Settings,
        secret: Option<&str>,
        database: Database,
        pool: Pool,
    ) -> Result<Self, StartError> {
        let limits = settings.limits.clone();
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let threads = limits.threads.map_or_else(cores, |threads| threads.get().into());
        Ok(Self {
            access: Access::new(settings, secret)?,
            public_url: settings.public_url.as_ref().map(|url| url.trim_end_matches('/').into()),
            pool,
            metrics: Metrics::new(),
            body_bytes: Arc::new(Semaphore::new(limits.max_body as usize * BODIES_IN_MEMORY)),
            threads: Threads::start(threads, limits.queue.into()).map_err(StartError::Threads)?,
            current: Generation::first(&database).await?.into(),
            database: database.path,
            limits,
        })
    }

    fn current(&self) -> MutexGuard<'_, Generation> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn library(&self) -> Arc<Library> {
        self.current().library.clone()
    }

    pub fn lookup(&self) -> Arc<Lookup> {
        self.current().lookup.clone()
    }

    /// Puts a question to the catalog, as [`Self::work`].
    pub async fn ask<T: Send + 'static>(
        self: &Arc<Self>,
        question: impl FnOnce(&Lookup) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        self.work(|app| question(&app.lookup())).await
    }

    /// Compiles a selection, or finds it compiled. Call it inside [`Self::work`].
    pub fn checker(&self, choices: Choices, devices: &[DeviceInfo]) -> Result<Arc<Checker>, Problem> {
        let key = (choices, devices.iter().map(|device| device.name.clone()).collect());
        if let Some(checker) = self.current().checkers.get(&key) {
            return Ok(checker.clone());
        }
        let library = self.library();
        let checker = Arc::new(Checker::new(library.clone(), &key.0, devices)?);
        let mut current = self.current();
        if current.checkers.len() >= CACHED_SELECTIONS {
            // Whichever comes first: in a hash map, that is a random one.
            current.checkers.extract_if(|_, _| true).next();
        }
        if Arc::ptr_eq(&current.library, &library) {
            current.checkers.insert(key, checker.clone());
        }
        Ok(checker)
    }

    /// Runs CPU-bound work off the async threads, or sheds it when too much is waiting.
    pub async fn work<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let app = self.clone();
        self.threads.run(move || work(&app)).await
    }

    /// Swaps in the database's catalog whenever an ingest has changed it. Never returns.
    pub async fn follow_database(&self) {
        let mut seen = self.current().stamp.clone();
        loop {
            tokio::time::sleep(DATABASE_POLL).await;
            // Wait until the writing has stopped.
            let before = std::mem::replace(&mut seen, stamp(self.database.as_ref()));
            if seen != before || seen == self.current().stamp {
                continue;
            }
            match Generation::load(self.database.clone()).await {
                Ok(generation) => {
                    *self.current() = generation;
                    tracing::info!("loaded the database");
                }
                Err(error) => {
                    self.current().stamp.clone_from(&seen);
                    tracing::error!(%error, "the database changed and did not load; keeping the old catalog");
                }
            }
        }
    }
}
