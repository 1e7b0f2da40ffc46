//! The flags of the device pool, and the runtime that it needs.

use std::path::PathBuf;

use anyhow::{Context, Result};
use spirule_device::{NatsOptions, Pool, PoolOptions};
use tracing::Level;

/// The subcommand that a pool starts its worker processes with.
pub(crate) const DEVICE_PROCESS: &str = "device-process";

#[derive(clap::Args)]
#[command(next_help_heading = "Devices")]
pub(crate) struct PoolFlags {
    /// Worker processes kept ready for each local device; 0 leaves the local devices alone
    #[arg(long, env = "SPIRULE_WORKERS", value_name = "N")]
    workers: Option<u8>,
    /// Jobs that may wait for each device
    #[arg(long, env = "SPIRULE_DEVICE_QUEUE", default_value_t = 32, value_name = "N")]
    device_queue: u16,
    /// The memory that one job may use
    #[arg(long, env = "SPIRULE_JOB_MEMORY", default_value_t = 1024, value_name = "MIB")]
    job_memory: u32,
    /// Run modules with buffer device addresses, which on a software driver are raw pointers
    #[arg(long, env = "SPIRULE_ALLOW_DEVICE_ADDRESSES")]
    allow_device_addresses: bool,
    #[command(flatten)]
    pub nats: NatsFlags,
}

#[derive(clap::Args)]
pub(crate) struct NatsFlags {
    /// The NATS servers where remote workers meet, with commas between: nats:// or tls://, perhaps with USER:PASSWORD@ or TOKEN@
    #[arg(long, env = "SPIRULE_NATS", hide_env_values = true, value_name = "URL")]
    nats: Option<String>,
    /// A NATS credentials file
    #[arg(long, env = "SPIRULE_NATS_CREDS", value_name = "FILE")]
    nats_creds: Option<PathBuf>,
    /// A certificate authority to trust for NATS
    #[arg(long, env = "SPIRULE_NATS_CA", value_name = "FILE")]
    nats_ca: Option<PathBuf>,
    /// A client certificate for NATS
    #[arg(long, env = "SPIRULE_NATS_CERT", value_name = "FILE", requires = "nats_key")]
    nats_cert: Option<PathBuf>,
    /// The client certificate's key
    #[arg(long, env = "SPIRULE_NATS_KEY", value_name = "FILE", requires = "nats_cert")]
    nats_key: Option<PathBuf>,
    /// See [`NatsOptions::is_lasting`].
    #[arg(skip)]
    pub is_lasting: bool,
}

impl NatsFlags {
    /// Takes the settings, so that a pool started afterwards stays local.
    pub fn take(&mut self) -> Option<NatsOptions> {
        let mut options = NatsOptions::default();
        options.url = self.nats.take()?;
        options.credentials = self.nats_creds.take();
        options.authority = self.nats_ca.take();
        options.identity = self.nats_cert.take().zip(self.nats_key.take());
        options.is_lasting = self.is_lasting;
        Some(options)
    }
}

impl PoolFlags {
    /// `workers` is the number for each device unless the user gave one.
    pub async fn start(mut self, workers: u8) -> Result<Pool> {
        // This name still finds the running program after an upgrade has replaced its file.
        let program =
            if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
        let mut options = PoolOptions::new(program, vec![DEVICE_PROCESS.into()]);
        options.workers = self.workers.unwrap_or(workers).into();
        options.queue = self.device_queue.into();
        options.memory_bytes = u64::from(self.job_memory) << 20;
        options.device_addresses = self.allow_device_addresses;
        options.nats = self.nats.take();
        Ok(Pool::start(&options).await?)
    }

    /// Runs `task` on a pool that lives no longer than it.
    // Inlined, its futures would take pages of stack that each start of `validate` has to touch.
    #[inline(never)]
    pub fn with_pool<T>(self, task: impl AsyncFnOnce(&Pool) -> Result<T>) -> Result<T> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(async { task(&self.start(1).await?).await })
    }
}

/// Runs a long-lived command, which logs JSON lines to standard error.
pub(crate) fn run_daemon(level: Level, daemon: impl Future<Output = Result<()>>) -> Result<()> {
    tracing_subscriber::fmt()
        .json()
        .flatten_event(true)
        .with_target(false)
        .with_max_level(level)
        .with_writer(std::io::stderr)
        .init();
    tokio::runtime::Runtime::new()?.block_on(daemon)
}

/// Starts listening for SIGTERM and Ctrl-C now, and resolves at the first of them.
pub(crate) fn stop_signal() -> Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate());
    #[cfg(windows)]
    let terminate = tokio::signal::windows::ctrl_shutdown();
    let mut terminate = terminate.context("cannot listen for signals")?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = tokio::signal::ctrl_c() => {}
        }
    })
}
