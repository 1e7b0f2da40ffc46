//! The pool's end of one worker process.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use serde::de::DeserializeOwned;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::scratch::Scratch;
use crate::PoolOptions;
use crate::task::{self, Greeting, Listing, Reply, Setup, Task};

const START_TIMEOUT: Duration = Duration::from_secs(30);
const KEPT_OUTPUT_BYTES: usize = 1024;

/// A worker inherits only what finds and tunes drivers, and so none of the service's secrets.
fn is_inherited(name: &str) -> bool {
    const PREFIXES: [&str; 9] =
        ["VK_", "DYLD_", "XDG_CONFIG_", "XDG_DATA_", "MESA_", "RADV_", "LP_", "MVK_", "__NV"];
    const NAMES: [&str; 8] =
        ["SPIRULE_VULKAN_LOADER", "LD_LIBRARY_PATH", "HOME", "PATH", "SYSTEMROOT", "WINDIR", "TEMP", "TMP"];
    // Windows ignores the letter case of variables, and has `Path` and `SystemRoot`.
    let upper = name.to_uppercase();
    NAMES.contains(&&*upper)
        || PREFIXES.iter().any(|prefix| if cfg!(windows) { &upper } else { name }.starts_with(prefix))
}

/// Killed when dropped.
pub(crate) struct Process {
    child: Child,
    stdin: ChildStdin,
    stdout: ChildStdout,
    output: JoinHandle<String>,
    scratch: Scratch,
}

impl Process {
    /// Starts a worker and waits until it has tried `device`, or without one, has listed the devices.
    pub async fn start(options: &PoolOptions, device: Option<&str>) -> Result<(Self, Listing), String> {
        let mut process = Self::spawn(options).map_err(|error| format!("a worker did not start: {error}"))?;
        let setup = Setup {
            device: device.map(str::to_owned),
            memory_bytes: options.memory_bytes,
            device_addresses: options.device_addresses,
        };
        let greet = async {
            process.stdin.write_all(&task::frame(&setup)).await?;
            process.receive::<Greeting>().await
        };
        let reason = match timeout(START_TIMEOUT, greet).await {
            Ok(Ok(Ok(listing))) => {
                process.scratch.unlink();
                return Ok((process, listing));
            }
            Ok(Ok(Err(reason))) => Some(reason),
            Ok(Err(_)) => None,
            Err(_) => Some(format!("the driver did not start within {START_TIMEOUT:?}")),
        };
        let end = process.finish().await;
        Err(reason.unwrap_or(end))
    }

    fn spawn(options: &PoolOptions) -> io::Result<Self> {
        let scratch = Scratch::new()?;
        let inherited = std::env::vars_os().filter(|(name, _)| is_inherited(&name.to_string_lossy()));
        // It stays in this folder, where relative paths in those variables start.
        let mut child = Command::new(&options.program)
            .args(&options.arguments)
            .env_clear()
            // Each thread and each arena costs address space, which is capped.
            .envs([("LP_NUM_THREADS", "2"), ("MALLOC_ARENA_MAX", "1"), ("MESA_SHADER_CACHE_DISABLE", "true")])
            .envs(inherited)
            .env("XDG_RUNTIME_DIR", scratch.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let ((stdin, stdout), stderr) = stdin.zip(stdout).zip(stderr).expect("all three are piped");
        Ok(Self { child, stdin, stdout, output: tokio::spawn(last_output(stderr)), scratch })
    }

    async fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut prefix = [0; 4];
        self.stdout.read_exact(&mut prefix).await?;
        let mut body = vec![0; task::checked_length(prefix)?];
        self.stdout.read_exact(&mut body).await?;
        task::decode(&body)
    }

    pub async fn exited(&mut self) {
        let _ = self.child.wait().await;
    }

    /// Whether the worker took the task. If not, it died while idle, and the task is not to blame.
    pub async fn offer(&mut self, task: &Task) -> bool {
        let offer = async {
            self.stdin.write_all(&task::frame(task)).await?;
            self.receive::<String>().await
        };
        matches!(timeout(START_TIMEOUT, offer).await, Ok(Ok(_)))
    }

    /// The reply to the accepted task, or nothing if the worker died.
    pub async fn reply(&mut self, task: &Task) -> Option<Reply> {
        // The job's own time starts once the device is open.
        timeout(START_TIMEOUT, self.receive::<String>()).await.ok()?.ok()?;
        timeout(Duration::from_millis(task.timeout_ms), self.receive())
            .await
            .unwrap_or(Ok(Reply::Timeout))
            .ok()
    }

    /// Ends and reaps the worker, and says how it ended.
    pub async fn finish(mut self) -> String {
        let _ = self.child.start_kill();
        let status =
            self.child.wait().await.map_or_else(|error| error.to_string(), |status| status.to_string());
        match timeout(Duration::from_secs(1), self.output).await {
            Ok(Ok(output)) if !output.is_empty() => format!("the worker ended with {status}: {output}"),
            _ => format!("the worker ended with {status}"),
        }
    }
}

/// Drains a driver's chatter, of which the end may explain a crash.
async fn last_output(mut stream: impl AsyncRead + Unpin) -> String {
    let mut kept = Vec::with_capacity(2 * KEPT_OUTPUT_BYTES);
    while stream.read_buf(&mut kept).await.is_ok_and(|read| read > 0) {
        kept.drain(..kept.len().saturating_sub(KEPT_OUTPUT_BYTES));
    }
    String::from_utf8_lossy(&kept).trim().to_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_worker_inherits_what_windows_needs_and_no_secret() {
        assert!(
            ["Path", "SystemRoot", "SYSTEMROOT", "Temp", "VK_DRIVER_FILES"]
                .into_iter()
                .all(super::is_inherited)
        );
        assert!(
            !["SPIRULE_NATS", "HOMEBREW_GITHUB_API_TOKEN", "PATH_SECRET"]
                .into_iter()
                .any(super::is_inherited)
        );
    }
}
