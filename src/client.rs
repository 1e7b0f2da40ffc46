//! `validate --server`: has a service do the work.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use spirule_formats::{Reports, Setting};
use spirule_frontend::{Choices, Round};
use spirule_rules::{PipelineModule, Report};
use ureq::tls::{RootCerts, TlsConfig};

use crate::files;
use crate::pipelines::{RoundFiles, Schedule};
use crate::settings::Settings;

/// A batch stays well within a service's default limits.
const BATCH_MODULES: usize = 100;
const BATCH_BYTES: usize = 8 << 20;
const ATTEMPTS: u32 = 6;
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub(crate) struct Client<'a> {
    agent: ureq::Agent,
    server: &'a str,
    settings: &'a Settings,
    devices: &'a [String],
}

impl<'a> Client<'a> {
    #[allow(deprecated, reason = "the other provider needs CMake and a long C build")]
    pub fn new(server: &'a str, settings: &'a Settings, devices: &'a [String]) -> Result<Self> {
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .proxy(spirule_ingest::proxy_for(server).map_err(anyhow::Error::msg)?)
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_global(Some(Duration::from_secs(300)));
        Ok(Self { agent: config.build().into(), server: server.trim_end_matches('/'), settings, devices })
    }

    /// Sends each pipeline by itself, and the other files in as few requests as their size allows. Hands `take` the
    /// results of each round.
    pub fn validate(
        &self,
        schedule: &Schedule,
        mut take: impl FnMut(&Round, Vec<Result<Report>>),
    ) -> Result<Setting> {
        let mut rounds =
            schedule.rounds.iter().map(|round| (round, schedule.read(round, files::read))).peekable();
        let size_of = |files: &RoundFiles| files.modules().iter().map(|it| it.input.len()).sum::<usize>();
        let mut parts = Vec::new();
        while let Some(first) = rounds.next() {
            let (mut size, is_pipeline) = (size_of(&first.1), first.1.is_pipeline());
            let (choices, mut batch) = (self.settings.of(first.0), vec![first]);
            while let Some(next) = rounds.next_if(|(round, next)| {
                !is_pipeline
                    && self.settings.of(round) == choices
                    && !next.is_pipeline()
                    && batch.len() < BATCH_MODULES
                    && size + size_of(next) <= BATCH_BYTES
            }) {
                size += size_of(&next.1);
                batch.push(next);
            }
            let modules: Vec<_> = batch.iter().flat_map(|(_, files)| files.modules()).collect();
            let mut reports = Vec::new().into_iter();
            if !modules.is_empty() {
                let answer = self.reports(&modules, &self.settings.choices[choices], is_pipeline);
                let Reports { setting, mut modules, .. } =
                    answer.with_context(|| format!("from {}", self.server))?;
                self.settings.label(&mut modules, || setting.clone());
                parts.push(setting);
                reports = modules.into_iter();
            }
            for (round, files) in batch {
                take(round, files.results(&mut reports));
            }
        }
        Ok(self.settings.joined(parts))
    }

    /// A multipart header cannot carry every name, so the service knows each module by its number.
    fn reports(&self, modules: &[PipelineModule], choices: &Choices, is_pipeline: bool) -> Result<Reports> {
        // The files are grouped here, and each request says whether it is a pipeline.
        let values = choices.values().filter(|(name, _)| !["pipeline", "pipelines"].contains(name));
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(values.map(|(name, value)| (name.replace('-', "_"), value)));
        query.extend_pairs(self.devices.iter().map(|device| ("device", device)));
        if is_pipeline {
            query.append_pair("pipeline", "true");
            for (number, module) in modules.iter().enumerate() {
                query.extend_pairs(
                    module.entry_points.iter().map(|name| ("entry_point", format!("{number}#{name}"))),
                );
            }
        }
        let mut answer = self.post(modules, choices, &query.finish())?;
        ensure!(answer.modules.len() == modules.len(), "the service did not report on every module");
        for (report, module) in answer.modules.iter_mut().zip(modules) {
            report.name = module.name.into();
            // With no instruction, the source is a line of the module's own assembly.
            let whole = report.diagnostics.iter_mut().filter(|it| it.instruction.is_none());
            whole.flat_map(|it| &mut it.source).for_each(|source| source.file = module.name.into());
            for note in report.diagnostics.iter_mut().flat_map(|it| &mut it.notes) {
                let other = note.module.take().and_then(|number| modules.get(number.parse::<usize>().ok()?));
                note.module = other.map(|other| other.name.into());
            }
        }
        Ok(answer)
    }

    fn post(&self, batch: &[PipelineModule], choices: &Choices, query: &str) -> Result<Reports> {
        let boundary = crate::random::hex()?;
        let body = Self::multipart(batch, choices, &boundary);
        let mut attempt = 0;
        loop {
            attempt += 1;
            let mut wait = Duration::from_millis(100 << attempt);
            let error = match self.send(query, &body, &boundary) {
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
        query: &str,
        body: &[u8],
        boundary: &str,
    ) -> Result<(ureq::http::response::Parts, Vec<u8>), ureq::Error> {
        let mut request = (self.agent.post(format!("{}/v1/validate?{query}", self.server)))
            .content_type(format!("multipart/form-data; boundary={boundary}"));
        if let Some(token) = std::env::var("SPIRULE_TOKEN").ok().filter(|token| !token.trim().is_empty()) {
            request = request.header("authorization", format!("Bearer {}", token.trim()));
        }
        let (answer, body) = request.send(body)?.into_parts();
        Ok((answer, body.into_with_config().limit(1 << 30).read_to_vec()?))
    }

    fn multipart(batch: &[PipelineModule], choices: &Choices, boundary: &str) -> Vec<u8> {
        let numbers: Vec<_> = (0..batch.len()).map(|number| number.to_string()).collect();
        let modules = batch.iter().zip(&numbers).map(|(module, number)| ("module", &**number, module.input));
        let rules =
            choices.house_rules.iter().map(|file| ("rules", file.name.as_str(), file.text.as_bytes()));
        let profile = choices.profile_files.iter().map(|text| ("profile", "profile", text.as_bytes()));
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
