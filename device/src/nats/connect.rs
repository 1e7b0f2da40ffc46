//! From a user's list of URLs to a connection. No message here shows a URL, which may hold a password.

use async_nats::{Client, ConnectErrorKind, ConnectOptions, ServerAddr};
use percent_encoding::percent_decode_str;

use super::{REACH, failure};
use crate::{NatsOptions, PoolError};

/// A user with a password, or a token.
type Login = (String, Option<String>);

/// A lasting program goes on without a server that is not up yet. A server that refuses it is still an error.
pub(super) async fn connect(nats: &NatsOptions) -> Result<Client, PoolError> {
    // The client tries no further server after a name that does not resolve, so those go last.
    let (mut servers, mut unresolved) = (Vec::new(), Vec::new());
    for server in parse(&nats.url)? {
        let resolves = server.socket_addrs().await.is_ok();
        if resolves { &mut servers } else { &mut unresolved }.push(server);
    }
    servers.append(&mut unresolved);
    let error = match options(nats, &servers).await?.connect(&servers[..]).await {
        Ok(client) => return Ok(client),
        Err(error) => error,
    };
    let places: Vec<_> =
        servers.iter().map(|server| format!("{}:{}", server.host(), server.port())).collect();
    let reason = format!("{}: {error}", places.join(", "));
    let is_absent =
        matches!(error.kind(), ConnectErrorKind::Io | ConnectErrorKind::Dns | ConnectErrorKind::TimedOut);
    if !(is_absent && nats.is_lasting) {
        return Err(failure(reason));
    }
    tracing::warn!(reason, "NATS does not answer; trying again until it does");
    options(nats, &servers).await?.retry_on_initial_connect().connect(&servers[..]).await.map_err(failure)
}

async fn options(nats: &NatsOptions, servers: &[ServerAddr]) -> Result<ConnectOptions, PoolError> {
    let mut options = match login(servers)? {
        Some((user, Some(password))) => ConnectOptions::with_user_and_password(user, password),
        Some((token, None)) => ConnectOptions::with_token(token),
        None => ConnectOptions::new(),
    };
    if let Some(path) = &nats.credentials {
        let read = options.credentials_file(path).await;
        options = read.map_err(|error| failure(format!("{}: {error}", path.display())))?;
    }
    if let Some(authority) = &nats.authority {
        options = options.add_root_certificates(authority.clone());
    }
    if let Some((certificate, key)) = &nats.identity {
        options = options.add_client_certificate(certificate.clone(), key.clone());
    }
    // All the servers get the same credentials, so what one URL protects, none may send in the clear.
    let needs_tls =
        nats.authority.is_some() || nats.identity.is_some() || servers.iter().any(ServerAddr::tls_required);
    Ok(options.require_tls(needs_tls).retain_servers_order().connection_timeout(REACH).name("spirule"))
}

fn parse(list: &str) -> Result<Vec<ServerAddr>, PoolError> {
    // A comma in a password has an `@` after it, before the next URL's scheme.
    let is_in_login = |rest: &str| rest.split("://").next().is_some_and(|it| it.contains('@'));
    let (mut urls, mut start) = (Vec::new(), 0);
    for (comma, _) in list.match_indices(',') {
        if list[start..comma].contains('@') || !is_in_login(&list[comma..]) {
            urls.push(list[start..comma].trim());
            start = comma + 1;
        }
    }
    urls.push(list[start..].trim());
    urls.retain(|url| !url.is_empty());
    if urls.is_empty() {
        return Err(failure("no server is named"));
    }
    urls.into_iter().map(|url| url.parse().map_err(failure)).collect()
}

/// The credentials in the URLs. A server without any has those of the others.
fn login(servers: &[ServerAddr]) -> Result<Option<Login>, PoolError> {
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let mut logins =
        servers.iter().filter_map(|it| Some((decode(it.username()?), it.password().map(decode))));
    let first = logins.next();
    if logins.any(|other| Some(other) != first) {
        return Err(failure(
            "the URLs have different credentials, but the servers of a cluster take the same",
        ));
    }
    Ok(first)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_gives_its_servers_and_their_decoded_credentials() {
        for (list, hosts, credentials) in [
            ("nats://a", "a", None),
            ("a:1, b:2,", "a b", None),
            ("nats://a,nats://t%2Fk@b", "a b", Some(("t/k", None))),
            ("nats://u%40x:p%3A%25@a,b", "a b", Some(("u@x", Some("p:%")))),
            ("nats://u:p,=^@a,u:p%2C=^@b", "a b", Some(("u", Some("p,=^")))),
        ] {
            let servers = parse(list).unwrap();
            assert_eq!(Vec::from_iter(servers.iter().map(ServerAddr::host)).join(" "), hosts);
            let login = login(&servers).unwrap();
            assert_eq!(login.as_ref().map(|(user, password)| (&**user, password.as_deref())), credentials);
        }
    }

    #[test]
    fn a_bad_list_is_refused_without_showing_its_secrets() {
        for (list, cause) in [
            (" , ", "no server"),
            ("nats://u:secret@a,nats://u:other@b", "different"),
            ("nats://u:secret@a:x", "port"),
        ] {
            let message = parse(list).and_then(|servers| login(&servers)).unwrap_err().to_string();
            assert!(message.contains(cause) && !message.contains("secret"), "{message}");
        }
    }
}
