//! Answers "which rule is this?" and "what changed?".
//!
//! Each answer is plain data: it serializes as the JSON of the command line and the service, and displays as
//! their text. With a database, answers hold the exact sentences; without one, only our own.
//!
//! This crate is internal, and any release may change it. The stable API is that of `spirule-rules`.

mod changes;
mod coverage;
mod example;
mod explain;
mod export;
mod impact;
mod names;
mod rule;
mod rulesets;
mod search;
mod specs;
mod tablegen;
mod text;
mod words;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

pub use changes::{Change, Changes, Effect, Interest, Kind, Mark, News, Piece, Side, Subject};
pub use coverage::{Coverage, DocumentCoverage, SectionCoverage, Tally};
pub use example::Example;
pub use explain::{Explanation, Explanations};
pub use export::{Export, export};
pub use impact::{Impact, ModuleImpact};
pub use rule::{CheckText, Neighbor, Revision, RuleDetails, RuleSummary};
pub use rulesets::{Ruleset, Rulesets};
pub use search::{Query, Results};
pub use specs::{Spec, SpecEdition, Specs};
use spirule_catalog::{Catalog, EditionSet};
use spirule_engine::{Document, Grade, Rule};
use spirule_frontend::{Error, Library};
use spirule_rules::SelectionError;
use spirule_rules::built_in::{self, Rulebook};
pub use tablegen::tablegen;

/// Said once by whatever answers without a database.
pub const NO_TEXT: &str =
    "these are spirule's own words; `spirule ingest` adds the specifications' sentences";

/// The catalog, ready for questions from any number of threads.
pub struct Lookup {
    library: Arc<Library>,
    rulebook: Rulebook,
    embedded_catalog: OnceLock<Catalog>,
    /// By rule id.
    clauses: OnceLock<HashMap<String, Vec<Clauses>>>,
    index: OnceLock<explain::Index>,
    grammar_names: OnceLock<BTreeMap<String, String>>,
    /// By document and edition, how that differs from the edition before.
    changes: HashMap<String, Vec<OnceLock<Changes>>>,
}

/// What one check of a rule compiled to.
struct Clauses {
    editions: EditionSet,
    /// The instructions and enumerants that it runs on.
    sites: BTreeSet<String>,
    grades: BTreeSet<Grade>,
}

/// One edition of a document.
#[derive(Clone, Copy)]
struct Issue<'l> {
    document: Document<'l>,
    position: usize,
}

impl<'l> Issue<'l> {
    fn default_of(document: Document<'l>) -> Self {
        Self { document, position: document.default_edition() }
    }

    fn name(self) -> &'l str {
        self.document.edition(self.position).name()
    }

    fn named(document: Document<'l>, name: &str) -> Result<Self, SelectionError> {
        let names = || document.editions().map(|edition| edition.name());
        let position = names().position(|known| known == name);
        Ok(Self {
            document,
            position: position.ok_or_else(|| SelectionError::unknown("edition", name, names()))?,
        })
    }
}

impl Lookup {
    /// Reads the library's database, if it has one.
    pub fn new(library: Arc<Library>) -> Result<Self, Error> {
        library.catalog()?;
        let rulebook = library.rulebook()?;
        let (embedded_catalog, clauses, index, grammar_names) = Default::default();
        let unknown =
            |document: Document| (document.name().into(), vec![OnceLock::new(); document.editions().len()]);
        let changes = rulebook.documents().map(unknown).collect();
        Ok(Self { library, rulebook, embedded_catalog, clauses, index, grammar_names, changes })
    }

    pub fn rulebook(&self) -> &Rulebook {
        &self.rulebook
    }

    /// Whether answers hold the exact sentences.
    pub fn has_text(&self) -> bool {
        self.ingested().is_some()
    }

    fn ingested(&self) -> Option<&Catalog> {
        self.library.catalog().ok().flatten()
    }

    /// The document's record in a catalog that has this edition, and the edition's position there.
    fn record(&self, issue: Issue) -> Option<(&spirule_catalog::Document, usize)> {
        let embedded = std::iter::once_with(|| self.embedded_catalog.get_or_init(built_in::catalog));
        self.ingested().into_iter().chain(embedded).find_map(|catalog| {
            let record = catalog.document(issue.document.name())?;
            Some((record, record.edition(issue.name())?))
        })
    }

    fn document(&self, name: &str) -> Result<Document<'_>, SelectionError> {
        let unknown =
            || SelectionError::unknown("document", name, self.rulebook.documents().map(Document::name));
        self.rulebook.document(name).ok_or_else(unknown)
    }

    /// Reads `DOCUMENT@EDITION`, or a bare edition of `document`.
    fn issue(&self, name: &str, document: &str) -> Result<Issue<'_>, SelectionError> {
        let (document, edition) = name.split_once('@').unwrap_or((document, name));
        Issue::named(self.document(document)?, edition)
    }

    fn sentence(&self, rule: Rule, edition: usize) -> Option<&str> {
        self.library.sentence(rule.id(), rule.document().edition(edition).name())
    }

    fn clauses(&self, rule: Rule, edition: usize) -> impl Iterator<Item = &Clauses> {
        let all = self.clauses.get_or_init(|| {
            let mut all = HashMap::<&str, HashMap<EditionSet, (BTreeSet<&str>, BTreeSet<Grade>)>>::new();
            for clause in self.rulebook.clauses() {
                let check = clause.check;
                let (sites, grades) =
                    all.entry(check.rule().id()).or_default().entry(check.editions()).or_default();
                sites.extend(clause.site());
                grades.insert(clause.grade);
            }
            let owned = |(editions, (sites, grades)): (_, (BTreeSet<&str>, _))| Clauses {
                editions,
                sites: sites.into_iter().map(String::from).collect(),
                grades,
            };
            all.into_iter().map(|(id, checks)| (id.into(), checks.into_iter().map(owned).collect())).collect()
        });
        all.get(rule.id()).into_iter().flatten().filter(move |clauses| clauses.editions.contains(edition))
    }

    /// The instructions and enumerants that a rule's checks run on.
    fn sites(&self, rule: Rule, edition: usize) -> impl Iterator<Item = &String> {
        self.clauses(rule, edition).flat_map(|clauses| &clauses.sites)
    }
}

/// The document that a bare edition belongs to.
const CORE: &str = "SPIRV";

/// Stands between a lead-in and its bullet in a sentence's text.
const BULLET: &str = " • ";

fn checks(rule: Rule<'_>, edition: usize) -> impl Iterator<Item = spirule_engine::Check<'_>> {
    rule.checks().filter(move |check| check.editions().contains(edition))
}

/// The document's default edition if it has the rule, else the last one that does.
fn current_edition(rule: Rule) -> usize {
    let (default, count) = (rule.document().default_edition(), rule.document().editions().len());
    std::iter::once(default).chain((0..count).rev()).find(|&at| rule.wording(at).is_some()).unwrap_or(default)
}

fn refuse(message: impl Into<String>) -> Error {
    SelectionError::Malformed(message.into()).into()
}
