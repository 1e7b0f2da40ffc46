//! spirule's catalog in SQLite.
//!
//! Every call blocks, and none needs an async runtime: a service calls them in `spawn_blocking`. A catalog is
//! written in one transaction, so a reader sees the old one or the new one, whatever becomes of the writer.
//!
//! This crate is internal, and any release may change it. The stable API is that of `spirule-rules`.

mod error;
mod read;
mod search;
mod write;

use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use error::Failure;
pub use error::{Error, ErrorKind};
use futures_executor::block_on;
use spirule_catalog::Catalog;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, SqliteConnection};

/// `SPRL`, in the file's header, tells a spirule database from any other.
const APPLICATION_ID: i64 = 0x5350_524c;

/// How long one ingest waits for another to finish.
const BUSY_TIMEOUT: Duration = Duration::from_secs(60);

/// The first schema that has a table for the overlay.
const SCHEMA_WITH_OVERLAY: i64 = 2;

/// What a catalog adds to one release's rulebook, compiled.
#[derive(Debug, Default)]
pub struct Overlay {
    /// The digest of that rulebook.
    pub built_in: String,
    pub packed: Vec<u8>,
}

/// An open database.
#[derive(Debug)]
pub struct Store {
    path: PathBuf,
    schema: i64,
    connection: Mutex<Option<SqliteConnection>>,
}

impl Store {
    /// `SPIRULE_DB`, or else a file in the platform's data folder.
    pub fn default_path() -> Option<PathBuf> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let data = if cfg!(windows) {
            variable("LOCALAPPDATA")
        } else if cfg!(target_os = "macos") {
            env::home_dir().map(|home| home.join("Library/Application Support"))
        } else {
            variable("XDG_DATA_HOME").or_else(|| env::home_dir().map(|home| home.join(".local/share")))
        };
        variable("SPIRULE_DB").or_else(|| data.map(|data| data.join("spirule").join("catalog.db")))
    }

    /// Opens a database that holds a catalog. It creates nothing: see [`ErrorKind::Missing`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        if !path.exists() {
            return Err(ErrorKind::Missing.at(path));
        }
        let open = |immutable| {
            let mut store = Self::connect(path, SqliteConnectOptions::new().immutable(immutable))?;
            store.schema = store.run(read::check_readable)?;
            Ok(store)
        };
        // A write-ahead log needs room in a writable folder, which a container's image or a full disk lacks.
        open(false).or_else(|error: Error| match error.kind {
            ErrorKind::Denied | ErrorKind::Disk | ErrorKind::Full => open(true),
            _ => Err(error),
        })
    }

    /// Opens a database for [`Store::replace`], and creates the file and its folder if need be.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        if let Some(folder) = path.parent() {
            let failed = |cause| ErrorKind::Other(format!("cannot create its folder: {cause}")).at(path);
            std::fs::create_dir_all(folder).map_err(failed)?;
        }
        let store = Self::connect(path, SqliteConnectOptions::new().create_if_missing(true))?;
        store.run(read::version)?;
        store.run(write::use_write_ahead_log)?;
        Ok(store)
    }

    /// Replaces the whole catalog and drops its overlay, or else changes nothing.
    pub fn replace(&self, catalog: &Catalog) -> Result<(), Error> {
        self.run(async |connection| write::replace(connection, catalog, None, |_| true).await.map(drop))
    }

    /// The same with an overlay, if the catalog still has this digest, or with `None`, if there still is none. Says whether it did.
    pub fn replace_unless_changed(
        &self,
        catalog: &Catalog,
        overlay: &Overlay,
        digest: Option<&str>,
    ) -> Result<bool, Error> {
        self.run(async |connection| {
            write::replace(connection, catalog, Some((&overlay.built_in, &overlay.packed)), |now| {
                now == digest
            })
            .await
        })
    }

    /// The catalog, with its sentences' texts.
    pub fn load(&self) -> Result<Catalog, Error> {
        self.run(read::catalog)
    }

    /// Changes whenever the catalog does, and only then.
    pub fn digest(&self) -> Result<String, Error> {
        self.run(async |connection| {
            Ok(sqlx::query_scalar("SELECT digest FROM meta").fetch_one(connection).await?)
        })
    }

    /// The grammar, in its text form.
    pub fn grammar(&self) -> Result<String, Error> {
        self.run(async |connection| {
            Ok(sqlx::query_scalar("SELECT grammar FROM meta").fetch_one(connection).await?)
        })
    }

    /// The overlay, if it was made over the rulebook with this digest.
    pub fn overlay(&self, built_in: &str) -> Result<Option<Vec<u8>>, Error> {
        if self.schema < SCHEMA_WITH_OVERLAY {
            return Ok(None);
        }
        let query = sqlx::query_scalar("SELECT packed FROM overlays WHERE built_in = ?").bind(built_in);
        self.run(async |connection| Ok(query.fetch_optional(connection).await?))
    }

    /// The name of each edition, after that of its document.
    pub fn editions(&self) -> Result<Vec<(String, String)>, Error> {
        let query =
            sqlx::query_as("SELECT d.name, e.name FROM documents d JOIN editions e ON e.document = d.key");
        self.run(async |connection| Ok(query.fetch_all(connection).await?))
    }

    /// A sentence as it stands in the edition of that name.
    pub fn text(&self, id: &str, edition: &str) -> Result<Option<String>, Error> {
        let query = sqlx::query_scalar(
            "SELECT w.text FROM sentences s
             JOIN editions e ON e.document = s.document
             JOIN wordings w ON w.sentence = s.key AND w.editions >> e.position & 1
             WHERE s.id = ? AND e.name = ?",
        );
        self.run(async |connection| {
            Ok(query.bind(id).bind(edition).fetch_optional(connection).await?.flatten())
        })
    }

    fn connect(path: &Path, options: SqliteConnectOptions) -> Result<Self, Error> {
        // SQLite gives `:memory:`, `file:…` and the empty name meanings of their own.
        let file = std::path::absolute(path).map_err(|cause| ErrorKind::Other(cause.to_string()).at(path))?;
        // A replacement deletes every row of every table, which foreign keys would make quadratic.
        let options =
            options.filename(file).busy_timeout(BUSY_TIMEOUT).foreign_keys(false).disable_statement_logging();
        let connection = block_on(options.connect()).map_err(|error| Failure::from(error).0.at(path))?;
        Ok(Self { path: path.into(), schema: 0, connection: Mutex::new(Some(connection)) })
    }

    fn run<T>(
        &self,
        work: impl AsyncFnOnce(&mut SqliteConnection) -> Result<T, Failure>,
    ) -> Result<T, Error> {
        let mut connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        let connection = connection.as_mut().expect("only `drop` takes the connection");
        block_on(work(connection)).map_err(|failure| failure.0.at(&self.path))
    }
}

impl Drop for Store {
    /// Waits for SQLite to fold its log into the file, so that a copy of the file alone is whole.
    fn drop(&mut self) {
        if let Some(connection) = self.connection.get_mut().unwrap_or_else(PoisonError::into_inner).take() {
            let _ = block_on(sqlx::Connection::close(connection));
        }
    }
}
