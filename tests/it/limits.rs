//! What a client may cost the service.

use std::io::{Read, Write};
use std::net::TcpStream;

use crate::support::*;

/// Sends the start of a request, and leaves it unfinished.
pub fn stall(service: &Service, start: &str) -> TcpStream {
    let mut stream = TcpStream::connect(&service.address).unwrap();
    stream.write_all(start.as_bytes()).unwrap();
    stream
}

pub fn rest(mut stream: TcpStream) -> String {
    let mut answer = Vec::new();
    // A reset ends an answer as well as a close does.
    let _ = stream.read_to_end(&mut answer);
    String::from_utf8_lossy(&answer).into()
}

#[test]
fn sizes_are_bounded_on_the_wire_and_inflated() {
    let service = Service::start("--max-body 10000 --max-inflated 20000 --max-modules 2");
    let bomb = zstd::encode_all(&[0; 10 << 20][..], 3).unwrap();
    let refusals = [
        (service.post("/v1/validate", [0; 10_001]), "a body is 9.7 KiB"),
        (
            service.post_with("/v1/validate", &[("content-encoding", "zstd")], bomb),
            "inflated body is 19.5 KiB",
        ),
        (service.post_parts("/v1/validate", &[("module", "a", "x"); 3]), "modules in a request is 2"),
    ];
    for (answer, limit) in refusals {
        assert_eq!(answer.status, 413);
        assert_has(&answer.text, limit);
    }
    let chunked = format!(
        "POST /v1/validate HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\n2711\r\n{}\r\n",
        "x".repeat(10_001)
    );
    assert_has(&rest(stall(&service, &chunked)), " 413 ");
    assert_eq!(service.post("/v1/validate?max_diagnostics=1001", "x").status, 400);
}

#[test]
fn house_rules_get_bounded_work() {
    let clauses: String =
        (0..500).map(|at| format!("  require opcode(this) is not OpStore or {at} < 0\n")).collect();
    let rules: String =
        (0..4).map(|at| format!("rule ACME-{at}\n  about \"x\"\n  on OpNoLine\n{clauses}")).collect();
    let service = Service::start("");
    let report = |count| {
        let module = read(VALID).replace("OpReturn", &("OpNoLine\n".repeat(count) + "OpReturn"));
        service
            .post_parts("/v1/validate?format=text", &[("module", "m", &module), ("rules", "r", &rules)])
            .text
    };
    assert_has(&report(100), "1 of 1 module valid");
    assert_has(&report(10_000), "more work");
}

#[test]
fn slow_headers_and_bodies_are_cut_off() {
    let service = Service::start("--header-timeout 1 --body-timeout 1");
    let head = stall(&service, "POST /v1/validate HTTP/1.1\r\n");
    let body = stall(&service, "POST /v1/validate HTTP/1.1\r\ncontent-length: 9\r\n\r\nx");
    assert!(!rest(head).contains(" 200 "));
    assert_has(&rest(body), " 408 ");
}

#[test]
fn connections_past_the_limit_get_503() {
    let service = Service::start("--max-connections 1 --header-timeout 600");
    let held = stall(&service, "");
    assert_has(&rest(stall(&service, "")), " 503 ");
    drop(held);
    eventually(|| rest(stall(&service, "GET /healthz HTTP/1.0\r\n\r\n")).contains(" 200 ").then_some(()));
}

#[test]
fn a_full_queue_sheds_work_and_health_still_answers() {
    let service = Service::start("--threads 1 --queue 0");
    let large =
        read(VALID).replace("OpReturn", &format!("{}OpReturn", "OpStore %target %result\n".repeat(50_000)));
    let shed = eventually(|| {
        std::thread::scope(|scope| {
            let requests = [(); 4].map(|()| scope.spawn(|| service.post("/v1/validate", &large)));
            assert_eq!(service.get("/healthz").status, 200);
            requests.map(|request| request.join().unwrap()).into_iter().find(|answer| answer.status != 200)
        })
    });
    assert_eq!((shed.status, shed.header("retry-after")), (503, "1"));
    assert_eq!(service.post("/v1/validate", read(VALID)).status, 200);
}

#[test]
fn readiness_fails_while_bodies_fill_their_budget() {
    let service = Service::start("--max-body 1000 --body-timeout 600");
    let start = format!("POST /v1/validate HTTP/1.1\r\ncontent-length: 1000\r\n\r\n{}", "x".repeat(999));
    let held = [(); 8].map(|()| stall(&service, &start));
    eventually(|| (service.get("/readyz").status == 503).then_some(()));
    drop(held);
    eventually(|| (service.get("/readyz").status == 200).then_some(()));
}

#[test]
fn work_stops_when_its_client_leaves() {
    // Each module takes its whole budget, so that the request would run for far longer than the test waits.
    let rule = "rule ACME-Slow\n  about \"x\"\n  on OpStore\n  require all a in users(Pointer): all b in users(Pointer):
        all c in users(Pointer): position(a) + position(b) + position(c) > 0\n";
    let module =
        read(VALID).replace("OpReturn", &format!("{}OpReturn", "OpStore %target %result\n".repeat(500)));
    let mut parts = vec![("module", "m", module.as_str()); 1000];
    parts.push(("rules", "r", rule));
    let ((_, media_type), body) = multipart(&parts);
    let service = Service::start("--threads 1 --queue 0");
    let head =
        format!("POST /v1/validate HTTP/1.1\r\ncontent-type: {media_type}\r\ncontent-length: {}", body.len());
    let client = stall(&service, &format!("{head}\r\n\r\n{body}"));
    eventually(|| (service.get("/readyz").status == 503).then_some(()));
    drop(client);
    eventually(|| (service.get("/readyz").status == 200).then_some(()));
    assert_eq!(service.post("/v1/validate?fail", read(VALID)).status, 200);
}
