//! Reads the grammar's text form into tables.

use std::collections::HashMap;

use super::tables::{
    EntryRow, GeneratorRow, KindRow, NONE, NameRow, OperandRow, Scope, SetRow, Span, Tables,
};
use super::{Category, Quantifier, Section, Traits};
use crate::Version;

/// A line of a grammar's text that cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("line {line} of the grammar: {message}")]
#[non_exhaustive]
pub struct GrammarError {
    pub line: usize,
    pub message: String,
}

/// An instruction or enumerant whose fields may name kinds and capabilities of later lines.
struct Entry<'t> {
    line: usize,
    set: u32,
    owner: u32,
    number: u32,
    name: &'t str,
    fields: &'t [&'t str],
}

#[derive(Default)]
struct Builder<'t> {
    tables: Tables,
    pooled: HashMap<&'t str, Span>,
    /// By set and name: the kind's row, and the kinds of a pair's halves.
    kinds: HashMap<(u32, &'t str), (u32, &'t [&'t str])>,
    capabilities: HashMap<&'t str, u32>,
    instructions: Vec<Entry<'t>>,
    enumerants: Vec<Entry<'t>>,
}

pub(super) fn parse(text: &str) -> Result<Tables, GrammarError> {
    let lines: Vec<Vec<&str>> = text.lines().map(|line| line.split_whitespace().collect()).collect();
    let mut builder = Builder::default();
    builder.add_set("core", false);
    for (line, words) in (1..).zip(&lines) {
        builder.read_line(line, words).map_err(|message| GrammarError { line, message })?;
    }
    builder.finish()
}

fn number(text: &str) -> Result<u32, String> {
    let parsed = text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u32::from_str_radix(hex, 16));
    parsed.map_err(|_| format!("`{text}` is not a number"))
}

fn version(text: &str) -> Result<u32, String> {
    match Version::parse(text) {
        Some(version) => Ok(version.to_word()),
        None if text == "none" => Ok(NONE),
        None => Err(format!("`{text}` is not a version")),
    }
}

fn narrow(row: usize) -> Result<u16, String> {
    u16::try_from(row).map_err(|_| "the grammar has more than 65,535 operands or kinds".to_owned())
}

impl<'t> Builder<'t> {
    fn append(&mut self, text: &str) -> Span {
        let pool = self.tables.pool.to_mut();
        pool.push_str(text);
        Span::new(pool.len() - text.len(), pool.len())
    }

    fn intern(&mut self, text: &'t str) -> Span {
        let span = self.pooled.get(text).copied().unwrap_or_else(|| self.append(text));
        self.pooled.insert(text, span);
        span
    }

    fn add_name(&mut self, scope: u32, name: &'t str, row: usize) -> Span {
        let name = self.intern(name);
        self.tables.names.to_mut().push(NameRow { scope, name, row: row as u32 });
        name
    }

    fn add_set(&mut self, name: &'t str, versioned: bool) {
        let name = self.intern(name);
        self.tables.sets.to_mut().push(SetRow { name, versioned: versioned.into(), ..SetRow::default() });
    }

    fn kind(&self, set: u32, name: &'t str) -> Result<(u32, &'t [&'t str]), String> {
        let found = self.kinds.get(&(set, name)).or_else(|| self.kinds.get(&(0, name)));
        found.copied().ok_or_else(|| format!("there is no kind `{name}`"))
    }

    fn read_line(&mut self, line: usize, words: &'t [&'t str]) -> Result<(), String> {
        let set = self.tables.sets.len() as u32 - 1;
        match *words {
            [] => {}
            [first, ..] if first.starts_with('#') => {}
            ["grammar", edition, "revision", revision] => {
                self.tables.edition = vec![version(edition)?, number(revision)?].into();
            }
            ["generator", tool, ref name @ ..] => {
                let row = GeneratorRow { number: number(tool)?, name: self.append(&name.join(" ")) };
                self.tables.generators.to_mut().push(row);
            }
            ["set", name] => self.add_set(name, false),
            ["set", name, "versioned"] => self.add_set(name, true),
            ["kind", name, category, ref halves @ ..] => {
                let found = Category::ALL.iter().find(|(_, word)| *word == category);
                let (category, _) = *found.ok_or_else(|| format!("there is no category `{category}`"))?;
                if halves.len() != if category == Category::Pair { 2 } else { 0 } {
                    return Err("a pair, and only a pair, names two kinds".to_owned());
                }
                let row = self.tables.kinds.len();
                self.kinds.insert((set, name), (narrow(row)?.into(), halves));
                let name = self.add_name(Scope::KindsOfSet.of(set), name, row);
                let kind = KindRow { name, category: category as u32, set, ..KindRow::default() };
                self.tables.kinds.to_mut().push(kind);
            }
            ["enumerant", kind, name, value, ref fields @ ..] => {
                let (owner, number) = (self.kind(set, kind)?.0, number(value)?);
                if kind == "Capability" {
                    let aliases = fields.iter().filter_map(|field| field.strip_prefix("aliases="));
                    let names = aliases.flat_map(|list| list.split(',')).chain([name]);
                    self.capabilities.extend(names.map(|name| (name, number)));
                }
                self.enumerants.push(Entry { line, set, owner, number, name, fields });
            }
            ["op", name, opcode, ref fields @ ..] => {
                let number = number(opcode)?;
                if set == 0 && number > u16::MAX.into() {
                    return Err(format!("opcode {number} does not fit 16 bits"));
                }
                self.instructions.push(Entry { line, set, owner: set, number, name, fields });
            }
            [first, ..] => return Err(format!("`{first}` does not start a line of this form")),
        }
        Ok(())
    }

    fn operand(&mut self, set: u32, name: &'t str, kind: &'t str) -> Result<OperandRow, String> {
        let (kind, quantifier) = match (kind.strip_suffix('?'), kind.strip_suffix('*')) {
            (Some(kind), _) => (kind, Quantifier::Optional),
            (_, Some(kind)) => (kind, Quantifier::Many),
            _ => (kind, Quantifier::One),
        };
        let kind = self.kind(set, kind)?.0;
        Ok(OperandRow {
            category: self.tables.kinds[kind as usize].category as u8,
            quantifier: quantifier as u8,
            kind: kind as u16,
            name: self.intern(name),
            ..OperandRow::default()
        })
    }

    /// Adds the rows of an entry's operands, after the halves of any pairs among them.
    fn operands(&mut self, entry: &Entry<'t>, enumerant: u32) -> Result<Span, String> {
        let mut rows = Vec::new();
        for (name, kind) in entry.fields.iter().filter_map(|field| field.split_once(':')) {
            let (position, halves) = (narrow(rows.len())?, narrow(self.tables.operands.len())?);
            let place = |row| OperandRow { position, halves, enumerant, ..row };
            rows.push(place(self.operand(entry.set, name, kind)?));
            for half in self.kind(entry.set, kind.trim_end_matches(['?', '*']))?.1 {
                let half = place(self.operand(entry.set, name, half)?);
                if half.category == Category::Pair as u8 {
                    return Err("half of a pair is itself a pair".to_owned());
                }
                self.tables.operands.to_mut().push(half);
            }
        }
        let start = self.tables.operands.len();
        self.tables.operands.to_mut().extend(rows);
        Ok(Span::new(start, narrow(self.tables.operands.len())?.into()))
    }

    fn texts(&mut self, list: &'t str) -> Span {
        let start = self.tables.texts.len();
        for text in list.split(',') {
            let text = self.intern(text);
            self.tables.texts.to_mut().push(text);
        }
        Span::new(start, self.tables.texts.len())
    }

    fn capabilities(&mut self, list: &str) -> Result<Span, String> {
        let start = self.tables.capabilities.len();
        for name in list.split(',') {
            let value =
                self.capabilities.get(name).ok_or_else(|| format!("there is no capability `{name}`"))?;
            self.tables.capabilities.to_mut().push(*value);
        }
        Ok(Span::new(start, self.tables.capabilities.len()))
    }

    fn entry(&mut self, entry: &Entry<'t>, scope: Scope, at: usize) -> Result<EntryRow, String> {
        let enumerant = if matches!(scope, Scope::EnumerantsOfKind) { at as u32 } else { NONE };
        let scope = scope.of(entry.owner);
        let mut row = EntryRow {
            number: entry.number,
            operands: self.operands(entry, enumerant)?,
            name: self.add_name(scope, entry.name, at),
            version: Version::new(1, 0).to_word(),
            last_version: NONE,
            section: NONE,
            owner: entry.owner,
            ..EntryRow::default()
        };
        for field in entry.fields.iter().filter(|field| !field.contains(':')) {
            match field.split_once('=') {
                Some(("class", class)) => row.class = self.intern(class),
                Some(("capabilities", list)) => row.capabilities = self.capabilities(list)?,
                Some(("extensions", list)) => row.extensions = self.texts(list),
                Some(("version", text)) => row.version = version(text)?,
                Some(("last", text)) => row.last_version = version(text)?,
                Some(("section", word)) => {
                    row.section = Section::named(word).ok_or(format!("there is no section `{word}`"))? as u32;
                }
                Some(("traits", list)) => {
                    for word in list.split(',') {
                        row.traits |= Traits::named(word).ok_or(format!("there is no trait `{word}`"))?.0;
                    }
                }
                Some(("aliases", list)) => {
                    row.aliases = self.texts(list);
                    for alias in list.split(',') {
                        self.add_name(scope, alias, at);
                    }
                }
                _ => return Err(format!("`{field}` is neither an operand nor a field")),
            }
        }
        Ok(row)
    }

    fn entries(&mut self, mut entries: Vec<Entry<'t>>, scope: Scope) -> Result<Vec<EntryRow>, GrammarError> {
        entries.sort_by_key(|entry| (entry.owner, entry.number));
        let rows = entries.iter().enumerate().map(|(at, entry)| {
            self.entry(entry, scope, at).map_err(|message| GrammarError { line: entry.line, message })
        });
        rows.collect()
    }

    fn finish(mut self) -> Result<Tables, GrammarError> {
        let whole = |message: &str| GrammarError { line: 1, message: message.to_owned() };
        if self.tables.edition.is_empty() {
            return Err(whole("the `grammar` line is missing"));
        }
        // The reader takes these two rows for operands that the grammar does not list.
        for (name, kind) in [("Operands", "IdRef*"), ("Literal", "LiteralContextDependentNumber")] {
            let row = self.operand(0, name, kind).map_err(|message| whole(&message))?;
            self.tables.operands.to_mut().push(OperandRow { enumerant: NONE, ..row });
        }
        let (instructions, enumerants) =
            (std::mem::take(&mut self.instructions), std::mem::take(&mut self.enumerants));
        let instructions = self.entries(instructions, Scope::InstructionsOfSet)?;
        let enumerants = self.entries(enumerants, Scope::EnumerantsOfKind)?;

        let mut tables = self.tables;
        let owned_by = |rows: &[EntryRow], owner: u32| {
            Span::new(
                rows.partition_point(|row| row.owner < owner),
                rows.partition_point(|row| row.owner <= owner),
            )
        };
        for (id, set) in (0..).zip(tables.sets.to_mut()) {
            set.instructions = owned_by(&instructions, id);
        }
        for (id, kind) in (0..).zip(tables.kinds.to_mut()) {
            kind.enumerants = owned_by(&enumerants, id);
        }
        for (at, row) in (0..).zip(&instructions[tables.sets[0].instructions.range()]) {
            tables.by_opcode.to_mut().resize(row.number as usize + 1, NONE);
            tables.by_opcode.to_mut()[row.number as usize] = at;
        }
        let mut names = std::mem::take(&mut tables.names).into_owned();
        names.sort_by(|a, b| tables.name_key(a).cmp(&tables.name_key(b)));
        Ok(Tables {
            names: names.into(),
            instructions: instructions.into(),
            enumerants: enumerants.into(),
            ..tables
        })
    }
}
