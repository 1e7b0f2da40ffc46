//! Walks a page's blocks, and files each sentence under its section, instruction or enumerant.

use std::sync::Arc;

use spirule_catalog::{DocumentKind, Force};

use super::entries::{self, Definition};
use super::place::{self, Edit};
use super::{Found, Operand, Scraped, Topic};
use crate::fingerprint::fingerprint;
use crate::markup::Block;
use crate::sentences::{self, Reading};
use crate::{force, regex};

pub(super) fn read(blocks: &[Block], kind: DocumentKind) -> Scraped {
    let mut page = Page {
        kind,
        headings: Vec::new(),
        section: String::new(),
        edited: None,
        scraped: Scraped::default(),
    };
    let mut prose_start = 0;
    for (index, block) in blocks.iter().enumerate() {
        let definitions = match block {
            Block::Heading { .. } => Vec::new(),
            Block::Table(rows) if !entries::definitions(rows, "").is_empty() => rows.clone(),
            _ => continue,
        };
        page.prose(&blocks[prose_start..index]);
        prose_start = index + 1;
        if let Block::Heading { level, title, anchor } = block {
            page.heading(*level, title, anchor.as_deref());
        } else if page.is_reading() {
            for definition in entries::definitions(&definitions, &page.section) {
                page.definition(definition);
            }
        }
    }
    page.prose(&blocks[prose_start..]);
    page.scraped
}

struct Heading {
    level: u8,
    title: String,
    anchor: String,
}

struct Page {
    kind: DocumentKind,
    /// The headings above the block in hand, outermost first.
    headings: Vec<Heading>,
    section: String,
    /// The instruction or enumerant that an extension is editing.
    edited: Option<String>,
    scraped: Scraped,
}

impl Page {
    fn heading(&mut self, level: u8, title: &str, anchor: Option<&str>) {
        self.headings.retain(|outer| outer.level < level);
        let title = place::of_heading(title);
        let anchor = anchor.map_or_else(|| self.anchor(), String::from);
        self.section = if self.is_under("Terms") { format!("Terms: {title}") } else { title.clone() };
        self.edited = None;
        self.headings.push(Heading { level, title, anchor });
    }

    fn anchor(&self) -> String {
        self.headings.last().map(|heading| heading.anchor.clone()).unwrap_or_default()
    }

    fn is_under(&self, title: &str) -> bool {
        self.headings.iter().any(|heading| heading.title == title)
    }

    /// The text below a page's title is its copyright notice.
    fn is_reading(&self) -> bool {
        self.headings.last().is_some_and(|heading| heading.level > 1)
            && !self.headings.iter().any(|heading| place::is_skipped(&heading.title))
    }

    fn prose(&mut self, blocks: &[Block]) {
        if !self.is_reading() {
            return;
        }
        let mut readings = sentences::read(blocks);
        readings.retain(|reading| {
            !regex!(r"^(None\.?$|Used by\b|Last updated \d|Version [\d.]+$)").is_match(&reading.text)
        });
        let is_extension = self.kind == DocumentKind::Extension;
        if is_extension {
            mark_replaced(&mut readings);
        }
        let is_informal = self.kind == DocumentKind::Core && self.is_under("Introduction");
        let topic = Arc::new(Topic::Prose);
        for reading in readings {
            if is_extension && reading.leads.is_empty() {
                self.follow_edit(&reading.text);
            }
            let force = if is_informal { Force::Descriptive } else { force::of(&reading) };
            let section = self.edited.as_ref().unwrap_or(&self.section).clone();
            self.push(&topic, section, &reading, force);
        }
    }

    fn follow_edit(&mut self, sentence: &str) {
        match place::edit(sentence) {
            Some(Edit::Section(section)) => (self.section, self.edited) = (section, None),
            Some(Edit::Instruction(name)) => self.edited = Some(name),
            Some(Edit::Enumerant(name)) => self.edited = Some(format!("{}: {name}", self.section)),
            Some(Edit::Several) => self.edited = None,
            None => {}
        }
    }

    fn definition(&mut self, Definition { topic, section, anchor, description, mut entry }: Definition) {
        self.edited = None;
        let topic = Arc::new(topic);
        let mut antecedent = None;
        for mut reading in sentences::read(&description) {
            reading.anchor.clone_from(&anchor);
            let mut force = force::of(&reading);
            if reading.starts_paragraph && reading.leads.is_empty() {
                antecedent = None;
            }
            if let Some((operand, predicate)) = opening_operand(&reading.text, topic.operands()) {
                if operand.is_id && force == Force::Descriptive && force::types_operand(predicate) {
                    force = Force::Normative;
                }
                antecedent = Some(operand.name.clone());
            } else if let Some(resolved) = antecedent.as_ref().and_then(|name| resolve(&reading.text, name)) {
                reading.text = resolved;
            } else {
                antecedent = None;
            }
            self.push(&topic, section.clone(), &reading, force);
        }
        if self.kind != DocumentKind::Core {
            entry.since = None;
        }
        if !self.scraped.entries.contains(&entry) {
            self.scraped.entries.push(entry);
        }
    }

    fn push(&mut self, topic: &Arc<Topic>, section: String, reading: &Reading, force: Force) {
        let text = reading.full_text();
        self.scraped.sentences.push(Found {
            id: None,
            topic: topic.clone(),
            section,
            anchor: reading.anchor.clone().unwrap_or_else(|| self.anchor()),
            fingerprint: fingerprint(&text),
            text,
            force,
            derived: None,
        });
    }
}

/// The text that an extension quotes between "Replace:" and "with:" binds nothing.
fn mark_replaced(readings: &mut [Reading]) {
    let opens = regex!(r"(?i)^\(?(change|replace|modify|update|from)\b[^:]*:?\)?$|\bfrom:$");
    let closes = regex!(
        r"(?i)^\(?(to|with|to be|to read|to say|to this|with this|(to|with) the following\b[^:]*)(:|$)"
    );
    let mut opened = None;
    for index in 0..readings.len() {
        let reading = &readings[index];
        if !reading.leads.is_empty() {
            continue;
        }
        if closes.is_match(&reading.text) {
            let quoted = opened.take().unwrap_or(index)..index;
            readings[quoted].iter_mut().for_each(|reading| reading.is_note = true);
        } else if opens.is_match(&reading.text) {
            opened = Some(index + 1);
        }
    }
}

/// The operand that a sentence opens with, and the words after its name.
fn opening_operand<'a>(text: &'a str, operands: &'a [Operand]) -> Option<(&'a Operand, &'a str)> {
    let text = regex!(r"^(The optional |The operand |The |Optional |Each )")
        .find(text)
        .map_or(text, |article| &text[article.end()..]);
    let named = operands.iter().filter_map(|operand| {
        let (name, rest) = text.split_at_checked(operand.name.len())?;
        let is_subject = regex!(
            r"^( operand)?( \([^)]*\))?,? (further |also )?(is|are|must|[a-z]+s|can|may|should|will)\b"
        )
        .is_match(rest);
        (name.eq_ignore_ascii_case(&operand.name) && is_subject).then_some((operand, rest))
    });
    named.max_by_key(|(operand, _)| operand.name.len())
}

/// Puts the name that an opening pronoun stands for in brackets, so that the sentence can be quoted alone.
fn resolve(text: &str, name: &str) -> Option<String> {
    let (first, rest) = text.split_once(' ')?;
    match first {
        "It" if regex!(r"^is (\w+ )?(invalid|valid|undefined|legal|illegal|an error) (to|for|if)")
            .is_match(rest) =>
        {
            None
        }
        "It" | "They" => Some(format!("{first} [{name}] {rest}")),
        "Its" | "Their" => Some(format!("{first} [{name}'s] {rest}")),
        "Must" => Some(format!("[{name}] {text}")),
        _ => None,
    }
}
