//! From valid modules and a job to the tasks that the devices get.

use std::sync::Arc;

use spirule_spirv::execution_model::{Fragment, GLCompute, MeshEXT, TaskEXT, Vertex};
use spirule_spirv::{Facts, Module, Version, assemble, decoration, storage_class};

use super::draw;
use super::memory::{Memory, Outputs};
use super::partner;
use super::refusal::{Refusal, unsupported, wrong};
use super::sanitized::Sanitized;
use super::stages::{Chosen, Program, find};
use crate::reflect::{self, Reflection};
use crate::runs::Outcome;
use crate::task::{Stage, Task};
use crate::{Job, JobError};

pub(crate) struct Work {
    pub task: Arc<Task>,
    pub sanitized: Option<Sanitized>,
    /// As the job specializes them.
    pub modules: Vec<Module<'static>>,
    pub outputs: Outputs,
    /// What was generated to complete a draw, in words. It is the task's last stage.
    pub partner: Option<&'static str>,
    /// Whether any input comes from the seed, so that a fault may be none with real inputs.
    pub has_seeded_inputs: bool,
    /// How a task that is not run ends once it compiles, and why it is not run.
    pub idle: Option<(Outcome, &'static str)>,
}

/// What the chosen stages make.
enum Pipeline {
    Compute,
    /// With the assembly of the stage that it lacks, and a note on that.
    Draw(Option<(String, &'static str)>),
    /// A stage that no generated partner completes.
    Alone,
}

impl Pipeline {
    fn of(programs: &[Program]) -> Result<Self, Refusal> {
        let has = |model| find(programs, model).is_some();
        let lists = |model, is_it: fn(&Facts, u32) -> bool| {
            find(programs, model).is_some_and(|it| {
                it.entry().interface(it.facts.module()).iter().any(|&id| is_it(it.facts, id))
            })
        };
        let takes_payload = lists(MeshEXT, |facts, id| {
            facts.ty(id).storage_class() == Some(storage_class::TaskPayloadWorkgroupEXT)
        });
        let needs_mesh = lists(Fragment, |facts, id| {
            let holds = facts.ty(facts.data_type(id).unwrap_or_default());
            facts.is_decorated(id, decoration::PerPrimitiveEXT)
                || holds.contains_decoration(decoration::PerPrimitiveEXT) == Some(true)
        });
        let can_start = has(Vertex) || has(MeshEXT) && (has(TaskEXT) || !takes_payload);
        Ok(match programs {
            _ if has(GLCompute) => Self::Compute,
            _ if can_start && has(Fragment) => Self::Draw(None),
            _ if can_start => {
                Self::Draw(Some((partner::FRAGMENT.into(), "a generated fragment stage paints white")))
            }
            [fragment] if has(Fragment) && !needs_mesh => {
                Self::Draw(Some((partner::vertex(fragment), "a generated vertex stage covers the picture")))
            }
            [_] => Self::Alone,
            _ => {
                return unsupported(
                    "the draw lacks its first stage: a vertex, task or mesh stage of the EXT kind",
                );
            }
        })
    }
}

impl Work {
    pub(super) fn new(originals: &[Facts], chosen: &[Chosen], job: &Job) -> Result<Self, Refusal> {
        let (spec_constants, mut stages) = (spec_constants(originals, job)?, Vec::new());
        for Chosen { module, entry, name } in chosen {
            let Some(stage) = reflect::stage(entry.model) else {
                return unsupported("only compute and graphics stages are compiled");
            };
            let module = originals[*module].module().words().to_vec();
            stages.push(Stage { module, entry_point: name.clone(), stage: stage.as_raw() });
        }
        let modules: Vec<_> =
            originals.iter().map(|it| reflect::specialized(it.module(), &spec_constants)).collect();
        let facts: Vec<_> = modules.iter().map(Facts::new).collect();
        let generated;
        let generated_facts;
        let program =
            |module, facts, entry| Program { module, facts, reflection: Reflection::new(facts, entry) };
        let mut programs: Vec<_> =
            chosen.iter().map(|it| program(it.module, &facts[it.module], it.entry)).collect();
        if programs.iter().any(|program| program.reflection.has_other_resources) {
            return unsupported(
                "the module uses a tensor, a descriptor heap or a tile image, and spirule binds none",
            );
        }

        let pipeline = Pipeline::of(&programs)?;
        let mut partner = None;
        if let Pipeline::Draw(Some((text, note))) = &pipeline {
            let grammar = modules[0].grammar();
            let words = assemble(grammar, text, Version::new(1, 3)).map(|assembly| assembly.words);
            let Some(module) = words.ok().and_then(|words| Module::from_words(grammar, words).ok()) else {
                return unsupported("no vertex stage can be generated for these inputs: give one");
            };
            generated = module;
            generated_facts = Facts::new(&generated);
            let entry = generated_facts.entry_points()[0];
            let stage = reflect::stage(entry.model).unwrap_or_default().as_raw();
            stages.push(Stage { module: generated.words().to_vec(), entry_point: "main".into(), stage });
            programs.push(program(modules.len(), &generated_facts, entry));
            partner = Some(*note);
        }
        let idle = idle(&pipeline, job)?;
        let (runs, draws) = (idle.is_none(), matches!(pipeline, Pipeline::Draw(_)));
        let frame = draws.then(|| draw::frame(&programs, job.draw.as_ref())).transpose()?;

        let resources = reflect::resources(programs.iter().map(|program| &program.reflection));
        let blocks: Vec<_> = programs.iter().filter_map(|it| it.reflection.push_constants.clone()).collect();
        let mut memory = Memory::new(job, frame);
        let bindings = memory.bindings(&resources, runs)?;
        let push_constants = memory.push_constants(&blocks, runs)?;
        let draw = frame.map(|_| memory.draw(&programs, &resources, &bindings)).transpose()?;
        let Memory { buffers, images, outputs, has_seeded_inputs, .. } = memory;
        let (groups, timeout_ms) = (job.dispatch, job.timeout_ms);
        let task = Task {
            stages,
            spec_constants,
            bindings,
            push_constants,
            buffers,
            images,
            draw,
            groups,
            runs,
            timeout_ms,
        };
        let sanitizes = runs && job.sanitize != Some(false);
        let sanitized =
            sanitizes.then(|| Sanitized::new(&task, &programs[..chosen.len()], &resources)).flatten();
        drop(programs);
        drop(facts);
        Ok(Self { task: Arc::new(task), sanitized, modules, outputs, partner, has_seeded_inputs, idle })
    }
}

fn idle(pipeline: &Pipeline, job: &Job) -> Result<Option<(Outcome, &'static str)>, Refusal> {
    let asks_for_a_run =
        job.buffers.is_some() || job.images.is_some() || job.draw.is_some() || job.sanitize == Some(true);
    match pipeline {
        Pipeline::Compute if job.draw.is_some() => {
            wrong("the job has a draw, but the entry point is a compute stage")
        }
        _ if job.compile_only => Ok(Some((Outcome::Passed, "compiled and not run, as the job asks"))),
        Pipeline::Alone if asks_for_a_run => {
            unsupported("this stage runs only together with the stages before it")
        }
        Pipeline::Alone => {
            Ok(Some((Outcome::Compiled, "it was not run, since that needs the stages before it")))
        }
        _ => Ok(None),
    }
}

/// All stages get the same values.
fn spec_constants(modules: &[Facts], job: &Job) -> Result<Vec<(u32, Vec<u8>)>, JobError> {
    let types: Vec<_> = modules.iter().map(reflect::spec_constants).collect();
    let constants = job.spec_constants.iter().map(|constant| {
        let (id, bytes) = (constant.id, constant.bytes()?);
        let sizes: Vec<_> = types.iter().filter_map(|types| Some(types.get(&id)?.size())).collect();
        match sizes.iter().find(|&&size| size != bytes.len()) {
            Some(size) => Err(JobError(format!("specialization constant {id} has {} bits", size * 8))),
            None if sizes.is_empty() => {
                Err(JobError(format!("the module has no specialization constant {id}")))
            }
            None => Ok((id, bytes)),
        }
    });
    constants.collect()
}
