//! A selection as a user spells it.

use std::fmt::Display;

use spirule_rules::{Client, Options, Profile, RuleFile, Selection, SelectionError, Severity, Strictness};
use spirule_spirv::Version;

/// One flag of `validate`. It is also a key of `spirule.toml`, and with `_` for `-`, a query parameter.
#[derive(Debug, Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    pub arity: Arity,
    pub help: &'static str,
    /// Whether it is one of spirv-val's own options.
    pub inherited: bool,
}

/// What a parameter takes, with the name of its value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Arity {
    Switch,
    One(&'static str),
    /// Repeated, or separated by commas.
    Many(&'static str),
}

const OWN: [(&str, Arity, &str); 15] = [
    (
        "target-env",
        Arity::One("ENV"),
        "The environment: vulkan1.3, opencl3.0, opengl4.5, spv1.6, …, or auto for each module's own",
    ),
    ("spec", Arity::Many("EDITION"), "An edition: 1.6r2 for the core spec, DOCUMENT@EDITION for the rest"),
    ("as-of", Arity::One("YYYY-MM-DD"), "Use the editions that were current on that day"),
    ("extensions", Arity::Many("NAME"), "Allow only these extensions"),
    (
        "profile",
        Arity::Many("PROFILE"),
        "Check the fit with a Vulkan profile, and with each if it is repeated",
    ),
    (
        "assume",
        Arity::Many("NAME=VALUE"),
        "Check the fit with one fact of a device, such as shaderInt64=false",
    ),
    ("spec-constant", Arity::Many("ID=VALUE"), "Specialize a constant first"),
    ("pipeline", Arity::Switch, "Match all the entry points as the stages of one Vulkan pipeline"),
    (
        "pipelines",
        Arity::One("by-name"),
        "Match the files whose names differ only in the stage, as sky.vert.spv and sky.frag.spv",
    ),
    ("compat", Arity::Switch, "Give spirv-val's verdict"),
    ("strict", Arity::Switch, "Also refuse tolerated breaches, hazards, and what cannot be checked"),
    ("allow", Arity::Many("ID"), "Silence a rule, those that a glob matches, or a ruleset such as hazards"),
    ("warn", Arity::Many("ID"), "Make a rule, a glob or a ruleset a warning"),
    ("deny", Arity::Many("ID"), "Make a rule, a glob or a ruleset an error"),
    ("max-diagnostics", Arity::One("N"), "Report at most this many diagnostics for a module (1000)"),
];

pub fn parameters() -> impl Iterator<Item = Parameter> {
    let own = OWN.iter().map(|&(name, arity, help)| Parameter { name, arity, help, inherited: false });
    let switches =
        Options::SWITCHES.iter().map(|&name| (name, Arity::Switch, "Relax the rules as in spirv-val"));
    let limits =
        Options::LIMITS.iter().map(|&(name, _)| (name, Arity::One("N"), "Replace a universal limit"));
    let layouts = (Options::DESCRIPTOR_LAYOUTS.iter())
        .map(|&name| (name, Arity::One("SIZE:ALIGNMENT"), "The layout of these descriptors in a heap"));
    let inherited = switches.chain(limits).chain(layouts);
    own.chain(inherited.map(|(name, arity, help)| Parameter { name, arity, help, inherited: true }))
}

/// Parameters with their values, and the contents of the files that go with them. Later values win.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Choices {
    values: Vec<(&'static str, String)>,
    pub house_rules: Vec<RuleFile>,
    /// Vulkan Profiles files. See [`Choices::profiles`].
    pub profile_files: Vec<String>,
}

fn malformed(name: &str, expected: &str, value: &str) -> SelectionError {
    SelectionError::Malformed(format!("`{name}` takes {expected}, not {value:?}"))
}

impl Choices {
    /// Only these values of specialization constants, by their ids.
    pub fn specialized(constants: impl Iterator<Item = (impl Display, impl Display)>) -> Self {
        let values = constants.map(|(id, value)| ("spec-constant", format!("{id}={value}")));
        Self { values: values.collect(), ..Self::default() }
    }

    /// Adds a value. A switch takes `true`, `false`, or nothing for `true`.
    pub fn push(&mut self, name: &str, value: &str) -> Result<(), SelectionError> {
        let dashed = name.replace('_', "-");
        let parameter = parameters().find(|parameter| parameter.name == dashed).ok_or_else(|| {
            let spelled = |parameter: Parameter| {
                parameter.name.replace('-', if name.contains('-') { "-" } else { "_" })
            };
            let known: Vec<_> = parameters().map(spelled).collect();
            SelectionError::unknown("parameter", name, known.iter().map(String::as_str))
        })?;
        let name = parameter.name;
        if !matches!(parameter.arity, Arity::Many(_)) {
            self.remove(name);
        }
        match parameter.arity {
            Arity::Switch if !Self::switch(name, value)? => {}
            Arity::Switch => self.values.push((name, "true".into())),
            Arity::One(_) => self.values.push((name, value.into())),
            // The names that `vulkaninfo` gives have commas in them, and so have a device's lists.
            Arity::Many(_) if ["profile", "assume"].contains(&name) => self.values.push((name, value.into())),
            Arity::Many(_) => self.values.extend(value.split(',').map(|value| (name, value.trim().into()))),
        }
        Ok(())
    }

    /// The same for a library's caller, who gives the contents of files and not their names.
    pub fn push_in_process(&mut self, name: &str, value: &str) -> Result<(), SelectionError> {
        match name.replace('_', "-").as_str() {
            "profile-json" => self.profile_files.push(value.into()),
            "rules-text" => {
                let name = format!("house rules {}", self.house_rules.len() + 1);
                self.house_rules.push(RuleFile { name, text: value.into() });
            }
            "pipeline" | "pipelines" => {
                return Err(SelectionError::Malformed(format!(
                    "`{name}` is no option here; call validate_pipeline"
                )));
            }
            _ => self.push(name, value)?,
        }
        Ok(())
    }

    /// Reads the value of a switch.
    pub fn switch(name: &str, value: &str) -> Result<bool, SelectionError> {
        match value {
            "" | "true" | "1" => Ok(true),
            "false" | "0" => Ok(false),
            _ => Err(malformed(name, "true or false", value)),
        }
    }

    pub fn remove(&mut self, name: &str) {
        self.values.retain(|(known, _)| *known != name);
    }

    pub fn values(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.values.iter().map(|(name, value)| (*name, value.as_str()))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.values().find(|(known, _)| *known == name).map(|(_, value)| value)
    }

    /// All but the profiles, each of which makes a selection of its own.
    pub fn selection(&self) -> Result<Selection, SelectionError> {
        for [one, other] in [["compat", "strict"], ["pipeline", "pipelines"]] {
            if self.get(one).is_some() && self.get(other).is_some() {
                return Err(SelectionError::Malformed(format!("`{one}` and `{other}` exclude each other")));
            }
        }
        let (mut selection, mut assumed) = (Selection::default(), Vec::new());
        selection.house_rules.clone_from(&self.house_rules);
        for (name, value) in self.values() {
            match name {
                "target-env" => selection.target = Some(value.parse()?),
                "spec" => selection.editions.push(value.into()),
                "as-of" => selection.as_of = Some(value.into()),
                // An empty list allows none.
                "extensions" => {
                    selection
                        .extensions
                        .get_or_insert_default()
                        .extend((!value.is_empty()).then(|| value.into()));
                }
                "profile" => {}
                "assume" if value.contains('=') => assumed.push(value),
                "assume" => return Err(malformed(name, "NAME=VALUE", value)),
                "spec-constant" => {
                    let pair =
                        value.split_once('=').and_then(|(id, value)| Some((id.parse().ok()?, value.into())));
                    selection
                        .spec_constants
                        .extend([pair.ok_or_else(|| malformed(name, "ID=VALUE", value))?]);
                }
                "pipeline" => selection.pipeline = true,
                "pipelines" if value == "by-name" => {}
                "pipelines" => return Err(malformed(name, "by-name", value)),
                "compat" => selection.strictness = Strictness::Compat,
                "strict" => selection.strictness = Strictness::Strict,
                "allow" => drop(selection.severities.insert(value.into(), None)),
                "warn" => drop(selection.severities.insert(value.into(), Some(Severity::Warning))),
                "deny" => drop(selection.severities.insert(value.into(), Some(Severity::Error))),
                "max-diagnostics" => {
                    let count = value.parse().map_err(|_| malformed(name, "a whole number", value))?;
                    selection.max_diagnostics = Some(count);
                }
                _ => selection.options.set(name, (!Options::SWITCHES.contains(&name)).then_some(value))?,
            }
        }
        if !assumed.is_empty() {
            let target = selection.target.filter(|it| it.client() == Client::Vulkan);
            let target =
                target.ok_or_else(|| SelectionError::Malformed("`assume` needs a Vulkan target".into()))?;
            let facts = format!("{} {}", Version::from_word(target.client_version()), assumed.join(" "));
            selection.profile = Some(Profile::from_facts(&facts)?.into());
        }
        Ok(selection)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn select(pairs: &[(&str, &str)]) -> Result<Selection, SelectionError> {
        let mut choices = Choices::default();
        pairs.iter().try_for_each(|(name, value)| choices.push(name, value))?;
        choices.selection()
    }

    #[test]
    fn later_values_win_and_lists_add_up() {
        let selection = select(&[
            ("target_env", "spv1.0"),
            ("target-env", "vulkan1.2"),
            ("strict", "true"),
            ("strict", "false"),
            ("extensions", "A, B"),
            ("extensions", "C"),
            ("max_struct_depth", "3"),
        ]);
        let selection = selection.unwrap();
        assert_eq!(selection.target.unwrap().name(), "vulkan1.2");
        assert_eq!(selection.strictness, Strictness::Default);
        assert_eq!(selection.extensions.unwrap(), ["A", "B", "C"]);
        assert_eq!(selection.options.limit("max-struct-depth"), Some(3));
    }

    #[test]
    fn an_empty_list_of_extensions_allows_none() {
        assert_eq!(select(&[("extensions", "")]).unwrap().extensions, Some(Vec::new()));
    }

    #[test]
    fn mistakes_are_named() {
        let error = |pairs| select(pairs).unwrap_err().to_string();
        assert_eq!(error(&[("target_evn", "x")]), "unknown parameter \"target_evn\"; try target_env");
        assert_eq!(error(&[("spec_constant", "7")]), "`spec-constant` takes ID=VALUE, not \"7\"");
        assert_eq!(error(&[("compat", ""), ("strict", "")]), "`compat` and `strict` exclude each other");
    }
}
