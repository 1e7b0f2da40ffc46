//! The named sets of rules.

use serde::Serialize;
use spirule_frontend::Error;
use spirule_rules::SelectionError;
use utoipa::ToSchema;

use crate::Lookup;

#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Rulesets {
    pub rulesets: Vec<Ruleset>,
}

/// A name that `allow`, `warn` and `deny` take for several rules.
#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Ruleset {
    pub name: String,
    pub about: String,
    /// Whether it leaves its rules' errors alone, and stands only for their hazards.
    pub only_hazards: bool,
    /// The ids of its rules.
    pub rules: Vec<String>,
}

impl Lookup {
    pub fn rulesets(&self) -> Rulesets {
        let rulesets = self.rulebook.rulesets().into_iter().map(|set| Ruleset {
            only_hazards: set.has_only_hazards(),
            rules: set.rules().iter().map(|rule| rule.id().into()).collect(),
            name: set.name,
            about: set.about,
        });
        Rulesets { rulesets: rulesets.collect() }
    }

    pub fn ruleset(&self, name: &str) -> Result<Ruleset, Error> {
        let mut all = self.rulesets().rulesets;
        match all.iter().position(|set| set.name == name) {
            Some(at) => Ok(all.swap_remove(at)),
            None => Err(SelectionError::unknown("ruleset", name, all.iter().map(|set| &*set.name)).into()),
        }
    }
}
