//! Validation under one set of choices.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use spirule_formats::{AUTO, Setting};
use spirule_rules::built_in::Rulebook;
use spirule_rules::{
    Client, PipelineModule, Profile, ProfileFit, Report, SelectionError, Target, Validator, limits,
};
use spirule_spirv::{concatenated, is_binary};

use crate::{Choices, auto_target};

/// Validates for each device or profile that the choices name, and gives one report for them all.
pub struct Validators {
    rulebook: Rulebook,
    /// One for each device or profile, or without any, just one.
    validators: Vec<Validator>,
    /// The names of those devices or profiles.
    names: Vec<String>,
    auto: Option<Auto>,
}

/// A device that a module must fit.
pub struct Device<'a> {
    pub name: &'a str,
    /// The text of its Vulkan Profiles file.
    pub profile: &'a str,
    pub target_env: &'a str,
}

/// What `--target-env auto` needs to make a validator for each target that turns up.
struct Auto {
    choices: Choices,
    /// In the order of [`Target::ALL`]. `None` where the other choices rule the target out.
    validators: Vec<OnceLock<Option<Validator>>>,
}

/// Under `auto`, the target of what suggests none that the other choices allow.
pub const NEWEST_VULKAN: &str = "vulkan1.4";

impl Validators {
    pub fn new(rulebook: &Rulebook, choices: &Choices) -> Result<Self, SelectionError> {
        Self::on_devices(rulebook, choices, &[])
    }

    pub fn on_devices(
        rulebook: &Rulebook,
        choices: &Choices,
        devices: &[Device],
    ) -> Result<Self, SelectionError> {
        if choices.get("target-env") != Some(AUTO) {
            return Self::with_one_target(rulebook, choices, devices);
        }
        let mut choices = choices.clone();
        // A device or a profile states its own version of Vulkan.
        if !devices.is_empty() || choices.get("profile").is_some() || !choices.profile_files.is_empty() {
            choices.remove("target-env");
            return Self::with_one_target(rulebook, &choices, devices);
        }
        choices.push("target-env", NEWEST_VULKAN)?;
        let newest = Self::with_one_target(rulebook, &choices, devices)?;
        let validators = Target::ALL.iter().map(|_| OnceLock::new()).collect();
        Ok(Self { auto: Some(Auto { choices, validators }), ..newest })
    }

    fn with_one_target(
        rulebook: &Rulebook,
        choices: &Choices,
        devices: &[Device],
    ) -> Result<Self, SelectionError> {
        let (mut selection, profiles) = (choices.selection()?, choices.profiles()?);
        // Each round says whether it is a pipeline.
        selection.pipeline = false;
        if [!profiles.is_empty(), !devices.is_empty(), selection.profile.is_some()]
            .iter()
            .filter(|it| **it)
            .count()
            > 1
        {
            return Err(SelectionError::Malformed(
                "`assume`, `profile` and `device` exclude each other".into(),
            ));
        }
        let on_device = |device: &Device| {
            let mut selection = selection.clone();
            selection.profile = Some(Arc::new(Profile::parse(device.profile, None)?));
            selection.target = selection.target.or(Some(device.target_env.parse()?));
            Ok(selection)
        };
        let names = devices.iter().map(|device| device.name).chain(profiles.iter().map(Profile::name));
        let names: Vec<_> = names.map(String::from).collect();
        let on_profile = |profile| {
            let mut selection = selection.clone();
            selection.profile = Some(Arc::new(profile));
            Ok(selection)
        };
        let selections = devices.iter().map(on_device).chain(profiles.into_iter().map(on_profile));
        let selections = selections.collect::<Result<Vec<_>, SelectionError>>()?;
        let selections = if selections.is_empty() { vec![selection] } else { selections };
        let validators = selections.iter().map(|selection| Validator::new(rulebook, selection));
        let validators = validators.collect::<Result<_, _>>()?;
        Ok(Self { rulebook: rulebook.clone(), validators, names, auto: None })
    }

    /// Under `auto`, the validator for the target that `suggest` gives.
    fn automatic(&self, suggest: impl FnOnce() -> Option<Target>) -> Option<&Validator> {
        let Auto { choices, validators } = self.auto.as_ref()?;
        let make = |target: Target| {
            let mut choices = choices.clone();
            choices.push("target-env", target.name()).ok()?;
            choices.remove("pipeline");
            Validator::new(&self.rulebook, &choices.selection().ok()?).ok()
        };
        let own = suggest().and_then(|target| {
            validators[Target::ALL.iter().position(|it| *it == target)?].get_or_init(|| make(target)).as_ref()
        });
        own.or(self.validators.first())
    }

    /// One report for a file, also if it holds several modules.
    pub fn validate(&self, name: &str, bytes: &[u8]) -> Report {
        let whole = self.validate_one(name, bytes);
        // Only what does not even decode is looked into.
        let is_suspect = whole.editions.is_empty() && !whole.valid && bytes.len() <= limits::MODULE_BYTES;
        let modules = if is_suspect { concatenated(bytes) } else { Vec::new() };
        if !(2..=limits::CONCATENATED_MODULES).contains(&modules.len()) {
            return whole;
        }
        let mut all = Report::default();
        (all.name, all.valid) = (whole.name, true);
        for (number, mut report) in (1..).zip(modules.iter().map(|module| self.validate_one(name, module))) {
            report
                .diagnostics
                .iter_mut()
                .for_each(|it| it.message = format!("In module {number}: {}", it.message));
            let room = limits::DIAGNOSTICS.saturating_sub(all.diagnostics.len());
            all.omitted += report.omitted + report.diagnostics.len().saturating_sub(room);
            all.valid &= report.valid;
            all.target_env = all.target_env.or(report.target_env);
            all.diagnostics.extend(report.diagnostics.into_iter().take(room));
            all.editions.extend(report.editions);
            ProfileFit::join(&mut all.profiles, report.profiles);
            for (list, more) in [
                (&mut all.unknown_documents, report.unknown_documents),
                (&mut all.unchecked_rules, report.unchecked_rules),
                (&mut all.not_checked, report.not_checked),
            ] {
                *list = list
                    .drain(..)
                    .chain(more)
                    .collect::<BTreeSet<_>>()
                    .into_iter()
                    .take(limits::DIAGNOSTICS)
                    .collect();
            }
        }
        all
    }

    /// Words are always a binary, so those that do not start as one are refused.
    pub fn validate_words(&self, name: &str, words: &[u32]) -> Report {
        let bytes = PipelineModule::from_words(name, words).input;
        if is_binary(bytes) {
            self.validate(name, bytes)
        } else {
            self.validators[0].validate_words(name, words)
        }
    }

    /// Fails unless the target is Vulkan, which alone has pipelines.
    pub fn admit_pipeline(&self) -> Result<(), SelectionError> {
        if self.validators[0].target().is_some_and(|target| target.client() == Client::Vulkan) {
            return Ok(());
        }
        let message =
            "matching the stages of a pipeline needs a Vulkan target, such as --target-env vulkan1.3";
        Err(SelectionError::Malformed(message.into()))
    }

    /// A report for each stage.
    pub fn validate_pipeline(&self, modules: &[PipelineModule]) -> Vec<Report> {
        let inputs = modules.iter().map(|module| module.input);
        if let Some(validator) = self.automatic(|| auto_target::of_pipeline(self.rulebook.grammar(), inputs))
        {
            return validator
                .validate_pipeline(modules)
                .into_iter()
                .map(|it| with_target(it, validator))
                .collect();
        }
        let mut by_validator: Vec<_> =
            self.validators.iter().map(|it| it.validate_pipeline(modules).into_iter()).collect();
        modules
            .iter()
            .map(|_| self.merged(by_validator.iter_mut().filter_map(Iterator::next).collect()))
            .collect()
    }

    /// The report for a file that holds one module.
    pub fn validate_one(&self, name: &str, bytes: &[u8]) -> Report {
        if let Some(validator) = self.automatic(|| auto_target::of(self.rulebook.grammar(), bytes)) {
            return with_target(validator.validate(name, bytes), validator);
        }
        self.merged(self.validators.iter().map(|validator| validator.validate(name, bytes)).collect())
    }

    /// One report for all devices or profiles. A diagnostic that not all of them draw names its own.
    fn merged(&self, mut reports: Vec<Report>) -> Report {
        let fits =
            self.names.iter().zip(&reports).map(|(name, report)| ProfileFit::of(name, report)).collect();
        reports[0].profiles = fits;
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

    /// What reports are made with.
    pub fn setting(&self) -> Setting {
        let mut setting = Setting::default();
        setting.catalog = self.rulebook.digest().into();
        setting.target_env = self
            .auto
            .as_ref()
            .map(|_| AUTO)
            .or(self.validators[0].target().map(Target::name))
            .map(Into::into);
        setting.awaiting_review = self.validators[0].awaiting_review();
        setting.idle_severities = self.validators[0].idle_severities();
        setting
    }

    /// In the order of the devices or the profiles.
    pub fn each(&self) -> &[Validator] {
        &self.validators
    }
}

fn with_target(mut report: Report, validator: &Validator) -> Report {
    report.target_env = validator.target().map(|target| target.name().into());
    report
}
