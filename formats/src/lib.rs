//! Renders reports for people and for CI systems.
//!
//! Names and messages come from modules, so every format escapes them for its own medium.
//!
//! This crate is internal, and any release may change it. The stable API is that of `spirule-rules`.

mod baseline;
mod fingerprint;
mod fit_table;
mod github;
mod inert;
mod json;
mod junit;
mod sarif;
mod short;
mod summary;
mod text;
mod writer;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::str::FromStr;

use serde::Deserialize;
use spirule_engine::{Diagnostic, Note, Place, Report, Severity, Source};

pub use baseline::{Baseline, Tally};
pub use fit_table::{Cell, FitRow, FitTable};
pub use inert::{inert, inert_line, write_json, xml_text};
pub use json::JsonReports;
pub use summary::{module_notes, run_notes};
pub use text::{report_text, write_diagnostic};
pub use writer::Writer;

/// Stands for a target that is chosen module by module.
pub const AUTO: &str = "auto";

/// The reports of one run. It is read from the JSON format.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Reports {
    #[serde(flatten)]
    pub setting: Setting,
    pub modules: Vec<Report>,
}

/// What a run's reports were made with, and what it takes to reproduce them.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Setting {
    /// The digest of the catalog.
    pub catalog: String,
    /// [`AUTO`] where each report names its own.
    pub target_env: Option<String>,
    /// How many checks are off in the chosen editions until their reworded sentences are reviewed.
    pub awaiting_review: usize,
    /// The rules whose severity was set although they have no check of their own, each with the reason.
    #[serde(default)]
    pub idle_severities: BTreeMap<String, String>,
}

impl Reports {
    pub fn all_valid(&self) -> bool {
        self.modules.iter().all(|report| report.valid)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    Text,
    Json,
    Sarif,
    Junit,
    Github,
    Short,
}

impl Format {
    pub const NAMES: [&str; 6] = ["text", "json", "sarif", "junit", "github", "short"];

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Text | Self::Github | Self::Short => "text/plain; charset=utf-8",
            Self::Json => "application/json",
            Self::Sarif => "application/sarif+json",
            Self::Junit => "application/xml",
        }
    }

    /// Only text takes `color`.
    pub fn write(self, out: &mut impl Write, reports: &Reports, color: bool) -> io::Result<()> {
        let mut writer = Writer::new(self, out, color)?;
        reports.modules.iter().try_for_each(|report| writer.module(report))?;
        writer.finish(&reports.setting)
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let formats = [Self::Text, Self::Json, Self::Sarif, Self::Junit, Self::Github, Self::Short];
        let index = Self::NAMES.iter().position(|known| *known == name);
        index
            .map(|index| formats[index])
            .ok_or_else(|| format!("unknown format {name:?}; try {}", Self::NAMES.join(", ")))
    }
}

fn level(diagnostic: &Diagnostic) -> &'static str {
    match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
    }
}

/// The rule's own sentence, or before an ingest, its check in English.
fn wording(diagnostic: &Diagnostic) -> &str {
    diagnostic.citation.text.as_deref().unwrap_or(&diagnostic.citation.check)
}

/// The notes that point to no instruction, and the help, each after its label.
fn advice(diagnostic: &Diagnostic) -> impl Iterator<Item = String> {
    let details = diagnostic.details.iter().map(|detail| format!("note: {detail}"));
    details.chain(diagnostic.help.iter().map(|help| format!("help: {help}")))
}

/// How many places a diagnostic stands for.
fn places(diagnostic: &Diagnostic) -> usize {
    diagnostic.count.unwrap_or(1)
}

/// That a diagnostic stands for more places than its own, for a format that may show no notes.
fn repetition(diagnostic: &Diagnostic) -> Option<String> {
    let places = places(diagnostic);
    (places > 1).then(|| format!("This is the first of {places} such places in the module."))
}

/// Where to read more, in a format that has room for one link.
fn link(diagnostic: &Diagnostic) -> Option<&str> {
    diagnostic.citation.page.as_deref().or(diagnostic.citation.url.as_deref())
}

/// Where to send a reader: the source that the module was compiled from, else the module.
struct Location<'a> {
    file: &'a str,
    line: Option<usize>,
    column: Option<usize>,
}

impl<'a> Location<'a> {
    fn new(module: &'a str, place: Option<&Place>, source: Option<&'a Source>) -> Self {
        let from_one = |number: u32| (number > 0).then_some(number as usize);
        match source.filter(|source| !source.file.is_empty()) {
            Some(source) => {
                Self { file: &source.file, line: from_one(source.line), column: from_one(source.column) }
            }
            None => Self { file: module, line: place.and_then(|place| place.line), column: None },
        }
    }

    fn of_diagnostic(report: &'a Report, diagnostic: &'a Diagnostic) -> Self {
        Self::new(&report.name, diagnostic.instruction.as_ref(), diagnostic.source.as_ref())
    }

    fn of_note(report: &'a Report, note: &'a Note) -> Self {
        Self::new(note.module.as_ref().unwrap_or(&report.name), Some(&note.instruction), note.source.as_ref())
    }
}
