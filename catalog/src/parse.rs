//! Reads a document's text form.

use crate::{
    Document, DocumentKind, Edition, EditionSet, Enable, EnabledBy, Entry, FORMAT, Force, ID_PLACEHOLDER,
    Sentence, Wording,
};

/// A line of a document's text form that cannot be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
#[non_exhaustive]
pub struct ParseError {
    /// Counted from 1.
    pub line: usize,
    pub message: String,
}

impl Document {
    /// Reads what `to_string` wrote.
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
        let mut lines = lines.filter(|(_, line)| !line.trim().is_empty());
        let (line, first) = lines.next().unwrap_or((1, ""));
        let document = header(first).map_err(|message| ParseError { line, message })?;
        let mut reader = Reader { document, section: "", anchor: "" };
        for (line, text) in lines {
            reader.line(text.trim_end()).map_err(|message| ParseError { line, message })?;
        }
        Ok(reader.document)
    }
}

impl EnabledBy {
    /// Reads what `to_string` wrote.
    pub fn parse(text: &str) -> Option<Self> {
        enabled_by(&text.split_whitespace().collect::<Vec<_>>()).ok()
    }
}

fn header(line: &str) -> Result<Document, String> {
    let ["document", name, kind, "format", format] = line.split_whitespace().collect::<Vec<_>>()[..] else {
        return Err("expected `document NAME KIND format N`".into());
    };
    if format.parse() != Ok(FORMAT) {
        return Err(format!("this is format {format}, and this spirule reads format {FORMAT}"));
    }
    let known = DocumentKind::from_name(kind);
    Ok(Document::new(name, known.ok_or_else(|| format!("`{kind}` is no kind of document"))?))
}

struct Reader<'a> {
    document: Document,
    section: &'a str,
    anchor: &'a str,
}

impl<'a> Reader<'a> {
    fn line(&mut self, line: &'a str) -> Result<(), String> {
        if let Some(check) = line.strip_prefix("  ").or_else(|| line.strip_prefix('\t')) {
            return self.check(check);
        }
        if let Some(place) = line.strip_prefix("@ ") {
            (self.section, self.anchor) = place.rsplit_once(" #").ok_or("expected `@ SECTION #ANCHOR`")?;
            return Ok(());
        }
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["edition", name, date, url] => {
                if self.document.editions.len() == EditionSet::CAPACITY {
                    return Err(format!("a document has at most {} editions", EditionSet::CAPACITY));
                }
                let date = (date != "-").then(|| date.into());
                self.document.editions.push(Edition { name: name.into(), date, url: url.into() });
            }
            ["alias", alias] => self.last_sentence()?.aliases.push(alias.into()),
            ["retired", id] => self.document.retired.push(id.into()),
            ["entry", kind, name, value, editions, ref cells @ ..] => {
                let mut entry = Entry {
                    editions: self.editions(editions)?,
                    kind: kind.into(),
                    name: name.into(),
                    value: value.parse().map_err(|_| format!("`{value}` is not a number"))?,
                    capabilities: Vec::new(),
                    extensions: Vec::new(),
                    since: None,
                    until: None,
                };
                cells.iter().try_for_each(|cell| fill_cell(&mut entry, cell))?;
                self.document.entries.push(entry);
            }
            ["enable", name, editions, ref by @ ..] => {
                let editions = self.editions(editions)?;
                self.document.enables.push(Enable { editions, name: name.into(), by: enabled_by(by)? });
            }
            [id, fingerprint, force, editions] => self.wording(id, fingerprint, force, editions)?,
            _ => return Err("expected `ID FINGERPRINT FORCE EDITIONS`".into()),
        }
        Ok(())
    }

    fn wording(&mut self, id: &str, fingerprint: &str, force: &str, editions: &str) -> Result<(), String> {
        let known = Force::from_letter(force);
        let wording = Wording {
            editions: self.editions(editions)?,
            fingerprint: fingerprint.into(),
            section: self.section.into(),
            anchor: self.anchor.replace(ID_PLACEHOLDER, id),
            force: known.ok_or_else(|| format!("`{force}` is not N, U or D"))?,
            derived: None,
            text: None,
        };
        let sentences = &mut self.document.sentences;
        match sentences.last_mut() {
            Some(sentence) if sentence.id == id => sentence.wordings.push(wording),
            _ => sentences.push(Sentence { id: id.into(), aliases: Vec::new(), wordings: vec![wording] }),
        }
        Ok(())
    }

    fn check(&mut self, line: &str) -> Result<(), String> {
        if let Some(wording) = self.last_sentence()?.wordings.last_mut() {
            let body = wording.derived.get_or_insert_default();
            if !body.is_empty() {
                body.push('\n');
            }
            body.push_str(line);
        }
        Ok(())
    }

    fn last_sentence(&mut self) -> Result<&mut Sentence, String> {
        self.document.sentences.last_mut().ok_or_else(|| "this line follows no sentence".into())
    }

    fn editions(&self, ranges: &str) -> Result<EditionSet, String> {
        let index = |name| self.document.edition(name).ok_or_else(|| format!("`{name}` is no edition"));
        let mut set = EditionSet::default();
        for range in ranges.split(',') {
            let (first, last) = range.split_once("..").unwrap_or((range, range));
            let end = if last.is_empty() { self.document.editions.len() } else { index(last)? + 1 };
            (index(first)?..end).for_each(|edition| set.insert(edition));
        }
        Ok(set)
    }
}

fn fill_cell(entry: &mut Entry, cell: &str) -> Result<(), String> {
    let names = |list: &str| list.split(',').map(String::from).collect();
    let version = |text: &str| {
        let parts =
            text.split_once('.').and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()));
        parts.ok_or_else(|| format!("`{text}` is not a version"))
    };
    match cell.split_once('=') {
        Some(("since", text)) => entry.since = Some(version(text)?),
        Some(("until", text)) => entry.until = Some(version(text)?),
        Some(("capabilities", list)) => entry.capabilities = names(list),
        Some(("extensions", list)) => entry.extensions = names(list),
        _ => return Err(format!("`{cell}` is no cell of an entry")),
    }
    Ok(())
}

fn enabled_by(words: &[&str]) -> Result<EnabledBy, String> {
    let owned = |names: &[&str]| names.iter().map(|&name| name.into()).collect();
    Ok(match *words {
        ["version", version] => EnabledBy::Version(version.into()),
        ["extension", extension] => EnabledBy::Extension(extension.into()),
        ["feature", structure, feature, ref requires @ ..] => EnabledBy::Feature {
            structure: structure.into(),
            feature: feature.into(),
            requires: owned(requires),
        },
        ["property", structure, member, value, ref requires @ ..] => EnabledBy::Property {
            structure: structure.into(),
            member: member.into(),
            value: value.into(),
            requires: owned(requires),
        },
        _ => return Err("expected `version`, `extension`, `feature` or `property`, and its fields".into()),
    })
}
