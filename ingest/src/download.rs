//! Fetches the sources.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use rayon::prelude::*;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

use crate::{Error, ListedPage, Page, regex};

/// The largest source, `validusage.json`, has about 20 MiB.
const MAX_BYTES: u64 = 128 << 20;
const CONNECTIONS: usize = 6;

/// How to fetch sources.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Downloader {
    /// How often a source is tried, when the failure may pass.
    pub attempts: u32,
    /// The wait before the second attempt. Each later one doubles it.
    pub pause: Duration,
    /// The time that one attempt may take.
    pub timeout: Duration,
    /// Whether to honour `HTTPS_PROXY` and its relatives.
    pub use_proxy: bool,
}

impl Default for Downloader {
    fn default() -> Self {
        Self {
            attempts: 4,
            pause: Duration::from_secs(1),
            timeout: Duration::from_secs(300),
            use_proxy: true,
        }
    }
}

impl Downloader {
    /// Fetches the sources, and calls `done` as each arrives. One failure stops them all.
    pub fn download(
        &self,
        sources: &[ListedPage],
        done: impl Fn(&ListedPage) + Sync,
    ) -> Result<Vec<Page>, Error> {
        let agent = self.agent();
        let fetch = |source: &ListedPage| self.page(&agent, source).inspect(|_| done(source));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(CONNECTIONS).build();
        match pool {
            Ok(pool) => pool.install(|| sources.par_iter().with_max_len(1).map(fetch).collect()),
            Err(_) => sources.iter().map(fetch).collect(),
        }
    }

    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, which public documents can do without"
    )]
    fn agent(&self) -> Agent {
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .proxy(Proxy::try_from_env().filter(|_| self.use_proxy))
            .user_agent(concat!("spirule/", env!("CARGO_PKG_VERSION")))
            .timeout_connect(Some(Duration::from_secs(20)))
            .timeout_global(Some(self.timeout));
        config.build().into()
    }

    fn page(&self, agent: &Agent, source: &ListedPage) -> Result<Page, Error> {
        let mut bytes = self.bytes(agent, &source.url)?;
        if let Some(moved) = moved_to(&source.url, &bytes) {
            bytes = self.bytes(agent, &moved)?;
        }
        Page::new(source.clone(), bytes)
    }

    fn bytes(&self, agent: &Agent, url: &str) -> Result<Vec<u8>, Error> {
        let get = || agent.get(url).call()?.body_mut().with_config().limit(MAX_BYTES).read_to_vec();
        let (mut result, mut pause) = (get(), self.pause);
        for _ in 1..self.attempts {
            if !result.as_ref().is_err_and(may_pass) {
                break;
            }
            thread::sleep(pause);
            (result, pause) = (get(), pause * 2);
        }
        result.map_err(|error| Error::Download { url: url.into(), why: error.to_string() })
    }
}

fn may_pass(error: &ureq::Error) -> bool {
    use ureq::Error::{BadUri, BodyExceedsLimit, Http, StatusCode, TooManyRedirects};
    match error {
        StatusCode(status) => matches!(status, 408 | 429 | 500..),
        BadUri(_) | BodyExceedsLimit(_) | Http(_) | TooManyRedirects => false,
        _ => true,
    }
}

/// The registry answers an old address with a short page that only names the new one.
fn moved_to(url: &str, bytes: &[u8]) -> Option<String> {
    let text = str::from_utf8(bytes).ok().filter(|text| text.len() < 4096)?;
    let refresh = regex!(r#"(?i)<meta[^>]+http-equiv=["']?refresh[^>]+url=['"]?([^"'\s>]+)"#);
    let target = refresh.captures(text)?.get(1)?.as_str();
    let base = match target {
        _ if target.contains("://") => "",
        _ if target.starts_with('/') => regex!(r"^\w+://[^/]+").find(url)?.as_str(),
        _ => &url[..=url.rfind('/')?],
    };
    Some(format!("{base}{target}"))
}
