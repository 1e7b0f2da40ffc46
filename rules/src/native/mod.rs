//! Checks that reason about a whole module. Each reports under names that `require native` clauses bind to rules.

mod grammar;
mod support;

use spirule_engine::Pass;

pub(crate) static PASSES: &[Pass] = &[grammar::check, support::check];
