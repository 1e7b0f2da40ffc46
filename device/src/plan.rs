//! From a module and a job to a task: nothing invalid or unfit gets this far.

use std::sync::Arc;

use ash::vk::{DescriptorType, ShaderStageFlags};
use spirule_rules::{Diagnostic, Report, Severity, Validator};
use spirule_spirv::{Facts, Module, capability};

use crate::job::{Buffer, MAX_BUFFER_BYTES};
use crate::reflect::Reflection;
use crate::runs::{Outcome, Run};
use crate::sanitize::Instrumented;
use crate::task::{Descriptor, Dispatch, Reply, Task};
use crate::{DeviceInfo, Job, JobError, Pool, PoolError};

/// How many of the things that a device lacks a run's reason names.
const REASONS: usize = 5;

/// A job that is ready for [`Pool::perform`], and afterwards, to be judged.
pub struct Plan {
    pub(crate) slots: Vec<Slot>,
    /// Absent if no device can take the module.
    pub(crate) work: Option<Work>,
}

/// One device's part in a plan.
pub(crate) struct Slot {
    /// So far: the device's name and the module's diagnostics.
    pub run: Run,
    pub reply: Option<Reply>,
}

pub(crate) struct Work {
    task: Arc<Task>,
    pub module: Module<'static>,
    /// How a task that is not dispatched ends once it compiles, and why it is not.
    pub undispatched: Option<(Outcome, &'static str)>,
    /// In the order of the task's buffers, each with its expected values.
    pub buffers: Vec<(Buffer, Vec<Option<u64>>)>,
    pub instrumented: Option<Instrumented>,
}

/// Why there is no task.
enum Refusal {
    Job(JobError),
    Unsupported(String),
}

impl From<JobError> for Refusal {
    fn from(error: JobError) -> Self {
        Self::Job(error)
    }
}

fn errors(report: &Report) -> impl Iterator<Item = &Diagnostic> {
    report.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error)
}

impl Plan {
    /// Checks the module against each device with that device's validator, and prepares the job.
    ///
    /// `anywhere` has no profile: what it also finds makes the module invalid, and not merely unfit.
    pub fn new(
        bytes: &[u8],
        job: Job,
        devices: &[(&DeviceInfo, &Validator)],
        anywhere: &Validator,
    ) -> Result<Self, JobError> {
        let mut slots = Vec::new();
        for (device, validator) in devices {
            let report = validator.validate("", bytes);
            let mut run = Run::new(&device.name);
            if !report.valid {
                let general = anywhere.validate("", bytes);
                let invalid =
                    errors(&report).find(|fault| errors(&general).any(|other| other.rule == fault.rule));
                let outcome = if invalid.is_some() { Outcome::Invalid } else { Outcome::Unsupported };
                let faults =
                    invalid.map_or_else(|| errors(&report).take(REASONS).collect(), |fault| vec![fault]);
                run.end(
                    outcome,
                    Some(faults.iter().map(|fault| &*fault.message).collect::<Vec<_>>().join("; ")),
                );
            }
            run.diagnostics = report.diagnostics;
            slots.push(Slot { run, reply: None });
        }
        let module = slots.iter().any(Slot::is_open).then(|| anywhere.load(bytes)).flatten();
        let Some(module) = module else { return Ok(Self { slots, work: None }) };
        let addresses = Facts::new(&module).has_capability(capability::PhysicalStorageBufferAddresses);
        let work = Work::new(module, job);
        for (slot, (device, validator)) in slots.iter_mut().zip(devices).filter(|(slot, _)| slot.is_open()) {
            let reason = match &work {
                _ if addresses && !device.device_addresses => Some(
                    "bufferDeviceAddress is turned off for this device; see --allow-device-addresses".into(),
                ),
                Err(Refusal::Unsupported(reason)) => Some(reason.clone()),
                Ok(Work { instrumented: Some(instrumented), .. }) => {
                    let bytes: Vec<_> =
                        instrumented.module.iter().flat_map(|word| word.to_le_bytes()).collect();
                    let report = validator.validate("", &bytes);
                    errors(&report)
                        .next()
                        .map(|fault| format!("the module cannot be instrumented: {}", fault.message))
                }
                _ => None,
            };
            if reason.is_some() {
                slot.run.end(Outcome::Unsupported, reason);
            }
        }
        match work {
            Err(Refusal::Job(error)) => Err(error),
            work => Ok(Self { slots, work: work.ok() }),
        }
    }
}

impl Slot {
    fn is_open(&self) -> bool {
        self.run.outcome == Outcome::Passed
    }
}

impl Pool {
    /// Gives the plan's task to all its fit devices at once, and waits for their replies.
    pub async fn perform(&self, mut plan: Plan) -> Result<Plan, PoolError> {
        if let Some(Work { task, .. }) = &plan.work {
            let submissions = plan.slots.iter_mut().filter(|slot| slot.is_open()).map(async |slot| {
                let device = self.pick(std::slice::from_ref(&slot.run.device))?.swap_remove(0);
                slot.reply = Some(device.submit(task.clone()).await?);
                Ok::<_, PoolError>(())
            });
            futures_util::future::try_join_all(submissions.collect::<Vec<_>>()).await?;
        }
        Ok(plan)
    }
}

impl Work {
    fn new(module: Module<'static>, mut job: Job) -> Result<Self, Refusal> {
        let facts = Facts::new(&module);
        let reflection = Reflection::new(&facts, job.entry_point.as_deref())?;
        let stage = reflection.stage();
        let stage = stage
            .ok_or_else(|| Refusal::Unsupported("only compute and graphics stages are compiled".into()))?;
        let dispatches = stage == ShaderStageFlags::COMPUTE && !job.compile_only;
        if !dispatches && !job.compile_only && (job.buffers.is_some() || job.sanitize) {
            return Err(Refusal::Unsupported(
                "only a compute entry point runs; others are compiled alone".into(),
            ));
        }
        let mut task = Task {
            module: module.words().to_vec(),
            entry_point: reflection.entry.name(&module).into(),
            stage: stage.as_raw(),
            descriptors: reflection.resources.values().filter(|it| it.used).map(|it| it.descriptor).collect(),
            push_constants: push_constants(&reflection, &job)?,
            spec_constants: spec_constants(&reflection, &job)?,
            dispatch: None,
            timeout_ms: job.timeout_ms,
        };
        let (mut buffers, mut instrumented) = (Vec::new(), None);
        if dispatches {
            let bound = bind(&reflection, job.buffers.take(), job.seed)?;
            let mut contents = bound
                .iter()
                .map(|buffer| Ok(buffer.bytes()?.into()))
                .collect::<Result<Vec<_>, JobError>>()?;
            task.descriptors =
                bound.iter().map(|it| reflection.resources[&(it.set, it.binding)].descriptor).collect();
            buffers = bound
                .into_iter()
                .map(|it| it.expected().map(|expected| (it, expected)))
                .collect::<Result<_, _>>()?;
            if job.sanitize {
                let instrumented = instrumented.insert(Instrumented::new(&facts, &reflection));
                let (binding, kind) = (instrumented.binding, DescriptorType::STORAGE_BUFFER.as_raw());
                task.module.clone_from(&instrumented.module);
                task.descriptors.push(Descriptor { set: 0, binding, kind, count: 1 });
                contents.push(vec![0; instrumented.record_bytes()].into());
            }
            task.dispatch = Some(Dispatch { groups: job.dispatch, buffers: contents });
        }
        drop(facts);
        let undispatched = (!dispatches).then_some(match job.compile_only {
            true => (Outcome::Passed, "compiled and not run, as the job asks"),
            false => (Outcome::Compiled, "it was not run, since only a compute entry point runs"),
        });
        Ok(Self { task: Arc::new(task), module, undispatched, buffers, instrumented })
    }
}

fn spec_constants(reflection: &Reflection, job: &Job) -> Result<Vec<(u32, Vec<u8>)>, JobError> {
    let constants = job.spec_constants.iter().map(|constant| {
        let (id, bytes) = (constant.id, constant.bytes()?);
        match reflection.spec_constants.get(&id).map(|scalar| scalar.size()) {
            Some(size) if size == bytes.len() => Ok((id, bytes)),
            Some(size) => Err(JobError(format!("specialization constant {id} has {} bits", size * 8))),
            None => Err(JobError(format!("the module has no specialization constant {id}"))),
        }
    });
    constants.collect()
}

/// The job's push constants, padded with zeros to the size of the module's block.
fn push_constants(reflection: &Reflection, job: &Job) -> Result<Vec<u8>, Refusal> {
    let block = reflection.push_constants;
    let size = block.map_or(0, |block| block.bytes);
    within_limit(size)?;
    let mut bytes = match (&job.push_constants, block) {
        (Some(given), _) => given.bytes()?,
        (None, Some(block)) if job.buffers.is_none() => {
            Buffer::seeded(u32::MAX, 0, block.scalar, block.count(), job.seed).bytes()?
        }
        _ => Vec::new(),
    };
    bytes.resize(bytes.len().max(size as usize).next_multiple_of(4), 0);
    Ok(bytes)
}

fn within_limit(bytes: u64) -> Result<(), Refusal> {
    if bytes > MAX_BUFFER_BYTES {
        return Err(Refusal::Unsupported(format!(
            "the job needs {bytes} bytes, and the limit is {MAX_BUFFER_BYTES}"
        )));
    }
    Ok(())
}

/// The job's buffers, or seeded ones, checked against the module's bindings.
fn bind(reflection: &Reflection, given: Option<Vec<Buffer>>, seed: u64) -> Result<Vec<Buffer>, Refusal> {
    let used = || reflection.resources.iter().filter(|(_, resource)| resource.used);
    if let Some(((set, binding), _)) = used().find(|(_, resource)| !resource.is_one_buffer()) {
        let reason =
            format!("set {set}, binding {binding} is not a single buffer, so the job must be compile_only");
        return Err(Refusal::Unsupported(reason));
    }
    let Some(buffers) = given else {
        within_limit(used().map(|(_, resource)| resource.contents.bytes).fold(0, u64::saturating_add))?;
        let seeded = used().map(|(&(set, binding), it)| {
            Buffer::seeded(set, binding, it.contents.scalar, it.contents.count(), seed)
        });
        return Ok(seeded.collect());
    };
    let places: std::collections::BTreeSet<_> =
        buffers.iter().map(|buffer| (buffer.set, buffer.binding)).collect();
    if let Some(((set, binding), _)) = used().find(|(place, _)| !places.contains(place)) {
        return Err(JobError(format!("the job has no buffer for set {set}, binding {binding}")).into());
    }
    let declared = |place| reflection.resources.get(place).is_some_and(|resource| resource.is_one_buffer());
    if let Some((set, binding)) = places.iter().find(|place| !declared(place)) {
        return Err(JobError(format!("the module has no buffer at set {set}, binding {binding}")).into());
    }
    within_limit(buffers.iter().map(Buffer::size).fold(0, u64::saturating_add))?;
    Ok(buffers)
}
