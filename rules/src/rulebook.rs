//! The rulebook that is built into the binary.

use std::ops::Deref;
use std::path::Path;

use spirule_catalog::Catalog;
use spirule_engine::{EditedSections, RuleError};
use spirule_spirv::Grammar;

use crate::files;
use crate::native::PASSES;
use crate::sieve::sieve;

#[repr(C, align(4))]
struct Aligned<T: ?Sized>(T);

static GRAMMAR: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/grammar.bin")));
static RULEBOOK: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/rulebook.bin")));

/// The catalog's documents, with a zero byte between. An ingest keeps their ids, also of sentences that are no rule.
static DOCUMENTS: &str = include_str!(concat!(env!("OUT_DIR"), "/documents.txt"));

/// Every rule of every edition, for [`Validator::new`](crate::Validator::new). Cloning is cheap.
#[derive(Debug, Clone)]
pub struct Rulebook(spirule_engine::Rulebook);

impl Rulebook {
    /// The grammar of this release, in its text form.
    #[doc(hidden)]
    pub const EMBEDDED_GRAMMAR: &str = include_str!("../catalog/grammar.txt");

    /// The rules of this release. It costs nothing to make.
    pub fn embedded() -> Self {
        let packed = Grammar::from_packed(&GRAMMAR.0)
            .and_then(|grammar| spirule_engine::Rulebook::built_in(grammar, &RULEBOOK.0, &PASSES, sieve));
        Self(packed.expect("the build script packed them"))
    }

    #[doc(hidden)]
    pub fn with_ingested(&self, ingested: &Catalog, edited: EditedSections) -> Result<Self, RuleError> {
        self.0.with_ingested(ingested, edited).map(Self)
    }

    #[doc(hidden)]
    pub fn with_overlay(&self, overlay: &[u8]) -> Option<Self> {
        self.0.with_overlay(overlay).map(Self)
    }

    /// The catalog of this release, which has no sentence's text.
    #[doc(hidden)]
    pub fn embedded_catalog() -> Catalog {
        let documents = Catalog::from_files(DOCUMENTS.split('\0').map(|text| ("", text)));
        Catalog { grammar: Self::EMBEDDED_GRAMMAR.into(), ..documents.expect("the build script read them") }
    }

    /// Compiles a checkout's `rules` folder, so that tools see an edit without a rebuild. Also gives its errors.
    #[doc(hidden)]
    pub fn from_checkout(
        folder: &Path,
    ) -> Result<(Self, Vec<RuleError>), Box<dyn std::error::Error + Send + Sync>> {
        let (catalog, checks) =
            (Catalog::read_dir(folder.join("catalog"))?, files::read(&folder.join("checks"))?);
        let (rulebook, errors) = spirule_engine::Rulebook::compile(&catalog, &checks, &PASSES)?;
        Ok((Self(rulebook), errors))
    }
}

// The engine's views of documents, rules and checks are for spirule's own tools.
#[doc(hidden)]
impl Deref for Rulebook {
    type Target = spirule_engine::Rulebook;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
