//! The modules of one request.

use axum::body::Bytes;
use spirule_formats::Reports;
use spirule_frontend::Choices;
use spirule_rules::{RuleFile, limits};

use crate::app::App;
use crate::body::Part;
use crate::limits::{DIAGNOSTICS_PER_REQUEST, PROFILE_BYTES};
use crate::problem::Problem;

/// Modules with their names.
pub(crate) struct Batch(pub Vec<(String, Bytes)>);

impl Batch {
    /// Takes the modules from a body's parts, and puts its house rules and its profiles in `choices`.
    pub fn new(
        app: &App,
        parts: Vec<Part>,
        default_name: &str,
        choices: &mut Choices,
    ) -> Result<Self, Problem> {
        let mut modules = Vec::new();
        for part in parts {
            match part.field.as_str() {
                "module" => modules.push((part.file_name.unwrap_or_else(|| default_name.into()), part.bytes)),
                "rules" => {
                    let text = part.text(limits::HOUSE_RULE_BYTES)?;
                    choices.house_rules.push(RuleFile { name: part.file_name.unwrap_or(part.field), text });
                }
                "profile" => choices.profile_files.push(part.text(PROFILE_BYTES)?),
                // `curl -F file=@a.spv` plainly sends a module too.
                _ => match part.file_name {
                    Some(name) => modules.push((name, part.bytes)),
                    None => return Err(part.unexpected(&["module", "rules", "profile"])),
                },
            }
        }
        match modules.len() {
            0 => Err(Problem::bad_request("the body has no part named `module`")),
            count if count > app.limits.max_modules => {
                Err(Problem::too_large("the modules in a request", app.limits.max_modules))
            }
            _ => Ok(Self(modules)),
        }
    }

    /// Call it inside [`App::work`].
    pub fn validate(&self, app: &App, choices: Choices, devices: &[String]) -> Result<Reports, Problem> {
        let most = choices.get("max-diagnostics").and_then(|count| count.parse::<usize>().ok());
        if most.is_some_and(|most| most > limits::DIAGNOSTICS) {
            return Err(Problem::bad_request(format!(
                "`max_diagnostics` may be at most {}",
                limits::DIAGNOSTICS
            )));
        }
        let devices = if devices.is_empty() { Vec::new() } else { app.pool.select(devices)? };
        let checker = app.checker(choices, &devices)?;
        let mut room = DIAGNOSTICS_PER_REQUEST;
        let reports = self.0.iter().map(|(name, bytes)| {
            let mut report = checker.validate(name, bytes);
            if limits::Cancellation::is_thread_cancelled() {
                return Err(Problem::bad_request("the client has left"));
            }
            report.omitted += report.diagnostics.len().saturating_sub(room);
            report.diagnostics.truncate(room);
            room -= report.diagnostics.len();
            // House rules have no pages.
            for it in report.diagnostics.iter_mut().filter(|it| it.citation.document != "project") {
                it.citation.page = app.public_url.as_ref().map(|url| format!("{url}/rules/{}", it.rule));
            }
            app.metrics
                .modules
                .get_or_create(&[("verdict", if report.valid { "valid" } else { "invalid" })])
                .inc();
            Ok(report)
        });
        Ok(checker.finish(reports.collect::<Result<_, Problem>>()?)?)
    }
}
