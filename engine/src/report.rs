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
