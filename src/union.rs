//! The requirements of many modules together, and which of them demands what.

use std::collections::BTreeMap;

use serde::Serialize;
use spirule_rules::{Report, Requirements};

#[derive(Default, Serialize)]
pub(crate) struct Union {
    #[serde(flatten)]
    pub all: Requirements,
    /// The modules behind `vulkan`, and behind each extension, feature and limit. For a limit, those that need the most.
    pub demanded_by: BTreeMap<String, Vec<String>>,
    /// What each module needs of a device with the union's Vulkan version.
    pub modules: Vec<Needs>,
    /// The reports of the modules that fit no device.
    pub invalid: Vec<Report>,
    /// The names of the files that could not be read.
    pub unreadable: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Needs {
    pub name: String,
    /// The first Vulkan version under which it is valid.
    pub least_vulkan: String,
    #[serde(flatten)]
    pub requirements: Requirements,
}

impl Union {
    /// Fills in `all` and `demanded_by` from `modules`.
    pub fn sum_up(&mut self) {
        let Self { all, demanded_by, modules, .. } = self;
        all.vulkan = modules.iter().map(|module| &module.least_vulkan).max().cloned().unwrap_or_default();
        modules.iter().for_each(|module| all.add(&module.requirements));
        for Needs { name, least_vulkan, requirements: own } in modules {
            let limits = own.limits.iter().filter(|(limit, value)| all.limits.get(*limit) == Some(value));
            let demands = own.extensions.iter().chain(&own.features).chain(&own.not_checked);
            let demands = demands.chain(limits.map(|(limit, _)| limit)).map(String::as_str);
            for demand in demands.chain((*least_vulkan == all.vulkan).then_some("vulkan")) {
                demanded_by.entry(demand.into()).or_default().push(name.clone());
            }
        }
    }
}
