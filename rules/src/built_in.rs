//! The rules that are built into the binary, in the engine's own terms. Only spirule's other crates use this.

use std::path::Path;

use spirule_catalog::Catalog;
use spirule_engine::RuleError;
pub use spirule_engine::Rulebook;
use spirule_spirv::Grammar;

use crate::files;
use crate::native::PASSES;
use crate::sieve::sieve;

#[repr(C, align(4))]
struct Aligned<T: ?Sized>(T);

static PACKED_GRAMMAR: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/grammar.bin")));
static RULEBOOK: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/rulebook.bin")));

/// The catalog's documents, with a zero byte between. An ingest keeps their ids, also of sentences that are no rule.
static DOCUMENTS: &str = include_str!(concat!(env!("OUT_DIR"), "/documents.txt"));

/// The grammar of this release, in its text form.
pub const GRAMMAR: &str = include_str!("../catalog/grammar.txt");

/// It costs nothing to make.
pub fn rulebook() -> Rulebook {
    Grammar::from_packed(&PACKED_GRAMMAR.0)
        .and_then(|grammar| Rulebook::built_in(grammar, &RULEBOOK.0, &PASSES, sieve))
        .expect("the build script packed them")
}

/// The catalog of this release, which has no sentence's text.
pub fn catalog() -> Catalog {
    let documents = Catalog::from_files(DOCUMENTS.split('\0').map(|text| ("", text)));
    Catalog { grammar: GRAMMAR.into(), ..documents.expect("the build script read them") }
}

/// Compiles a checkout's `rules` folder, so that tools see an edit without a rebuild. Also gives its errors.
pub fn from_checkout(
    folder: &Path,
) -> Result<(Rulebook, Vec<RuleError>), Box<dyn std::error::Error + Send + Sync>> {
    let (catalog, checks) =
        (Catalog::read_dir(folder.join("catalog"))?, files::read(&folder.join("checks"))?);
    Ok(Rulebook::compile(&catalog, &checks, &PASSES)?)
}
