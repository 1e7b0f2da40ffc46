//! What can go wrong with a database, in words that say what to do.

use std::path::{Path, PathBuf};

/// A failure, and the database that it concerns.
#[derive(Debug, thiserror::Error)]
#[error("{}: {kind}", path.display())]
#[non_exhaustive]
pub struct Error {
    pub path: PathBuf,
    pub kind: ErrorKind,
}

/// The cause of an [`Error`].
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no file, or no ingest into it has finished.
    #[error("there is no catalog here; `spirule ingest` makes one")]
    Missing,
    #[error("this is not a spirule database; name another file with --db")]
    Foreign,
    #[error("a newer spirule wrote this database; upgrade spirule, or name another file with --db")]
    Newer,
    #[error("the database is damaged ({0}); delete it and run `spirule ingest` again")]
    Corrupt(String),
    #[error("another process is writing the database; try again when it has finished")]
    Busy,
    #[error("the disk is full; the database is as it was")]
    Full,
    #[error("reading or writing failed, perhaps because the disk is full; the database is as it was")]
    Disk,
    #[error("cannot open the database, or may not write it or its folder")]
    Denied,
    #[error("{0}")]
    Other(String),
}

impl ErrorKind {
    pub(crate) fn at(self, path: &Path) -> Error {
        Error { path: path.into(), kind: self }
    }
}

/// SQLite's primary result codes.
mod code {
    pub const BUSY: u32 = 5;
    pub const READONLY: u32 = 8;
    pub const IOERR: u32 = 10;
    pub const CORRUPT: u32 = 11;
    pub const FULL: u32 = 13;
    pub const CANTOPEN: u32 = 14;
    pub const NOTADB: u32 = 26;
}

/// Keeps sqlx out of the public [`ErrorKind`], and lets `?` convert its errors.
pub(crate) struct Failure(pub ErrorKind);

impl From<ErrorKind> for Failure {
    fn from(kind: ErrorKind) -> Self {
        Self(kind)
    }
}

impl From<sqlx::Error> for Failure {
    fn from(error: sqlx::Error) -> Self {
        let Some(cause) = error.as_database_error() else {
            return Self(ErrorKind::Corrupt(error.to_string()));
        };
        let extended: Option<u32> = cause.code().and_then(|code| code.parse().ok());
        Self(match extended.map(|code| code & 0xff) {
            Some(code::BUSY) => ErrorKind::Busy,
            Some(code::READONLY | code::CANTOPEN) => ErrorKind::Denied,
            Some(code::IOERR) => ErrorKind::Disk,
            Some(code::CORRUPT) => ErrorKind::Corrupt(cause.message().into()),
            Some(code::FULL) => ErrorKind::Full,
            Some(code::NOTADB) => ErrorKind::Foreign,
            _ => ErrorKind::Other(cause.message().into()),
        })
    }
}

impl From<sqlx::migrate::MigrateError> for Failure {
    fn from(error: sqlx::migrate::MigrateError) -> Self {
        use sqlx::migrate::MigrateError::{Execute, ExecuteMigration};
        match error {
            Execute(error) | ExecuteMigration(error, _) => error.into(),
            other => Self(ErrorKind::Corrupt(other.to_string())),
        }
    }
}
