//! Picks a proxy as curl does. ureq would put `ALL_PROXY` first, and pass over a value that it cannot read.

use ureq::Proxy;

/// The proxy of the address's own scheme, or else `ALL_PROXY`, unless `NO_PROXY` names the host.
pub fn proxy_for(address: &str) -> Result<Option<Proxy>, String> {
    let own = if address.starts_with("https:") {
        ["https_proxy", "HTTPS_PROXY"]
    } else {
        ["http_proxy", "HTTP_PROXY"]
    };
    let mut set = own
        .into_iter()
        .chain(["all_proxy", "ALL_PROXY"])
        .filter_map(|name| Some((name, std::env::var(name).ok()?)));
    let Some((name, value)) = set.find(|(_, value)| !value.is_empty()) else { return Ok(None) };
    let is_exempt =
        Proxy::try_from_env().zip(address.parse().ok()).is_some_and(|(any, uri)| any.is_no_proxy(&uri));
    (!is_exempt)
        .then(|| Proxy::new(&value).map_err(|_| format!("{name} is not the address of a proxy")))
        .transpose()
}
