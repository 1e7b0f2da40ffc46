//! Gets the bytes at one address: from the cache, a mirror, or the address itself.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use ureq::http::{StatusCode, header};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

use super::cache::Kept;
use super::{CONNECTIONS, Downloader, proxy_for};
use crate::Error;
use crate::fingerprint::sha256;

/// The largest source, `validusage.json`, has about 20 MiB.
const MAX_BYTES: u64 = 128 << 20;

pub(super) struct Client<'d> {
    settings: &'d Downloader,
    hosts: Mutex<HashMap<String, Host>>,
}

#[derive(Clone)]
struct Host {
    agent: Agent,
    /// How many pages in a row have used up their attempts, and why the last did.
    failures: (usize, String),
}

impl<'d> Client<'d> {
    pub fn new(settings: &'d Downloader) -> Self {
        Self { settings, hosts: Mutex::default() }
    }

    /// A kept page with the wanted checksum needs no request. Any other is asked for on condition that it changed.
    pub fn get(&self, url: &str, checksum: Option<&str>) -> Result<Vec<u8>, Error> {
        let (settings, (_, rest)) = (self.settings, url.split_once("://").unwrap_or_default());
        let address =
            settings.mirror.as_ref().map_or(url.into(), |it| format!("{}/{rest}", it.trim_end_matches('/')));
        let file = settings.cache.as_ref().map(|folder| folder.join(sha256(address.as_bytes())));
        let kept = match (file.as_deref().and_then(Kept::read), checksum) {
            (Some(kept), Some(checksum)) if sha256(&kept.bytes) == checksum => return Ok(kept.bytes),
            (kept, _) => kept.filter(|_| checksum.is_none()),
        };
        let host = rest.split('/').next().unwrap_or_default();
        // The mirror's address may hold a password, so errors give the public one.
        let fresh = self.request(host, url, &address, kept.as_ref())?;
        if let Some((fresh, file)) = fresh.as_ref().zip(file).filter(|_| settings.fills_cache) {
            fresh.write(&file);
        }
        Ok(fresh.or(kept).unwrap_or_default().bytes)
    }

    /// `None` if the page is still as it was kept.
    fn request(
        &self,
        host: &str,
        url: &str,
        address: &str,
        kept: Option<&Kept>,
    ) -> Result<Option<Kept>, Error> {
        let Host { agent, failures: (count, why) } = self.host(host, address)?;
        // Without this, a machine with no network would try hundreds of pages four times each.
        if count >= CONNECTIONS {
            return Err(Error::Host { host: host.into(), why });
        }
        let (mut result, mut pause) = (attempt(&agent, address, kept), self.settings.pause);
        for _ in 1..self.settings.attempts {
            if !result.as_ref().is_err_and(may_pass) {
                break;
            }
            thread::sleep(pause);
            (result, pause) = (attempt(&agent, address, kept), pause * 2);
        }
        if let Some(Host { failures, .. }) =
            self.hosts.lock().unwrap_or_else(PoisonError::into_inner).get_mut(host)
        {
            let lasting = result.as_ref().err().filter(|error| may_pass(error));
            *failures = lasting.map(|error| (failures.0 + 1, error.to_string())).unwrap_or_default();
        }
        result.map_err(|error| Error::Download { url: url.into(), why: error.to_string() })
    }

    fn host(&self, name: &str, address: &str) -> Result<Host, Error> {
        let mut hosts = self.hosts.lock().unwrap_or_else(PoisonError::into_inner);
        if !hosts.contains_key(name) {
            let proxy = if self.settings.use_proxy { proxy_for(address) } else { Ok(None) };
            let proxy = proxy.map_err(|why| Error::Host { host: name.into(), why })?;
            hosts.insert(
                name.into(),
                Host { agent: agent(proxy, self.settings.timeout), failures: Default::default() },
            );
        }
        Ok(hosts[name].clone())
    }
}

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, which public documents can do without")]
fn agent(proxy: Option<Proxy>, timeout: Duration) -> Agent {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .proxy(proxy)
        .user_agent(concat!("spirule/", env!("CARGO_PKG_VERSION")))
        .timeout_connect(Some(Duration::from_secs(20)))
        .timeout_global(Some(timeout));
    config.build().into()
}

fn attempt(agent: &Agent, address: &str, kept: Option<&Kept>) -> Result<Option<Kept>, ureq::Error> {
    let conditions = kept
        .iter()
        .flat_map(|it| [(header::IF_NONE_MATCH, &it.etag), (header::IF_MODIFIED_SINCE, &it.modified)]);
    let conditions = conditions.filter(|(_, value)| !value.is_empty());
    let mut response =
        conditions.fold(agent.get(address), |it, (name, value)| it.header(name, value)).call()?;
    if response.status() == StatusCode::NOT_MODIFIED {
        return Ok(None);
    }
    let [etag, modified] = [header::ETAG, header::LAST_MODIFIED]
        .map(|name| response.headers().get(name).and_then(|it| it.to_str().ok()).unwrap_or_default().into());
    Ok(Some(Kept {
        etag,
        modified,
        bytes: response.body_mut().with_config().limit(MAX_BYTES).read_to_vec()?,
    }))
}

fn may_pass(error: &ureq::Error) -> bool {
    use ureq::Error::{BadUri, BodyExceedsLimit, Http, StatusCode, TooManyRedirects};
    match error {
        StatusCode(status) => matches!(status, 408 | 429 | 500..),
        BadUri(_) | BodyExceedsLimit(_) | Http(_) | TooManyRedirects => false,
        _ => true,
    }
}
