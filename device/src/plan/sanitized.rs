//! The task that runs first: the same as the job's own, with each stage instrumented.

use std::borrow::Cow;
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
    /// The same without the guards of workgroup memory, which are by far the slowest. It follows a timeout.
    pub lighter: Option<Box<Self>>,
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
        let mut full = Self::with(task, programs, resources, true)?;
        if full.stages.iter().any(|stage| stage.instrumented.watches_workgroups()) {
            full.lighter = Self::with(task, programs, resources, false).map(Box::new);
        }
        Some(full)
    }

    fn with(task: &Task, programs: &[Program], resources: &Resources, workgroups: bool) -> Option<Self> {
        let taken: BTreeSet<_> =
            resources.keys().filter(|(set, _)| *set == 0).map(|(_, binding)| *binding).collect();
        let free = (0..).filter(|binding| !taken.contains(binding));
        let (mut task, mut stages) = (Cow::Borrowed(task), Vec::new());
        for (index, (program, binding)) in programs.iter().zip(free).enumerate() {
            let Some((instrumented, data)) =
                Instrumented::new(program.facts, &program.reflection, &task, binding, workgroups)
            else {
                continue;
            };
            let task = task.to_mut();
            let (stage, records) = (&mut task.stages[index], task.buffers.len());
            stage.module.clone_from(&instrumented.module);
            task.buffers.push(data);
            let kind = DescriptorType::STORAGE_BUFFER.as_raw();
            task.bindings.push(Binding {
                descriptor: Descriptor { set: 0, binding, kind, count: 1, stages: stage.stage },
                elements: vec![Element { buffer: Some(records), ..Element::default() }],
            });
            stages.push(Watched { module: program.module, instrumented, records });
        }
        (!stages.is_empty()).then(|| Self { task: Arc::new(task.into_owned()), stages, lighter: None })
    }

    pub(super) fn modules(&self) -> impl Iterator<Item = &[u32]> {
        let lighter = self.lighter.iter().flat_map(|it| &it.stages);
        self.stages.iter().chain(lighter).map(|stage| &stage.instrumented.module[..])
    }

    /// The rules that the run broke, each with the number of its module.
    pub(super) fn findings(&self, modules: &[Module], done: &Done) -> Vec<(usize, Finding)> {
        let findings = self.stages.iter().flat_map(|stage| {
            let findings = stage.instrumented.findings(&modules[stage.module], stage.records(done));
            findings.into_iter().map(|it| (stage.module, it))
        });
        findings.collect()
    }

    /// A note on each thing that the run did not check.
    pub(super) fn notes(&self, done: &Done) -> BTreeSet<String> {
        let gaps = self.stages.iter().flat_map(|stage| stage.instrumented.gaps(stage.records(done)));
        gaps.map(|gap| format!("the sanitizer did not check {gap}")).collect()
    }
}

impl Watched {
    fn records<'d>(&self, done: &'d Done) -> &'d [u8] {
        done.buffers.get(self.records).map_or(&[][..], |bytes| bytes)
    }
}
