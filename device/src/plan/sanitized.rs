//! The task that runs first: the same as the job's own, with each stage instrumented.

use std::collections::BTreeSet;
use std::sync::Arc;

use ash::vk::DescriptorType;
use spirule_spirv::Module;

use super::stages::Program;
use crate::reflect::Resources;
use crate::sanitize::{Finding, Instrumented};
use crate::task::{Binding, Descriptor, Done, Element, Task};

pub(crate) struct Sanitized {
    pub task: Arc<Task>,
    stages: Vec<Watched>,
}

/// An instrumented stage.
struct Watched {
    module: usize,
    instrumented: Instrumented,
    /// The buffer of its records.
    records: usize,
}

impl Sanitized {
    /// `programs` are the task's first stages. There is none if nothing in them needs a guard.
    pub(super) fn new(task: &Task, programs: &[Program], resources: &Resources) -> Option<Self> {
        let taken: BTreeSet<_> =
            resources.keys().filter(|(set, _)| *set == 0).map(|(_, binding)| *binding).collect();
        let free = (0..).filter(|binding| !taken.contains(binding));
        let instrumented = programs.iter().zip(free).enumerate().map(|(stage, (program, binding))| {
            (stage, binding, Instrumented::new(program.facts, &program.reflection, binding))
        });
        let instrumented: Vec<_> = instrumented.filter(|(.., it)| it.has_guards()).collect();
        let mut task = (!instrumented.is_empty()).then(|| task.clone())?;
        let mut stages = Vec::new();
        for (index, binding, instrumented) in instrumented {
            let (stage, records) = (&mut task.stages[index], task.buffers.len());
            stage.module.clone_from(&instrumented.module);
            task.buffers.push(vec![0; instrumented.record_bytes()].into());
            let kind = DescriptorType::STORAGE_BUFFER.as_raw();
            task.bindings.push(Binding {
                descriptor: Descriptor { set: 0, binding, kind, count: 1, stages: stage.stage },
                elements: vec![Element { buffer: Some(records), ..Element::default() }],
            });
            stages.push(Watched { module: programs[index].module, instrumented, records });
        }
        Some(Self { task: Arc::new(task), stages })
    }

    pub(super) fn modules(&self) -> impl Iterator<Item = &[u32]> {
        self.stages.iter().map(|stage| &stage.instrumented.module[..])
    }

    /// The rules that the run broke, each with the number of its module.
    pub(super) fn findings(&self, modules: &[Module], done: &Done) -> Vec<(usize, Finding)> {
        let findings = self.stages.iter().flat_map(|stage| {
            let records = done.buffers.get(stage.records).map_or(&[][..], |bytes| bytes);
            stage
                .instrumented
                .findings(&modules[stage.module], records)
                .into_iter()
                .map(|it| (stage.module, it))
        });
        findings.collect()
    }
}
