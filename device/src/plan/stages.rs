//! Which entry points of the modules a job runs.

use std::collections::BTreeSet;

use spirule_spirv::facts::EntryPoint;
use spirule_spirv::{Facts, execution_model};

use crate::{JobError, reflect};

/// An entry point of one of the modules.
#[derive(Clone)]
pub(super) struct Chosen {
    pub module: usize,
    pub entry: EntryPoint,
    pub name: String,
}

/// Those with the `wanted` names, or with none, all. They must be one compute stage, or different graphics stages.
pub(super) fn choose(modules: &[Facts], wanted: &[String]) -> Result<Vec<Chosen>, JobError> {
    let mut chosen = Vec::new();
    for (module, facts) in modules.iter().enumerate() {
        let named = |&entry: &EntryPoint| Chosen { module, entry, name: entry.name(facts.module()).into() };
        chosen.extend(facts.entry_points().iter().map(named));
    }
    let names: BTreeSet<_> = chosen.iter().map(|it| it.name.clone()).collect();
    let has = if modules.len() == 1 { "module has" } else { "modules have" };
    let refuse = |given: &str| Err(JobError(format!("{given}; the {has} {:?}", Vec::from_iter(&names))));
    if let Some(name) = wanted.iter().find(|name| !names.contains(*name)) {
        return refuse(&format!("no entry point is {name:?}"));
    }
    let wanted: BTreeSet<_> = wanted.iter().collect();
    chosen.retain(|it| wanted.is_empty() || wanted.contains(&it.name));
    let is_compute = |it: &Chosen| it.entry.model == execution_model::GLCompute;
    // Of one module's entry points with one name, the compute one.
    if modules.len() == 1
        && chosen.iter().all(|it| it.name == chosen[0].name)
        && chosen.iter().any(is_compute)
    {
        chosen.retain(is_compute);
    }
    let stages: BTreeSet<_> = chosen.iter().filter_map(|it| reflect::stage(it.entry.model)).collect();
    if chosen.len() != 1 && (stages.len() < chosen.len().max(1) || chosen.iter().any(is_compute)) {
        return refuse(match wanted.is_empty() && names.len() > 1 {
            true => "the job names no entry_point, or for a draw, no entry_points",
            false => "a job runs one compute stage, or one of each graphics stage, and these are neither",
        });
    }
    match (0..modules.len()).find(|&module| chosen.iter().all(|it| it.module != module)) {
        Some(module) => refuse(&format!("module {} holds none of the job's entry points", module + 1)),
        None => Ok(chosen),
    }
}

/// A chosen entry point, with what is known of it.
pub(super) struct Program<'f> {
    pub module: usize,
    pub facts: &'f Facts<'f>,
    pub reflection: reflect::Reflection,
}

impl Program<'_> {
    pub fn entry(&self) -> EntryPoint {
        self.reflection.entry
    }
}

pub(super) fn find<'p, 'f>(programs: &'p [Program<'f>], model: u32) -> Option<&'p Program<'f>> {
    programs.iter().find(|program| program.entry().model == model)
}
