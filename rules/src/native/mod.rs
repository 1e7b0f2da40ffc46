//! Checks that reason about a whole module. Each reports under names that `require native` clauses bind to rules.

mod bindings;
mod callbacks;
mod clause;
mod control_flow;
mod decorations;
mod entry_points;
mod functions;
mod grammar;
mod graphs;
mod header;
mod ids;
mod interfaces;
mod kernel_extensions;
mod layout;
mod limits;
mod literals;
mod locations;
mod mesh;
mod paths;
mod pipeline;
mod printf;
mod reconvergence;
mod sections;
mod sets;
mod spec_constants;
mod structured;
mod support;
mod transform_feedback;
mod types;
mod uses;
mod variable_pointers;

use std::collections::BTreeSet;

use spirule_engine::{Context, Pass, Passes};
use spirule_spirv::facts::{EntryPoint, Facts};
use spirule_spirv::{Instruction, op};

pub(crate) static PASSES: Passes = Passes { of_module: OF_MODULE, of_pipeline: pipeline::check };

const OF_MODULE: &[Pass] = &[
    grammar::check,
    sets::check,
    graphs::check,
    support::check,
    uses::check,
    spec_constants::check,
    variable_pointers::check,
    header::check,
    sections::check,
    ids::check,
    types::check,
    limits::check,
    literals::check,
    decorations::check,
    functions::check,
    control_flow::check,
    reconvergence::check,
    structured::check,
    entry_points::check,
    interfaces::check,
    locations::check,
    bindings::check,
    transform_feedback::check,
    layout::check,
    mesh::check,
    paths::check,
    printf::check,
    callbacks::check,
    kernel_extensions::check,
];

/// No block, instruction or id.
const NONE: u32 = u32::MAX;

/// Sorts the items, and gives each that has the key of an earlier one, after that one.
fn repeats<T: Copy, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) -> impl Iterator<Item = (T, T)> {
    items.sort_by_key(&key);
    items.windows(2).filter(move |pair| key(&pair[0]) == key(&pair[1])).map(|pair| (pair[0], pair[1]))
}

fn label<'a>(context: &Context<'a>, block: u32) -> Instruction<'a> {
    context.module.instruction(context.facts.blocks()[block as usize].instructions().start)
}

fn block_name(context: &Context, block: u32) -> String {
    context.name(context.facts.blocks()[block as usize].label)
}

#[inline]
fn merge_instruction<'a>(context: &Context<'a>, block: u32) -> Option<Instruction<'a>> {
    let index = context.facts.blocks()[block as usize].instructions().nth_back(1)?;
    Some(context.module.instruction(index))
        .filter(|it| matches!(it.opcode(), op::LoopMerge | op::SelectionMerge))
}

/// The functions that those with these ids reach, callees first.
fn call_tree(facts: &Facts, roots: impl IntoIterator<Item = u32>) -> Vec<u32> {
    facts.call_graph().postorder(roots.into_iter().filter_map(|id| facts.function_with_id(id)), |_, _| {})
}

/// A block with more members than this is summarised when it comes up again.
const LARGE_BLOCK: usize = 16;

/// Entry points with the variables that they list and that matter, each once and in module order. Of those with the
/// same model and the same variables, only the first comes.
fn distinct_interfaces<'a>(
    context: &'a Context,
    matters: impl Fn(u32) -> bool,
) -> impl Iterator<Item = (&'a EntryPoint, Vec<u32>)> {
    let (entries, mut seen) = (context.facts.entry_points(), BTreeSet::new());
    entries.iter().filter_map(move |entry| {
        let mut ids: Vec<_> =
            entry.interface(context.module).iter().copied().filter(|&id| matters(id)).collect();
        ids.sort_unstable_by_key(|&id| context.module.definition_index(id));
        ids.dedup();
        (entries.len() == 1 || seen.insert((entry.model, ids.clone()))).then_some((entry, ids))
    })
}

fn enumerant<'a>(context: &Context<'a>, kind: &str, value: u32) -> &'a str {
    context.grammar.enumerant(kind, value).map_or("?", |enumerant| enumerant.name())
}

/// A variable, or a member of the structure that it holds, as messages show it.
fn part_name(context: &Context, id: u32, member: Option<u32>) -> String {
    member.map_or_else(|| context.name(id), |member| format!("member {member} of {}", context.name(id)))
}
