//! The data flow of a mesh shader: what comes before `OpSetMeshOutputsEXT`, and what depends on the view.

use std::mem::replace;

use spirule_engine::{Context, Findings, Native};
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
                .filter(|&&next| !replace(&mut may_be_set[next as usize], true)),
        );
    }
    let mut early = blocks
        .filter(|&block| !may_be_set[block as usize])
        .flat_map(|block| body(block).take_while(|&it| !may_set(facts, sets, it)));
    let is_output = |pointer| facts.ty(pointer).storage_class() == Some(storage_class::Output);
    if let Some(store) = early.find(|it| it.opcode() == op::Store && is_output(it.word(OpStore::Pointer))) {
        let message = || "this writes an output, and no path to it has run OpSetMeshOutputsEXT".into();
        findings.report(clause::mesh_outputs_set_first, store, message).word(OpStore::Pointer);
    }
}

/// Follows the view index through results, but not through memory or branches.
fn check_view_independence(context: &Context, findings: &mut Findings, sets: &[Option<bool>]) {
    let facts = context.facts;
    let views = facts.uses_of_built_in(built_in::ViewIndex).iter();
    let mut stack: Vec<_> = views.filter_map(|used| used.variable).collect();
    let mut is_seen = vec![false; if stack.is_empty() { 0 } else { context.module.instruction_count() }];
    let in_mesh_shader =
        |&user: &usize| facts.function_of(user).is_some_and(|at| sets[at as usize].is_some());
    while let Some(id) = stack.pop() {
        for index in facts.users(id).iter().map(|&user| user as usize).filter(in_mesh_shader) {
            let user = context.module.instruction(index);
            if let Some(name) = forbids_view(facts, user, id) {
                findings
                    .report(name, user, || format!("{} depends on ViewIndex", context.name(id)))
                    .operand(id);
            } else if user.opcode() != op::FunctionCall && !replace(&mut is_seen[index], true) {
                stack.extend(user.result());
            }
        }
    }
}

/// The clause that `user` breaks if its operand `id` depends on the view.
fn forbids_view(facts: &Facts, user: Instruction, id: u32) -> Option<Native> {
    let holds_indices = |pointer| {
        let built_in =
            facts.base_pointer(pointer).and_then(|it| facts.decoration_value(it, None, decoration::BuiltIn));
        matches!(built_in, Some(built_in::PrimitivePointIndicesEXT..=built_in::PrimitiveTriangleIndicesEXT))
    };
    let base = user.word(OpAccessChain::Base);
    match user.opcode() {
        op::SetMeshOutputsEXT => Some(clause::mesh_counts_ignore_view),
        op::Store if user.word(OpStore::Object) == id && holds_indices(user.word(OpStore::Pointer)) => {
            Some(clause::mesh_indices_ignore_view)
        }
        op::AccessChain | op::InBoundsAccessChain if base != id => match facts.ty(base).storage_class() {
            _ if holds_indices(base) => Some(clause::mesh_index_places_ignore_view),
            Some(storage_class::Workgroup | storage_class::Private) => {
                Some(clause::mesh_composites_ignore_view)
            }
            _ => None,
        },
        _ => None,
    }
}
