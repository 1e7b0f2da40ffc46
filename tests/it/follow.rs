//! Following what Khronos publishes, from a mirror on loopback.

use std::collections::HashSet;
use std::io::Read;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use spirule_catalog::Catalog;
use spirule_ingest::{
    Downloader, ListedPage, follow_khronos, ingest_over, new_editions, new_grammar_entries,
};
use spirule_rules::built_in;

use crate::support::*;

const INDEX: &str = "https://raw.githubusercontent.com/KhronosGroup/SPIRV-Registry/main/README.md";
const REGISTRY: &str = "https://github.khronos.org/SPIRV-Registry";

fn address(name: &str) -> String {
    format!("{REGISTRY}/extensions/ACME/SPV_ACME_{name}.html")
}

fn extension() -> String {
    read("ingest/tests/mirror/extension.html")
}

/// Its index lists these made-up extensions, and it serves the first.
fn mirror_of(names: &[&str]) -> Mirror {
    let mirror = Mirror::start();
    mirror
        .put(INDEX, names.iter().map(|name| format!("* [{name}]( {})\n", address(name))).collect::<String>());
    mirror.put(&address(names[0]), extension());
    mirror
}

fn command(folder: &Folder, mirror: &Mirror, line: &str) -> Command {
    let mut command = program(BINARY);
    command.args(line.split(' ')).args(["--mirror", &mirror.url, "--db", &folder.path("catalog.db")]);
    command.env("XDG_CACHE_HOME", folder.path("cache")).env("NO_PROXY", "*");
    command
}

#[test]
fn a_bad_page_is_named_and_the_rest_goes_in() {
    let (folder, mirror) = (Folder::new(), mirror_of(&["narrow", "gone", "circle", "garbled", "renamed"]));
    let stub = |name: &str| format!(r#"<meta http-equiv="refresh" content="0; url={}">"#, address(name));
    mirror.put(&address("circle"), stub("circle"));
    mirror.put(&address("garbled"), "<h1>Closed for maintenance</h1>");
    mirror.put(&address("renamed"), stub("halfway"));
    mirror.put(&address("halfway"), stub("successor"));
    mirror.put(&address("successor"), extension());
    let output = run(&mut command(&folder, &mirror, "ingest"), b"");
    assert_eq!(output.code, 1);
    for name in ["gone", "circle", "garbled"] {
        assert_has(&output.stderr, &address(name));
    }
    let new: Vec<_> =
        output.stdout.lines().filter_map(|line| line.strip_prefix("New: ")?.split(':').next()).collect();
    assert_eq!(new, ["SPV_ACME_narrow r3", "SPV_ACME_successor r3"]);

    // A page that goes keeps its stored edition.
    mirror.put(&address("narrow"), "");
    assert_has(&run(&mut command(&folder, &mirror, "ingest"), b"").stdout, "SPV_ACME_narrow r3");
}

#[test]
fn check_tells_the_news_and_an_unchanged_page_is_not_sent_again() {
    let (folder, mirror) = (Folder::new(), mirror_of(&["narrow"]));
    let spirule = |line| run(&mut command(&folder, &mirror, line), b"");
    let first = spirule("ingest --check");
    assert_eq!((first.code, first.stdout.lines().count()), (1, 1));
    assert_has(&first.stdout, "New: SPV_ACME_narrow r3");
    assert!(["catalog.db", "cache"].iter().all(|name| !Path::new(&folder.path(name)).exists()));

    spirule("ingest");
    mirror.sent();
    // This mirror lacks Khronos's own pages, so a check cannot say that there is nothing.
    let second = spirule("ingest --check");
    assert_eq!((second.code, &second.stdout[..], mirror.sent()), (2, "", 0));

    mirror.put(&address("narrow"), extension().replace("be wide", "be wide. It must be tall"));
    assert_has(&spirule("ingest --check").stdout, "New: SPV_ACME_narrow r3-20");
    assert_eq!(mirror.sent(), 1);
}

#[test]
fn a_following_service_gets_the_news_into_its_feed() {
    let (folder, mirror) = (Folder::new(), mirror_of(&["narrow"]));
    let service = Service::of(&mut command(&folder, &mirror, "serve --workers 0 --follow 1h"));
    eventually(|| service.get("/v1/changes.atom").text.find("SPV_ACME_narrow r3"));
    assert_eq!(
        each(&service.get("/v1/news?since=2099-01-01").json()["documents"], "document"),
        ["SPV_ACME_narrow"]
    );
    assert_has(&service.get("/changes").text, "SPV_ACME_narrow r3");
}

#[test]
fn a_download_takes_its_schemes_proxy_and_else_the_one_for_all() {
    for (has_own, greeting) in [(true, b'C'), (false, 5)] {
        let [site, own, socks] = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [site_address, own_address, socks_address] =
            [&site, &own, &socks].map(|it| it.local_addr().unwrap());
        let folder = Folder::new();
        let list =
            folder.write("list.tsv", format!("SPV_ACME_narrow\tr1\ta.html\thttps://{site_address}/a.html"));
        let mut command = program(BINARY);
        command
            .args(["ingest", "--sources", &list, "--db", &folder.path("catalog.db")])
            .stderr(Stdio::null());
        for name in ["NO_PROXY", "HTTPS_PROXY", "ALL_PROXY"] {
            command.env_remove(name).env_remove(name.to_lowercase());
        }
        command.env("ALL_PROXY", format!("socks5://{socks_address}"));
        command.envs(has_own.then(|| ("HTTPS_PROXY", format!("http://{own_address}"))));
        let (_ingest, proxy, mut first) =
            (Process::start(&mut command), if has_own { own } else { socks }, [0]);
        proxy.set_nonblocking(true).unwrap();
        let (mut connection, _) = eventually(|| proxy.accept().ok());
        // On Windows it takes after its listener.
        connection.set_nonblocking(false).unwrap();
        connection.read_exact(&mut first).unwrap();
        assert_eq!(first, [greeting]);
    }
}

/// Serves the registry as it was at a date, and the newest edition of everything else.
fn serve_khronos(mirror: &Mirror, date: &str) {
    let khronos =
        PathBuf::from(std::env::var("SPIRULE_SHARED").unwrap_or("../shared".into())).join("khronos");
    mirror.clear();
    for row in std::fs::read_to_string(khronos.join("live.tsv")).unwrap().lines().skip(1) {
        let [_, path, url] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        mirror.put(url, std::fs::read(khronos.join(path)).unwrap());
    }
    let (registry, mut index) = (khronos.join("registry").join(date), String::new());
    for file in walkdir::WalkDir::new(&registry).into_iter().flatten().filter(|it| it.file_type().is_file()) {
        let url = format!("{REGISTRY}/{}", file.path().strip_prefix(&registry).unwrap().display());
        mirror.put(&url, std::fs::read(file.path()).unwrap());
        index += &format!("* [a page]({url})\n");
    }
    mirror.put(INDEX, std::fs::read(registry.join("README.md")).unwrap_or(index.into()));
}

#[test]
#[ignore = "needs ../shared/khronos"]
fn one_ingest_finds_all_that_the_registry_gained_in_eighteen_months() {
    let (mirror, reviewed, mut downloader) = (Mirror::start(), built_in::catalog(), Downloader::default());
    (downloader.mirror, downloader.use_proxy) = (Some(mirror.url.clone()), false);
    // With no pinned source and no reviewed document, only the index and the live addresses can lead to a page.
    let blank = Catalog { grammar: reviewed.grammar.clone(), documents: Vec::new() };
    let ingest = |date, stored: &Catalog| {
        serve_khronos(&mirror, date);
        let pages = follow_khronos(&downloader, Vec::new(), &reviewed, |_, _| {}).whole().unwrap();
        let ingested = ingest_over(&pages, &blank, stored).unwrap();
        assert!(ingested.faults.is_empty(), "{:?}", ingested.faults);
        (pages, ingested.catalog)
    };
    let (_, before) = ingest("2025-01", &Catalog::default());
    let (pages, after) = ingest("2026-07", &before);

    // An edit that kept its revision is named after the day on which it was seen.
    let revisions = |catalog: &Catalog, name: &str| {
        let editions = catalog.document(name).into_iter().flat_map(|it| &it.editions);
        Vec::from_iter(editions.map(|it| it.name.split('-').next().unwrap().to_owned()))
    };
    let pinned = ListedPage::pinned().unwrap();
    for document in &reviewed.documents {
        let (found, known) = (revisions(&after, &document.name), revisions(&reviewed, &document.name));
        let is_in_registry =
            pinned.iter().any(|it| it.document == document.name && it.path.starts_with("registry/"));
        match &document.name[..] {
            // The index does not list its page.
            "SPV_SAMSUNG_intrinsic" => assert!(found.is_empty()),
            name if is_in_registry => assert_eq!(found, known, "{name}"),
            name => assert_eq!(found, known[known.len() - 1..], "{name}"),
        }
    }
    assert!(after.documents.len() >= before.documents.len() + 27);

    // The same pages are no news to this release.
    let catalog = ingest_over(&pages, &reviewed, &Catalog::default()).unwrap().catalog;
    assert_eq!(
        (new_editions(&reviewed, &catalog), new_grammar_entries(&reviewed, &catalog)),
        (vec![], vec![])
    );
    assert_eq!(borrowed_sentences(&catalog), [""; 0]);
}

/// Our own sentences that share a long run of words with Khronos's, whose licence allows no edited copy.
fn borrowed_sentences(khronos: &Catalog) -> Vec<String> {
    const RUN: usize = 10;
    let runs = |text: &str| {
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty());
        Vec::from_iter(Vec::from_iter(words).windows(RUN).map(|run| run.join(" ").to_lowercase()))
    };
    let wordings = khronos.documents.iter().flat_map(|it| &it.sentences).flat_map(|it| &it.wordings);
    let theirs: HashSet<String> = wordings.filter_map(|it| it.text.as_deref()).flat_map(runs).collect();
    let rulebook = built_in::rulebook();
    let ours = rulebook.rules().flat_map(|rule| rule.wordings()).filter_map(|it| it.says());
    ours.filter(|it| runs(it).iter().any(|run| theirs.contains(run))).map(String::from).collect()
}
