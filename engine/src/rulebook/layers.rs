//! A rulebook, and the layers that can be put on it.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use spirule_catalog::Catalog;
use spirule_spirv::Grammar;

use super::build::{Layer, build};
use super::doubts::EditedSections;
use super::tables::Tables;
use crate::code::{Sieve, suspect_all};
use crate::language::check::Scope;
use crate::language::vocabulary::Vocabulary;
use crate::{Passes, RuleError, RuleFile, SelectionError, limits};

/// Every rule of every edition, with its compiled checks. Cloning is cheap.
#[derive(Clone)]
pub struct Rulebook(Arc<Inner>);

/// A `Rulebook`, or a reference or a smart pointer to one. You need not name this trait.
pub trait AsRulebook {
    #[doc(hidden)]
    fn as_rulebook(&self) -> &Rulebook;
}

impl AsRulebook for Rulebook {
    fn as_rulebook(&self) -> &Rulebook {
        self
    }
}

impl<T: Deref<Target: AsRulebook>> AsRulebook for T {
    fn as_rulebook(&self) -> &Rulebook {
        (**self).as_rulebook()
    }
}

struct Inner {
    grammar: Grammar,
    /// That of the lowest layer, where an ingest has a newer one.
    reviewed_grammar: Option<Grammar>,
    tables: Tables,
    passes: &'static Passes,
    sieve: Sieve,
    /// Restored when a check is first put into words.
    vocabulary: OnceLock<Vocabulary>,
}

impl Rulebook {
    fn new(grammar: Grammar, tables: Tables, passes: &'static Passes, sieve: Sieve) -> Self {
        let (reviewed_grammar, vocabulary) = (None, OnceLock::new());
        Self(Arc::new(Inner { grammar, reviewed_grammar, tables, passes, sieve, vocabulary }))
    }

    fn with_layer(&self, newer: Option<Grammar>, tables: Tables) -> Self {
        let reviewed_grammar = self.reviewed_grammar().or(newer.as_ref().map(|_| self.grammar())).cloned();
        let (grammar, vocabulary) = (newer.unwrap_or_else(|| self.grammar().clone()), OnceLock::new());
        Self(Arc::new(Inner { grammar, reviewed_grammar, tables, vocabulary, ..*self.0 }))
    }

    /// Compiles the lowest layer. A block that has an error is left out, and the error comes with the rulebook.
    pub fn compile(
        reviewed: &Catalog,
        files: &[RuleFile],
        passes: &'static Passes,
    ) -> Result<(Self, Vec<RuleError>), RuleError> {
        let (grammar, below) = (parse(&reviewed.grammar)?, &Tables::default());
        let (tables, errors) = build(Layer {
            documents: &reviewed.documents,
            files,
            ..Layer::over(below, Scope { grammar: &grammar, vocabulary: &Vocabulary::default() })
        });
        Ok((Self::new(grammar, tables, passes, suspect_all), errors))
    }

    /// Adds the documents and editions that only an ingest has. Its grammar must extend this rulebook's.
    /// A check that does not compile leaves its rule unchecked.
    pub fn with_ingested(&self, ingested: &Catalog, edited: EditedSections) -> Result<Self, RuleError> {
        let grammar = parse(&ingested.grammar)?;
        let layer = Layer::over(self.tables(), self.scope());
        let (tables, _) = build(Layer { grammar: &grammar, documents: &ingested.documents, edited, ..layer });
        Ok(self.with_layer(Some(grammar).filter(|it| it != self.grammar()), tables))
    }

    /// Adds a project's own rules.
    pub(crate) fn with_house_rules(&self, files: &[RuleFile]) -> Result<Self, SelectionError> {
        if files.iter().map(|file| file.text.len()).sum::<usize>() > limits::HOUSE_RULE_BYTES {
            let limit = limits::HOUSE_RULE_BYTES;
            return Err(SelectionError::Malformed(format!(
                "house rules may have at most {limit} bytes in all"
            )));
        }
        let layer = Layer::over(self.tables(), self.scope());
        let (tables, errors) = build(Layer { files, budget: limits::HOUSE_RULE_TERMS, ..layer });
        match errors.into_iter().next() {
            Some(error) => Err(error.into()),
            None => Ok(self.with_layer(None, tables)),
        }
    }

    /// The tables of a compiled rulebook, for [`Rulebook::built_in`] of the same build.
    pub fn to_packed(&self) -> Vec<u8> {
        self.tables().pack()
    }

    /// Uses packed tables where they lie. `None` if the bytes are not 4-aligned or not whole.
    pub fn built_in(
        grammar: Grammar,
        bytes: &'static [u8],
        passes: &'static Passes,
        sieve: Sieve,
    ) -> Option<Self> {
        Some(Self::new(grammar, Tables::built_in(bytes)?, passes, sieve))
    }

    /// What this rulebook has beyond the built-in one: the tables, the grammar if it is newer, and a checksum.
    pub fn to_overlay(&self) -> Vec<u8> {
        let mut bytes = self.tables().pack();
        if self.reviewed_grammar().is_some() {
            bytes.extend(self.grammar().to_packed());
        }
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// Puts an overlay on the built-in rulebook that it was made over. `None` if it is damaged.
    pub fn with_overlay(&self, overlay: &[u8]) -> Option<Self> {
        let (mut bytes, checksum) = overlay.split_last_chunk()?;
        (crc32fast::hash(bytes).to_le_bytes() == *checksum).then_some(())?;
        let tables = self.tables().overlaid(&mut bytes)?;
        let grammar = if bytes.is_empty() { None } else { Some(Grammar::copy_packed(bytes)?) };
        Some(self.with_layer(grammar, tables))
    }

    pub fn grammar(&self) -> &Grammar {
        &self.0.grammar
    }

    pub(crate) fn reviewed_grammar(&self) -> Option<&Grammar> {
        self.0.reviewed_grammar.as_ref()
    }

    /// Changes whenever a rule, an edition, a check or the grammar does, and with each release.
    pub fn digest(&self) -> &str {
        self.tables().text(self.tables().preamble[0].digest)
    }

    pub(crate) fn tables(&self) -> &Tables {
        &self.0.tables
    }

    pub(crate) fn passes(&self) -> &'static Passes {
        self.0.passes
    }

    #[inline]
    pub(crate) fn sieve(&self) -> Sieve {
        self.0.sieve
    }

    pub(crate) fn scope(&self) -> Scope<'_> {
        let restore = || Vocabulary::restore(self.tables().text(self.tables().preamble[0].vocabulary));
        Scope { grammar: self.grammar(), vocabulary: self.0.vocabulary.get_or_init(restore) }
    }
}

fn parse(grammar: &str) -> Result<Grammar, RuleError> {
    Grammar::parse(grammar).map_err(|error| RuleError {
        file: "grammar".into(),
        line: error.line,
        message: error.message,
    })
}

impl std::fmt::Debug for Rulebook {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Rulebook({})", self.digest())
    }
}
