//! `validate --server`: has a service do the work.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use spirule_formats::{Reports, Setting};
use spirule_frontend::Choices;
use spirule_rules::Report;
use ureq::tls::{RootCerts, TlsConfig};

use crate::files;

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

    /// Validates the files in as few requests as their size allows, and hands `take` each one's result.
    pub fn validate(
        &self,
        paths: &[PathBuf],
        mut take: impl FnMut(&Path, Result<Report>),
    ) -> Result<Setting> {
        let mut files = paths.iter().map(|path| (path, files::read(path))).peekable();
        let size_of = |(_, bytes): &(_, Result<Vec<u8>>)| bytes.as_ref().map_or(0, Vec::len);
        let mut setting = Setting::default();
        while let Some(first) = files.next() {
            let mut size = size_of(&first);
            let mut batch = vec![first];
            while let Some(next) =
                files.next_if(|next| batch.len() < BATCH_MODULES && size + size_of(next) <= BATCH_BYTES)
            {
                size += size_of(&next);
                batch.push(next);
            }
            let modules: Vec<_> = batch.iter().filter_map(|(_, bytes)| bytes.as_deref().ok()).collect();
            let mut reports = Vec::new().into_iter();
            if !modules.is_empty() {
                let answer = self.post(&modules).with_context(|| format!("from {}", self.server))?;
                ensure!(
                    answer.modules.len() == modules.len(),
                    "{} did not report on every module",
                    self.server
                );
                (setting, reports) = (answer.setting, answer.modules.into_iter());
            }
            for (path, bytes) in batch {
                let mut report = bytes.map(|_| reports.next().unwrap_or_default());
                // Names stay here, since a multipart header cannot carry every one.
                report.iter_mut().for_each(|report| report.name = path.to_string_lossy().into());
                take(path, report);
            }
        }
        Ok(setting)
    }

    fn post(&self, batch: &[&[u8]]) -> Result<Reports> {
        let boundary = crate::random::hex()?;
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

    fn multipart(&self, batch: &[&[u8]], boundary: &str) -> Vec<u8> {
        let modules = batch.iter().map(|&bytes| ("module", "module", bytes));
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
