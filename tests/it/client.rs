//! `validate --server`, against a server that is scripted.

use std::io::{Read, Write};
use std::net::TcpListener;

use crate::support::*;

/// Validates through a server that gives these answers in turn. An empty status drops the connection.
fn against(answers: &[(&str, &str)]) -> Output {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let line = format!("validate {VALID} --server http://{}", listener.local_addr().unwrap());
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for (status, body) in answers {
                let (mut stream, mut request, mut chunk) =
                    (listener.accept().unwrap().0, Vec::new(), [0; 4096]);
                while !request.ends_with(b"--\r\n") {
                    let count = stream.read(&mut chunk).unwrap();
                    assert_ne!(count, 0);
                    request.extend(&chunk[..count]);
                }
                if !status.is_empty() {
                    let head = format!(
                        "HTTP/1.1 {status}\r\nretry-after: 0\r\nconnection: close\r\ncontent-length: {}",
                        body.len()
                    );
                    write!(stream, "{head}\r\n\r\n{body}").unwrap();
                }
            }
        });
        spirule(&line)
    })
}

#[test]
fn it_retries_what_may_pass() {
    let report = spirule(&format!("validate --format json {VALID}")).stdout;
    assert_eq!(against(&[("", ""), ("503 Busy", ""), ("429 Slow", ""), ("200 OK", &report)]).code, 0);
}

#[test]
fn it_never_takes_a_failure_for_a_verdict() {
    let no_modules = r#"{"catalog": "", "awaiting_review": 0, "modules": []}"#;
    let cases: [(&[_], _); 4] = [
        (&[("400 Bad", r#"{"detail": "the reason"}"#)], "the reason"),
        (&[("200 OK", "<html>")], "not a spirule report"),
        (&[("200 OK", no_modules)], "every module"),
        (&[("503 Busy", ""); 6], "gave up after 6"),
    ];
    for (answers, cause) in cases {
        let output = against(answers);
        assert_eq!(output.code, 2);
        assert_has(&output.stderr, cause);
    }
}
