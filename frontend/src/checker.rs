//! Validation with a library's rulebook and sentences, and on a pool's devices.

use std::sync::{Arc, OnceLock};

use spirule_choices::{Device, NEWEST_VULKAN, Validators};
use spirule_device::{DeviceInfo, Job, JobError, Plan, Runs};
use spirule_formats::{Reports, Setting};
use spirule_rules::built_in::Rulebook;
use spirule_rules::{PipelineModule, Report, Selection, Validator};

use crate::{Choices, Error, Library, Round};

/// Its reports lack their quotations until [`Checker::finish`].
pub struct Checker {
    library: Arc<Library>,
    rulebook: Rulebook,
    devices: Vec<DeviceInfo>,
    validators: Validators,
    anywhere: OnceLock<Validator>,
}

/// The choices under which a job's module is validated: specialized as it will run, and nothing relaxed.
pub fn choices_of_job(job: &Job) -> Choices {
    Choices::specialized(job.spec_constants())
}

impl Checker {
    /// With `devices`, a module must fit each of them.
    pub fn new(library: Arc<Library>, choices: &Choices, devices: &[DeviceInfo]) -> Result<Self, Error> {
        let rulebook = library.rulebook()?;
        let stated = devices.iter().map(|it| Device {
            name: &it.name,
            profile: &it.profile,
            target_env: &it.target_env,
        });
        let validators = Validators::on_devices(&rulebook, choices, &Vec::from_iter(stated))?;
        Ok(Self { library, rulebook, devices: devices.into(), validators, anywhere: OnceLock::new() })
    }

    /// One report for a file, also if it holds several modules.
    pub fn validate(&self, name: &str, bytes: &[u8]) -> Report {
        self.validators.validate(name, bytes)
    }

    /// The report for a file that holds one module.
    pub fn validate_one(&self, name: &str, bytes: &[u8]) -> Report {
        self.validators.validate_one(name, bytes)
    }

    /// Refuses a run that has a pipeline, unless the target is Vulkan.
    pub fn admit(&self, rounds: &[Round]) -> Result<(), Error> {
        Ok(rounds
            .iter()
            .filter(|round| round.is_pipeline)
            .try_for_each(|_| self.validators.admit_pipeline())?)
    }

    /// A report for each module.
    pub fn validate_round(&self, modules: &[PipelineModule], is_pipeline: bool) -> Vec<Report> {
        match is_pipeline {
            true => self.validators.validate_pipeline(modules),
            false => modules.iter().map(|module| self.validate(module.name, module.input)).collect(),
        }
    }

    /// What reports are made with.
    pub fn setting(&self) -> Setting {
        self.validators.setting()
    }

    /// Quotes the sentences, and notes what the reports were made with.
    pub fn finish(&self, modules: Vec<Report>) -> Result<Reports, Error> {
        let mut reports = Reports::default();
        (reports.setting, reports.modules) = (self.setting(), modules);
        self.library.quote(reports.modules.iter_mut().flat_map(|report| &mut report.diagnostics))?;
        Ok(reports)
    }

    /// Prepares a job for the checker's devices. Make the checker from [`choices_of_job`].
    pub fn plan(&self, modules: &[PipelineModule], job: &Job) -> Result<Plan, JobError> {
        let devices: Vec<_> = self.devices.iter().zip(self.validators.each()).collect();
        Plan::new(modules, job, &devices, self.anywhere())
    }

    /// The newest Vulkan, with no device in mind.
    fn anywhere(&self) -> &Validator {
        self.anywhere.get_or_init(|| {
            let mut selection = Selection::default();
            selection.target = NEWEST_VULKAN.parse().ok();
            Validator::new(&self.rulebook, &selection).expect("the embedded catalog knows Vulkan")
        })
    }

    /// Turns a performed plan into its answer.
    pub fn judge(&self, plan: Plan) -> Result<Runs, Error> {
        let mut runs = plan.judge(self.anywhere());
        let diagnostics = runs.runs.iter_mut().flat_map(|run| &mut run.diagnostics);
        self.library.quote(diagnostics.map(|it| &mut it.diagnostic))?;
        Ok(runs)
    }
}
