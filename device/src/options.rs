//! What a pool is started with.

use std::ffi::OsString;
use std::path::PathBuf;

/// How a [`Pool`](crate::Pool) starts and bounds its workers.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct PoolOptions {
    /// A program that calls [`worker_main`](crate::worker_main) when given `arguments`.
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    /// The workers that each device keeps started. With none, this machine's devices are left alone.
    pub workers: usize,
    /// The jobs that may wait for each device.
    pub queue: usize,
    /// The address space that a job may add to its worker.
    pub memory_bytes: u64,
    /// Allows buffer device addresses, which on a software driver are raw pointers into the worker.
    pub device_addresses: bool,
    /// Where to look for the devices of other machines.
    pub nats: Option<NatsOptions>,
}

impl PoolOptions {
    pub fn new(program: PathBuf, arguments: Vec<OsString>) -> Self {
        Self {
            program,
            arguments,
            workers: 2,
            queue: 32,
            memory_bytes: 1 << 30,
            device_addresses: false,
            nats: None,
        }
    }
}

/// How to reach a NATS server.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct NatsOptions {
    /// `nats://` or `tls://`, perhaps with `user:password@` or `token@`. Commas separate the servers of one cluster.
    pub url: String,
    /// A `.creds` file.
    pub credentials: Option<PathBuf>,
    /// A certificate authority to trust. Naming one requires TLS.
    pub authority: Option<PathBuf>,
    /// A client certificate and its key.
    pub identity: Option<(PathBuf, PathBuf)>,
    /// Whether the program stays running, so that the server and the workers may start after it.
    pub is_lasting: bool,
}

impl std::fmt::Debug for NatsOptions {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        // The URL may hold a password.
        f.debug_struct("NatsOptions").finish_non_exhaustive()
    }
}
