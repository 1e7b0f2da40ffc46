//! The flag that names the database.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use spirule_frontend::{Error, Library};

#[derive(clap::Args, Default)]
pub(crate) struct DatabaseFlag {
    /// The database of `spirule ingest` [default: $SPIRULE_DB, else one in the data folder]
    #[arg(long, value_name = "FILE")]
    db: Option<PathBuf>,
}

impl DatabaseFlag {
    pub fn path(&self) -> Option<PathBuf> {
        self.db.clone().or_else(spirule_store::Store::default_path)
    }

    pub fn is_given(&self) -> bool {
        self.db.is_some()
    }

    /// The default database may be missing or unreadable; one that the user names may not.
    pub fn library(&self) -> Result<Arc<Library>> {
        let Some(path) = &self.db else {
            let warn =
                |error: &Error| crate::remark("warning", &format!("going on without the database: {error}"));
            return Ok(Arc::new(Library::optional(self.path(), warn)));
        };
        ensure!(path.exists(), "there is no database at {path:?}; `spirule ingest` makes one");
        Ok(Arc::new(Library::new(self.path())))
    }
}
