//! The order of a mesh shader's writes.

use spirule_engine::{Context, Findings};
use spirule_spirv::{capability, op, storage_class};

/// Reports a write that comes before its function's first `OpSetMeshOutputsEXT` on every path there.
pub(super) fn check(context: &Context, findings: &mut Findings) {
    let facts = context.facts;
    if !facts.has_capability(capability::MeshShadingEXT) {
        return;
    }
    let mut writes = Vec::new();
    for instruction in context.module.instructions() {
        match (instruction.opcode(), facts.block_of(instruction.index())) {
            (op::Function, _) => writes.clear(),
            (op::Store, Some(block))
                if facts.ty(instruction.word(1)).storage_class() == Some(storage_class::Output) =>
            {
                writes.push((instruction, block));
            }
            (op::SetMeshOutputsEXT, Some(block)) => {
                for (write, _) in
                    writes.drain(..).filter(|&(_, its)| facts.control_flow().dominators.dominates(its, block))
                {
                    let message = || {
                        format!("{} is written before the output counts are set", context.name(write.word(1)))
                    };
                    findings
                        .report("mesh_output_order", write, message)
                        .word(1)
                        .note(instruction, "they are set here");
                }
            }
            _ => {}
        }
    }
}
