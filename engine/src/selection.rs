//! What a user validates against.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Client, Profile, SelectionError, Severity, Target};

/// A target, editions, allowed extensions, a device and options. Start from `Selection::default()`.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Selection {
    /// Without one, a module is checked as under `spv1.6`.
    pub target: Option<Target>,
    /// `1.6r2` for the core spec, `DOCUMENT@EDITION` for the rest.
    pub editions: Vec<String>,
    /// `YYYY-MM-DD`: documents not named in `editions` take the edition current on that day.
    pub as_of: Option<String>,
    /// The extensions that a module may declare; `None` allows all.
    pub extensions: Option<Vec<String>>,
    pub strictness: Strictness,
    /// Overrides; `None` silences. A key is a rule's id, a glob such as `VUID-RuntimeSpirv-*`, or a ruleset such as
    /// `hazards`. Where keys overlap, an id wins, and then the key that stands for the fewest rules.
    pub severities: BTreeMap<String, Option<Severity>>,
    pub house_rules: Vec<RuleFile>,
    pub profile: Option<Arc<Profile>>,
    /// Values for specialization constants, by `SpecId`, as a user types them: `64`, `-1`, `0.5`, `true`.
    pub spec_constants: BTreeMap<u32, String>,
    pub options: Options,
    /// Has [`Validator::validate`](crate::Validator::validate) take a module's entry points as the stages of one
    /// pipeline. For several modules, call [`Validator::validate_pipeline`](crate::Validator::validate_pipeline).
    pub pipeline: bool,
    /// How many diagnostics a report holds at most; the default is 1,000.
    pub max_diagnostics: Option<usize>,
    /// Also reports the faults that follow from another, as the tests of single rules need.
    pub(crate) cascades: bool,
}

/// How loudly to report what spirv-val misses.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Strictness {
    /// Give spirv-val's verdict.
    Compat,
    #[default]
    Default,
    /// Tolerated breaches, hazards and whatever cannot be checked are errors too.
    Strict,
}

/// A file in the rule language.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct RuleFile {
    pub name: String,
    pub text: String,
}

/// spirv-val's flags, by their names without the dashes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Options(BTreeMap<&'static str, [u32; 2]>);

impl Options {
    /// The options that take no value.
    pub const SWITCHES: &[&str] = &[
        "relax-logical-pointer",
        "relax-block-layout",
        "uniform-buffer-standard-layout",
        "scalar-block-layout",
        "workgroup-scalar-block-layout",
        "skip-block-layout",
        "relax-struct-store",
        "allow-localsizeid",
        "allow-offset-texture-operand",
        "allow-vulkan-32-bit-bitwise",
        "before-hlsl-legalization",
    ];

    /// The options that take a number, with the universal limit that each replaces.
    pub const LIMITS: &[(&str, u32)] = &[
        ("max-struct-members", 16_383),
        ("max-struct-depth", 255),
        ("max-local-variables", 524_287),
        ("max-global-variables", 65_535),
        ("max-switch-branches", 16_383),
        ("max-function-args", 255),
        ("max-control-flow-nesting-depth", 1_023),
        ("max-access-chain-indexes", 255),
        ("max-id-bound", 4_194_303),
    ];

    /// The options that take `SIZE:ALIGNMENT`.
    pub const DESCRIPTOR_LAYOUTS: &[&str] = &[
        "buffer-descriptor-layout",
        "image-descriptor-layout",
        "sampler-descriptor-layout",
        "tensor-descriptor-layout",
    ];

    /// Sets an option. A switch takes `None`.
    pub fn set(&mut self, name: &str, value: Option<&str>) -> Result<(), SelectionError> {
        let known = Self::names().find(|known| *known == name);
        let name = known.ok_or_else(|| SelectionError::unknown("option", name, Self::names()))?;
        let (parsed, expected) = if Self::SWITCHES.contains(&name) {
            (value.is_none().then_some([1, 0]), "no value")
        } else if Self::DESCRIPTOR_LAYOUTS.contains(&name) {
            let pair = value.and_then(|value| value.split_once(':'));
            let pair = pair.and_then(|(size, alignment)| Some([size.parse().ok()?, alignment.parse().ok()?]));
            (pair.filter(|[_, alignment]: &[u32; 2]| *alignment > 0), "SIZE:ALIGNMENT")
        } else {
            (value.and_then(|value| Some([value.parse().ok()?, 0])), "a whole number")
        };
        let parsed = parsed.ok_or_else(|| SelectionError::Malformed(format!("`{name}` takes {expected}")))?;
        self.0.insert(name, parsed);
        if name == "before-hlsl-legalization" {
            self.0.insert("relax-logical-pointer", parsed);
        }
        Ok(())
    }

    #[doc(hidden)]
    #[inline]
    pub fn is_set(&self, name: &str) -> bool {
        self.given(name).is_some()
    }

    /// The value of one of `LIMITS`, as set or by default.
    #[doc(hidden)]
    #[inline]
    pub fn limit(&self, name: &str) -> Option<u32> {
        let default = || Self::LIMITS.iter().find(|limit| limit.0 == name).map(|limit| limit.1);
        self.given(name).map(|value| value[0]).or_else(default)
    }

    /// The size and alignment given for one of `DESCRIPTOR_LAYOUTS`.
    #[doc(hidden)]
    pub fn descriptor_layout(&self, name: &str) -> Option<(u32, u32)> {
        self.given(name).map(|[size, alignment]| (size, alignment))
    }

    /// Checks ask on every instruction, and nearly always no option is given.
    #[inline]
    fn given(&self, name: &str) -> Option<[u32; 2]> {
        #[inline(never)]
        fn search(options: &Options, name: &str) -> Option<[u32; 2]> {
            options.0.get(name).copied()
        }
        if self.0.is_empty() { None } else { search(self, name) }
    }

    pub(crate) fn names() -> impl Iterator<Item = &'static str> {
        let limits = Self::LIMITS.iter().map(|limit| limit.0);
        Self::SWITCHES.iter().copied().chain(limits).chain(Self::DESCRIPTOR_LAYOUTS.iter().copied())
    }
}

impl Selection {
    /// Takes the device's Vulkan version as the target, unless there is one, and the device's options.
    pub(crate) fn complete_from(&mut self, profile: &Profile) -> Result<(), SelectionError> {
        match self.target.map(|target| (target.client(), target.name())) {
            Some((Client::Vulkan, _)) => {}
            Some((Client::Universal, _)) | None => {
                let mut targets = Target::ALL.iter().filter(|target| target.client() == Client::Vulkan);
                self.target = targets.rfind(|it| it.client_version() <= profile.api_version()).copied();
            }
            Some((_, name)) => {
                return Err(SelectionError::Malformed(format!(
                    "a profile describes a Vulkan device, not {name}"
                )));
            }
        }
        profile.options().try_for_each(|option| self.options.set(option, None))
    }

    /// Makes reports hold every false clause, even one that follows from another. It is for testing rules.
    #[doc(hidden)]
    #[must_use]
    pub fn with_cascades(self) -> Self {
        Self { cascades: true, ..self }
    }
}
