//! Reaching NATS and its workers, and what a killed service leaves behind.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Stdio;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use crate::devices::scale_job;
use crate::support::*;

fn server(port: u16, flags: &[&str]) -> Process {
    let mut command = program("nats-server");
    command.args(["--addr", "127.0.0.1", "--port", &port.to_string()]).args(flags).stderr(Stdio::null());
    let server = Process::start(&mut command);
    eventually(|| TcpStream::connect(("127.0.0.1", port)).ok());
    server
}

fn worker(url: &str) -> Process {
    Process::start(program(BINARY).args(["worker", "--workers", "1", "--nats", url]).stderr(Stdio::null()))
}

fn until_a_device_is_known(service: &Service) {
    eventually(|| service.get("/v1/devices").text.contains("swiftshader@").then_some(()));
}

/// A port that leads to another, with this delay each way.
fn distant(port: u16, delay: Duration) -> u16 {
    let carry = move |mut from: TcpStream, mut to: TcpStream| {
        let (sender, under_way) = mpsc::channel();
        thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(read @ 1..) = from.read(&mut buffer) {
                let _ = sender.send((Instant::now() + delay, buffer[..read].to_vec()));
            }
        });
        thread::spawn(move || {
            for (due, bytes) in under_way {
                thread::sleep(due.saturating_duration_since(Instant::now()));
                let _ = to.write_all(&bytes);
            }
            to.shutdown(Shutdown::Both)
        });
    };
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let near = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let Ok(server) = TcpStream::connect(("127.0.0.1", port)) else { return };
            carry(client.try_clone().unwrap(), server.try_clone().unwrap());
            carry(server, client);
        }
    });
    near
}

#[test]
#[ignore = "needs SwiftShader and nats-server"]
fn a_service_and_a_worker_wait_for_any_server_of_their_list() {
    let (dead, port) = (free_port(), free_port());
    let url = format!("nats://c%40i:p%2Fa%3As%25s@127.0.0.1:{dead},nats://127.0.0.1:{port}");
    let (_worker, service) = (worker(&url), Service::start(&format!("--nats {url}")));
    assert_eq!(service.post("/v1/validate", read(VALID)).status, 200);
    assert_has(&service.log(), "NATS does not answer");
    // A command cannot wait.
    let early = spirule(&format!("devices --workers 0 --nats {url}"));
    assert_eq!(early.code, 2);
    assert_has(&early.stderr, &format!("127.0.0.1:{dead}, 127.0.0.1:{port}"));

    let _server = server(port, &["--user", "c@i", "--pass", "p/a:s%s"]);
    until_a_device_is_known(&service);
    assert_has(&spirule(&format!("devices --workers 0 --nats {url}")).stdout, "swiftshader@");
    let refused =
        spirule(&format!("serve --workers 0 --listen 127.0.0.1:0 --nats nats://ci:guess@127.0.0.1:{port}"));
    assert_eq!(refused.code, 2);
    assert_has(&refused.stderr, "authorization");
    for text in [service.log(), early.stderr, refused.stderr] {
        assert!(["p/a", "p%2Fa", "guess"].iter().all(|secret| !text.contains(secret)), "{text}");
    }
}

#[test]
#[ignore = "needs SwiftShader and nats-server"]
fn a_command_finds_a_distant_worker() {
    let find = |to_worker: u64, to_command: u64| {
        let port = free_port();
        let _server = server(port, &[]);
        let url = |delay| format!("nats://127.0.0.1:{}", distant(port, Duration::from_millis(delay)));
        let _worker = worker(&url(to_worker));
        let mut announcements = TcpStream::connect(("127.0.0.1", port)).unwrap();
        announcements.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        announcements.write_all(b"CONNECT {}\r\nSUB spirule.v1.announce 1\r\n").unwrap();
        let mut heard = Vec::new();
        while !heard.ends_with(b"MSG spirule") {
            announcements.read_exact(std::slice::from_mut(heard.push_mut(0))).unwrap();
        }
        let found = spirule(&format!("devices --workers 0 --nats {}", url(to_command)));
        assert!(
            found.stdout.contains("swiftshader@"),
            "at {to_worker} and {to_command} ms: {}",
            found.stderr
        );
    };
    thread::scope(|scope| {
        for (to_worker, to_command) in [(320, 0), (0, 320), (2100, 0)] {
            scope.spawn(move || find(to_worker, to_command));
        }
    });
}

#[test]
#[ignore = "needs lavapipe and SwiftShader"]
fn a_killed_service_leaves_no_scratch_folder() {
    let folder = Folder::new();
    let left =
        || Vec::from_iter(std::fs::read_dir(folder.path("")).unwrap().map(|it| it.unwrap().file_name()));
    // What a service left that was killed an hour ago while a driver started, and a folder of someone else's.
    for name in ["spirule-worker-old", "other"] {
        std::fs::create_dir(folder.path(name)).unwrap();
        let an_hour_ago = SystemTime::now() - Duration::from_secs(3600);
        std::fs::File::open(folder.path(name)).unwrap().set_modified(an_hour_ago).unwrap();
    }
    let service =
        Service::of(program(BINARY).env("TMPDIR", folder.path("")).args(["serve", "--workers", "1"]));
    let parts = [("module", "m", &*read(VALID)), ("job", "", &*scale_job().to_string())];
    let runs = service.post_as_operator("/v1/execute?device=all", &parts).json();
    assert_eq!(each(&runs["runs"], "outcome"), ["passed"; 2]);

    let is_idle = |device: &serde_json::Value| device["ready"] == 1;
    eventually(|| list(&service.get("/v1/devices").json()["devices"]).iter().all(is_idle).then_some(()));
    service
        .process
        .children()
        .into_iter()
        .chain([service.process.0.id()])
        .rev()
        .for_each(|pid| signal("KILL", pid));
    assert_eq!(left(), ["other"]);
}
