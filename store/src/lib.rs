//! spirule's catalog in SQLite.
