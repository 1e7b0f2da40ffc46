//! From modules and a job to a task for each device: nothing invalid or unfit gets that far.

mod bindings;
mod buffers;
mod draw;
mod images;
mod memory;
mod partner;
mod refusal;
mod sanitized;
mod seed;
mod stages;
mod work;

use ash::vk::DescriptorType;
use spirule_rules::{Diagnostic, PipelineModule, Report, Severity, Validator};
use spirule_spirv::{Facts, capability};

pub(crate) use self::memory::Output;
use self::refusal::Refusal;
pub(crate) use self::work::Work;
use crate::pool::Device;
use crate::runs::{ModuleDiagnostic, Outcome, Run};
use crate::sanitize::Finding;
use crate::task::{Binding, LAYERS_REPORT, MAX_MODULES, Reply};
use crate::{DeviceInfo, Job, JobError, Pool, PoolError};

/// How many of the things that a device lacks a run's reason names.
const REASONS: usize = 5;

/// A job that is ready for [`Pool::perform`], and afterwards, to be judged.
pub struct Plan {
    pub(crate) names: Vec<String>,
    pub(crate) slots: Vec<Slot>,
    /// Absent if no device can take the modules.
    pub(crate) work: Option<Work>,
}

/// One device's part in a plan.
pub(crate) struct Slot {
    /// So far: the device's name, the modules' diagnostics, and whether the run is to be sanitized.
    pub run: Run,
    pub reply: Option<Reply>,
    /// What the sanitizer found, each with the number of its module.
    pub findings: Vec<(usize, Finding)>,
    /// Whether the job insists on the sanitizer.
    must_sanitize: bool,
}

fn errors(reports: &[Report]) -> impl Iterator<Item = &Diagnostic> {
    reports.iter().flat_map(|report| &report.diagnostics).filter(|it| it.severity == Severity::Error)
}

/// What keeps a module that spirule wrote or changed from a device.
fn objection(validator: &Validator, words: &[u32]) -> Option<String> {
    let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    errors(&[validator.validate("", &bytes)]).next().map(|fault| fault.message.clone())
}

impl Plan {
    /// Checks the modules against each device with that device's validator, and prepares the job.
    ///
    /// `anywhere` has no profile: what it also finds makes a module invalid, and not merely unfit.
    pub fn new(
        inputs: &[PipelineModule],
        job: &Job,
        devices: &[(&DeviceInfo, &Validator)],
        anywhere: &Validator,
    ) -> Result<Self, JobError> {
        if !(1..=MAX_MODULES).contains(&inputs.len()) {
            return Err(JobError(format!("a job takes one module, or the up to {MAX_MODULES} of a draw")));
        }
        let slots = devices.iter().map(|(device, _)| Slot::new(device, job)).collect();
        let mut plan =
            Self { names: inputs.iter().map(|input| input.name.into()).collect(), slots, work: None };
        let alone =
            |validator: &Validator| inputs.iter().map(|it| validator.validate(it.name, it.input)).collect();
        plan.check(devices, anywhere, alone);
        let load = || inputs.iter().map(|input| anywhere.load(input.input)).collect::<Option<Vec<_>>>();
        let Some(modules) = plan.slots.iter().any(Slot::is_open).then(load).flatten() else {
            return Ok(plan);
        };

        let facts: Vec<_> = modules.iter().map(Facts::new).collect();
        let wanted = job.entry_points();
        let chosen = stages::choose(&facts, &wanted)?;
        if chosen.len() > 1 {
            let names =
                |module| chosen.iter().filter(|it| it.module == module).map(|it| it.name.clone()).collect();
            let names: Vec<Vec<_>> = (0..inputs.len()).map(names).collect();
            let mut stages = inputs.to_vec();
            stages.iter_mut().zip(&names).for_each(|(stage, names)| stage.entry_points = names);
            plan.check(devices, anywhere, |validator| validator.validate_pipeline(&stages));
            if !plan.slots.iter().any(Slot::is_open) {
                return Ok(plan);
            }
        }

        let work = match Work::new(&facts, &chosen, job) {
            Err(Refusal::Job(error)) => return Err(error),
            Err(Refusal::Unsupported(reason)) => Err(reason),
            Ok(work) => Ok(work),
        };
        let has_addresses =
            facts.iter().any(|it| it.has_capability(capability::PhysicalStorageBufferAddresses))
                || work.as_ref().is_ok_and(|work| work.task.has_addresses());
        for (slot, (device, validator)) in
            plan.slots.iter_mut().zip(devices).filter(|(slot, _)| slot.is_open())
        {
            match &work {
                _ if has_addresses && !device.device_addresses => slot.refuse(
                    "bufferDeviceAddress is turned off for this device; see --allow-device-addresses".into(),
                ),
                Err(reason) => slot.refuse(reason.clone()),
                Ok(work) => slot.admit(work, job, validator),
            }
        }
        plan.work = work.ok();
        Ok(plan)
    }

    /// Gives each device that is still open the diagnostics of `validate`, and closes those that draw errors.
    fn check(
        &mut self,
        devices: &[(&DeviceInfo, &Validator)],
        anywhere: &Validator,
        validate: impl Fn(&Validator) -> Vec<Report>,
    ) {
        for (slot, (_, validator)) in self.slots.iter_mut().zip(devices).filter(|(slot, _)| slot.is_open()) {
            let reports = validate(validator);
            if reports.iter().any(|report| !report.valid) {
                let general = validate(anywhere);
                let invalid =
                    errors(&reports).find(|fault| errors(&general).any(|other| other.rule == fault.rule));
                let outcome = if invalid.is_some() { Outcome::Invalid } else { Outcome::Unsupported };
                let faults =
                    invalid.map_or_else(|| errors(&reports).take(REASONS).collect(), |fault| vec![fault]);
                let messages: Vec<_> = faults.iter().map(|fault| &*fault.message).collect();
                slot.run.end(outcome, Some(messages.join("; ")));
            }
            let named = reports.into_iter().flat_map(|Report { name, diagnostics, .. }| {
                diagnostics
                    .into_iter()
                    .map(move |diagnostic| ModuleDiagnostic { module: name.clone(), diagnostic })
            });
            slot.run.diagnostics = named.collect();
        }
    }
}

impl Slot {
    fn new(device: &DeviceInfo, job: &Job) -> Self {
        let must_sanitize = job.sanitize == Some(true);
        Self { run: Run::new(&device.name), reply: None, findings: Vec::new(), must_sanitize }
    }

    fn is_open(&self) -> bool {
        self.run.outcome == Outcome::Passed
    }

    fn refuse(&mut self, reason: String) {
        self.run.end(Outcome::Unsupported, Some(reason));
    }

    /// The generated and the instrumented stages must fit the device too.
    fn admit(&mut self, work: &Work, job: &Job, validator: &Validator) {
        if let Some((note, stage)) = work.partner.zip(work.task.stages.last()) {
            if let Some(fault) = objection(validator, &stage.module) {
                return self.refuse(format!("the stage that spirule generated does not fit: {fault}"));
            }
            self.run.notes.extend(work.task.runs.then(|| note.into()));
        }
        let is_scene =
            |it: &Binding| it.descriptor.kind == DescriptorType::ACCELERATION_STRUCTURE_KHR.as_raw();
        if work.task.runs && work.task.bindings.iter().any(is_scene) {
            self.run.notes.push("the acceleration structure is empty, so every ray misses".into());
        }
        let mut instrumented = work.sanitized.iter().flat_map(|sanitized| sanitized.modules());
        match instrumented.find_map(|words| objection(validator, words)) {
            Some(fault) if self.must_sanitize => {
                self.refuse(format!("the module cannot be instrumented: {fault}"))
            }
            Some(fault) => self
                .run
                .notes
                .push(format!("not sanitized, since the instrumented module does not fit: {fault}")),
            None => self.run.sanitized = work.task.runs && job.sanitize != Some(false),
        }
    }

    /// Runs the instrumented task, and unless that settles the outcome, the original.
    async fn perform(&mut self, device: Device, work: &Work) -> Result<Reply, PoolError> {
        let Some(mut sanitized) = work.sanitized.as_ref().filter(|_| self.run.sanitized) else {
            return device.submit(work.task.clone()).await;
        };
        let mut first = device.submit(sanitized.task.clone()).await?;
        if let Some(lighter) = sanitized.lighter.as_deref().filter(|_| first == Reply::Timeout) {
            (sanitized, first) = (lighter, device.submit(lighter.task.clone()).await?);
            let note = "the sanitizer did not check workgroup memory, since that ran past timeout_ms";
            self.run.notes.extend(first.failure().is_none().then(|| note.into()));
        }
        if let Reply::Done(done) = &first {
            self.findings = sanitized.findings(&work.modules, done);
            self.run.notes.extend(sanitized.notes(done));
        }
        let failure = first.failure();
        self.run.sanitized = failure.is_none();
        // The guards may be to blame for a failure, so the original has its own chance. An invalid call stays a fault.
        let is_final = |(_, reason): (_, &str)| self.must_sanitize || reason.contains(LAYERS_REPORT);
        if !self.findings.is_empty() || failure.is_some_and(is_final) {
            return Ok(first);
        }
        let second = device.submit(work.task.clone()).await?;
        if let Some((_, reason)) = failure.filter(|&failure| second.failure() != Some(failure)) {
            self.run.notes.push(format!("not sanitized, since the instrumented run failed: {reason}"));
        }
        Ok(second)
    }
}

impl Reply {
    /// The outcome and its reason, unless the task was done.
    pub(crate) fn failure(&self) -> Option<(Outcome, &str)> {
        match self {
            Self::Done(_) => None,
            Self::Unsupported(reason) => Some((Outcome::Unsupported, reason)),
            Self::CompileFailed(reason) => Some((Outcome::CompileFailed, reason)),
            Self::Crashed(reason) => Some((Outcome::Crashed, reason)),
            Self::Timeout => Some((Outcome::Timeout, "the job ran past its timeout_ms")),
        }
    }
}

impl Pool {
    /// Gives the plan's work to all its fit devices at once, and waits for their replies.
    pub async fn perform(&self, mut plan: Plan) -> Result<Plan, PoolError> {
        if let Some(work) = &plan.work {
            let submissions = plan.slots.iter_mut().filter(|slot| slot.is_open()).map(async |slot| {
                let device = self.pick(std::slice::from_ref(&slot.run.device))?.swap_remove(0);
                slot.reply = Some(slot.perform(device, work).await?);
                Ok::<_, PoolError>(())
            });
            futures_util::future::try_join_all(submissions.collect::<Vec<_>>()).await?;
        }
        Ok(plan)
    }
}
