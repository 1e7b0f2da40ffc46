//! The data flow of a mesh shader: what comes before `OpSetMeshOutputsEXT`, and what depends on the view.

use spirule_engine::{Context, Findings};
use spirule_spirv::facts::Facts;
use spirule_spirv::operands::*;
use spirule_spirv::{Instruction, built_in, decoration, execution_model, op, storage_class};

use super::{call_tree, clause};

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let facts = context.facts;
    let mut roots: Vec<_> = facts
        .entry_points()
        .iter()
        .filter(|entry| entry.model == execution_model::MeshEXT)
        .map(|entry| entry.function)
        .collect();
    if roots.is_empty() {
        return;
    }
    roots.sort_unstable();
    roots.dedup();
    // `None` outside mesh shaders; else whether the function or a callee sets the outputs.
    let mut sets = vec![None; facts.functions().len()];
    for function in call_tree(facts, roots.iter().copied()) {
        let mut body =
            context.module.instructions_in(facts.functions()[function as usize].instructions.clone());
        sets[function as usize] = Some(body.any(|it| may_set(facts, &sets, it)));
    }
    let mut may_be_set = vec![false; facts.blocks().len()];
    for function in roots.iter().filter_map(|&id| facts.function_with_id(id)) {
        check_order(context, findings, function, &sets, &mut may_be_set);
    }
    check_view_independence(context, findings, &sets);
}

fn may_set(facts: &Facts, sets: &[Option<bool>], instruction: Instruction) -> bool {
    match instruction.opcode() {
        op::FunctionCall => facts
            .function_with_id(instruction.word(OpFunctionCall::Function))
            .is_some_and(|callee| sets[callee as usize] == Some(true)),
        opcode => opcode == op::SetMeshOutputsEXT,
    }
}

/// Finds a store in the entry function that no path reaches with the outputs set.
fn check_order(
    context: &Context,
    findings: &mut Findings,
    function: u32,
    sets: &[Option<bool>],
    may_be_set: &mut [bool],
) {
    let (facts, flow) = (context.facts, context.facts.control_flow());
    let blocks = facts.functions()[function as usize]
        .blocks
        .clone()
        .filter(|&block| flow.dominators.is_reachable(block));
    let body = |block: u32| context.module.instructions_in(facts.blocks()[block as usize].instructions());
    let mut stack: Vec<_> =
        blocks.clone().filter(|&block| body(block).any(|it| may_set(facts, sets, it))).collect();
    while let Some(block) = stack.pop() {
        stack.extend(
            flow.successors
                .edges(block)
                .iter()
                .filter(|&&next| !std::mem::replace(&mut may_be_set[next as usize], true)),
        );
    }
    let mut early = blocks
        .filter(|&block| !may_be_set[block as usize])
        .flat_map(|block| body(block).take_while(|&it| !may_set(facts, sets, it)));
    if let Some(store) = early.find(|it| {
        it.opcode() == op::Store
            && facts.ty(it.word(OpStore::Pointer)).storage_class() == Some(storage_class::Output)
    }) {
        findings
            .report(clause::mesh_outputs_set_first, store, || {
                "this writes an output, and no path to it has run OpSetMeshOutputsEXT".into()
            })
            .word(OpStore::Pointer);
    }
}

/// Follows the view index through results, but not through memory or branches.
fn check_view_independence(context: &Context, findings: &mut Findings, sets: &[Option<bool>]) {
    let facts = context.facts;
    let views = facts.uses_of_built_in(built_in::ViewIndex).iter();
    let mut stack: Vec<_> = views.filter_map(|used| used.variable).collect();
    let mut is_seen = vec![false; if stack.is_empty() { 0 } else { context.module.instruction_count() }];
    let holds_indices = |pointer| {
        let built_in = facts
            .base_pointer(pointer)
            .and_then(|base| facts.decoration_value(base, None, decoration::BuiltIn));
        matches!(built_in, Some(built_in::PrimitivePointIndicesEXT..=built_in::PrimitiveTriangleIndicesEXT))
    };
    while let Some(id) = stack.pop() {
        let in_mesh_shader =
            |user: &usize| facts.function_of(*user).is_some_and(|function| sets[function as usize].is_some());
        for user in facts
            .users(id)
            .iter()
            .map(|&user| user as usize)
            .filter(in_mesh_shader)
            .map(|user| context.module.instruction(user))
        {
            let is_index = matches!(user.opcode(), op::AccessChain | op::InBoundsAccessChain)
                && user.word(OpAccessChain::Base) != id;
            let name = match facts.ty(user.word(OpAccessChain::Base)).storage_class() {
                _ if user.opcode() == op::SetMeshOutputsEXT => clause::mesh_counts_ignore_view,
                _ if user.opcode() == op::Store
                    && user.word(OpStore::Object) == id
                    && holds_indices(user.word(OpStore::Pointer)) =>
                {
                    clause::mesh_indices_ignore_view
                }
                _ if is_index && holds_indices(user.word(OpAccessChain::Base)) => {
                    clause::mesh_index_places_ignore_view
                }
                Some(storage_class::Workgroup | storage_class::Private) if is_index => {
                    clause::mesh_composites_ignore_view
                }
                _ => {
                    stack.extend(user.result().filter(|_| {
                        user.opcode() != op::FunctionCall
                            && !std::mem::replace(&mut is_seen[user.index()], true)
                    }));
                    continue;
                }
            };
            findings.report(name, user, || format!("{} depends on ViewIndex", context.name(id))).operand(id);
        }
    }
}
