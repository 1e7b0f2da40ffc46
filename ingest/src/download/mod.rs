//! Fetches the sources.

mod cache;
mod client;
mod proxy;

use std::path::PathBuf;
use std::time::Duration;

use rayon::prelude::*;

use self::client::Client;
pub use self::proxy::proxy_for;
use crate::{Error, ListedPage, Page, Pages, regex};

const CONNECTIONS: usize = 6;

/// The registry has had stubs that lead to stubs, but never this many in a row.
const MOST_STUBS: usize = 5;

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
    /// With one, `https://HOST/PATH` is fetched from `MIRROR/HOST/PATH`.
    pub mirror: Option<String>,
    /// The folder that keeps downloads, so that an unchanged page is not sent again.
    pub cache: Option<PathBuf>,
    /// Whether new downloads are added to it.
    pub fills_cache: bool,
}

impl Default for Downloader {
    fn default() -> Self {
        Self {
            attempts: 4,
            pause: Duration::from_secs(1),
            timeout: Duration::from_secs(300),
            use_proxy: true,
            mirror: None,
            cache: None,
            fills_cache: true,
        }
    }
}

impl Downloader {
    /// Fetches the sources, and calls `done` as each arrives or fails.
    pub fn download(&self, sources: &[ListedPage], done: impl Fn(&ListedPage) + Sync) -> Pages {
        let client = Client::new(self);
        let fetch = |source: &ListedPage| {
            let page = page(&client, source);
            done(source);
            page
        };
        let pages: Vec<_> = match rayon::ThreadPoolBuilder::new().num_threads(CONNECTIONS).build() {
            Ok(pool) => pool.install(|| sources.par_iter().with_max_len(1).map(fetch).collect()),
            Err(_) => sources.iter().map(fetch).collect(),
        };
        pages.into_iter().collect()
    }
}

fn page(client: &Client, source: &ListedPage) -> Result<Page, Error> {
    let mut visited = vec![source.url.clone()];
    loop {
        let url = &visited[visited.len() - 1];
        let bytes = client.get(url, source.sha256.as_deref())?;
        match moved_to(url, &bytes) {
            None => return Page::new(source.moved_to(url), bytes),
            Some(next) if visited.contains(&next) || visited.len() > MOST_STUBS => {
                let why = "it is a stub that leads only to stubs".into();
                return Err(Error::Download { url: source.url.clone(), why });
            }
            Some(next) => visited.push(next),
        }
    }
}

/// The registry answers an old address with a short page that only names the new one.
fn moved_to(url: &str, bytes: &[u8]) -> Option<String> {
    let text = str::from_utf8(bytes).ok().filter(|text| text.len() < 4096)?;
    let refresh = regex!(r#"(?i)<meta[^>]+http-equiv=["']?refresh[^>]+url=['"]?([^"'\s>]+)"#);
    Some(url::Url::parse(url).ok()?.join(refresh.captures(text)?.get(1)?.as_str()).ok()?.into())
}
