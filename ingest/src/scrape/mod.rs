//! Turns one page into the sentences and entries of one edition.

mod dates;
mod entries;
mod page;
pub(crate) mod place;
pub(crate) mod vulkan;

use std::collections::HashMap;
use std::sync::Arc;

pub(crate) use entries::operand_kind;
use spirule_catalog::{DocumentKind, Enable, Entry, Force};

use crate::fingerprint::fingerprint;
use crate::markup::{self, Block};
use crate::regex;

/// What one page says.
#[derive(Debug, Default)]
pub(crate) struct Scraped {
    /// The revision and the date that the page states.
    pub revision: Option<String>,
    pub date: Option<String>,
    pub sentences: Vec<Found>,
    pub entries: Vec<Entry>,
    pub enables: Vec<Enable>,
}

/// A sentence in one edition.
#[derive(Debug, Clone)]
pub(crate) struct Found {
    /// The id that the document itself gives it.
    pub id: Option<String>,
    pub topic: Arc<Topic>,
    pub section: String,
    pub anchor: String,
    pub text: String,
    pub fingerprint: String,
    pub force: Force,
    pub derived: Option<String>,
}

/// What the text around a sentence describes.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Topic {
    Prose,
    Instruction {
        name: String,
        number: u32,
        operands: Vec<Operand>,
    },
    Enumerant {
        kind: String,
        name: String,
        value: u32,
        operands: Vec<Operand>,
    },
    /// The VUIDs of a Vulkan built-in.
    BuiltIn(String),
}

/// An operand as the page lists it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Operand {
    pub name: String,
    pub is_id: bool,
}

impl Topic {
    pub fn operands(&self) -> &[Operand] {
        match self {
            Self::Instruction { operands, .. } | Self::Enumerant { operands, .. } => operands,
            Self::Prose | Self::BuiltIn(_) => &[],
        }
    }

    /// Whether both are one instruction or enumerant, perhaps under two names.
    pub fn is_same_entry(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Instruction { number: a, .. }, Self::Instruction { number: b, .. }) => a == b,
            (Self::Enumerant { kind, value, .. }, Self::Enumerant { kind: k, value: v, .. }) => {
                (kind, value) == (k, v)
            }
            _ => false,
        }
    }
}

pub(crate) fn html(source: &str, kind: DocumentKind) -> Result<Scraped, String> {
    let blocks = markup::html::parse(source)?;
    let mut scraped = of_blocks(&blocks, kind)?;
    let text = markup::text(&blocks);
    // A registry page may name the version of the core spec near its top.
    let is_in_registry = kind == DocumentKind::Extension || text.contains("Modified Date");
    scraped.date = dates::stated(&text);
    scraped.revision = title_page_revision(&text).filter(|_| !is_in_registry).or_else(|| revision(&text));
    let is_instruction = |entry: &Entry| entry.kind == "Op";
    if kind == DocumentKind::Core && !scraped.entries.iter().any(is_instruction) {
        return Err("it has no instruction tables".into());
    }
    Ok(scraped)
}

pub(crate) fn asciidoc(source: &str) -> Result<Scraped, String> {
    of_blocks(&markup::asciidoc::parse(source), DocumentKind::Vulkan)
}

fn of_blocks(blocks: &[Block], kind: DocumentKind) -> Result<Scraped, String> {
    let mut scraped = page::read(blocks, kind);
    if scraped.sentences.is_empty() {
        return Err("it has no sentence under a heading".into());
    }
    // A section may say the same words twice, of different things.
    let mut seen: HashMap<(String, String), usize> = HashMap::new();
    for found in &mut scraped.sentences {
        let times = seen.entry((found.section.clone(), found.fingerprint.clone())).or_default();
        *times += 1;
        if *times > 1 {
            found.fingerprint = fingerprint(&format!("{} {times}", found.text));
        }
    }
    Ok(scraped)
}

/// The revision in a registry page's Version section, or else the first of its revision history.
fn revision(text: &str) -> Option<String> {
    let version = regex!(r"Modified Date:?\s[^\n]+?\s(?:Revision|Initial):?\s([A-Za-z0-9]+)");
    let history = regex!(r"Revision [Hh]istory\nRevision (\d+)");
    version.captures(text).or_else(|| history.captures(text)).map(|found| format!("r{}", &found[1]))
}

/// `1.6r6` from "version 1.6, Revision 6", and `3.0.19` from "version v3.0.19".
fn title_page_revision(text: &str) -> Option<String> {
    let top = &text[..text.floor_char_boundary(1000)];
    let found = regex!(r"[Vv]ersion (?:(\d+\.\d+),?\s+Revision (\d+)|[Vv](\d+\.\d+\.\d+))").captures(top)?;
    Some(found.get(3).map_or_else(|| format!("{}r{}", &found[1], &found[2]), |it| it.as_str().into()))
}
