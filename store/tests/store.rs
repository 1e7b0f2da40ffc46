//! A database holds one whole catalog, or says clearly why it does not.

use std::fs;
use std::path::{Path, PathBuf};

use futures_executor::block_on;
use spirule_catalog::Catalog;
use spirule_store::{ErrorKind, Store};
use sqlx::ConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;

const DEMO: &str = "\
document Demo core format 1
edition r1 2020-01-31 https://example.org/r1
edition r2 - https://example.org/r2
@ OpDemo #OpDemo
Demo-OpDemo-01 00000001 N r1
  on OpDemo
Demo-OpDemo-01 00000002 U r2..
alias Demo-OpDemo-h000001
entry Op OpDemo 7 r1.. since=1.3 capabilities=A,B
enable A r2.. feature S f V1 E
retired Demo-OpDemo-02
";

fn catalog(text: &str) -> Catalog {
    let mut catalog = Catalog::from_files([("grammar.txt", "a grammar"), ("Demo.txt", DEMO)]).unwrap();
    catalog.documents[0].sentences[0].wordings[1].text = Some(text.into());
    catalog
}

fn database() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path =
        folder.path().join(if cfg!(windows) { "new folder#/catalog.db" } else { "new folder?/catalog.db" });
    Store::create(&path).unwrap().replace(&catalog("Widgets must be round.")).unwrap();
    (folder, path)
}

fn sql(path: &Path, statement: &str) -> Vec<String> {
    let mut connection =
        block_on(SqliteConnectOptions::new().filename(path).create_if_missing(true).connect()).unwrap();
    let rows = block_on(sqlx::query_scalar(statement).fetch_all(&mut connection)).unwrap();
    block_on(sqlx::Connection::close(connection)).unwrap();
    rows
}

#[test]
fn gives_back_what_it_was_given() {
    let (_folder, path) = database();
    let store = Store::open(&path).unwrap();
    assert_eq!(store.load().unwrap(), catalog("Widgets must be round."));
    assert_eq!(store.text("Demo-OpDemo-01", "r2").unwrap().unwrap(), "Widgets must be round.");
    assert_eq!(store.text("Demo-OpDemo-01", "r1").unwrap(), None);
    assert_eq!(store.editions().unwrap(), ["r1", "r2"].map(|edition| ("Demo".into(), edition.into())));
    assert_eq!(sql(&path, "SELECT section FROM wordings_search('widget')"), ["OpDemo"]);
}

#[test]
fn an_open_reader_sees_the_next_ingest() {
    let (_folder, path) = database();
    let reader = Store::open(&path).unwrap();
    let before = reader.digest().unwrap();
    Store::create(&path).unwrap().replace(&catalog("Widgets must be round.")).unwrap();
    assert_eq!(reader.digest().unwrap(), before);
    Store::create(&path).unwrap().replace(&catalog("Gadgets must be square.")).unwrap();
    assert_ne!(reader.digest().unwrap(), before);
    assert_eq!(reader.load().unwrap(), catalog("Gadgets must be square."));
    assert!(sql(&path, "SELECT section FROM wordings_search('widget')").is_empty());
}

#[test]
fn a_failure_halfway_changes_nothing() {
    let (folder, path) = database();
    let mut twice = catalog("Other words.");
    twice.documents.push(twice.documents[0].clone());
    assert!(Store::create(&path).unwrap().replace(&twice).is_err());
    assert_eq!(Store::open(&path).unwrap().load().unwrap(), catalog("Widgets must be round."));

    let first = folder.path().join("first.db");
    assert!(Store::create(&first).unwrap().replace(&twice).is_err());
    assert_eq!(Store::open(&first).unwrap_err().kind, ErrorKind::Missing);
}

#[test]
fn concurrent_ingests_leave_one_whole_catalog() {
    let folder = tempfile::tempdir().unwrap();
    let path = &folder.path().join("catalog.db");
    let catalogs = ["One.", "Two.", "Three.", "Four."].map(catalog);
    std::thread::scope(|scope| {
        for catalog in &catalogs {
            scope.spawn(move || Store::create(path).unwrap().replace(catalog).unwrap());
        }
    });
    assert!(catalogs.contains(&Store::open(path).unwrap().load().unwrap()));
}

#[test]
fn other_files_are_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let [absent, notes, other] = ["absent.db", "notes.txt", "other.db"].map(|name| folder.path().join(name));
    assert_eq!(Store::open(&absent).unwrap_err().kind, ErrorKind::Missing);
    assert!(!absent.exists());
    fs::write(&notes, "Some notes. ".repeat(100)).unwrap();
    sql(&other, "CREATE TABLE meta (mine)");
    for path in [notes, other] {
        let before = fs::read(&path).unwrap();
        assert_eq!(Store::open(&path).unwrap_err().kind, ErrorKind::Foreign);
        assert_eq!(Store::create(&path).unwrap_err().kind, ErrorKind::Foreign);
        assert_eq!(fs::read(&path).unwrap(), before);
    }
}

#[test]
fn a_newer_database_is_refused() {
    for change in
        ["UPDATE meta SET format = format + 1", "UPDATE _sqlx_migrations SET version = version + 1000"]
    {
        let (_folder, path) = database();
        sql(&path, change);
        assert_eq!(Store::open(&path).unwrap_err().kind, ErrorKind::Newer);
        assert_eq!(Store::create(&path).unwrap_err().kind, ErrorKind::Newer);
    }
}

#[test]
fn a_damaged_database_says_so() {
    let (_folder, path) = database();
    sql(&path, "UPDATE wordings SET force = '?'");
    assert!(matches!(Store::open(&path).unwrap().load().unwrap_err().kind, ErrorKind::Corrupt(_)));
    fs::write(&path, &fs::read(&path).unwrap()[..9000]).unwrap();
    let error = Store::open(&path).and_then(|store| store.load()).unwrap_err();
    assert!(error.to_string().contains("catalog.db: the database is damaged"), "{error}");
}
