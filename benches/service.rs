//! Measures the service: `cargo bench --bench service -- rate | pool | overload [SECONDS] | explain PEER_FOLDER DATABASE`.
//!
//! `rate` and `overload` need wrk, and `pool` needs a Vulkan driver.

#[path = "../tests/it/support/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
mod support;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::time::{Duration, Instant};

use regex::Regex;
use support::*;

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["rate"] => rate(),
        ["pool"] => pool(),
        ["overload"] => overload(600),
        ["overload", seconds] => overload(seconds.parse().unwrap()),
        ["explain", folder, database] => explain(folder, database),
        _ => eprintln!("give one of: rate, pool, overload [SECONDS], explain PEER_FOLDER DATABASE"),
    }
}

/// A valid binary of 2 KB, and a script with which wrk posts it.
fn posting_script(folder: &Folder) -> String {
    let sums: String = (0..65).map(|at| format!("%sum{at} = OpFAdd %float %value %result\n")).collect();
    let module =
        assembled(&folder.write("module.spvasm", read(VALID).replace("OpReturn", &(sums + "OpReturn"))));
    println!("the module has {} bytes", module.len());
    let path = folder.write("module.spv", module);
    folder.write("post.lua", format!("wrk.method = 'POST'\nwrk.body = io.open('{path}', 'rb'):read('*a')"))
}

fn wrk(flags: &str, url: &str) -> String {
    String::from_utf8(Command::new("wrk").args(flags.split_whitespace()).arg(url).output().unwrap().stdout)
        .unwrap()
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Requests a second for a validation and for `/healthz`, taken in turn.
fn rate() {
    let (service, folder) = (Service::start(""), Folder::new());
    let script = posting_script(&folder);
    let measure = |flags: &str, path| {
        let report = wrk(&format!("-t1 -c32 -d2s {flags}"), &service.url(path));
        assert!(!report.contains("Non-2xx"), "{report}");
        report
            .split("Requests/sec:")
            .nth(1)
            .and_then(|rest| rest.split_whitespace().next()?.parse::<f64>().ok())
            .unwrap()
    };
    let round = |_| {
        (
            measure("", "/healthz"),
            measure(&format!("-s {script}"), "/v1/validate?target_env=vulkan1.3&fail=true"),
        )
    };
    let (health, validation): (Vec<_>, Vec<_>) = (0..7).map(round).unzip();
    let (health, validation) = (median(health), median(validation));
    println!("/healthz {health:.0}/s, /v1/validate {validation:.0}/s: {:.2} of it", validation / health);
}

/// The time of a whole request for a small job on a warm pool, beside the driver's own.
fn pool() {
    let service = Service::with_devices("--workers 1");
    let (module, job) = (read(VALID), read("examples/scale.json"));
    for device in each(&service.get("/v1/devices").json()["devices"], "name") {
        let once = |_| {
            eventually(|| {
                list(&service.get("/v1/devices").json()["devices"])
                    .iter()
                    .all(|it| it["ready"] == 1)
                    .then_some(())
            });
            let start = Instant::now();
            let answer = service.post_as_operator(
                &format!("/v1/execute?device={device}"),
                &[("module", "m", &module), ("job", "", &job)],
            );
            let whole = start.elapsed().as_secs_f64() * 1e3;
            // The used worker is gone before the next one counts as ready.
            std::thread::sleep(Duration::from_millis(50));
            (whole, answer.json()["runs"][0]["driver_micros"].as_f64().unwrap() / 1e3)
        };
        let (whole, driver): (Vec<_>, Vec<_>) = (0..31).map(once).unzip();
        let (whole, driver) = (median(whole), median(driver));
        println!("{device}: request {whole:.1} ms, driver {driver:.1} ms: {:.2} times", whole / driver);
    }
}

/// More valid requests than the queue holds, with decompression bombs and clients that stall.
fn overload(seconds: u64) {
    let (service, folder) = (Service::start("--log warn"), Folder::new());
    let flags = format!("-t1 -c400 -d{seconds}s -s {}", posting_script(&folder));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    std::io::copy(&mut std::io::repeat(0).take(256 << 20), &mut gzip).unwrap();
    let bombs = [
        ("gzip", gzip.finish().unwrap()),
        ("zstd", zstd::encode_all(std::io::repeat(0).take(1 << 30), 3).unwrap()),
    ];
    let end = Instant::now() + Duration::from_secs(seconds);
    let send = |head: &str, body: &[u8]| {
        let mut stream = TcpStream::connect(&service.address).unwrap();
        let _ = stream.write_all(head.as_bytes()).and_then(|()| stream.write_all(body));
        stream
    };
    std::thread::scope(|scope| {
        scope.spawn(|| println!("{}", wrk(&flags, &service.url("/v1/validate"))));
        for (encoding, bomb) in &bombs {
            scope.spawn(move || {
                let head = format!("POST /v1/validate HTTP/1.1\r\ncontent-encoding: {encoding}\r\ncontent-length: {}\r\n\r\n", bomb.len());
                let mut answers = BTreeMap::<_, u32>::new();
                while Instant::now() < end {
                    let status = BufReader::new(send(&head, bomb)).lines().next().and_then(Result::ok);
                    *answers.entry(status.unwrap_or_default()).or_default() += 1;
                    std::thread::sleep(Duration::from_millis(100));
                }
                println!("{encoding} bombs: {answers:?}");
            });
        }
        scope.spawn(|| {
            let starts = [
                "POST /v1/validate HTTP/1.1\r\nx: ",
                "POST /v1/validate HTTP/1.1\r\ncontent-length: 30000000\r\n\r\n",
            ];
            while Instant::now() < end {
                let stalled: Vec<_> = (0..200).map(|at| send(starts[at % 2], &[b'x'; 20_000])).collect();
                std::thread::sleep(
                    end.saturating_duration_since(Instant::now()).min(Duration::from_secs(35)),
                );
                drop(stalled);
            }
        });
        for tenth in 1..=10 {
            let (mut resident, mut slowest) = (Vec::new(), Duration::ZERO);
            while Instant::now() + Duration::from_secs(seconds) * (10 - tenth) / 10 < end {
                let start = Instant::now();
                assert_eq!(service.get("/healthz").status, 200);
                slowest = slowest.max(start.elapsed());
                resident.push(status_field(service.process.0.id(), "VmRSS:").unwrap() as f64 / 1024.0);
                std::thread::sleep(Duration::from_millis(200));
            }
            let [least, most] =
                [f64::min, f64::max].map(|pick| resident.iter().copied().reduce(pick).unwrap_or_default());
            println!("tenth {tenth}: {least:.0} to {most:.0} MiB resident; slowest /healthz {slowest:.0?}");
        }
    });
}

/// How often `explain` has a rule that `validate` cites in its top three, for one spirv-val message of each family.
/// The folder is what `conform - unpack --set peer` writes.
fn explain(folder: &str, database: &str) {
    let (service, index) =
        (Service::start(&format!("--log warn --db {database}")), read(&format!("{folder}/index.tsv")));
    let mut families = BTreeMap::new();
    for [id, family, flags, message] in
        index.lines().filter_map(|line| <[_; 4]>::try_from(Vec::from_iter(line.splitn(4, '\t'))).ok())
    {
        if message.starts_with("error") {
            families.entry(family).or_insert((id, flags, message));
        }
    }
    let vuid = Regex::new(r"\[?VUID-[\w.:-]+\]? ?").unwrap();
    let is_found = |(id, flags, message): &&(&str, &str, &str)| {
        let report = spirule(&format!("validate --format json {flags} {folder}/{id}.spv")).json();
        let answer = service.post("/v1/explain", &*vuid.replace_all(message, "")).json();
        let cited = each(&report["modules"][0]["diagnostics"], "rule");
        each(&answer["messages"][0]["rules"], "id").iter().take(3).any(|id| cited.contains(id))
    };
    let found = families.values().filter(is_found).count();
    println!("{found} of {} families: {:.1}%", families.len(), 100.0 * found as f64 / families.len() as f64);
}
