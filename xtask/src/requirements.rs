//! Tries the answers of `spirule requirements` on devices: one that has just those must fit the module, and one that
//! lacks any of them must not.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};
use spirule_rules::built_in::{self, Rulebook};
use spirule_rules::{Profile, Report, Requirements, Selection, Severity, Validator};

use crate::corpus::Choice;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    choice: Choice,
}

pub fn run(args: &Args) -> Result<()> {
    let (rulebook, mut tried, mut wrong) = (built_in::rulebook(), 0, 0);
    for entry in args.choice.load()? {
        let Some(faults) = faults(&rulebook, &entry.bytes()?)? else { continue };
        faults.iter().for_each(|fault| println!("{}: {fault}", entry.id));
        (tried, wrong) = (tried + 1, wrong + usize::from(!faults.is_empty()));
    }
    println!("{tried} modules have requirements, and {wrong} of those are wrong");
    ensure!(wrong == 0, "some requirements are wrong");
    Ok(())
}

/// What is wrong with a module's requirements. `None` if it fits no device.
fn faults(rulebook: &Rulebook, module: &[u8]) -> Result<Option<Vec<String>>> {
    let Ok(needs) = Requirements::of(rulebook, &Selection::default(), "", module)? else { return Ok(None) };
    let (trial, mut faults) = (Trial { rulebook, module, needs: &needs }, Vec::new());
    let present =
        needs.extensions.iter().chain(&needs.features).map(|name| (name.clone(), Value::Bool(true)));
    let mut exact: Facts =
        present.chain(needs.limits.iter().map(|(name, &it)| (name.clone(), it.into()))).collect();

    for (device, report) in
        [("its version's guarantees", trial.on_real(&exact)?), ("nothing else", trial.on_bare(&mut exact)?)]
    {
        let error = report.diagnostics.iter().find(|it| it.severity == Severity::Error);
        faults.extend(error.map(|it| format!("with its requirements and {device}: {}", it.message)));
        let unnamed =
            report.not_checked.iter().filter(|name| name.contains(' ') && !needs.not_checked.contains(*name));
        faults.extend(unnamed.map(|name| format!("it also depends on {name}")));
    }
    for name in needs.extensions.iter().chain(&needs.features).chain(needs.limits.keys()) {
        let mut lesser = exact.clone();
        lesser.insert(
            name.clone(),
            needs.limits.get(name).map_or(false.into(), |it| (it - it.signum()).into()),
        );
        // An extension takes its features with it.
        let (before, after) = (trial.open(&exact)?, trial.open(&lesser)?);
        let lost = needs.features.iter().filter(|it| before.knows_feature(it) && !after.knows_feature(it));
        lesser.extend(lost.map(|feature| (feature.clone(), false.into())));
        if trial.on_bare(&mut lesser)?.valid {
            faults.push(format!("it does not need {name}"));
        }
    }
    Ok(Some(faults))
}

type Facts = BTreeMap<String, Value>;

struct Trial<'a> {
    rulebook: &'a Rulebook,
    module: &'a [u8],
    needs: &'a Requirements,
}

impl Trial<'_> {
    fn on(&self, profile: Profile) -> Result<Report> {
        let mut selection = Selection::default();
        selection.target = Some(format!("vulkan{}", self.needs.vulkan).parse()?);
        selection.profile = Some(profile.into());
        Ok(Validator::new(self.rulebook, &selection)?.validate("", self.module))
    }

    /// A profile that says nothing but these facts.
    fn open(&self, facts: &Facts) -> Result<Profile> {
        let words: String = facts.iter().map(|(name, value)| format!(" {name}={value}")).collect();
        Ok(Profile::from_facts(&(self.needs.vulkan.clone() + &words))?)
    }

    /// On a device that has none of whatever else the checks ask for. That is added to the facts.
    fn on_bare(&self, facts: &mut Facts) -> Result<Report> {
        loop {
            let (report, stated) = (self.on(self.open(facts)?)?, facts.len());
            let is_fact = |name: &&String| !name.contains(' ') && !self.needs.not_checked.contains(*name);
            for name in report.not_checked.iter().filter(is_fact) {
                let is_limit = name.starts_with("max") || name.starts_with("min");
                facts.entry(name.clone()).or_insert(if is_limit { 0.into() } else { false.into() });
            }
            if !report.valid || facts.len() == stated {
                return Ok(report);
            }
        }
    }

    /// On a device as a Vulkan Profiles file describes it, which also has what its version guarantees.
    fn on_real(&self, facts: &Facts) -> Result<Report> {
        let device = json!({"properties": {"VkPhysicalDeviceProperties": Map::from_iter(facts.clone())}});
        let profile = json!({"api-version": self.needs.vulkan, "capabilities": ["device"]});
        let file = json!({"capabilities": {"device": device}, "profiles": {"VP_EXACT": profile}});
        self.on(Profile::parse(&file.to_string(), None)?)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use spirule_rules::examples;

    use super::*;

    /// Each of those examples asks a device for something.
    #[test]
    fn the_examples_that_state_a_device_need_all_of_their_requirements_and_no_more() {
        let (rulebook, mut seen, mut tried, mut wrong) =
            (built_in::rulebook(), BTreeSet::new(), 0, Vec::new());
        for check in rulebook.rules().flat_map(|rule| rule.checks()) {
            let states_facts =
                |text: &String| text.split_once(':').is_some_and(|(head, _)| head.contains('='));
            for text in
                check.examples().into_iter().filter(|text| states_facts(text) && seen.insert(text.clone()))
            {
                let example = examples::expand(&rulebook, check, &text).unwrap();
                let binary: Vec<_> =
                    example.words.iter().flatten().flat_map(|word| word.to_le_bytes()).collect();
                if let Some(faults) = faults(&rulebook, &binary).unwrap() {
                    tried += 1;
                    wrong.extend(faults.iter().map(|fault| format!("{}: {fault}", check.rule().id())));
                }
            }
        }
        println!("{tried} of {} examples have requirements", seen.len());
        assert!(tried >= 100, "only {tried} examples have requirements");
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }
}
