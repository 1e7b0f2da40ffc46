//! The rulebook that is built into the binary.

use std::ops::Deref;
use std::path::Path;

use spirule_catalog::Catalog;
use spirule_engine::{RuleError, RuleFile};
use spirule_spirv::Grammar;

use crate::files;
use crate::native::PASSES;
use crate::sieve::sieve;

#[repr(C, align(4))]
struct Aligned<T: ?Sized>(T);

static GRAMMAR: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/grammar.bin")));
static RULEBOOK: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/rulebook.bin")));

// The sources are read only to lay a user's ingest over them.
static CATALOG: &str = include_str!(concat!(env!("OUT_DIR"), "/catalog.txt"));
static CHECKS: &str = include_str!(concat!(env!("OUT_DIR"), "/checks.txt"));

/// Every rule of every edition, for [`Validator::new`](crate::Validator::new). Cloning is cheap.
#[derive(Debug, Clone)]
pub struct Rulebook(spirule_engine::Rulebook);

impl Rulebook {
    /// The rules of this release. It costs nothing to make.
    pub fn embedded() -> Self {
        let packed = Grammar::from_packed(&GRAMMAR.0)
            .and_then(|grammar| spirule_engine::Rulebook::from_packed(grammar, &RULEBOOK.0, PASSES, sieve));
        Self(packed.expect("the build script packed them"))
    }

    /// The rules of this release, with the editions and documents that an ingest adds.
    #[doc(hidden)]
    pub fn from_catalog(ingested: &Catalog) -> Result<Self, RuleError> {
        let checks: Vec<_> = files::split(CHECKS)
            .map(|(name, text)| RuleFile { name: name.into(), text: text.into() })
            .collect();
        // A check that a newer text derives and this release cannot compile leaves its rule unchecked.
        let (rulebook, _) =
            spirule_engine::Rulebook::compile(&Self::embedded_catalog(), Some(ingested), &checks, PASSES)?;
        Ok(Self(rulebook))
    }

    /// The catalog of this release, which has no sentence's text.
    #[doc(hidden)]
    pub fn embedded_catalog() -> Catalog {
        Catalog::from_files(files::split(CATALOG)).expect("the build script read it")
    }

    /// Compiles a checkout's `rules` folder, so that tools see an edit without a rebuild. Also gives its errors.
    #[doc(hidden)]
    pub fn from_checkout(
        folder: &Path,
    ) -> Result<(Self, Vec<RuleError>), Box<dyn std::error::Error + Send + Sync>> {
        let (catalog, checks) =
            (Catalog::read_dir(folder.join("catalog"))?, files::read(&folder.join("checks"), "rules")?);
        let (rulebook, errors) = spirule_engine::Rulebook::compile(&catalog, None, &checks, PASSES)?;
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
