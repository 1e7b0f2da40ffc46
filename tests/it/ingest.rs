//! `spirule ingest`, on a mirror of made-up pages.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use crate::released::texts;
use crate::support::*;

const MIRROR: &str = "ingest/tests/mirror";

const INTEGER_SUM: &str = r#"
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %one = OpConstant %uint 1
    %main = OpFunction %void None %signature
    %entry = OpLabel
    %sum = OpIAdd %uint %one %one
    OpReturn
    OpFunctionEnd
"#;

fn ingest(mirror: &str, database: &str) -> Output {
    spirule(&format!("ingest --from {mirror} --db {database}"))
}

fn digest(database: &str) -> String {
    spirule_store::Store::open(database).unwrap().digest().unwrap()
}

/// A mirror whose core page is this one.
fn mirror_with(folder: &Folder, core: &str) -> String {
    for name in ["sources.tsv", "extension.html"] {
        folder.write(&format!("mirror/{name}"), read(&format!("{MIRROR}/{name}")));
    }
    folder.write("mirror/core.html", core);
    folder.path("mirror")
}

#[test]
fn a_made_up_edition_validates_with_no_rebuild() {
    let folder = Folder::new();
    let database = folder.path("new/catalog.db");
    let output = ingest(MIRROR, &database);
    assert_eq!((output.code, &output.stderr[..]), (0, ""));
    assert_has(&output.stdout, "SPIRV 1.6r99: 0 rules carried over, 3 newly derived, ");
    assert_has(&output.stdout, "--spec 1.6r99");
    assert_has(&output.stdout, "SPV_ACME_narrow r3");

    let validate = |flags| piped(&format!("validate --db {database} --format json {flags} -"), INTEGER_SUM);
    for flags in ["", "--spec 1.6r6"] {
        assert!(list(&validate(flags).json()["modules"][0]["diagnostics"]).is_empty());
    }
    let report = validate("--spec 1.6r99").json();
    let [lapsed, diagnostic] = list(&report["modules"][0]["diagnostics"]) else { panic!("{report}") };
    assert_eq!([&lapsed["rule"], &lapsed["severity"]], ["spirule-LapsedCheck", "warning"]);
    assert_eq!([&diagnostic["instruction"]["opcode"], &diagnostic["severity"]], ["OpIAdd", "error"]);
    assert_eq!(diagnostic["citation"]["text"], "Result Type must be a floating-point scalar or vector.");
}

#[test]
fn two_ingests_at_once_give_the_catalog_that_one_gives() {
    let folder = Folder::new();
    let [alone, shared] = ["alone.db", "shared.db"].map(|name| folder.path(name));
    std::thread::scope(|scope| {
        for database in [&alone, &shared, &shared] {
            scope.spawn(move || {
                let output = ingest(MIRROR, database);
                assert_eq!((output.code, &output.stderr[..]), (0, ""));
            });
        }
    });
    assert_eq!(digest(&shared), digest(&alone));
}

/// A mirror with one page: this text of the made-up extension, under this name and date.
fn mirror_of(folder: &Folder, name: &str, date: &str, page: &str) -> String {
    folder.write(
        &format!("{name}/sources.tsv"),
        format!("{name}\t{date}\tpage.html\thttps://example.org/{name}"),
    );
    folder.write(&format!("{name}/page.html"), page);
    folder.path(name)
}

#[test]
fn a_partial_ingest_keeps_the_other_documents_and_editions() {
    let folder = Folder::new();
    let (database, _) = before_an_ingest(&folder);
    let (before, first_digest) = (whole_catalog(&database), digest(&database));
    assert_eq!((ingest(MIRROR, &database).code, digest(&database)), (0, first_digest));
    let (core, extension) = (read(&format!("{MIRROR}/core.html")), read(&format!("{MIRROR}/extension.html")));
    let mirrors = [
        mirror_of(&folder, "SPV_ACME_other", "2099-01", &extension),
        mirror_of(&folder, "SPV_ACME_narrow", "2099-06", &extension.replace("be wide", "be very wide")),
        mirror_of(&folder, "SPIRV", "1.6r98", &core),
    ];
    std::thread::scope(|scope| {
        for mirror in &mirrors {
            scope.spawn(|| assert_eq!(ingest(mirror, &database).code, 0));
        }
    });
    let after = whole_catalog(&database);
    assert!(texts(&before).len() > 5 && texts(&before).is_subset(&texts(&after)));
    assert!(
        after.document("SPV_ACME_other").is_some()
            && after.document("SPIRV").unwrap().edition("1.6r98").is_some()
    );
    let narrow = after.document("SPV_ACME_narrow").unwrap();
    assert_eq!(narrow.editions.iter().map(|edition| &edition.name).collect::<Vec<_>>(), ["r3", "r3-2099-06"]);
    assert!(narrow.sentences.iter().any(|sentence| sentence.wordings.len() == 2));
}

#[test]
fn the_newest_edition_is_the_page_as_it_was_last_read() {
    let folder = Folder::new();
    let (database, page) = (folder.path("catalog.db"), read(&format!("{MIRROR}/extension.html")));
    for word in ["wide", "tall", "deep", "wide"] {
        ingest(&mirror_of(&folder, "SPV_ACME_narrow", "2099-01", &page.replace("wide", word)), &database);
        let catalog = whole_catalog(&database);
        let newest = &catalog.document("SPV_ACME_narrow").unwrap().editions.last().unwrap().name;
        assert!(
            texts(&catalog).iter().any(|(_, edition, text)| edition == newest && text.contains(word)),
            "{word}"
        );
    }
}

#[test]
fn only_the_flag_removes_a_document_or_an_edition() {
    let folder = Folder::new();
    let (database, _) = before_an_ingest(&folder);
    ingest(&mirror_of(&folder, "SPIRV", "1.6r100", &read(&format!("{MIRROR}/core.html"))), &database);
    let (before, first_digest) = (whole_catalog(&database), digest(&database));
    let remove = |names: &str| spirule(&format!("ingest --remove {names} --db {database}"));
    assert_eq!((remove("SPV_ACME_narrow,SPV_ACME_narow").code, digest(&database)), (2, first_digest));
    assert_eq!(remove("SPV_ACME_narrow,SPIRV@1.6r99").code, 0);
    let mut expected = texts(&before);
    expected.retain(|(_, edition, _)| *edition == "1.6r100");
    assert!(!expected.is_empty() && texts(&whole_catalog(&database)) == expected);
    let specs = spirule(&format!("specs --db {database}")).stdout;
    assert_eq!(
        ["SPV_ACME_narrow", "1.6r99", "1.6r100"].map(|name| specs.contains(name)),
        [false, false, true]
    );
}

/// A database of `MIRROR`, and a mirror that would change it.
fn before_an_ingest(folder: &Folder) -> (String, String) {
    let database = folder.path("catalog.db");
    assert_eq!(ingest(MIRROR, &database).code, 0);
    (database, mirror_with(folder, &read(&format!("{MIRROR}/core.html")).replace("tidy", "neat")))
}

fn whole_catalog(database: &str) -> spirule_catalog::Catalog {
    spirule_store::Store::open(database).unwrap().load().unwrap()
}

#[test]
fn a_page_that_cannot_be_read_keeps_its_stored_edition() {
    let folder = Folder::new();
    let (database, _) = before_an_ingest(&folder);
    let before = digest(&database);
    let failed = ingest(&mirror_with(&folder, "<h1>Gone</h1>"), &database);
    assert_eq!((failed.code, digest(&database)), (1, before));
    assert_has(&failed.stderr, "core.html");
}

#[test]
fn an_ingest_that_is_killed_as_it_writes_leaves_one_whole_catalog() {
    let folder = Folder::new();
    let (original, changed) = before_an_ingest(&folder);
    let database = folder.path("killed.db");
    std::fs::copy(&original, &database).unwrap();
    assert_eq!(ingest(&changed, &database).code, 0);
    let whole = [whole_catalog(&original), whole_catalog(&database)];
    let size = |path: &str| std::fs::metadata(path).map_or(0, |file| file.len());
    let written = || std::fs::metadata(&database).unwrap().modified().unwrap();
    // The log grows while the transaction is written, and is folded into the file after the commit.
    for logged in [1, size(&original) / 2, u64::MAX] {
        std::fs::copy(&original, &database).unwrap();
        let (copied, mut command) = (written(), program(BINARY));
        command.args(["ingest", "--from", &changed, "--db", &database]).stdout(Stdio::null());
        let mut process = Process::start(&mut command);
        while size(&format!("{database}-wal")) < logged
            && written() == copied
            && process.0.try_wait().unwrap().is_none()
        {
            std::thread::sleep(Duration::from_millis(1));
        }
        drop(process);
        assert!(whole.contains(&whole_catalog(&database)), "killed at {logged}");
    }
}

#[test]
#[cfg_attr(not(unix), ignore = "needs a Unix shell")]
fn with_no_room_an_ingest_fails_and_the_old_catalog_still_answers() {
    let folder = Folder::new();
    let (database, changed) = before_an_ingest(&folder);
    let before = whole_catalog(&database);
    // A cap on the size of files fails a write as a full disk does, and needs no privilege.
    let capped = |blocks: u32, line: &str| {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {line} --db {database}");
        run(program("sh").args(["-c", &script, BINARY]), b"")
    };
    for blocks in [0, 1000] {
        let failed = capped(blocks, &format!("ingest --from {changed}"));
        assert_eq!(failed.code, 2);
        assert_has(&failed.stderr, "the disk is full");
        assert_has(&capped(blocks, "specs").stdout, "1.6r99");
        assert!(whole_catalog(&database) == before);
    }
}

#[test]
fn another_program_s_file_is_left_alone() {
    let folder = Folder::new();
    let file = folder.write("notes.txt", "These are my notes, and they are not a database.");
    let output = ingest(MIRROR, &file);
    assert_eq!((output.code, &read(&file)[..9]), (2, "These are"));
    assert_has(&output.stderr, "not a spirule database");

    let database = folder.path("never.db");
    assert_has(&ingest(&folder.path("absent"), &database).stderr, "sources.tsv");
    assert!(!Path::new(&database).exists());
}

#[test]
fn an_export_numbers_new_sentences_and_holds_no_prose() {
    let folder = Folder::new();
    assert_eq!(spirule(&format!("ingest --from {MIRROR} --export {}", folder.path("catalog"))).code, 0);
    let exported = read(&folder.path("catalog/SPV_ACME_narrow.txt"));
    assert_has(&exported, "SPV_ACME_narrow-Overview-01 ");
    assert!(!exported.contains("wide"));
}

#[test]
fn a_list_of_sources_is_downloaded() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let folder = Folder::new();
    let row = format!("SPV_ACME_narrow\t2099-01\ta.html\thttp://{}/a.html", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut stream, page) = (listener.accept().unwrap().0, read(&format!("{MIRROR}/extension.html")));
        BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
        write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{page}", page.len()).unwrap();
    });
    let arguments =
        ["ingest", "--sources", &folder.write("list.tsv", row), "--db", &folder.path("catalog.db")];
    let output = run(program(BINARY).args(arguments).env("NO_PROXY", "*"), b"");
    assert_has(&output.stdout, "SPV_ACME_narrow r3");
}
