//! The modules of one request.

use std::convert::Infallible;

use axum::body::Bytes;
use spirule_formats::Reports;
use spirule_frontend::{Choices, Collector, Member, Round};
use spirule_rules::{PipelineModule, Report, RuleFile, SelectionError, limits};

use crate::app::App;
use crate::body::Part;
use crate::limits::{DIAGNOSTICS_PER_REQUEST, PROFILE_BYTES};
use crate::problem::Problem;

pub(crate) struct Batch {
    /// With their names.
    modules: Vec<(String, Bytes)>,
    /// The entry points that were picked as stages, each after the place of its module.
    entry_points: Vec<(usize, String)>,
}

impl Batch {
    pub fn of(modules: Vec<(String, Bytes)>) -> Self {
        Self { modules, entry_points: Vec::new() }
    }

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
            _ => Ok(Self::of(modules)),
        }
    }

    /// Takes `MODULE#NAME`.
    pub fn pick_entry_point(&mut self, value: &str) -> Result<(), Problem> {
        let malformed =
            || Problem::bad_request("`entry_point` takes a module's name, `#`, and an entry point's name");
        let (module, name) = value.rsplit_once('#').ok_or_else(malformed)?;
        let names = || self.modules.iter().map(|(name, _)| name.as_str());
        let module = names()
            .position(|it| it == module)
            .ok_or_else(|| SelectionError::unknown("module", module, names()))?;
        self.entry_points.push((module, name.into()));
        Ok(())
    }

    fn rounds(&self, choices: &Choices) -> Result<Vec<Round>, Problem> {
        let names: Vec<_> = self.modules.iter().map(|(name, _)| name).collect();
        let mut rounds = Round::schedule(&names, choices, Vec::new());
        for (module, name) in &self.entry_points {
            choices.get("pipeline").ok_or_else(|| Problem::bad_request("`entry_point` needs `pipeline`"))?;
            rounds[0].members[*module].entry_points.push(name.clone());
        }
        Ok(rounds)
    }

    fn module<'b>(&'b self, member: &'b Member) -> PipelineModule<'b> {
        let (name, bytes) = &self.modules[member.module];
        let mut module = PipelineModule::new(name, bytes);
        module.entry_points = &member.entry_points;
        module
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
        let rounds = self.rounds(&choices)?;
        let mut collector = Collector::<Infallible>::new(self.modules.len(), &rounds, &choices);
        let checker = app.checker(choices, &devices)?;
        checker.admit(&rounds)?;
        let (mut room, mut reports) = (DIAGNOSTICS_PER_REQUEST, Vec::new());
        for round in &rounds {
            let modules: Vec<_> = round.members.iter().map(|member| self.module(member)).collect();
            let results =
                checker.validate_round(&modules, round.is_pipeline).into_iter().map(|mut report| {
                    report.omitted += report.diagnostics.len().saturating_sub(room);
                    report.diagnostics.truncate(room);
                    room -= report.diagnostics.len();
                    Ok(report)
                });
            if limits::Cancellation::is_thread_cancelled() {
                return Err(Problem::bad_request("the client has left"));
            }
            collector.add(round, results.collect(), |_, Ok(report)| reports.push(published(app, report)));
        }
        Ok(checker.finish(reports)?)
    }
}

/// Links a report to the rules' pages, and counts its verdict.
fn published(app: &App, mut report: Report) -> Report {
    // House rules have no pages.
    for it in report.diagnostics.iter_mut().filter(|it| it.citation.document != "project") {
        it.citation.page = app.public_url.as_ref().map(|url| format!("{url}/rules/{}", it.rule));
    }
    app.metrics.modules.get_or_create(&[("verdict", if report.valid { "valid" } else { "invalid" })]).inc();
    report
}
