//! Matches the stages of a Vulkan pipeline against each other.
//!
//! A function here that returns `Option<()>` gives up on what an invalid module leaves undefined, or when the work
//! budget is spent. The module's own checks report either.

mod built_ins;
mod layout;
mod matching;
mod modes;
mod order;
mod push_constants;
mod rays;
mod resources;
mod stage;
mod tasks;
mod types;
mod varyings;

use spirule_engine::{Linked, PipelineFindings};
use spirule_spirv::execution_model as model;

pub(super) fn check(modules: &[Linked], findings: &mut PipelineFindings) {
    let types = types::numbered(modules);
    let Some(stages) = order::stages(modules, &types, findings) else { return };
    for (before, stage) in stages.iter().zip(stages.iter().skip(1)) {
        match stage.model() {
            model::MeshEXT | model::MeshNV => tasks::check(before, stage, findings),
            model::TessellationControl..=model::Fragment => {
                matching::check(before, stage, findings);
                built_ins::check(before, stage, findings);
            }
            _ => {}
        }
    }
    tasks::check_lone_mesh(&stages, findings);
    built_ins::check_viewports(&stages, findings);
    modes::check(&stages, findings);
    rays::check(&stages, findings);
    resources::check(&stages, findings);
    layout::check(&stages, findings);
    push_constants::check(&stages, findings);
}
