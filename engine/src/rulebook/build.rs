//! Builds a rulebook's tables from a catalog and rule files.

use std::rc::Rc;

use sha2::{Digest, Sha256};
use spirule_catalog::{Catalog, EditionSet, Force};
use spirule_spirv::{Grammar, identifier};

use super::bind::{Amendment, Binder, Bound, BoundWording, By, Source};
use super::checks::Checks;
use super::documents::{self, reviewed_editions};
use super::emit::Emitter;
use super::tables::{
    AliasRow, RuleRow, Span, Tables, ToleranceRow, UncheckedRow, UnitRow, WordingRow, append,
};
use crate::bucket::Bucket;
use crate::language::AtLine;
use crate::language::block::{Excuse, Header, parse_file};
use crate::language::check::Scope;
use crate::language::vocabulary::Vocabulary;
use crate::{Grade, Origin, RuleError, RuleFile, Status};

pub(super) struct Inputs<'a> {
    pub grammar: &'a Grammar,
    pub catalog: &'a Catalog,
    /// The part of `catalog` that this release has reviewed.
    pub reviewed: &'a Catalog,
    pub files: &'a [RuleFile],
    pub vocabulary: Vocabulary,
    /// How many terms the checks may have in all.
    pub budget: usize,
}

/// A block with an error is left out, so that one run finds all errors.
pub(super) fn build(inputs: Inputs) -> (Tables, Vec<RuleError>) {
    let Inputs { grammar, catalog, reviewed, files, mut vocabulary, budget } = inputs;
    let mut errors = Vec::new();
    let mut blocks = Vec::new();
    for file in files {
        match parse_file(&file.text) {
            Ok(parsed) => blocks.extend(parsed.into_iter().map(|block| (file.name.as_str(), block))),
            Err(fault) => errors.push(fault.in_file(&file.name)),
        }
    }
    // Rules of our own are declared before any block refers to them.
    blocks.sort_by_key(|(_, block)| {
        (block.body.about.is_none(), matches!(block.header, Header::Erratum { .. }))
    });
    let mut binder = Binder::new(catalog);
    for (file, block) in blocks {
        let line = block.line;
        let bound = vocabulary.add(&block).and_then(|()| binder.bind(file, block).at(line));
        errors.extend(bound.err().map(|fault| fault.in_file(file)));
    }
    binder.add_derived(&mut errors);

    let mut emitter = Emitter::default();
    documents::emit(&mut emitter, grammar, catalog, reviewed);
    let checks = Checks::new(Scope { grammar, vocabulary: &vocabulary }, budget);
    let (amendments, covered, unchecked) = (&binder.amendments, Vec::new(), Vec::new());
    let mut builder = Builder { emitter, checks, reviewed, amendments, errors, covered, unchecked };
    for (id, rule) in binder.rules.iter().filter(|(_, rule)| rule.wordings.iter().any(BoundWording::is_rule))
    {
        builder.add_rule(id, rule);
    }
    builder.finish(&binder, &vocabulary)
}

struct Builder<'a> {
    emitter: Emitter,
    checks: Checks<'a>,
    reviewed: &'a Catalog,
    amendments: &'a [Amendment],
    errors: Vec<RuleError>,
    /// Wordings that take their status from another rule.
    covered: Vec<(usize, String)>,
    /// Wordings that have no check of their own.
    unchecked: Vec<(usize, UncheckedRow)>,
}

/// Statements bound to one rule, over all the wordings that share them.
struct Unit {
    source: Rc<Source>,
    implied: String,
    reviewed: bool,
    editions: EditionSet,
}

impl Builder<'_> {
    fn add_rule(&mut self, id: &str, rule: &Bound) {
        let document = self.emitter.tables.document_named(rule.document).unwrap_or_default();
        let origin = Origin::ALL[self.emitter.tables.documents[document].origin as usize];
        let known = reviewed_editions(self.reviewed, rule.document);
        let is_reviewed = |wording: &BoundWording| {
            let mut same =
                rule.wordings.iter().filter(|other| other.wording.fingerprint == wording.wording.fingerprint);
            same.any(|other| other.wording.editions.0 & known.0 != 0)
        };
        let mut units: Vec<Unit> = Vec::new();
        for wording in &rule.wordings {
            let (implied, reviewed) =
                (implied_trigger(&wording.wording.section, rule.document, origin), is_reviewed(wording));
            for source in &wording.checks {
                let same = |unit: &&mut Unit| {
                    Rc::ptr_eq(&unit.source, source) && unit.implied == implied && unit.reviewed == reviewed
                };
                match units.iter_mut().find(same) {
                    Some(unit) => unit.editions.0 |= wording.wording.editions.0,
                    None => units.push(Unit {
                        source: source.clone(),
                        implied: implied.clone(),
                        reviewed,
                        editions: wording.wording.editions,
                    }),
                }
            }
        }
        let (first_unit, first_wording) =
            (self.emitter.tables.units.len(), self.emitter.tables.wordings.len());
        let earned: Vec<_> =
            units.iter().filter_map(|unit| Some((unit.editions, self.add_unit(id, unit)?))).collect();
        for amendment in self.amendments {
            if let By::Rule(_, editions) = &amendment.by
                && matches!(&amendment.by, By::Rule(by, _) if by == id)
            {
                let amends = self.emitter.text(&amendment.ids.join(", "));
                self.push_unit(&amendment.source, *editions, "", amends);
            }
        }
        for wording in rule.wordings.iter().filter(|wording| wording.is_rule()) {
            let statuses = earned.iter().filter(|(editions, _)| editions.0 & wording.wording.editions.0 != 0);
            let status = self.add_wording(wording, statuses.map(|(_, status)| *status).min());
            if status == Status::Unchecked {
                let bucket = self.checks.instruction(&match &wording.excuse {
                    Some(Excuse::UncheckedOn(opcode)) => opcode.clone(),
                    _ => implied_trigger(&wording.wording.section, rule.document, origin),
                });
                let row = UncheckedRow {
                    rule: self.emitter.tables.rules.len() as u32,
                    editions: wording.wording.editions.into(),
                    bucket: bucket.unwrap_or(Bucket::Module).key(),
                    awaits_review: (!is_reviewed(wording)).into(),
                };
                self.unchecked.push((self.emitter.tables.wordings.len() - 1, row));
            }
            if !is_reviewed(wording) && matches!(status, Status::Derived | Status::Unchecked) {
                let editions = self.emitter.tables.documents[document].editions.range();
                let editions = self.emitter.tables.editions.to_mut()[editions].iter_mut().enumerate();
                editions
                    .filter(|(at, _)| wording.wording.editions.contains(*at))
                    .for_each(|(_, row)| row.awaiting_review += 1);
            }
        }
        let (id, tables) = (self.emitter.text(id), &mut self.emitter.tables);
        let (wordings, units) =
            (Span::new(first_wording, tables.wordings.len()), Span::new(first_unit, tables.units.len()));
        append(&mut tables.rules, [RuleRow { id, document: document as u32, wordings, units }]);
    }

    fn add_unit(&mut self, id: &str, unit: &Unit) -> Option<Status> {
        // spirv-val cannot know a wording that is newer than this release.
        let loudest = if unit.reviewed { Grade::Require } else { Grade::Insist };
        let at = self.emitter.tables.units.len();
        match self.checks.add(&mut self.emitter, at, &unit.source, &unit.implied, loudest) {
            Ok(status) => {
                self.push_unit(&unit.source, unit.editions, &unit.implied, Span::default());
                Some(status)
            }
            Err(fault) => {
                self.errors.push(fault.in_file(if unit.source.derived { id } else { &unit.source.file }));
                None
            }
        }
    }

    fn push_unit(&mut self, source: &Source, editions: EditionSet, implied: &str, amends: Span) {
        let row = UnitRow {
            rule: self.emitter.tables.rules.len() as u32,
            editions: editions.into(),
            source: self.emitter.text(&source.text),
            implied_trigger: self.emitter.text(implied),
            amends,
        };
        append(&mut self.emitter.tables.units, [row]);
    }

    fn add_wording(&mut self, bound: &BoundWording, earned: Option<Status>) -> Status {
        let about = bound.checks.iter().find_map(|source| source.body.about.clone());
        let (status, remark) = match (earned.or(bound.amends.then_some(Status::Written)), &bound.excuse) {
            (Some(status), _) => (status, bound.erratum.clone().or(about).unwrap_or_default()),
            (None, Some(Excuse::Runtime(why))) => (Status::Runtime, why.clone()),
            (None, Some(Excuse::Informative(why))) => (Status::Informative, why.clone()),
            (None, Some(Excuse::Device(how))) => (Status::Device, how.clone()),
            (None, Some(Excuse::CoveredBy(other))) => {
                self.covered.push((self.emitter.tables.wordings.len(), other.clone()));
                (Status::Unchecked, format!("Reported as {other}."))
            }
            (None, None) if about.is_some() => (Status::Written, about.unwrap_or_default()),
            (None, None) if bound.wording.force == Force::Undefined => (
                Status::Runtime,
                "It leaves a result or a behavior undefined, and does not make the module invalid.".into(),
            ),
            (None, None | Some(Excuse::UncheckedOn(_))) => (Status::Unchecked, String::new()),
        };
        let row = WordingRow {
            editions: bound.wording.editions.into(),
            fingerprint: self.emitter.text(&bound.wording.fingerprint),
            section: self.emitter.text(&bound.wording.section),
            anchor: self.emitter.text(&bound.wording.anchor),
            status: status as u32,
            remark: self.emitter.text(&remark),
            erratum: bound.erratum.is_some().into(),
        };
        append(&mut self.emitter.tables.wordings, [row]);
        status
    }

    fn finish(mut self, binder: &Binder, vocabulary: &Vocabulary) -> (Tables, Vec<RuleError>) {
        for amendment in self.amendments {
            let amended = self.checks.amend(&mut self.emitter, amendment);
            self.errors.extend(amended.err().map(|fault| fault.in_file(&amendment.source.file)));
            if matches!(amendment.by, By::Compilers) {
                let [ids, source] =
                    [&amendment.ids.join(", "), &amendment.source.text].map(|it| self.emitter.text(it));
                append(&mut self.emitter.tables.tolerances, [ToleranceRow { ids, source }]);
            }
        }
        self.checks.finish(&mut self.emitter);
        let mut emitter = self.emitter;
        for (wording, other) in self.covered {
            let tables = &mut emitter.tables;
            let covering =
                tables.rule_named(&other).map(|rule| &tables.wordings[tables.rules[rule].wordings.range()]);
            let status = covering.into_iter().flatten().map(|wording| wording.status).min();
            tables.wordings.to_mut()[wording].status = status.unwrap_or(Status::Unchecked as u32);
        }
        add_unchecked(&mut emitter.tables, self.unchecked);
        let named =
            binder.rules.iter().flat_map(|(id, rule)| rule.aliases.iter().map(move |alias| (alias, id)));
        let mut aliases: Vec<_> =
            named.filter_map(|(alias, id)| Some((alias, emitter.tables.rule_named(id)?))).collect();
        aliases.sort();
        let aliases: Vec<_> = aliases
            .into_iter()
            .map(|(alias, rule)| AliasRow { name: emitter.text(alias), rule: rule as u32 })
            .collect();
        append(&mut emitter.tables.aliases, aliases);
        let vocabulary = emitter.text(&vocabulary.source);
        let digest: String =
            Sha256::digest(emitter.tables.pack())[..8].iter().map(|byte| format!("{byte:02x}")).collect();
        let digest = emitter.text(&digest);
        append(&mut emitter.tables.preamble, [digest, vocabulary]);
        self.errors.dedup();
        (emitter.tables, self.errors)
    }
}

/// Files the wordings under their documents, but for those that another rule turned out to cover.
fn add_unchecked(tables: &mut Tables, mut rows: Vec<(usize, UncheckedRow)>) {
    rows.retain(|(wording, _)| tables.wordings[*wording].status == Status::Unchecked as u32);
    let rules = tables.rules.clone();
    let document = |(_, row): &(usize, UncheckedRow)| rules[row.rule as usize].document as usize;
    rows.sort_by_key(document);
    for rows in rows.chunk_by(|a, b| document(a) == document(b)) {
        let span = append(&mut tables.unchecked, rows.iter().map(|(_, row)| *row));
        tables.documents.to_mut()[document(&rows[0])].unchecked = span;
    }
}

/// What a check is on when it does not say: the subject of its sentence's section.
fn implied_trigger(section: &str, document: &str, origin: Origin) -> String {
    match section.split_once(": ") {
        Some((table, enumerant)) => {
            format!("{}.{enumerant}", identifier(table).replace("MemoryOperands", "MemoryAccess"))
        }
        None if origin == Origin::InstructionSet => format!("{section} in {document}"),
        None => section.into(),
    }
}
