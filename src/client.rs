//! `validate --server`: has a service do the work.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use spirule_formats::Reports;
use spirule_frontend::Choices;
use ureq::tls::{RootCerts, TlsConfig};

/// A batch stays well within a service's default limits.
const BATCH_MODULES: usize = 100;
const BATCH_BYTES: usize = 8 << 20;
const ATTEMPTS: u32 = 6;
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub(crate) struct Client<'a> {
    agent: ureq::Agent,
    server: &'a str,
    query: String,
    choices: &'a Choices,
}

impl<'a> Client<'a> {
    #[allow(deprecated, reason = "the other provider needs CMake and a long C build")]
    pub fn new(server: &'a str, choices: &'a Choices, devices: &[String]) -> Self {
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_global(Some(Duration::from_secs(300)));
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(choices.values().map(|(name, value)| (name.replace('-', "_"), value)))
            .extend_pairs(devices.iter().map(|device| ("device", device)))
            .finish();
        Self { agent: config.build().into(), server: server.trim_end_matches('/'), query, choices }
    }

    /// Validates named modules, in as few requests as their size allows.
    pub fn validate(&self, modules: impl Iterator<Item = (String, Vec<u8>)>) -> Result<Reports> {
        let mut modules = modules.peekable();
        let mut all = Reports::default();
        while let Some(first) = modules.next() {
            let mut size = first.1.len();
            let mut batch = vec![first];
            while let Some(next) =
                modules.next_if(|(_, next)| batch.len() < BATCH_MODULES && size + next.len() <= BATCH_BYTES)
            {
                size += next.1.len();
                batch.push(next);
            }
            let reports = self.post(&batch).with_context(|| format!("from {}", self.server))?;
            ensure!(reports.modules.len() == batch.len(), "{} did not report on every module", self.server);
            let mut earlier = std::mem::replace(&mut all, reports).modules;
            // Names stay here, since a multipart header cannot carry every one.
            all.modules.iter_mut().zip(batch).for_each(|(report, (name, _))| report.name = name);
            earlier.append(&mut all.modules);
            all.modules = earlier;
        }
        Ok(all)
    }

    fn post(&self, batch: &[(String, Vec<u8>)]) -> Result<Reports> {
        let boundary = crate::commands::token::random_hex()?;
        let body = self.multipart(batch, &boundary);
        let mut attempt = 0;
        loop {
            attempt += 1;
            let mut wait = Duration::from_millis(100 << attempt);
            let error = match self.send(&body, &boundary) {
                Ok((answer, body)) if answer.status == 200 => {
                    return serde_json::from_slice(&body).context("the answer is not a spirule report");
                }
                Ok((answer, body)) => {
                    let problem: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
                    let hint = if answer.status == 401 { " (set SPIRULE_TOKEN)" } else { "" };
                    let error = anyhow!(
                        "{}: {}{hint}",
                        answer.status,
                        problem["detail"].as_str().unwrap_or("no details")
                    );
                    ensure!(matches!(answer.status.as_u16(), 429 | 502..=504), error);
                    let asked =
                        answer.headers.get("retry-after").and_then(|after| after.to_str().ok()?.parse().ok());
                    wait = asked.map_or(wait, Duration::from_secs);
                    error
                }
                Err(
                    error @ (ureq::Error::Io(_) | ureq::Error::Timeout(_) | ureq::Error::ConnectionFailed),
                ) => error.into(),
                Err(error) => bail!(error),
            };
            ensure!(attempt < ATTEMPTS, error.context(format!("gave up after {ATTEMPTS} attempts")));
            std::thread::sleep(wait.min(LONGEST_WAIT));
        }
    }

    fn send(
        &self,
        body: &[u8],
        boundary: &str,
    ) -> Result<(ureq::http::response::Parts, Vec<u8>), ureq::Error> {
        let mut request = (self.agent.post(format!("{}/v1/validate?{}", self.server, self.query)))
            .content_type(format!("multipart/form-data; boundary={boundary}"));
        if let Some(token) = std::env::var("SPIRULE_TOKEN").ok().filter(|token| !token.trim().is_empty()) {
            request = request.header("authorization", format!("Bearer {}", token.trim()));
        }
        let (answer, body) = request.send(body)?.into_parts();
        Ok((answer, body.into_with_config().limit(1 << 30).read_to_vec()?))
    }

    fn multipart(&self, batch: &[(String, Vec<u8>)], boundary: &str) -> Vec<u8> {
        let modules = batch.iter().map(|(_, bytes)| ("module", "module", bytes.as_slice()));
        let rules =
            self.choices.house_rules.iter().map(|file| ("rules", file.name.as_str(), file.text.as_bytes()));
        let profile = self.choices.profile_files.iter().map(|text| ("profile", "profile", text.as_bytes()));
        let mut body = Vec::new();
        for (field, name, bytes) in modules.chain(rules).chain(profile) {
            let name = name.replace(|c: char| c.is_control() || matches!(c, '"' | '\\'), "_");
            let head = format!(
                "--{boundary}\r\ncontent-disposition: form-data; name=\"{field}\"; filename=\"{name}\"\r\n\r\n"
            );
            [head.as_bytes(), bytes, b"\r\n"].iter().for_each(|piece| body.extend_from_slice(piece));
        }
        body.extend(format!("--{boundary}--\r\n").bytes());
        body
    }
}
