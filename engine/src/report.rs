//! What validation finds. These types are also the JSON format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The verdict on one module.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Report {
    pub name: String,
    /// Whether no rule is broken with the severity `error`.
    pub valid: bool,
    /// The module's own target, in a run whose modules may differ in that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target_env: Option<String>,
    /// In the order of the module's instructions.
    pub diagnostics: Vec<Diagnostic>,
    /// How many more diagnostics were found than the report may hold.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub omitted: usize,
    /// What the fit with a device profile depends on and is not known, such as a vendor's limit that it does not state.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_checked: Vec<String>,
    /// The edition used for each document that binds this module.
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(required))]
    pub editions: BTreeMap<String, String>,
    /// The extensions and instruction sets that the module names and the catalog lacks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unknown_documents: Vec<String>,
    /// The rules that bind this module and have no check.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unchecked_rules: Vec<String>,
    /// On the command line and in the service: the fit with each profile or device that was named, in their order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub profiles: Vec<ProfileFit>,
}

/// Whether a module will load on the devices of one profile.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct ProfileFit {
    /// The name of the profile, or of the device.
    pub profile: String,
    pub fits: bool,
    /// The first error of each broken rule, and then others, up to five. The report's diagnostics have them all.
    pub reasons: Vec<Reason>,
    /// What the fit also depends on, and the profile does not state.
    pub not_checked: Vec<String>,
}

/// Why a module does not fit a profile.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Reason {
    pub rule: String,
    pub message: String,
}

impl ProfileFit {
    /// From the report of a validation against that profile alone.
    #[doc(hidden)]
    pub fn of(profile: &str, report: &Report) -> Self {
        let errors = report.diagnostics.iter().filter(|it| it.severity == Severity::Error);
        let mut fit = Self {
            profile: profile.into(),
            fits: report.valid,
            reasons: Vec::new(),
            not_checked: report.not_checked.clone(),
        };
        fit.add_reasons(errors.map(|it| Reason { rule: it.rule.clone(), message: it.message.clone() }));
        fit
    }

    /// Joins the fits from two validations of one file, such as those in two pipelines.
    #[doc(hidden)]
    pub fn join(all: &mut Vec<Self>, others: Vec<Self>) {
        if all.is_empty() {
            return *all = others;
        }
        for (fit, other) in all.iter_mut().zip(others) {
            fit.fits &= other.fits;
            fit.add_reasons(other.reasons.into_iter());
            fit.not_checked.extend(other.not_checked);
            fit.not_checked.sort();
            fit.not_checked.dedup();
        }
    }

    fn add_reasons(&mut self, reasons: impl Iterator<Item = Reason> + Clone) {
        let has_same_rule: fn(&Reason, &Reason) -> bool = |one, other| one.rule == other.rule;
        for repeats in [has_same_rule, Reason::eq] {
            for reason in reasons.clone() {
                if self.reasons.len() == crate::limits::REASONS {
                    return;
                }
                if !self.reasons.iter().any(|known| repeats(known, &reason)) {
                    self.reasons.push(reason);
                }
            }
        }
    }
}

/// One broken rule at one instruction.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Diagnostic {
    pub rule: String,
    pub severity: Severity,
    pub message: String,
    /// There is none for a fault of the whole module.
    #[cfg_attr(feature = "openapi", schema(required))]
    pub instruction: Option<Place>,
    /// Other instructions that explain the fault, such as the offending operand's definition.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
    /// Notes that point to no instruction, such as why the rule applies here.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<String>,
    /// What to change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// From `OpLine`, `DebugLine`, or the debug information of a declaration. A global variable that has none takes
    /// the line of its first use. For assembly that cannot be read, it is the place of the mistake.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// For a tolerated rule, which is reported once for a module: how many places break it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub count: Option<usize>,
    pub citation: Citation,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Warning,
    Error,
}

/// An instruction of the module.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = Instruction))]
#[non_exhaustive]
pub struct Place {
    /// Counted from 0.
    pub index: usize,
    pub opcode: String,
    /// Disassembled, with the module's names.
    pub text: String,
    /// The bytes of `text` that hold the offending operand, as start and end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Vec<usize>>))]
    pub span: Option<(usize, usize)>,
    /// Its line, from 1, where the module was given as assembly.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Note {
    pub message: String,
    pub instruction: Place,
    /// The name of the instruction's module, if that is another one of the pipeline.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub module: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
}

/// A place in the program that the module was compiled from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Source {
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// The line itself, where the module embeds its source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// The sentence that a diagnostic rests on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Citation {
    pub document: String,
    pub edition: String,
    pub section: String,
    #[cfg_attr(feature = "openapi", schema(required))]
    pub url: Option<String>,
    /// The rule's page on the service that made the report, where that has a public address.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<String>,
    /// The exact sentence. There is none before an ingest.
    #[cfg_attr(feature = "openapi", schema(required))]
    pub text: Option<String>,
    /// The rule in spirule's own English.
    pub check: String,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}
