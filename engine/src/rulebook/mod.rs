//! The catalog and the rule files, compiled together.
//!
//! A rulebook is built in layers: the reviewed catalog with its written checks, then what an ingest adds, then
//! house rules. Each goes through the same steps, over the tables of the layers below:
//! `documents`, `bind`, `inherit`, `rules`, `checks`, `amendments` and `doubts`. `build` calls them in that order.

mod amendments;
mod bind;
mod build;
mod checks;
mod documents;
mod doubts;
mod emit;
mod inherit;
mod layers;
pub(crate) mod rows;
mod rules;
mod rulesets;
mod table;
pub(crate) mod tables;
mod views;

pub(crate) use documents::HOUSE;
pub use doubts::EditedSections;
pub use layers::{AsRulebook, Rulebook};
pub use rulesets::Ruleset;
pub use views::{Check, Clause, Document, Edition, Rule, Tolerance, Wording};
