//! A worker's own look at a task. Whoever may publish to NATS can send one, so nothing in it is trusted.

use std::sync::Arc;

use spirule_rules::{Profile, Selection, SelectionError, Severity, Validator, built_in};
use spirule_spirv::{Facts, Module, capability};

use crate::job::MAX_TIMEOUT_MS;
use crate::reflect::{self, Reflection};
use crate::suitability::{require, suits};
use crate::task::{Description, MAX_MODULES, Stage, Task};

/// Knows what one device can take.
pub(super) struct Inspector {
    selection: Selection,
    device_addresses: bool,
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
        require((1..=MAX_MODULES).contains(&task.stages.len()), "it has no stage, or too many")?;
        let stages = task.stages.iter().map(|stage| self.inspect_stage(stage, task));
        suits(task, &stages.collect::<Result<Vec<_>, _>>()?)
    }

    fn inspect_stage(&self, stage: &Stage, task: &Task) -> Result<Reflection, String> {
        // The driver gets these very words, so they may be neither text nor of the other byte order.
        require(stage.module.first() == Some(&0x0723_0203), "its module lacks the magic number")?;
        let rulebook = built_in::rulebook();
        let module =
            Module::from_words(rulebook.grammar(), stage.module.clone()).map_err(|it| it.to_string())?;
        let facts = Facts::new(&module);
        let mut selection = self.selection.clone();
        let types = reflect::spec_constants(&facts);
        for (id, bytes) in task.spec_constants.iter().filter(|(id, _)| types.contains_key(id)) {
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
        let mut named =
            facts.entry_points().iter().filter(|it| it.name(&module) == stage.entry_point).peekable();
        require(named.peek().is_some(), "no entry point has its stage's name")?;
        let entry = named.find(|it| reflect::stage(it.model).is_some_and(|it| it.as_raw() == stage.stage));
        let entry = *entry.ok_or("its stage is not the entry point's")?;
        Ok(Reflection::new(&Facts::new(&reflect::specialized(&module, &task.spec_constants)), entry))
    }
}
