//! The catalog and the rule files, compiled together.

mod bind;
mod build;
mod checks;
mod documents;
mod emit;
mod merge;
pub(crate) mod tables;
mod views;

use std::sync::{Arc, OnceLock};

use spirule_catalog::Catalog;
use spirule_spirv::Grammar;
pub use views::{Check, Document, Edition, Rule, Tolerance, Wording};

use self::build::Inputs;
use self::tables::Tables;
use crate::code::{Sieve, suspect_all};
use crate::language::check::Scope;
use crate::language::vocabulary::Vocabulary;
use crate::{Pass, RuleError, RuleFile, SelectionError, limits};

/// Every rule of every edition, with its compiled checks. Cloning is cheap.
#[derive(Clone)]
pub struct Rulebook(Arc<Inner>);

struct Inner {
    grammar: Grammar,
    tables: Tables,
    passes: &'static [Pass],
    sieve: Sieve,
    /// Restored when a check is first put into words.
    vocabulary: OnceLock<Vocabulary>,
}

impl Rulebook {
    fn new(grammar: Grammar, tables: Tables, passes: &'static [Pass], sieve: Sieve) -> Self {
        Self(Arc::new(Inner { grammar, tables, passes, sieve, vocabulary: OnceLock::new() }))
    }

    /// Compiles the `reviewed` catalog, with whatever a user's own ingest adds to it. A block that has an error
    /// is left out, and the error comes with the rulebook.
    pub fn compile(
        reviewed: &Catalog,
        ingested: Option<&Catalog>,
        files: &[RuleFile],
        passes: &'static [Pass],
    ) -> Result<(Self, Vec<RuleError>), RuleError> {
        let merged = ingested.map(|ingested| merge::merge(reviewed, ingested));
        let catalog = merged.as_ref().unwrap_or(reviewed);
        let grammar = Grammar::parse(&catalog.grammar).map_err(|error| RuleError {
            file: "grammar".into(),
            line: 1,
            message: error.to_string(),
        })?;
        let vocabulary = Vocabulary::default();
        let (tables, errors) = build::build(Inputs {
            grammar: &grammar,
            catalog,
            reviewed,
            files,
            vocabulary,
            budget: usize::MAX,
        });
        Ok((Self::new(grammar, tables, passes, suspect_all), errors))
    }

    /// Compiles a project's own rules with this rulebook's grammar and vocabulary.
    pub(crate) fn house_rules(&self, files: &[RuleFile]) -> Result<Self, SelectionError> {
        if files.iter().map(|file| file.text.len()).sum::<usize>() > limits::HOUSE_RULE_BYTES {
            let limit = limits::HOUSE_RULE_BYTES;
            return Err(SelectionError::Malformed(format!(
                "house rules may have at most {limit} bytes in all"
            )));
        }
        let (grammar, catalog, budget) = (self.grammar(), &Catalog::default(), limits::HOUSE_RULE_TERMS);
        let vocabulary = self.scope().vocabulary.clone();
        let (tables, errors) =
            build::build(Inputs { grammar, catalog, reviewed: catalog, files, vocabulary, budget });
        if let Some(error) = errors.into_iter().next() {
            return Err(error.into());
        }
        let house = Self::new(grammar.clone(), tables, &[], suspect_all);
        if let Some(taken) =
            house.rules().find(|rule| rule.document().name() != "project" || self.rule(rule.id()).is_some())
        {
            return Err(SelectionError::Malformed(format!(
                "the id {:?} is reserved for spirule's own rules",
                taken.id()
            )));
        }
        Ok(house)
    }

    /// The compiled form, for [`Rulebook::from_packed`] of the same build.
    pub fn to_packed(&self) -> Vec<u8> {
        self.0.tables.pack()
    }

    /// Uses a packed rulebook without copying it. `None` if the bytes are not 4-aligned or not whole.
    pub fn from_packed(
        grammar: Grammar,
        bytes: &'static [u8],
        passes: &'static [Pass],
        sieve: Sieve,
    ) -> Option<Self> {
        Some(Self::new(grammar, Tables::unpack(bytes)?, passes, sieve))
    }

    pub fn grammar(&self) -> &Grammar {
        &self.0.grammar
    }

    /// Changes whenever a rule, an edition or a check does.
    pub fn digest(&self) -> &str {
        self.tables().text(self.tables().preamble[0])
    }

    pub(crate) fn tables(&self) -> &Tables {
        &self.0.tables
    }

    pub(crate) fn passes(&self) -> &'static [Pass] {
        self.0.passes
    }

    pub(crate) fn sieve(&self) -> Sieve {
        self.0.sieve
    }

    pub(crate) fn scope(&self) -> Scope<'_> {
        let restore = || Vocabulary::restore(self.tables().text(self.tables().preamble[1]));
        Scope { grammar: self.grammar(), vocabulary: self.0.vocabulary.get_or_init(restore) }
    }
}

impl std::fmt::Debug for Rulebook {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Rulebook({})", self.digest())
    }
}
