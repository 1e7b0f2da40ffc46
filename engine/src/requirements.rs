//! The least that a device needs in order to load a module.
//!
//! No second list of rules is kept for this. The module is validated against a profile that states nothing, which
//! names all that the checks ask for. Each of those is then taken away, or lowered, for as long as the module fits.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Serialize;
use spirule_spirv::facts::Facts;

use crate::profile::{Fact, Profile, feature_table, version_name};
use crate::validator::Fit;
use crate::{
    AsRulebook, Client, Report, Rulebook, Selection, SelectionError, Target, Validator, limits, specialize,
};

/// What a module asks of a Vulkan device. Where there are several ways to load it, this is one of them.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Requirements {
    /// The Vulkan version, such as `1.1`.
    pub vulkan: String,
    pub extensions: BTreeSet<String>,
    /// Features and Boolean properties, and `property:VK_…` for a value that a property must have.
    pub features: BTreeSet<String>,
    /// The least value of each `max…` limit, and the greatest of each `min…`.
    pub limits: BTreeMap<String, i64>,
    /// What the module depends on that is no feature or limit, such as cooperative-matrix shapes.
    pub not_checked: BTreeSet<String>,
}

impl Requirements {
    /// For the selection's Vulkan target, or else the first under which the module is valid. The inner error is the
    /// report of a module that fits no device.
    pub fn of(
        rulebook: &impl AsRulebook,
        selection: &Selection,
        name: &str,
        input: &[u8],
    ) -> Result<Result<Self, Box<Report>>, SelectionError> {
        let rulebook = rulebook.as_rulebook();
        let chosen = selection.target.filter(|target| target.client() != Client::Universal);
        let is_plain = |it: &&Target| it.client() == Client::Vulkan && !it.name().contains("spv");
        let targets =
            chosen.map_or_else(|| Target::ALL.iter().filter(is_plain).copied().collect(), |it| vec![it]);
        let mut refusal = Report::default();
        for target in targets {
            let profile = Profile::open(target.client_version());
            let profile_selected = Some(Arc::new(profile.clone()));
            let selection =
                Selection { target: Some(target), profile: profile_selected, ..selection.clone() };
            let validator = Validator::new(rulebook, &selection)?;
            refusal = validator.validate(name, input);
            let Some(module) = refusal.valid.then(|| validator.load(input)).flatten() else { continue };
            let module = specialize::with_defaults(&module, &selection.spec_constants)
                .map_err(SelectionError::Malformed)?;
            let selection = Selection { max_diagnostics: Some(0), ..selection };
            let (facts, work_left) = (&Facts::new(&module), limits::requirements_work(module.words().len()));
            match (Search { rulebook, selection, facts, profile, work_left }).run() {
                Ok(mut needs) => {
                    // Only the report knows the names that assembly text gives to ids.
                    needs.not_checked.retain(|name| !is_phrase(name));
                    needs.not_checked.extend(refusal.not_checked.into_iter().filter(|name| is_phrase(name)));
                    return Ok(Ok(needs));
                }
                Err(Stop::Selection(error)) => return Err(error),
                Err(Stop::WorkLimit) => {
                    refusal.valid = false;
                    refusal.diagnostics.extend(validator.past_work_limit());
                    break;
                }
            }
        }
        Ok(Err(Box::new(refusal)))
    }

    /// Adds what another module asks for under the same Vulkan version.
    #[doc(hidden)]
    pub fn add(&mut self, other: &Self) {
        self.extensions.extend(other.extensions.iter().cloned());
        self.features.extend(other.features.iter().cloned());
        self.not_checked.extend(other.not_checked.iter().cloned());
        for (name, &value) in &other.limits {
            let limit = self.limits.entry(name.clone()).or_insert(value);
            *limit = if name.starts_with("min") { value.min(*limit) } else { value.max(*limit) };
        }
    }
}

struct Search<'a> {
    rulebook: &'a Rulebook,
    selection: Selection,
    facts: &'a Facts<'a>,
    profile: Profile,
    work_left: u64,
}

/// Why a search ends without an answer.
enum Stop {
    Selection(SelectionError),
    WorkLimit,
}

impl Search<'_> {
    fn fit(&mut self, runs_passes: bool) -> Result<Fit, Stop> {
        self.selection.profile = Some(Arc::new(self.profile.clone()));
        let validator = Validator::new(self.rulebook, &self.selection).map_err(Stop::Selection)?;
        let fit = validator.fit(self.facts, runs_passes).ok_or(Stop::WorkLimit)?;
        self.work_left = self.work_left.checked_sub(fit.work).ok_or(Stop::WorkLimit)?;
        Ok(fit)
    }

    fn fits_with(&mut self, name: &str, fact: Fact) -> Result<bool, Stop> {
        let is_limit = matches!(fact, Fact::Number(_));
        self.profile.facts.insert(name.into(), fact);
        Ok(self.fit(!is_limit)?.is_valid)
    }

    fn run(mut self) -> Result<Requirements, Stop> {
        let mut needs =
            Requirements { vulkan: version_name(self.profile.api_version()), ..Requirements::default() };
        // Stating one fact can lead the checks to ask for another.
        while let Some(name) = self.next_question(&needs)? {
            if is_beyond_search(&name) {
                needs.not_checked.insert(name);
            } else if name.starts_with("max") || name.starts_with("min") {
                let limit = self.least_limit(&name)?;
                needs.limits.extend((limit != 0).then_some((name, limit)));
            } else if !self.fits_with(&name, Fact::Truth(false))? {
                self.profile.facts.insert(name.clone(), Fact::Truth(true));
                if name.starts_with("VK_") { &mut needs.extensions } else { &mut needs.features }
                    .insert(name);
            }
        }
        for (_, providers) in feature_table().filter(|(feature, _)| needs.features.contains(*feature)) {
            let is_there =
                |name| needs.extensions.contains(name) || self.profile.provides(name) == Some(true);
            if !providers.clone().any(is_there) {
                let extensions = providers.filter(|name| !name.starts_with("VK_VERSION"));
                needs.extensions.extend(extensions.max_by_key(|name| portability(name)).map(String::from));
            }
        }
        Ok(needs)
    }

    /// The least portable of the open questions, so that what stays needed is the most portable way.
    fn next_question(&mut self, needs: &Requirements) -> Result<Option<String>, Stop> {
        let open = self.fit(true)?.unstated.into_iter();
        let open =
            open.filter(|name| !needs.not_checked.contains(name) && !self.profile.facts.contains_key(name));
        Ok(open.min_by_key(|name| portability(name)))
    }

    /// Doubles the limit until the module fits, and then halves the gap.
    fn least_limit(&mut self, name: &str) -> Result<i64, Stop> {
        let sign = if name.starts_with("min") { -1 } else { 1 };
        let (mut too_little, mut enough) = (-1, 0i64);
        while enough < 1 << 62 && !self.fits_with(name, Fact::Number(sign * enough))? {
            (too_little, enough) = (enough, (enough * 2).max(1));
        }
        while enough - too_little > 1 {
            let middle = too_little.midpoint(enough);
            if self.fits_with(name, Fact::Number(sign * middle))? {
                enough = middle
            } else {
                too_little = middle
            }
        }
        self.profile.facts.insert(name.into(), Fact::Number(sign * enough));
        Ok(sign * enough)
    }
}

/// What is no feature, and no limit of which more is always better.
fn is_beyond_search(name: &str) -> bool {
    let endings = ["Properties", "ReservedSharedMemory", "Alignment", "MaxDimension"];
    name.starts_with("SPV_") || is_phrase(name) || endings.iter().any(|ending| name.ends_with(ending))
}

/// Such as "the size of %tile".
fn is_phrase(name: &str) -> bool {
    name.contains(' ')
}

/// Ranks a feature or an extension. Of two that would serve a module, the higher is the one to ask for.
pub fn portability(name: &str) -> u8 {
    match name {
        _ if name.starts_with("VK_KHR") => 3,
        _ if name.starts_with("VK_EXT") => 2,
        _ if name.starts_with("VK_") => 0,
        // Each would stand in for several plainer features of layout or storage.
        "scalarBlockLayout" | "shaderUntypedPointers" => 1,
        _ if name.contains("8Bit") || name.ends_with("Constant8") => 1,
        // These would stand in for the plain limits on descriptors.
        _ if name.contains("UpdateAfterBind") || name.to_lowercase().contains("inlineuniformblock") => 1,
        _ => 4,
    }
}
