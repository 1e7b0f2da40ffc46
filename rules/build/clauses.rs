//! Makes a constant of each native clause's name.

use std::collections::BTreeSet;

use spirule_engine::{Check, Native, Rule, Rulebook};

/// The items of `native::clause`. The engine has constants for the names that it reports itself.
pub fn constants(rulebook: &Rulebook) -> Result<String, String> {
    let mut names: BTreeSet<_> = rulebook.rules().flat_map(Rule::checks).flat_map(Check::natives).collect();
    for name in Native::OF_THE_ENGINE.iter().map(|native| native.name()) {
        if !names.remove(name) {
            return Err(format!("the engine reports under {name}, which no native clause has"));
        }
    }
    Ok(names
        .iter()
        .map(|name| format!("pub const {name}: Native = Native::generated({name:?});\n"))
        .collect())
}
