//! spirule's HTTP service: the REST API and the web pages.
//!
//! It keeps no state beside the catalog, so any number of replicas can stand behind one proxy.
//!
//! This crate is internal, and any release may change it. The stable API is that of `spirule-rules`.

mod access;
mod app;
mod batch;
mod body;
mod connection;
mod execute;
mod limits;
mod metrics;
mod middleware;
mod pages;
mod problem;
mod router;
mod routes;
mod threads;

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

pub use access::{Scope, check_tokens, token_line};
use spirule_device::Pool;
use tokio::net::TcpListener;

use crate::app::App;
use crate::limits::Limits;

/// What an operator sets, by flag or by `SPIRULE_*` variable.
#[derive(Debug, Clone, clap::Args)]
#[non_exhaustive]
pub struct Settings {
    /// The address to listen on; any but loopback needs --tokens or --open
    #[arg(long, env = "SPIRULE_LISTEN", default_value = "127.0.0.1:8080", value_name = "ADDRESS")]
    pub listen: SocketAddr,
    /// Admit only the tokens in this file, which `spirule token` writes
    #[arg(long, env = "SPIRULE_TOKENS", value_name = "FILE")]
    pub tokens: Option<PathBuf>,
    /// Let anyone validate and look up rules; running modules still needs a token
    #[arg(long, env = "SPIRULE_OPEN")]
    pub open: bool,
    /// The address at which users reach the service; diagnostics then link to its rule pages
    #[arg(long, env = "SPIRULE_PUBLIC_URL", value_name = "URL")]
    pub public_url: Option<String>,
    #[command(flatten)]
    limits: Limits,
}

/// The database of an ingest. It need not exist yet: the service takes it up once an ingest has written it.
pub struct Database {
    pub path: Option<PathBuf>,
    /// Whether a file that cannot be read keeps the service from starting.
    pub is_required: bool,
}

/// Why the service did not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    #[error("{0} is not a loopback address: give --tokens FILE, or --open to let anyone validate")]
    Unprotected(SocketAddr),
    #[error("cannot read the tokens in {0}")]
    Tokens(String),
    #[error("cannot listen on {0}")]
    Listen(SocketAddr, #[source] io::Error),
    #[error("cannot start the threads")]
    Threads(#[source] io::Error),
    #[error(transparent)]
    Catalog(#[from] spirule_frontend::Error),
}

/// A service that has its address and is ready to run.
pub struct Server {
    listener: TcpListener,
    app: Arc<App>,
}

impl Server {
    /// `secret` is the token of a service that has no tokens file. It allows everything.
    pub async fn bind(
        settings: &Settings,
        secret: Option<&str>,
        database: Database,
        pool: Pool,
    ) -> Result<Self, StartError> {
        let app = Arc::new(App::new(settings, secret, database, pool).await?);
        let listener = TcpListener::bind(settings.listen).await;
        Ok(Self { listener: listener.map_err(|error| StartError::Listen(settings.listen, error))?, app })
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    /// Serves until `stop`, then finishes the requests under way.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        tokio::select! {
            () = connection::accept(self.listener, router::router(self.app.clone()), &self.app, stop) => {}
            () = self.app.follow_database() => {}
        }
    }
}
