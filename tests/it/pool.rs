//! The pool under load and under faults, locally and through NATS.

use std::net::TcpStream;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::devices::scale_job;
use crate::draws::{QUAD, post_quad};
use crate::shaders::Shaders;
use crate::support::*;

/// Loops for as long as its input is positive.
fn endless() -> String {
    let code = "OpBranch %loop\n%loop = OpLabel\nOpLoopMerge %end %again None\nOpBranch %again\n%again = OpLabel\n\
                %now = OpLoad %float %source Volatile\nOpStore %target %now Volatile\n%more = OpFOrdGreaterThan %bool %now %none\n\
                OpBranchConditional %more %loop %end\n%end = OpLabel\nOpReturn";
    read(VALID)
        .replace("%main =", "%bool = OpTypeBool\n%none = OpConstant %float 0\n%main =")
        .replace("OpReturn", code)
}

fn with(pointer: &str, value: impl Into<Value>) -> Value {
    let mut job = scale_job();
    job["timeout_ms"] = 60_000.into();
    // After a sanitized run that is killed or times out, the original would run too.
    job["sanitize"] = false.into();
    *job.pointer_mut(pointer).unwrap() = value.into();
    job
}

fn patient_job() -> Value {
    with("/entry_point", "main")
}

fn execute(service: &Service, device: &str, module: &str, job: &Value) -> Answer {
    service.post_as_operator(
        &format!("/v1/execute?device={device}"),
        &[("module", "m", module), ("job", "", &job.to_string())],
    )
}

fn outcome(answer: &Answer) -> String {
    answer.json()["runs"][0]["outcome"].as_str().unwrap_or(&answer.text).into()
}

/// Waits until a field of the device has the value.
fn until(service: &Service, device: &str, field: &str, value: impl Into<Value>) {
    let value = value.into();
    let has_it = |it: &Value| it["name"].as_str().unwrap().starts_with(device) && it[field] == value;
    eventually(|| list(&service.get("/v1/devices").json()["devices"]).iter().any(has_it).then_some(()));
}

/// Waits for the child that is running an endless job: the one that goes on using the processor.
fn spinning(parents: &[&Process]) -> (usize, u32) {
    let ticks = |pid: u32| {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        stat.rsplit_once(") ")?.1.split(' ').nth(11)?.parse::<u64>().ok()
    };
    let children = || {
        parents
            .iter()
            .enumerate()
            .flat_map(|(at, parent)| parent.children().into_iter().map(move |pid| (at, pid)))
    };
    eventually(|| children().find(|&(_, pid)| ticks(pid) > Some(100)))
}

#[test]
#[ignore = "needs lavapipe, SwiftShader and glslang"]
fn five_hundred_mixed_jobs_get_their_outcomes_and_leave_nothing_behind() {
    // Otherwise glibc keeps a large freed block for each thread that has met one, which would look like a leak.
    let mut command = program(BINARY);
    command.envs([("MALLOC_MMAP_THRESHOLD_", "131072"), ("MALLOC_ARENA_MAX", "1")]);
    let mut service = Service::of(command.args(["serve", "--workers", "2", "--allow-device-addresses"]));
    let pid = service.process.0.id();
    let (valid, invalid, endless) = (read(VALID), read(INVALID), endless());
    let text = |stage, source| {
        let shaders = Shaders::new(&[(stage, source)]);
        spirule(&format!("dis {}", shaders.paths[0])).stdout
    };
    let painting = read(QUAD[1]);
    let spinning_fragment = text(
        "frag",
        "layout(binding = 0) volatile buffer Flag { int flag; }; void main() { while (flag != 0) flag = 1; }",
    );
    let pointing = text(
        "comp",
        "#extension GL_EXT_buffer_reference : require
         layout(buffer_reference) buffer Target { int value; };
         layout(push_constant) uniform Pushed { Target target; };
         void main() { target.value = 1; }",
    );
    let kinds = [
        (&valid, patient_job(), "passed"),
        (&valid, with("/buffers/1/expect/0", 0), "mismatch"),
        (&endless, with("/timeout_ms", 100), "timeout"),
        (&valid, with("/buffers/1/count", 1u64 << 40), "unsupported"),
        (&invalid, json!({}), "invalid"),
        (&painting, json!({"timeout_ms": 60_000, "draw": {"size": [4, 4]}}), "passed"),
        (&painting, json!({"draw": {"size": [u32::MAX, u32::MAX]}}), "unsupported"),
        (&painting, json!({"images": [{"binding": 0, "size": [1 << 20]}]}), "unsupported"),
        (&painting, json!({"images": [{"binding": 0, "png": "absent.png"}]}), "did not come with the job"),
        (&spinning_fragment, json!({"timeout_ms": 100, "sanitize": false}), "timeout"),
        (&pointing, json!({"timeout_ms": 60_000, "sanitize": false, "push_constants": {}}), "crashed"),
    ];
    let mut resident = Vec::new();
    for _ in 0..5 {
        let next = AtomicUsize::new(0);
        let work = || {
            for number in std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                .take_while(|&number| number < 99)
            {
                let (module, job, expected) = &kinds[number % kinds.len()];
                let device = if number % 4 == 0 { "lavapipe" } else { "swiftshader" };
                assert_has(&outcome(&execute(&service, device, module, job)), expected);
                assert_eq!(service.post("/v1/validate", &valid).status, 200);
            }
        };
        std::thread::scope(|scope| {
            let doomed = scope.spawn(|| execute(&service, "swiftshader", &endless, &patient_job()));
            let (_, worker) = spinning(&[&service.process]);
            assert_eq!(status_field(worker, "Seccomp:"), Some(2));
            for _ in 0..3 {
                scope.spawn(work);
            }
            eventually(|| (next.load(Ordering::Relaxed) > 10).then_some(()));
            signal("KILL", worker);
            assert_eq!(outcome(&doomed.join().unwrap()), "crashed");
        });
        resident.push(status_field(pid, "VmRSS:").unwrap());
    }
    println!("resident KiB after each 100 jobs: {resident:?}");
    assert!(resident[4] < resident[0] + 8 * 1024, "{resident:?}");
    ["lavapipe", "swiftshader"].iter().for_each(|device| until(&service, device, "ready", 2));
    let workers = service.process.children();
    assert_eq!(workers.len(), 4);
    assert!(!read(&format!("/proc/{pid}/maps")).contains("vulkan"));
    signal("TERM", pid);
    service.process.0.wait().unwrap();
    eventually(|| workers.iter().all(|&worker| status_field(worker, "VmRSS:").is_none()).then_some(()));
}

#[test]
#[ignore = "needs SwiftShader"]
fn a_full_queue_answers_429() {
    let service = Service::with_devices("--workers 1 --device-queue 0");
    std::thread::scope(|scope| {
        let first = scope.spawn(|| execute(&service, "swiftshader", &endless(), &patient_job()));
        let (_, worker) = spinning(&[&service.process]);
        let refused = execute(&service, "swiftshader", &read(VALID), &patient_job());
        signal("KILL", worker);
        assert_eq!((refused.status, refused.header("retry-after")), (429, "1"));
        assert_eq!(outcome(&first.join().unwrap()), "crashed");
    });
}

#[test]
#[ignore = "needs lavapipe and SwiftShader"]
fn a_device_that_fails_to_start_is_taken_out_and_probed_again() {
    let (folder, drivers) = (Folder::new(), std::env::var("VK_DRIVER_FILES").unwrap());
    let lavapipe = read(drivers.split(':').find(|path| path.contains("lvp")).unwrap());
    let manifest = folder.write("driver.json", &lavapipe);
    let service =
        Service::of(program(BINARY).env("VK_DRIVER_FILES", &manifest).args(["serve", "--workers", "1"]));
    until(&service, "lavapipe", "ready", 1);
    folder.write("driver.json", "{}");
    signal("KILL", service.process.children()[0]);
    until(&service, "lavapipe", "healthy", false);
    assert_eq!(execute(&service, "lavapipe", &read(VALID), &patient_job()).status, 503);
    folder.write("driver.json", &lavapipe);
    until(&service, "lavapipe", "healthy", true);
    assert_eq!(outcome(&execute(&service, "lavapipe", &read(VALID), &patient_job())), "passed");
}

#[test]
#[ignore = "needs SwiftShader and nats-server"]
fn remote_workers_share_jobs_and_one_may_die() {
    let port = free_port();
    let server = format!("--addr 127.0.0.1 --port {port} --user ci --pass secret");
    let _server = Process::start(program("nats-server").args(server.split(' ')).stderr(Stdio::null()));
    eventually(|| TcpStream::connect(("127.0.0.1", port)).ok());
    let url = format!("nats://ci:secret@127.0.0.1:{port}");
    assert_eq!(spirule(&format!("devices --workers 0 --nats {}", url.replace("secret", "guess"))).code, 2);
    let worker = || {
        Process::start(
            program(BINARY).args(["worker", "--workers", "1", "--nats", &url]).stderr(Stdio::null()),
        )
    };
    let (workers, service) = ([worker(), worker()], Service::start(&format!("--nats {url}")));
    until(&service, "swiftshader", "ready", 2);

    // 4 MiB each way, where NATS takes 1 MiB in a message.
    let answer = execute(&service, "swiftshader", &read(VALID), &with("/buffers/1/count", 1 << 20)).json();
    assert_eq!(
        (&answer["runs"][0]["outcome"], list(&answer["runs"][0]["buffers"][1]["values"]).len()),
        (&"passed".into(), 1 << 20)
    );

    assert_eq!(outcome(&post_quad(&service, "swiftshader", &read("examples/draw/quad.json"))), "passed");

    // A worker process serves one job, so new ones under both workers show that both took some.
    until(&service, "swiftshader", "ready", 2);
    let before = workers.each_ref().map(Process::children);
    eventually(|| {
        assert_eq!(outcome(&execute(&service, "swiftshader", &read(VALID), &patient_job())), "passed");
        workers.iter().zip(&before).all(|(worker, before)| worker.children() != *before).then_some(())
    });

    std::thread::scope(|scope| {
        let interrupted =
            scope.spawn(|| execute(&service, "swiftshader", &endless(), &with("/timeout_ms", 15_000)));
        let (busy, orphan) = spinning(&workers.each_ref());
        signal("KILL", workers[busy].0.id());
        // The other worker runs it again, to its deadline.
        assert_eq!(outcome(&interrupted.join().unwrap()), "timeout");
        eventually(|| status_field(orphan, "VmRSS:").is_none().then_some(()));
    });
    assert_eq!(outcome(&execute(&service, "swiftshader", &read(VALID), &patient_job())), "passed");
}
