//! Downloads, from a server of the test's own.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use sha2::{Digest, Sha256};
use spirule_ingest::{Downloader, Error, ListedPage};

use crate::EXTENSION;

fn answer(status: u16, body: &str) -> String {
    format!("HTTP/1.1 {status} X\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}", body.len())
}

/// Downloads one source from a server that gives these answers in turn. Also gives the paths that it was asked for.
fn download(answers: Vec<String>, sha256: &str) -> (Result<(), Error>, Vec<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let row = format!(
        "SPV_ACME_narrow\tr1\ta.html\thttp://{}/old/a.html\t{sha256}",
        listener.local_addr().unwrap()
    );
    let asked = Arc::new(Mutex::new(Vec::new()));
    let log = asked.clone();
    std::thread::spawn(move || {
        for (answer, stream) in answers.into_iter().zip(listener.incoming().flatten()) {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            log.lock().unwrap().push(head[0].split(' ').nth(1).unwrap().to_owned());
            (&stream).write_all(answer.as_bytes()).unwrap();
        }
    });
    let mut downloader = Downloader::default();
    (downloader.attempts, downloader.pause, downloader.use_proxy) = (3, Duration::from_millis(1), false);
    let arrived = AtomicUsize::new(0);
    let pages = downloader.download(&ListedPage::parse_list("list", &row).unwrap(), |_| {
        arrived.fetch_add(1, Ordering::SeqCst);
    });
    assert_eq!(arrived.into_inner(), 1);
    (pages.whole().map(drop), asked.lock().unwrap().clone())
}

fn checksum() -> String {
    format!("{:x}", Sha256::digest(EXTENSION))
}

#[test]
fn a_busy_server_and_a_cut_connection_are_tried_again() {
    let cut = answer(200, EXTENSION)[..100].into();
    let (result, asked) = download(vec![answer(503, ""), cut, answer(200, EXTENSION)], &checksum());
    assert_eq!((result.map_err(|error| error.to_string()), asked.len()), (Ok(()), 3));
}

#[test]
fn the_attempts_run_out() {
    let (result, asked) = download(vec![answer(503, ""); 5], "");
    let error = result.unwrap_err().to_string();
    assert!(error.contains("/old/a.html") && error.contains("503"), "{error}");
    assert_eq!(asked.len(), 3);
}

#[test]
fn a_missing_page_is_asked_for_once() {
    let (result, asked) = download(vec![answer(404, ""), answer(200, EXTENSION)], "");
    assert!(matches!(result, Err(Error::Download { .. })));
    assert_eq!(asked.len(), 1);
}

#[test]
fn other_bytes_than_the_pinned_ones_are_refused() {
    let (result, _) = download(vec![answer(200, "something else")], &checksum());
    assert!(matches!(result, Err(Error::Checksum { .. })));
}

#[test]
fn a_page_that_has_moved_is_followed() {
    let moved = r#"<meta http-equiv="refresh" content="0; url=/new/a.html">"#;
    let (result, asked) = download(vec![answer(200, moved), answer(200, EXTENSION)], &checksum());
    assert!(result.is_ok());
    assert_eq!(asked, ["/old/a.html", "/new/a.html"]);
}

#[test]
fn stubs_are_followed_until_one_comes_round_again() {
    let stub = |to: &str| answer(200, &format!(r#"<meta http-equiv="refresh" content="0; url={to}">"#));
    let (result, asked) = download(vec![stub("../b.html"), stub("c.html"), answer(200, EXTENSION)], "");
    assert_eq!(
        (result.is_ok(), asked),
        (true, ["/old/a.html", "/b.html", "/c.html"].map(String::from).into())
    );
    let (result, asked) = download(vec![stub("a.html"); 2], "");
    assert!(result.unwrap_err().to_string().contains("stub") && asked.len() == 1);
}
