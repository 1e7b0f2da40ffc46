//! Renders reports for people and for CI systems.
//!
//! Names and messages come from modules, so every format escapes them for its own medium.
//!
//! This crate is internal, and any release may change it. The stable API is that of `spirule-rules`.

mod baseline;
mod github;
mod inert;
mod junit;
mod sarif;
mod text;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use spirule_engine::{Diagnostic, Report, Severity};

pub use baseline::Baseline;
pub use inert::{inert, write_json, xml_text};
pub use text::write_diagnostic;

/// The reports of one run, with what it takes to reproduce them. This is the JSON format.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reports {
    /// The digest of the catalog.
    pub catalog: String,
    pub target_env: Option<String>,
    /// How many checks are off in the chosen editions until their reworded sentences are reviewed.
    pub awaiting_review: usize,
    pub modules: Vec<Report>,
}

impl Reports {
    pub fn all_valid(&self) -> bool {
        self.modules.iter().all(|report| report.valid)
    }

    /// The edition of each document that binds some module.
    fn editions(&self) -> BTreeMap<&str, &str> {
        let all = self.modules.iter().flat_map(|report| &report.editions);
        // One at a time, since collecting would first copy every module's.
        let mut editions = BTreeMap::new();
        editions.extend(all.map(|(document, edition)| (document.as_str(), edition.as_str())));
        editions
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
}

impl Format {
    pub const NAMES: [&str; 5] = ["text", "json", "sarif", "junit", "github"];

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Text | Self::Github => "text/plain; charset=utf-8",
            Self::Json => "application/json",
            Self::Sarif => "application/sarif+json",
            Self::Junit => "application/xml",
        }
    }

    /// Only text takes `color`.
    pub fn write(self, out: &mut impl Write, reports: &Reports, color: bool) -> io::Result<()> {
        match self {
            Self::Text => text::write(out, reports, color),
            Self::Json => write_json(out, reports),
            Self::Sarif => write_json(out, &sarif::log(reports)),
            Self::Junit => junit::write(out, reports),
            Self::Github => github::write(out, reports),
        }
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let formats = [Self::Text, Self::Json, Self::Sarif, Self::Junit, Self::Github];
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

fn location<'a>(report: &'a Report, diagnostic: &'a Diagnostic) -> Location<'a> {
    let from_one = |number: u32| (number > 0).then_some(number as usize);
    match diagnostic.source.as_ref().filter(|source| !source.file.is_empty()) {
        Some(source) => {
            Location { file: &source.file, line: from_one(source.line), column: from_one(source.column) }
        }
        None => {
            let line = diagnostic.instruction.as_ref().and_then(|place| place.line);
            Location { file: &report.name, line, column: None }
        }
    }
}
