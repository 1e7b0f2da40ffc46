//! Runs the binary as a user would, away from the user's own database and settings.

mod browser;
mod database;
mod mirror;
mod service;

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub use browser::Browser;
pub use database::{SENTENCE, write_database};
pub use mirror::Mirror;
use serde_json::Value;
pub use service::{Answer, Service, multipart};

pub const BINARY: &str = env!("CARGO_BIN_EXE_spirule");
pub const VALID: &str = "examples/scale.spvasm";
pub const INVALID: &str = "examples/matrix-times-double.spvasm";
/// The rule that `INVALID` breaks.
pub const BROKEN_RULE: &str = "SPIRV-OpMatrixTimesScalar-03";

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("not JSON: {}{}", self.stdout, self.stderr))
    }
}

pub fn program(path: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(path);
    let settings = std::env::vars_os()
        .map(|(name, _)| name)
        .filter(|name| name.to_string_lossy().starts_with("SPIRULE_"));
    for name in settings.filter(|name| name != "SPIRULE_VULKAN_LOADER") {
        command.env_remove(name);
    }
    // A message of these layers ends a worker, and so fails whichever test it runs for.
    command.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
    command.env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    command.env("SPIRULE_DB", Path::new(env!("CARGO_TARGET_TMPDIR")).join("absent.db"));
    command
}

pub fn run(command: &mut Command, input: &[u8]) -> Output {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A program that stops early closes its input.
    let _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Output { code: output.status.code().unwrap_or_else(|| panic!("killed: {stderr}")), stdout, stderr }
}

/// Runs a command line whose arguments have no spaces.
pub fn spirule(line: &str) -> Output {
    piped(line, "")
}

pub fn piped(line: &str, input: impl AsRef<[u8]>) -> Output {
    run(program(BINARY).args(line.split_whitespace()), input.as_ref())
}

/// A path as a search of a folder spells it on this system.
pub fn native(path: &str) -> String {
    path.replace('/', std::path::MAIN_SEPARATOR_STR)
}

/// A file's name, without the characters that this system forbids in one.
pub fn permitted(name: &str) -> String {
    name.replace(|c: char| cfg!(windows) && (c.is_control() || "<>:".contains(c)), "_")
}

pub fn read(path: &str) -> String {
    std::fs::read_to_string(path).unwrap()
}

/// The binary of an assembly file.
pub fn assembled(path: &str) -> Vec<u8> {
    let output = program(BINARY).args(["as", path, "-o", "-"]).output().unwrap();
    assert!(output.status.success());
    output.stdout
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("not a list: {value}"))
}

/// One field of each item of a list.
pub fn each<'v>(items: &'v Value, field: &str) -> Vec<&'v str> {
    list(items).iter().filter_map(|item| item[field].as_str()).collect()
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// Polls until there is an answer. The patience is for a loaded machine, and measures nothing.
#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        match attempt() {
            Some(answer) => return answer,
            None => assert!(start.elapsed() < Duration::from_secs(120), "it never happened"),
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A loopback port that was free a moment ago, for programs that cannot pick their own.
pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// A temporary folder.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        let path = PathBuf::from(self.path(name));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
        self.path(name)
    }
}

/// A process that ends with its test.
pub struct Process(pub Child);

impl Process {
    pub fn start(command: &mut Command) -> Self {
        Self(
            command
                .spawn()
                .unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program())),
        )
    }

    /// The ids of the processes that it has started, where `/proc` tells.
    pub fn children(&self) -> Vec<u32> {
        let parent = |pid: &u32| {
            let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
            stat.rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()
        };
        let pids = std::fs::read_dir("/proc")
            .unwrap()
            .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        pids.filter(|pid| parent(pid) == Some(self.0.id())).collect()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn signal(name: &str, pid: u32) {
    Command::new("sh").args(["-c", &format!("kill -{name} {pid}")]).output().unwrap();
}

/// A number from a process's status, such as `VmRSS:` in KiB.
pub fn status_field(pid: u32, name: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}
