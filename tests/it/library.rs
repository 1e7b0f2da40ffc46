//! What a database adds: sentences, full-text search and newer editions.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::support::*;

#[test]
fn a_database_gives_sentences_and_a_newer_edition() {
    let folder = Folder::new();
    let database = folder.path("catalog.db");
    write_database(&database);
    let ask = |line: &str| spirule(&format!("{line} --db {database} --format json"));
    assert_eq!(
        ask(&format!("validate {INVALID}")).json()["modules"][0]["diagnostics"][0]["citation"]["text"],
        SENTENCE
    );

    let changes = ask("changes 1.6r6 1.6r99");
    assert_eq!(changes.stderr, "");
    let changes = changes.json();
    let change =
        |id| list(&changes["changes"]).iter().find(|change| change["subjects"][0]["rule"] == id).unwrap();
    assert_eq!(
        [&change("SPIRV-OpISub-01")["effect"], &change("SPIRV-OpIAdd-01")["effect"]],
        ["relaxed", "unreviewed"]
    );
    assert_eq!(each(&change("SPIRV-OpIAdd-01")["diff"], "text"), ["A sum is", "whole.", "fractional."]);

    assert_eq!(each(&changes["descriptions"][0]["diff"], "text"), ["It", "rests.", "sleeps."]);

    let edition =
        |flag| ask(&format!("validate {flag} {VALID}")).json()["modules"][0]["editions"]["SPIRV"].take();
    assert_eq!([edition(""), edition("--as-of 2099-06-01")], ["1.6r6", "1.6r99"]);
}

#[test]
fn a_running_service_takes_up_an_ingest() {
    let folder = Folder::new();
    let database = folder.path("catalog.db");
    let service = Service::start(&format!("--db {database}"));
    let quoted = || {
        let answer = service.post("/v1/validate", read(INVALID));
        assert_eq!(answer.status, 200);
        answer.json()["modules"][0]["diagnostics"][0]["citation"]["text"].take()
    };
    assert_eq!(quoted(), json!(null));
    let written = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| eventually(|| (quoted() == SENTENCE && written.load(Ordering::SeqCst)).then_some(())));
        write_database(&database);
        written.store(true, Ordering::SeqCst);
    });
    assert_eq!(service.post("/v1/validate?spec=1.6r99", read(VALID)).status, 200);

    let search = |words: &str| service.get(&format!("/v1/rules?q={words}"));
    for words in ["zebra+multiplying", "%22zebras", "zebras*", "(zebras)+-matrices:%00"] {
        assert_eq!(each(&search(words).json()["rules"], "id"), [BROKEN_RULE], "{words}");
    }
    for words in ["zebras+NEAR+matrices", "NEAR(zebras+matrices)", "zebras+OR+horses", "*", "%22"] {
        assert_eq!(search(words).json()["total"], 0, "{words}");
    }
    assert_has(&search(&"a+".repeat(20_000)).text, "at most 1000 bytes");
    assert_eq!(service.post("/v1/explain", "NEAR \"* ".repeat(13_000)).status, 200);
}

#[test]
fn a_damaged_database_says_what_to_do() {
    let folder = Folder::new();
    let database = folder.path("catalog.db");
    write_database(&database);
    let mut bytes = std::fs::read(&database).unwrap();
    bytes[4096..].fill(0x55);
    std::fs::write(&database, bytes).unwrap();
    for line in [
        &format!("validate {VALID}"),
        "specs",
        "serve --workers 0 --listen 127.0.0.1:0",
        "ingest --from ingest/tests/mirror",
    ] {
        let output = spirule(&format!("{line} --db {database}"));
        assert_eq!(output.code, 2);
        assert_has(&output.stderr, "delete it and run `spirule ingest` again");
    }
}

#[test]
fn a_database_that_is_missing_or_foreign_is_named() {
    assert_has(&spirule(&format!("validate --db absent.db {VALID}")).stderr, "absent.db");
    let output = spirule("rule OpBitcast --db Cargo.toml");
    assert_eq!(output.code, 2);
    assert_has(&output.stderr, "Cargo.toml");
}

#[test]
fn an_unreadable_database_hides_no_diagnostic() {
    let folder = Folder::new();
    let damaged = folder.path("damaged.db");
    write_database(&damaged);
    let mut bytes = std::fs::read(&damaged).unwrap();
    bytes[4096..].fill(0x55);
    std::fs::write(&damaged, bytes).unwrap();
    let unknown = folder
        .write("a.spvasm", read(INVALID).replace("OpMemoryModel", "OpExtension \"SPV_A_b\"\nOpMemoryModel"));
    for database in [damaged, folder.write("foreign.db", "not a database"), folder.path("")] {
        let by_default =
            |line: &str| run(program(BINARY).env("SPIRULE_DB", &database).args(line.split(' ')), b"");
        let output = by_default(&format!("validate {INVALID} {unknown}"));
        assert_eq!((output.code, output.stdout.matches(&format!("error[{BROKEN_RULE}]")).count()), (1, 2));
        assert_eq!(output.stderr.matches(&database).count(), 1, "{}", output.stderr);
        assert_eq!(by_default(&format!("rule {BROKEN_RULE}")).code, 0);
        assert_eq!(by_default(&format!("validate --spec 1.6r99 {VALID}")).code, 2);
        let service =
            Service::of(program(BINARY).env("SPIRULE_DB", &database).args(["serve", "--workers", "0"]));
        assert_has(&service.post("/v1/validate", read(INVALID)).text, BROKEN_RULE);

        let named = spirule(&format!("validate --db {database} {INVALID}"));
        assert!(named.code == 2 && named.stdout.contains(BROKEN_RULE), "{}", named.stderr);
    }
}
