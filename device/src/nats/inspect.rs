//! A worker's own look at a task. Whoever may publish to NATS can send one, so nothing in it is trusted.

use std::collections::BTreeSet;
use std::sync::Arc;

use ash::vk::ShaderStageFlags;
use spirule_rules::{Profile, Rulebook, Selection, SelectionError, Severity, Validator};
use spirule_spirv::{Facts, Module, capability};

use crate::job::{MAX_BUFFER_BYTES, MAX_TIMEOUT_MS};
use crate::reflect::Reflection;
use crate::task::{Description, Task};

/// Knows what one device can take.
pub(super) struct Inspector {
    selection: Selection,
    device_addresses: bool,
}

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    holds.then_some(()).ok_or_else(|| otherwise.into())
}

impl Inspector {
    pub fn new(device: &Description) -> Result<Self, SelectionError> {
        let mut selection = Selection::default();
        selection.profile = Some(Arc::new(Profile::parse(&device.profile, None)?));
        selection.target = Some(format!("vulkan1.{}", device.minor).parse()?);
        Ok(Self { selection, device_addresses: device.device_addresses })
    }

    /// Says why the task may not reach the driver.
    pub fn inspect(&self, task: &Task) -> Result<(), String> {
        require(task.timeout_ms <= MAX_TIMEOUT_MS, "its timeout is past the limit")?;
        // The driver gets these very words, so they may be neither text nor of the other byte order.
        require(task.module.first() == Some(&0x0723_0203), "its module lacks the magic number")?;
        let rulebook = Rulebook::embedded();
        let module =
            Module::from_words(rulebook.grammar(), task.module.clone()).map_err(|it| it.to_string())?;
        let facts = Facts::new(&module);
        let mut selection = self.selection.clone();
        let types = crate::reflect::spec_constants(&facts);
        for (id, bytes) in &task.spec_constants {
            let scalar = types.get(id).filter(|scalar| scalar.size() == bytes.len());
            let value = scalar.and_then(|scalar| Some(scalar.to_json(scalar.read(bytes).next()?)));
            let value =
                value.ok_or_else(|| format!("specialization constant {id} does not suit its module"))?;
            let earlier = selection.spec_constants.insert(*id, value.to_string().replace('"', ""));
            require(earlier.is_none(), "a specialization constant is given twice")?;
        }
        let report =
            Validator::new(&rulebook, &selection).map_err(|it| it.to_string())?.validate_module("", &module);
        if !report.valid {
            let fault = report.diagnostics.iter().find(|it| it.severity == Severity::Error);
            return Err(
                fault.map_or("its module is invalid".into(), |it| format!("{}: {}", it.rule, it.message))
            );
        }
        require(
            self.device_addresses || !facts.has_capability(capability::PhysicalStorageBufferAddresses),
            "bufferDeviceAddress is turned off for this device",
        )?;
        suits(task, &Reflection::new(&facts, Some(&task.entry_point)).map_err(|it| it.to_string())?)
    }
}

/// Whether the task's pipeline is the one that the entry point needs.
fn suits(task: &Task, reflection: &Reflection) -> Result<(), String> {
    let stage = ShaderStageFlags::from_raw(task.stage);
    require(reflection.stage() == Some(stage), "its stage is not the entry point's")?;
    let places: BTreeSet<_> = task.descriptors.iter().map(|it| (it.set, it.binding)).collect();
    let declared = task.descriptors.iter().map(|descriptor| {
        let resource = reflection.resources.get(&(descriptor.set, descriptor.binding));
        resource.filter(|resource| resource.descriptor == *descriptor)
    });
    let declared = declared.collect::<Option<Vec<_>>>().ok_or("a descriptor is not the module's")?;
    require(places.len() == declared.len(), "a descriptor is given twice")?;
    let is_bound =
        reflection.resources.iter().all(|(place, resource)| !resource.used || places.contains(place));
    require(is_bound, "a descriptor that the entry point uses is missing")?;
    let pushed = task.push_constants.len() as u64;
    let block = reflection.push_constants.map_or(0, |block| block.bytes);
    require(
        pushed >= block && pushed.is_multiple_of(4),
        "its push constants do not fill the module's block",
    )?;

    let Some(dispatch) = &task.dispatch else { return Ok(()) };
    require(stage == ShaderStageFlags::COMPUTE, "only a compute entry point runs")?;
    let is_filled =
        dispatch.buffers.len() == declared.len() && dispatch.buffers.iter().all(|it| !it.is_empty());
    require(
        is_filled && declared.iter().all(|it| it.is_one_buffer()),
        "it lacks a buffer for each descriptor",
    )?;
    // The sanitizer's records are one more buffer, which is smaller than the code that fills it.
    let limit = MAX_BUFFER_BYTES + task.module.len() as u64 * 4;
    let bytes: u64 = dispatch.buffers.iter().map(|buffer| buffer.len() as u64).sum();
    require(bytes <= limit, "its buffers are past the limit")
}
