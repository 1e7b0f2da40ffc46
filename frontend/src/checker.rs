//! Validation under one set of choices.

use std::sync::{Arc, OnceLock};

use spirule_device::{DeviceInfo, Job, JobError, Plan, Runs};
use spirule_formats::{Reports, Setting};
use spirule_rules::{Profile, Report, Rulebook, Selection, SelectionError, Validator};

use crate::{Choices, Error, Library};

/// Validates on the embedded catalog, and turns to the database's only for what that lacks.
pub struct Checker {
    library: Arc<Library>,
    devices: Vec<DeviceInfo>,
    /// One for each device or profile, or without any, just one.
    selections: Vec<Selection>,
    /// The names of those devices or profiles.
    names: Vec<String>,
    /// Absent if the choices name something that only the database has.
    embedded: Option<Compiled>,
    ingested: OnceLock<Result<Option<Compiled>, Error>>,
    anywhere: OnceLock<Validator>,
}

struct Compiled {
    digest: String,
    awaiting_review: usize,
    validators: Vec<Validator>,
}

/// A report that still lacks its quotations: see [`Checker::finish`].
pub struct Checked {
    pub report: Report,
    /// Whether it took the database's catalog.
    pub ingested: bool,
}

impl Compiled {
    fn new(rulebook: &Rulebook, selections: &[Selection]) -> Result<Self, SelectionError> {
        let validators = selections.iter().map(|selection| Validator::new(rulebook, selection));
        let validators = validators.collect::<Result<Vec<_>, _>>()?;
        Ok(Self {
            digest: rulebook.digest().into(),
            awaiting_review: validators[0].awaiting_review(),
            validators,
        })
    }
}

impl Checker {
    /// With `devices`, a module must fit each of them.
    pub fn new(library: Arc<Library>, choices: &Choices, devices: &[DeviceInfo]) -> Result<Self, Error> {
        let (selection, profiles) = (choices.selection()?, choices.profiles()?);
        if !profiles.is_empty() && !devices.is_empty() {
            return Err(SelectionError::Malformed("`profile` and `device` exclude each other".into()).into());
        }
        let on_device = |device: &DeviceInfo| {
            let mut selection = selection.clone();
            selection.profile = Some(Arc::new(Profile::parse(&device.profile, None)?));
            selection.target = selection.target.or(Some(device.target_env.parse()?));
            Ok(selection)
        };
        let names = devices.iter().map(|device| &*device.name).chain(profiles.iter().map(Profile::name));
        let names: Vec<_> = names.map(String::from).collect();
        let on_profile = |profile| {
            let mut selection = selection.clone();
            selection.profile = Some(Arc::new(profile));
            Ok(selection)
        };
        let selections = devices.iter().map(on_device).chain(profiles.into_iter().map(on_profile));
        let selections = selections.collect::<Result<Vec<_>, SelectionError>>()?;
        let selections = if selections.is_empty() { vec![selection] } else { selections };
        let embedded = Compiled::new(&Rulebook::embedded(), &selections);
        let (ingested, anywhere) = Default::default();
        let mut checker =
            Self { library, devices: devices.into(), selections, names, embedded: None, ingested, anywhere };
        match embedded {
            // An ingested edition may be the one that was current on that day.
            Ok(_) if checker.selections[0].as_of.is_some() && checker.ingested()?.is_some() => {}
            Ok(embedded) => checker.embedded = Some(embedded),
            Err(SelectionError::Unknown { .. }) if checker.ingested()?.is_some() => {}
            Err(error) => return Err(error.into()),
        }
        Ok(checker)
    }

    fn ingested(&self) -> Result<Option<&Compiled>, Error> {
        let compile = || {
            Ok(self
                .library
                .rulebook()?
                .map(|rulebook| Compiled::new(rulebook, &self.selections))
                .transpose()?)
        };
        self.ingested.get_or_init(compile).as_ref().map(Option::as_ref).map_err(Error::clone)
    }

    fn compiled(&self, ingested: bool) -> &Compiled {
        let from_database = || self.ingested().ok().flatten();
        let preferred = if ingested { from_database() } else { None };
        preferred.or(self.embedded.as_ref()).or_else(from_database).expect("`new` compiled one of them")
    }

    pub fn validate(&self, name: &str, bytes: &[u8]) -> Result<Checked, Error> {
        if let Some(embedded) = &self.embedded {
            let report = self.merged(embedded, name, bytes);
            // A module that does not even load may use opcodes from a newer grammar.
            let beyond = !report.unknown_documents.is_empty()
                && self.library.has_any(&report.unknown_documents)?
                || report.editions.is_empty() && !report.valid && self.library.newer_grammar()?.is_some();
            if !beyond || self.ingested()?.is_none() {
                return Ok(Checked { report, ingested: false });
            }
        }
        Ok(Checked { report: self.merged(self.compiled(true), name, bytes), ingested: true })
    }

    /// One report for all devices or profiles. A diagnostic that not all of them draw names its own.
    fn merged(&self, compiled: &Compiled, name: &str, bytes: &[u8]) -> Report {
        let mut reports: Vec<_> =
            compiled.validators.iter().map(|validator| validator.validate(name, bytes)).collect();
        if reports.len() == 1 {
            return reports.swap_remove(0);
        }
        let mut merged = reports[0].clone();
        merged
            .diagnostics
            .retain(|diagnostic| reports.iter().all(|report| report.diagnostics.contains(diagnostic)));
        let common = merged.diagnostics.len();
        for (report, device) in reports.into_iter().zip(&self.names) {
            for mut diagnostic in report.diagnostics {
                if !merged.diagnostics[..common].contains(&diagnostic) {
                    diagnostic.message = format!("on {device}: {}", diagnostic.message);
                    merged.diagnostics.push(diagnostic);
                }
            }
            merged.valid &= report.valid;
            merged.omitted = merged.omitted.max(report.omitted);
            merged.not_checked.extend(report.not_checked);
        }
        merged.diagnostics.sort_by_key(|diagnostic| diagnostic.instruction.as_ref().map(|place| place.index));
        merged.not_checked.sort();
        merged.not_checked.dedup();
        merged
    }

    /// What reports were made with, where some or none of them took the database's catalog.
    pub fn setting(&self, any_ingested: bool) -> Setting {
        let (compiled, mut setting) = (self.compiled(any_ingested), Setting::default());
        setting.catalog.clone_from(&compiled.digest);
        setting.target_env = compiled.validators[0].target().map(|target| target.name().into());
        setting.awaiting_review = compiled.awaiting_review;
        setting
    }

    /// Quotes the sentences, and notes what the reports were made with.
    pub fn finish(&self, checked: Vec<Checked>) -> Result<Reports, Error> {
        let mut reports = Reports::default();
        reports.setting = self.setting(checked.iter().any(|checked| checked.ingested));
        reports.modules = checked.into_iter().map(|checked| checked.report).collect();
        self.library.quote(reports.modules.iter_mut().flat_map(|report| &mut report.diagnostics))?;
        Ok(reports)
    }

    /// Prepares a job for the checker's devices. Make the checker from [`Choices::of_job`].
    pub fn plan(&self, module: &[u8], job: Job) -> Result<Plan, JobError> {
        let devices: Vec<_> = self.devices.iter().zip(&self.compiled(false).validators).collect();
        Plan::new(module, job, &devices, self.anywhere())
    }

    /// The newest Vulkan, with no device in mind.
    fn anywhere(&self) -> &Validator {
        self.anywhere.get_or_init(|| {
            let mut selection = Selection::default();
            selection.target = "vulkan1.4".parse().ok();
            Validator::new(&Rulebook::embedded(), &selection).expect("the embedded catalog knows Vulkan")
        })
    }

    /// Turns a performed plan into its answer.
    pub fn judge(&self, plan: Plan) -> Result<Runs, Error> {
        let mut runs = plan.judge(self.anywhere());
        self.library.quote(runs.runs.iter_mut().flat_map(|run| &mut run.diagnostics))?;
        Ok(runs)
    }
}
