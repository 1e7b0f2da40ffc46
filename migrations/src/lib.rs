//! The schema of spirule's database.
