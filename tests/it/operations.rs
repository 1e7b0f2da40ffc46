//! Tokens, logs, metrics, stopping and replicas.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use crate::limits::{rest, stall};
use crate::support::*;

/// Adds a token to the file, and gives its secret.
pub fn token(file: &str, flags: &str) -> String {
    spirule(&format!("token ci --tokens {file} {flags}")).stdout.trim().into()
}

#[test]
fn tokens_have_scopes_and_rates_and_are_stored_as_digests() {
    let folder = Folder::new();
    let file = folder.path("tokens");
    let (validating, slow) = (token(&file, ""), token(&file, "--rate 1"));
    assert!(!read(&file).contains(&validating));
    let service = Service::start(&format!("--tokens {file}"));
    let post = |path, secret: &str| {
        service.post_with(path, &[("authorization", &format!("Bearer {secret}"))], read(VALID))
    };
    assert_eq!([service.get("/v1/specs").status, service.get("/healthz").status], [401, 200]);
    assert_eq!(
        [post("/v1/validate", "guess"), post("/v1/execute", &validating)].map(|it| it.status),
        [401, 403]
    );
    assert_eq!(
        [&slow, &slow, &validating].map(|secret| post("/v1/validate", secret).status),
        [200, 429, 200]
    );
    assert!(post("/v1/validate", &slow).header("retry-after").parse::<u8>().is_ok());
    assert!(!service.log().contains(&validating));

    let client = |secret: &str| {
        run(
            program(BINARY).env("SPIRULE_TOKEN", secret).args([
                "validate",
                VALID,
                "--server",
                &service.url(""),
            ]),
            b"",
        )
    };
    assert_eq!(client(&validating).code, 0);
    assert_has(&client("").stderr, "SPIRULE_TOKEN");
}

#[test]
fn with_no_tokens_file_only_the_printed_secret_runs_modules() {
    for flags in ["", "--open"] {
        let (service, earlier) = (Service::start(flags), Service::start(flags));
        let status = |path: &str, secret: &str| {
            service.post_with(path, &[("authorization", &format!("Bearer {secret}"))], read(VALID)).status
        };
        // A request through a proxy looks just like these.
        assert_eq!(
            ["/v1/execute", "/devices/run"].map(|path| service.post(path, read(VALID)).status),
            [401; 2]
        );
        // 409: admitted, and there is no device.
        assert_eq!(
            [service.secret(), earlier.secret(), ""].map(|it| status("/v1/execute", it)),
            [409, 401, 401]
        );
        assert_eq!([service.secret(), earlier.secret()].map(|it| status("/v1/validate", it)), [200, 200]);

        let signed_in = Answer::of("GET", &service.sign_in_url(), &[], b"");
        assert_eq!(signed_in.header("location"), "/devices");
        assert_has(signed_in.header("set-cookie"), service.secret());
        assert_eq!(service.get(&format!("/sign-in?token={}", earlier.secret())).status, 401);
        assert!(!service.log().contains(service.secret()));
    }
}

#[test]
fn beyond_loopback_it_needs_tokens_or_consent() {
    let refused = spirule("serve --workers 0 --listen 0.0.0.0:0");
    assert_eq!(refused.code, 2);
    assert_has(&refused.stderr, "--tokens");
    let open = Service::start("--open");
    assert_eq!(["/v1/validate", "/v1/execute"].map(|path| open.post(path, read(VALID)).status), [200, 401]);
}

#[test]
fn logs_and_metrics_count_requests_and_hold_nothing_of_a_module() {
    let service = Service::start("");
    let answer = service.post_with("/v1/validate?name=secret", &[("x-request-id", "build-7")], read(INVALID));
    assert_eq!((answer.header("x-request-id"), service.get("/readyz").status), ("build-7", 200));
    let (metrics, log) = (service.get("/metrics").text, service.log());
    assert_has(&metrics, r#"spirule_modules_total{verdict="invalid"} 1"#);
    assert_has(&metrics, r#"_count{route="/v1/validate",status="200"} 1"#);
    let line: serde_json::Value =
        serde_json::from_str(log.lines().find(|line| line.contains("build-7")).unwrap()).unwrap();
    assert_eq!(line["route"], "/v1/validate");
    assert!(["secret", "zoom"].iter().all(|word| !log.contains(word) && !metrics.contains(word)));
}

#[test]
#[cfg_attr(not(unix), ignore = "needs signals")]
fn sigterm_finishes_the_request_under_way() {
    let mut service = Service::start("");
    let module = read(VALID);
    let head = format!(
        "POST /v1/validate HTTP/1.1\r\nexpect: 100-continue\r\ncontent-length: {}\r\n\r\n",
        module.len()
    );
    let mut request = stall(&service, &head);
    request.read_exact(&mut [0; 12]).unwrap();
    signal("TERM", service.process.0.id());
    eventually(|| service.log().contains("stopping").then_some(()));
    request.write_all(module.as_bytes()).unwrap();
    assert_has(&rest(request), r#""valid":true"#);
    assert!(service.process.0.wait().unwrap().success());
}

#[test]
#[ignore = "needs nginx"]
fn two_replicas_lose_no_request_while_one_restarts() {
    let (mut replicas, folder, port) = ([Service::start(""), Service::start("")], Folder::new(), free_port());
    let site = (read("deploy/nginx.conf").replace("listen 8080", &format!("listen 127.0.0.1:{port}")))
        .replace("127.0.0.1:8081", &replicas[0].address)
        .replace("127.0.0.1:8082", &replicas[1].address);
    let scratch =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|name| format!("{name}_temp_path {name};"));
    let settings = format!(
        "daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {} {site} }}",
        scratch.concat()
    );
    let settings = folder.write("nginx.conf", settings);
    let _nginx =
        Process::start(program("nginx").args(["-p", &folder.path(""), "-e", "log", "-c", &settings]));
    eventually(|| TcpStream::connect(("127.0.0.1", port)).ok());

    let (done, answered) = (AtomicBool::new(false), AtomicUsize::new(0));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                while !done.load(Ordering::Relaxed) {
                    let answer = Answer::of(
                        "POST",
                        &format!("http://127.0.0.1:{port}/v1/validate"),
                        &[],
                        read(VALID).as_bytes(),
                    );
                    answered.fetch_add(1, Ordering::Relaxed);
                    assert_eq!(answer.status, 200);
                }
            });
        }
        for replica in &mut replicas {
            eventually(|| (replica.log().lines().count() > 50).then_some(()));
            signal("TERM", replica.process.0.id());
            replica.process.0.wait().unwrap();
            *replica = Service::start(&format!("--listen {}", replica.address));
            eventually(|| (replica.log().lines().count() > 50).then_some(()));
        }
        done.store(true, Ordering::Relaxed);
    });
    println!("{answered:?} requests");
}
