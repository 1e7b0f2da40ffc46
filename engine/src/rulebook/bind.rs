//! Binds the blocks of rule files to the catalog's sentences.

use std::collections::BTreeMap;
use std::rc::Rc;

use spirule_catalog::{Catalog, Document, DocumentKind, EditionSet, Force, Wording};

use crate::error::closest;
use crate::language::block::{Amender, Block, Body, Excuse, Header, parse_body};
use crate::language::{Fault, glob};
use crate::{Grade, Origin, RuleError};

/// The documents that no ingest provides: name, edition, origin, and how their ids start.
pub(super) const OWN_DOCUMENTS: [(&str, &str, Origin, &str); 3] = [
    ("spirv-val", "2026.4", Origin::SpirvVal, "spirv-val-"),
    ("spirule", "1", Origin::Project, "spirule-"),
    ("project", "1", Origin::Project, ""),
];

/// Statements, and where they were written.
pub(super) struct Source {
    pub file: String,
    pub line: usize,
    pub text: String,
    pub body: Body,
    pub derived: bool,
}

/// A sentence, or a rule that no sentence backs.
pub(super) struct Bound<'c> {
    pub document: &'c str,
    pub aliases: &'c [String],
    pub wordings: Vec<BoundWording>,
}

pub(super) struct BoundWording {
    pub wording: Wording,
    pub checks: Vec<Rc<Source>>,
    /// Whether an `amend` block rests on it.
    pub amends: bool,
    pub excuse: Option<Excuse>,
    /// Whether a status names this very wording.
    is_named: bool,
    /// An erratum's evidence.
    pub erratum: Option<String>,
}

/// An `amend`, a `grade` or a `tolerate` block.
pub(super) struct Amendment {
    pub ids: Vec<String>,
    pub source: Rc<Source>,
    pub by: By,
}

pub(super) enum By {
    Rule(String, EditionSet),
    Option(String),
    Grade(Grade),
    /// The compilers of the block's evidence.
    Compilers,
}

pub(super) struct Binder<'c> {
    catalog: &'c Catalog,
    pub rules: BTreeMap<String, Bound<'c>>,
    pub amendments: Vec<Amendment>,
}

impl BoundWording {
    fn new(wording: Wording) -> Self {
        Self { wording, checks: Vec::new(), amends: false, excuse: None, is_named: false, erratum: None }
    }

    /// A sentence that only describes becomes a rule when a check or a `covered by` names its wording.
    pub fn is_rule(&self) -> bool {
        let is_covered = self.is_named && matches!(self.excuse, Some(Excuse::CoveredBy(_)));
        self.wording.force != Force::Descriptive || self.amends || !self.checks.is_empty() || is_covered
    }

    fn read_by(&self, reads: &[String]) -> bool {
        reads.contains(&self.wording.fingerprint)
    }
}

impl<'c> Binder<'c> {
    pub fn new(catalog: &'c Catalog) -> Self {
        let bound = |document: &'c Document| {
            document.sentences.iter().map(move |sentence| {
                let wordings = sentence.wordings.iter().cloned().map(BoundWording::new).collect();
                (
                    sentence.id.clone(),
                    Bound { document: &document.name, aliases: &sentence.aliases, wordings },
                )
            })
        };
        Self { catalog, rules: catalog.documents.iter().flat_map(bound).collect(), amendments: Vec::new() }
    }

    pub fn bind(&mut self, file: &str, block: Block) -> Result<(), String> {
        let Block { line, header, source: text, body } = block;
        let source = Rc::new(Source { file: file.into(), line, text, body, derived: false });
        match header {
            Header::Tolerate { .. } if source.body.about.is_none() || source.body.evidence.is_empty() => {
                Err("a `tolerate` block needs `about` and at least one `emitted by`".into())
            }
            Header::Tolerate { ids } => self.amend(ids, source, By::Compilers),
            Header::Rule { ids, reads, .. } if source.body.about.is_some() => match (&ids[..], &reads[..]) {
                ([id], []) => self.declare(id, source),
                _ => Err("a rule with `about` has one id and reads no sentence".into()),
            },
            Header::Rule { ids, reads, .. } if source.body.checks.is_empty() => {
                self.excuse(&ids, &reads, &source)
            }
            Header::Rule { ids, alike, reads } => {
                let ids = if alike { self.siblings(&ids[0], &reads)? } else { self.matching(&ids)? };
                self.each_read(&ids, &reads, |wording| wording.checks.push(source.clone()))
            }
            Header::Amend { ids, by: Amender::Rule { id, reads } } => {
                let mut editions = EditionSet::default();
                self.each_read(&self.matching(std::slice::from_ref(&id))?, &reads, |wording| {
                    wording.amends = true;
                    editions.0 |= wording.wording.editions.0;
                })?;
                self.amend(ids, source, By::Rule(id, editions))
            }
            Header::Amend { ids, by: Amender::Option(option) } => self.amend(ids, source, By::Option(option)),
            Header::Grade { ids, grade } => self.amend(ids, source, By::Grade(grade)),
            Header::Erratum { id, first, last, evidence } => {
                self.correct(&id, [&first, &last], evidence, source)
            }
            Header::Define(_) | Header::Group { .. } => Ok(()),
        }
    }

    fn declare(&mut self, id: &str, source: Rc<Source>) -> Result<(), String> {
        if self.rules.contains_key(id) {
            return Err(format!("{id} is already a rule"));
        }
        let (document, .., prefix) =
            OWN_DOCUMENTS.iter().find(|own| id.starts_with(own.3)).unwrap_or(&OWN_DOCUMENTS[2]);
        let wording = Wording {
            editions: EditionSet(1),
            fingerprint: String::new(),
            section: id[prefix.len()..].into(),
            anchor: String::new(),
            force: Force::Normative,
            derived: None,
            text: None,
        };
        let (checks, excuse) = match &source.body.excuse {
            Some(excuse) if source.body.checks.is_empty() => (Vec::new(), Some(excuse.clone())),
            _ => (vec![source], None),
        };
        let wordings = vec![BoundWording { checks, excuse, ..BoundWording::new(wording) }];
        self.rules.insert(id.into(), Bound { document, aliases: &[], wordings });
        Ok(())
    }

    fn excuse(&mut self, ids: &[String], reads: &[String], source: &Source) -> Result<(), String> {
        let excuse = source.body.excuse.as_ref().ok_or("this rule has neither a check nor a status")?;
        if let Excuse::CoveredBy(other) = excuse {
            self.matching(std::slice::from_ref(other))?;
        }
        for id in self.matching(ids)? {
            let wordings = self.rules.get_mut(&id).into_iter().flat_map(|rule| &mut rule.wordings);
            for wording in wordings.filter(|wording| reads.is_empty() || wording.read_by(reads)) {
                if !reads.is_empty() {
                    wording.wording.derived = None;
                    wording.is_named = true;
                }
                // A status for one id wins over one for a pattern.
                if wording.excuse.is_none() || ids.contains(&id) {
                    wording.excuse = Some(excuse.clone());
                }
            }
        }
        Ok(())
    }

    fn amend(&mut self, ids: Vec<String>, source: Rc<Source>, by: By) -> Result<(), String> {
        if let Some(id) = ids.iter().find(|id| names_native(id) && !matches!(by, By::Compilers)) {
            return Err(format!("expected a clause's number in {id}"));
        }
        self.matching(&ids.iter().map(|id| split_clause(id).0.into()).collect::<Vec<_>>())?;
        self.amendments.push(Amendment { ids, source, by });
        Ok(())
    }

    fn correct(
        &mut self,
        id: &str,
        range: [&str; 2],
        evidence: String,
        source: Rc<Source>,
    ) -> Result<(), String> {
        let rule = self.rules.get_mut(id).ok_or(format!("unknown rule {id}"))?;
        let document = self.catalog.document(rule.document).ok_or("only a sentence can have an erratum")?;
        let [first, last] = range.map(|name| document.edition(name).ok_or(format!("unknown edition {name}")));
        let editions = EditionSet((first?..=last?).fold(0, |bits, edition| bits | 1 << edition));
        let newest =
            rule.wordings.last().map(|newest| newest.wording.clone()).ok_or("the sentence has no wording")?;
        rule.wordings.iter_mut().for_each(|wording| wording.wording.editions.0 &= !editions.0);
        rule.wordings.retain(|wording| wording.wording.editions.0 != 0);
        let wording = BoundWording::new(Wording { editions, derived: None, ..newest });
        rule.wordings.push(BoundWording { checks: vec![source], erratum: Some(evidence), ..wording });
        Ok(())
    }

    fn matching(&self, patterns: &[String]) -> Result<Vec<String>, String> {
        let mut ids = Vec::new();
        for pattern in patterns {
            let prefix = pattern.split('*').next().unwrap_or_default();
            let near = self
                .rules
                .range(prefix.to_owned()..)
                .map(|(id, _)| id)
                .take_while(|id| id.starts_with(prefix));
            let before = ids.len();
            ids.extend(near.filter(|id| glob(pattern, id)).cloned());
            if ids.len() == before {
                let closest = closest(pattern, self.rules.keys().map(String::as_str));
                let hint = closest.first().map_or("a rule of your own needs `about \"…\"`".into(), |id| {
                    format!("did you mean {id}?")
                });
                return Err(format!("no sentence has the id {pattern}; {hint}"));
            }
        }
        Ok(ids)
    }

    /// The sentences of `id`'s document that are worded as it is.
    fn siblings(&self, id: &str, reads: &[String]) -> Result<Vec<String>, String> {
        let document = self.rules.get(id).ok_or(format!("no sentence has the id {id}"))?.document;
        let alike = |rule: &Bound| {
            rule.document == document && rule.wordings.iter().any(|wording| wording.read_by(reads))
        };
        Ok(self
            .rules
            .iter()
            .filter(|(other, rule)| *other == id || alike(rule))
            .map(|(id, _)| id.clone())
            .collect())
    }

    /// Visits the wordings that a block names. Every fingerprint must be among them.
    fn each_read(
        &mut self,
        ids: &[String],
        reads: &[String],
        mut visit: impl FnMut(&mut BoundWording),
    ) -> Result<(), String> {
        let mut unread: Vec<&String> = reads.iter().collect();
        for id in ids {
            for wording in self.rules.get_mut(id).into_iter().flat_map(|rule| &mut rule.wordings) {
                let own = wording.wording.fingerprint.is_empty();
                if !own && reads.is_empty() {
                    return Err(format!("say which wording of {id} this enforces: `reads FINGERPRINT`"));
                }
                if own || wording.erratum.is_none() && wording.read_by(reads) {
                    unread.retain(|read| **read != wording.wording.fingerprint);
                    visit(wording);
                }
            }
        }
        unread
            .first()
            .map_or(Ok(()), |read| Err(format!("no wording of {} has the fingerprint {read}", ids[0])))
    }

    /// Gives each wording that no block enforces the check that ingest derived for it.
    pub fn add_derived(&mut self, errors: &mut Vec<RuleError>) {
        let mut parsed: BTreeMap<String, Rc<Source>> = BTreeMap::new();
        for (id, rule) in &mut self.rules {
            for wording in rule.wordings.iter_mut().filter(|wording| wording.checks.is_empty()) {
                let Some(text) = &wording.wording.derived else { continue };
                let source = parsed.get(text).cloned().map_or_else(|| derived(id, text), Ok);
                match source {
                    Ok(source) => wording.checks.push(parsed.entry(text.clone()).or_insert(source).clone()),
                    Err(fault) => errors.push(fault.in_file(id)),
                }
            }
        }
    }
}

fn derived(id: &str, text: &str) -> Result<Rc<Source>, Fault> {
    Ok(Rc::new(Source {
        file: id.into(),
        line: 1,
        text: text.into(),
        body: parse_body(text, 1)?,
        derived: true,
    }))
}

/// `ID:2` as the id and the clause; the clause is 0 where none is numbered.
pub(super) fn split_clause(id: &str) -> (&str, u32) {
    id.split_once(':').map_or((id, 0), |(id, clause)| (id, clause.parse().unwrap_or(0)))
}

/// Whether it is `ID:NAME`, which means a native clause.
pub(super) fn names_native(id: &str) -> bool {
    id.contains(':') && split_clause(id).1 == 0
}

pub(super) fn origin(kind: DocumentKind) -> Origin {
    match kind {
        DocumentKind::Core => Origin::Core,
        DocumentKind::InstructionSet => Origin::InstructionSet,
        DocumentKind::Extension => Origin::Extension,
        DocumentKind::Vulkan => Origin::Vulkan,
        DocumentKind::OpenCl => Origin::OpenCl,
    }
}
