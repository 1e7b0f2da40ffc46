//! How a rule is enforced, and how loudly.

use serde::{Deserialize, Serialize};

use crate::{Client, Severity, Strictness};

/// What enforces a rule in an edition.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// The machine-readable grammar.
    Grammar,
    /// A check that ingest compiled from the sentence.
    Derived,
    /// A check in the rule language.
    Written,
    /// Rust code.
    Native,
    /// A device profile, or a run on a device.
    Device,
    /// A check that finds the breaches which a module gives away, as with a constant operand. Others show only in a run.
    Partial,
    /// The check of another rule, which makes the same demand.
    Covered,
    /// Nothing: a module does not decide it.
    Runtime,
    /// Nothing: it binds no module.
    Informative,
    /// Nothing: the sentence is a mistake of its document.
    Erratum,
    /// Nothing yet.
    Unchecked,
}

impl Status {
    pub const ALL: &[Self] = &[
        Self::Grammar,
        Self::Derived,
        Self::Written,
        Self::Native,
        Self::Device,
        Self::Partial,
        Self::Covered,
        Self::Runtime,
        Self::Informative,
        Self::Erratum,
        Self::Unchecked,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Grammar => "grammar",
            Self::Derived => "derived",
            Self::Written => "written",
            Self::Native => "native",
            Self::Device => "device",
            Self::Partial => "partial",
            Self::Covered => "covered",
            Self::Runtime => "runtime",
            Self::Informative => "informative",
            Self::Erratum => "erratum",
            Self::Unchecked => "unchecked",
        }
    }

    /// Whether some check finds its breaches.
    pub fn is_checked(self) -> bool {
        self < Self::Runtime
    }
}

/// The keyword of a clause, loudest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Grade {
    /// spirv-val enforces it too.
    Require,
    /// spirv-val misses it.
    Insist,
    /// The module is legal, but an instruction is certainly undefined if it runs.
    Expect,
    /// The module is legal, but an instruction may be undefined.
    Prefer,
}

impl Grade {
    pub(crate) const ALL: [Self; 4] = [Self::Require, Self::Insist, Self::Expect, Self::Prefer];

    pub(crate) fn is_hazard(self) -> bool {
        self >= Self::Expect
    }

    /// `None` is silent.
    pub fn severity(self, origin: Origin, strictness: Strictness) -> Option<Severity> {
        match (origin, self, strictness) {
            // It is the only authority on an extension that has no page, and those demands are `insist`.
            (Origin::SpirvVal, Self::Insist, _) | (Origin::SpirvVal, _, Strictness::Compat) => {
                Some(Severity::Error)
            }
            (Origin::SpirvVal, ..) | (Origin::Project, Self::Expect | Self::Prefer, Strictness::Compat) => {
                Some(Severity::Warning)
            }
            (Origin::Project, Self::Insist, _) | (_, Self::Require, _) => Some(Severity::Error),
            (_, _, Strictness::Compat) => None,
            (_, Self::Expect, Strictness::Default) | (_, Self::Prefer, _) => Some(Severity::Warning),
            _ => Some(Severity::Error),
        }
    }
}

/// Where a document's rules come from, which decides the modules that they bind.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Origin {
    Core,
    InstructionSet,
    Extension,
    Vulkan,
    #[serde(rename = "opencl")]
    OpenCl,
    /// Demands of spirv-val that no sentence backs.
    SpirvVal,
    /// House rules, and spirule's own about the selection.
    Project,
}

impl Origin {
    pub(crate) const ALL: [Self; 7] = [
        Self::Core,
        Self::InstructionSet,
        Self::Extension,
        Self::Vulkan,
        Self::OpenCl,
        Self::SpirvVal,
        Self::Project,
    ];

    /// Whether its rules apply under the targets of this client.
    pub fn binds(self, client: Client) -> bool {
        match self {
            Self::Vulkan => client == Client::Vulkan,
            Self::OpenCl => client == Client::OpenCl,
            _ => true,
        }
    }

    pub(crate) fn is_client(self) -> bool {
        matches!(self, Self::Vulkan | Self::OpenCl)
    }
}
