//! What in a mesh shader depends on the view.

use std::mem::replace;

use spirule_engine::{Context, Findings, Native};
use spirule_spirv::facts::Facts;
use spirule_spirv::operands::*;
use spirule_spirv::{Instruction, built_in, decoration, execution_model, op, storage_class};

use super::{call_tree, clause};

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let facts = context.facts;
    let roots: Vec<_> = facts
        .entry_points()
        .iter()
        .filter(|entry| entry.model == execution_model::MeshEXT)
        .map(|entry| entry.function)
        .collect();
    if roots.is_empty() {
        return;
    }
    let mut is_mesh = vec![false; facts.functions().len()];
    call_tree(facts, roots).into_iter().for_each(|function| is_mesh[function as usize] = true);
    check_view_independence(context, findings, &is_mesh);
}

/// Follows the view index through results, but not through memory or branches.
fn check_view_independence(context: &Context, findings: &mut Findings, is_mesh: &[bool]) {
    let facts = context.facts;
    let views = facts.uses_of_built_in(built_in::ViewIndex).iter();
    let mut stack: Vec<_> = views.filter_map(|used| used.variable).collect();
    let mut is_seen = vec![false; if stack.is_empty() { 0 } else { context.module.instruction_count() }];
    let in_mesh_shader = |&user: &usize| facts.function_of(user).is_some_and(|at| is_mesh[at as usize]);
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
