//! Where a run finds the overlay: in the database, or else in the cache folder.

use std::fs;

use crate::support::*;

/// Validates under an edition that only the database has, with `folder` for a cache. Gives the cached files.
fn validate(folder: &Folder, database: &str) -> Vec<std::path::PathBuf> {
    let arguments = ["validate", "--spec", "1.6r99", "--db", database, VALID];
    let output = run(program(BINARY).args(arguments).env("XDG_CACHE_HOME", folder.path("cache")), b"");
    assert!(output.code < 2 && output.stderr.is_empty(), "{}", output.stderr);
    fs::read_dir(folder.path("cache/spirule"))
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .collect()
}

#[test]
fn an_ingest_stores_the_overlay() {
    let folder = Folder::new();
    let database = folder.path("catalog.db");
    assert_eq!(spirule(&format!("ingest --from ingest/tests/mirror --db {database}")).code, 0);
    assert!(validate(&folder, &database).is_empty());
}

#[test]
#[cfg(target_os = "linux")]
fn a_database_without_one_is_left_as_it_is_and_the_overlay_is_compiled_once() {
    let folder = Folder::new();
    let database = folder.path("catalog.db");
    write_database(&database);
    let before = fs::read(&database).unwrap();
    let [cached] = &validate(&folder, &database)[..] else { panic!("expected one cached overlay") };
    let (overlay, written) =
        (fs::read(cached).unwrap(), || fs::metadata(cached).unwrap().modified().unwrap());
    let first = written();
    validate(&folder, &database);
    assert_eq!(written(), first);

    fs::write(cached, &overlay[..overlay.len() / 2]).unwrap();
    validate(&folder, &database);
    assert!(fs::read(cached).unwrap() == overlay && fs::read(&database).unwrap() == before);

    fs::remove_dir_all(folder.path("cache")).unwrap();
    folder.write("cache", "No folder can be made here.");
    assert!(validate(&folder, &database).is_empty());
}
