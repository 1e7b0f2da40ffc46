//! The schema of spirule's database.
//!
//! A released migration is never edited: databases hold its checksum.
//!
//! This crate is internal, and any release may change it. The stable API is that of `spirule-rules`.

use std::borrow::Cow;

use sqlx::migrate::{Migration, MigrationType, Migrator};

/// Oldest first. They are listed by hand because `sqlx::migrate!` would build sqlx a second time, as a macro.
const MIGRATIONS: [(&str, &str); 2] = [
    ("catalog", include_str!("../sql/0001_catalog.sql")),
    ("overlay", include_str!("../sql/0002_overlay.sql")),
];

/// The version of the newest schema.
pub const VERSION: i64 = MIGRATIONS.len() as i64;

/// Brings a database up to [`VERSION`].
pub fn migrator() -> Migrator {
    let migrations = (1..).zip(MIGRATIONS).map(|(version, (name, sql))| {
        Migration::new(version, name.into(), MigrationType::Simple, sql.into(), false)
    });
    Migrator { migrations: Cow::Owned(migrations.collect()), ..Migrator::DEFAULT }
}
