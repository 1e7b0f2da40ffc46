//! Binds the blocks of rule files to the sentences of a layer.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use spirule_catalog::{EditionSet, Force, Sentence, Wording};

use super::documents::{HOUSE, OWN_DOCUMENTS};
use super::rows::{MISPRINTED, MISSING, WordingRow};
use super::tables::Tables;
use crate::error::closest;
use crate::language::block::{Amender, Block, Excuse, Header, Members, parse_derived, split_clause, words};
use crate::language::glob;
use crate::{RuleError, limits};

/// After `reads`, it stands for each wording that binds a module.
const ANY: &str = "any";

/// A block, and where it was written.
pub(super) struct FiledBlock {
    /// For a derived one, the id of a sentence that it comes from.
    pub file: String,
    pub block: Block,
    pub is_derived: bool,
}

impl FiledBlock {
    pub fn new(file: &str, block: Block) -> Rc<Self> {
        Rc::new(Self { file: file.into(), block, is_derived: false })
    }

    pub fn is_amendment(&self) -> bool {
        matches!(self.block.header, Header::Amend { .. })
    }
}

/// A sentence, or a rule that no sentence backs.
#[derive(Default)]
pub(super) struct Bound {
    pub document: u32,
    pub aliases: Vec<String>,
    pub wordings: Vec<BoundWording>,
}

pub(super) struct BoundWording {
    pub wording: Wording,
    /// Its checks, and the amendments that rest on it.
    pub blocks: Vec<Rc<FiledBlock>>,
    /// The other `rule` blocks that name it, which may have English for it.
    pub remarks: Vec<Rc<FiledBlock>>,
    pub excuse: Option<Excuse>,
    /// How the text is wrong, and the evidence.
    pub erratum: Option<(u32, String)>,
    pub heritage: Option<Heritage>,
}

/// The wording of a layer below whose checks go on in a new edition.
#[derive(Clone, Copy)]
pub(super) enum Heritage {
    /// The edition keeps the wording, and so its checks and its status.
    Kept(WordingRow),
    /// The edition rewords it, so its checks only warn.
    Lapsed(WordingRow),
}

impl BoundWording {
    pub fn new(wording: Wording) -> Self {
        Self { wording, blocks: Vec::new(), remarks: Vec::new(), excuse: None, erratum: None, heritage: None }
    }

    /// A sentence that only describes becomes a rule when a block other than a plain status names its wording.
    pub fn is_rule(&self) -> bool {
        self.wording.force != Force::Descriptive
            || !self.blocks.is_empty()
            || self.heritage.is_some()
            || matches!(self.excuse, Some(Excuse::CoveredBy(_)))
    }

    pub fn is_read_by(&self, reads: &[String]) -> bool {
        reads.contains(&self.wording.fingerprint)
            || reads == [ANY] && self.wording.force != Force::Descriptive
    }

    /// Takes a `rule` block's checks and its status.
    pub fn take(&mut self, filed: &Rc<FiledBlock>) {
        let body = &filed.block.body;
        self.excuse = body.excuse.clone().or(self.excuse.take());
        if body.checks.is_empty() { &mut self.remarks } else { &mut self.blocks }.push(filed.clone());
    }

    /// A status replaces a derived check. Only a hazard's check stays beside one that tells of its run-time rest.
    fn keeps_derived(&self) -> bool {
        match self.excuse {
            Some(Excuse::Runtime(_) | Excuse::Device(_)) => self.wording.force == Force::Undefined,
            ref other => other.is_none(),
        }
    }
}

pub(super) struct Binder<'t> {
    tables: &'t Tables,
    pub rules: BTreeMap<String, Bound>,
    /// The blocks that later layers need, but for the amendments that rest on a sentence.
    pub standing: Vec<Rc<FiledBlock>>,
    /// How many the rulesets have so far.
    globs: usize,
}

impl<'t> Binder<'t> {
    pub fn new(tables: &'t Tables, sentences: Vec<(u32, Sentence)>) -> Self {
        let bound = |(document, Sentence { id, aliases, wordings })| {
            (id, Bound { document, aliases, wordings: wordings.into_iter().map(BoundWording::new).collect() })
        };
        Self { tables, rules: sentences.into_iter().map(bound).collect(), standing: Vec::new(), globs: 0 }
    }

    pub fn bind(&mut self, filed: &Rc<FiledBlock>) -> Result<(), String> {
        let Block { header, reads, body, .. } = &filed.block;
        let stands = match header {
            Header::Rule { ids, .. } if body.about.is_some() => match (&ids[..], &reads[..]) {
                ([id], []) => return self.declare(id, filed),
                _ => return Err("a rule with `about` has one id and reads no sentence".into()),
            },
            Header::Rule { ids, alike } => {
                match &body.excuse {
                    None if body.checks.is_empty() && body.says.is_empty() && body.help.is_empty() => {
                        return Err("this rule has neither a check nor a status".into());
                    }
                    Some(Excuse::CoveredBy(other)) => drop(self.matching([&other[..]])?),
                    _ => {}
                }
                let named = if *alike { self.siblings(&ids[0], reads)? } else { self.matching(plain(ids))? };
                self.each_read(&named, reads, |wording| wording.take(filed))?;
                let mut singled = body.says.iter().chain(&body.help).flat_map(|it| &it.ids);
                let is_stray = |pattern: &&String| !named.iter().any(|id| glob(pattern, id));
                if let Some(stray) = singled.find(is_stray).filter(|_| self.tables.rules.len() == 0) {
                    return Err(format!("{stray} is not among this block's rules"));
                }
                *alike || ids.iter().any(|id| id.contains('*'))
            }
            Header::Amend { ids, by: Amender::Rule(id) } => {
                self.matching(plain(ids))?;
                self.each_read(&self.matching([&id[..]])?, reads, |wording| {
                    wording.blocks.push(filed.clone())
                })?;
                false
            }
            Header::Amend { by: Amender::Itself, .. } => {
                return Err("expected `amend IDS by ID` or `amend IDS by option NAME`".into());
            }
            Header::Tolerate { .. } if body.about.is_none() || body.evidence.is_empty() => {
                return Err("a `tolerate` block needs `about` and at least one `emitted by`".into());
            }
            Header::Amend { ids, .. } | Header::Tolerate { ids } => {
                self.matching(plain(ids)).map(|_| true)?
            }
            Header::Grade { ids, .. } => {
                self.each_read(&self.matching(plain(ids))?, reads, |_| {}).map(|()| true)?
            }
            Header::Erratum { id, missing_since, evidence } => {
                return self.correct(id, missing_since.as_deref(), evidence, filed);
            }
            Header::Ruleset { .. } if body.about.is_none() || !body.checks.is_empty() => {
                return Err("a ruleset has `about` and nothing else".into());
            }
            Header::Ruleset { name, members } => return self.declare_ruleset(name, members, filed),
            Header::Define(_) | Header::Group { .. } => false,
        };
        self.standing.extend(stands.then(|| filed.clone()));
        Ok(())
    }

    fn declare(&mut self, id: &str, filed: &Rc<FiledBlock>) -> Result<(), String> {
        let (name, .., prefix) =
            OWN_DOCUMENTS.iter().find(|own| id.starts_with(own.3)).unwrap_or(&OWN_DOCUMENTS[2]);
        if self.tables.rules.len() > 0 && (*name != HOUSE || self.tables.rule_named(id).is_some()) {
            return Err(format!("the id {id:?} is reserved for spirule's own rules"));
        }
        if self.rules.contains_key(id) {
            return Err(format!("{id} is already a rule"));
        }
        let mut wording = BoundWording::new(Wording {
            editions: EditionSet(1),
            fingerprint: String::new(),
            section: id[prefix.len()..].into(),
            anchor: String::new(),
            force: Force::Normative,
            derived: None,
            text: None,
        });
        wording.take(filed);
        let document = self.tables.document_named(name).unwrap_or_default() as u32;
        self.rules.insert(id.into(), Bound { document, aliases: Vec::new(), wordings: vec![wording] });
        Ok(())
    }

    /// A house ruleset may also name the rules of the layers below.
    fn declare_ruleset(&mut self, name: &str, members: &Members, filed: &FiledBlock) -> Result<(), String> {
        let tables = self.tables;
        let titles = tables.blocks.iter().map(|row| tables.text(row.header));
        let mut titles = titles.chain(self.standing.iter().map(|filed| &*filed.block.title));
        if titles.any(|title| title.starts_with("ruleset") && words(title)[1] == name)
            || self.rules.contains_key(name)
            || tables.rule_named(name).is_some()
            || name.contains('*')
        {
            return Err(format!("{name} already names a rule or a ruleset, or has a `*`"));
        }
        let (ids, except) = (self.members(&members.ids)?, self.members(&members.except)?);
        // Later layers read the title again, and do not know the files.
        let scope = if members.only_hazards { "hazards of" } else { "" };
        let title = format!("ruleset {name} = {scope} {} except {}", ids.join(" "), except.join(" "));
        self.standing.push(FiledBlock::new(&filed.file, Block { title, ..filed.block.clone() }));
        Ok(())
    }

    /// A ruleset's ids and globs. In the lowest layer, a file's name stands for the rules that the file checks.
    fn members(&mut self, patterns: &[String]) -> Result<Vec<String>, String> {
        let (tables, mut members) = (self.tables, Vec::new());
        for pattern in patterns {
            let (is_file, is_glob) =
                (tables.rules.len() == 0 && pattern.ends_with(".rules"), pattern.contains('*'));
            self.globs += usize::from(is_glob);
            if self.globs > limits::GLOBS {
                return Err(format!("rulesets may have at most {} globs in all", limits::GLOBS));
            }
            let before = members.len();
            let mut ids = tables
                .rules
                .iter()
                .map(|rule| tables.text(rule.id))
                .chain(self.rules.keys().map(String::as_str));
            let is_id = self.rules.contains_key(pattern) || tables.rule_named(pattern).is_some();
            if is_id || is_glob && ids.any(|id| glob(pattern, id)) {
                members.push(pattern.clone());
            } else if is_file {
                let is_in_file = |rule: &Bound| {
                    rule.wordings.iter().flat_map(|it| &it.blocks).any(|it| glob(pattern, &it.file))
                };
                members
                    .extend(self.rules.iter().filter(|(_, rule)| is_in_file(rule)).map(|(id, _)| id.clone()));
            }
            if members.len() == before {
                return Err(format!("no rule has the id {pattern}"));
            }
        }
        Ok(members)
    }

    fn correct(
        &mut self,
        id: &str,
        missing_since: Option<&str>,
        evidence: &str,
        filed: &Rc<FiledBlock>,
    ) -> Result<(), String> {
        let corrected = |wording: &mut BoundWording, how| {
            (wording.blocks, wording.erratum) = (vec![filed.clone()], Some((how, evidence.into())));
        };
        let Some(since) = missing_since else {
            return self.each_read(&self.matching([id])?, &filed.block.reads, |it| corrected(it, MISPRINTED));
        };
        let (tables, rule) = (self.tables, self.rules.get_mut(id).ok_or(format!("unknown rule {id}"))?);
        let editions = tables.documents[rule.document as usize].editions.range();
        let first = editions.clone().position(|at| tables.text(tables.editions[at].name) == since);
        let later = (first.ok_or(format!("unknown edition {since}"))?..editions.len())
            .fold(0, |bits, at| bits | 1 << at);
        let missing = rule.wordings.iter().fold(later, |bits, it| bits & !it.wording.editions.0);
        let newest = rule
            .wordings
            .last()
            .filter(|_| missing != 0)
            .ok_or(format!("{id} is missing from no edition"))?;
        let mut wording =
            BoundWording::new(Wording { editions: EditionSet(missing), ..newest.wording.clone() });
        corrected(&mut wording, MISSING);
        rule.wordings.push(wording);
        Ok(())
    }

    fn matching<'p>(&self, patterns: impl IntoIterator<Item = &'p str>) -> Result<Vec<String>, String> {
        let mut ids = Vec::new();
        for pattern in patterns {
            let prefix = pattern.split('*').next().unwrap_or_default();
            let near = self.rules.range(prefix.to_owned()..).map(|(id, _)| id);
            let before = ids.len();
            ids.extend(near.take_while(|id| id.starts_with(prefix)).filter(|id| glob(pattern, id)).cloned());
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
        let is_alike =
            |rule: &Bound| rule.document == document && rule.wordings.iter().any(|it| it.is_read_by(reads));
        let siblings = self.rules.iter().filter(|(other, rule)| *other == id || is_alike(rule));
        Ok(siblings.map(|(id, _)| id.clone()).collect())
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
                let is_own = wording.wording.fingerprint.is_empty();
                if !is_own && reads.is_empty() {
                    return Err(format!("say which wording of {id} this is for: `reads FINGERPRINT`"));
                }
                if is_own || wording.is_read_by(reads) {
                    unread.retain(|read| **read != wording.wording.fingerprint && *read != ANY);
                    visit(wording);
                }
            }
        }
        unread
            .first()
            .map_or(Ok(()), |read| Err(format!("no wording of {} has the fingerprint {read}", ids[0])))
    }

    /// Gives each wording what the ingest derived from it, unless a block stands in its place.
    pub fn add_derived(&mut self, errors: &mut Vec<RuleError>) {
        let mut parsed: HashMap<String, Vec<Rc<FiledBlock>>> = HashMap::new();
        for (id, rule) in &mut self.rules {
            for wording in
                rule.wordings.iter_mut().filter(|it| !matches!(it.heritage, Some(Heritage::Kept(_))))
            {
                let Some(text) = wording.wording.derived.as_ref().filter(|_| wording.keeps_derived()) else {
                    continue;
                };
                let derived = parsed.entry(text.clone()).or_insert_with(|| {
                    let blocks =
                        parse_derived(text).inspect_err(|fault| errors.push(fault.clone().in_file(id)));
                    let filed = |block| Rc::new(FiledBlock { file: id.clone(), block, is_derived: true });
                    blocks.into_iter().flatten().map(filed).collect()
                });
                let is_replaced = |it: &Rc<FiledBlock>| {
                    wording.blocks.iter().any(|own| own.is_amendment() == it.is_amendment())
                };
                if !derived.iter().any(is_replaced) {
                    wording.blocks.extend(derived.iter().cloned());
                }
            }
        }
    }
}

/// The ids without the clauses that they name.
fn plain(ids: &[String]) -> impl Iterator<Item = &str> {
    ids.iter().map(|id| split_clause(id).0)
}
