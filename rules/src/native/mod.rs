//! Checks that reason about a whole module. Each reports under names that `require native` clauses bind to rules.

mod grammar;
mod graphs;
mod mesh;
mod sets;
mod support;
mod uses;
mod variable_pointers;

use spirule_engine::Pass;

pub(crate) static PASSES: &[Pass] = &[
    grammar::check,
    sets::check,
    graphs::check,
    mesh::check,
    support::check,
    uses::check,
    uses::check_spec_constant_operands,
    variable_pointers::check,
];
