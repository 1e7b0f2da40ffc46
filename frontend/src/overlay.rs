//! The overlay: what a database's catalog adds to the built-in rulebook, compiled once.

use std::fs;
use std::path::PathBuf;

use etcetera::BaseStrategy;
use spirule_catalog::Catalog;
use spirule_rules::built_in::{self, Rulebook};
use spirule_spirv::grammar::extend;
use spirule_store::{Overlay, Store};

use crate::Error;

/// The built-in rulebook with all that the catalog adds.
pub fn compile(mut catalog: Catalog) -> Result<Rulebook, Error> {
    let built_in = built_in::rulebook();
    catalog.grammar = extend(built_in::GRAMMAR, &catalog.grammar);
    // An earlier release may have stored these documents, and understood less of them.
    spirule_ingest::interpret(&mut catalog, |document| built_in.document(document).is_none());
    let unusable =
        |error| format!("the database's catalog cannot be used ({error}); run `spirule ingest` again");
    built_in
        .with_ingested(&catalog, spirule_ingest::edited_sections)
        .map_err(|error| Error::Database(unusable(error)))
}

/// What an ingest stores beside its catalog.
pub fn pack(catalog: &Catalog) -> Result<Overlay, Error> {
    let editions =
        catalog.documents.iter().flat_map(|it| it.editions.iter().map(|edition| (&it.name, &edition.name)));
    let packed =
        if is_news(editions, &catalog.grammar) { compile(catalog.clone())?.to_overlay() } else { Vec::new() };
    Ok(Overlay { built_in: built_in::rulebook().digest().into(), packed })
}

/// The built-in rulebook under the database's overlay. Reading never writes to a database, so where another
/// release made that overlay, or none, this one's is compiled and kept in the user's cache folder.
pub(crate) fn load(store: &Store) -> Result<Rulebook, Error> {
    let built_in = built_in::rulebook();
    let stored = store.overlay(built_in.digest())?;
    if stored.as_ref().is_some_and(Vec::is_empty) {
        return Ok(built_in);
    }
    if let Some(rulebook) = stored.and_then(|packed| built_in.with_overlay(&packed)) {
        return Ok(rulebook);
    }
    let cached = cache_file(&store.digest()?, built_in.digest());
    if let Some(rulebook) = cached.as_ref().and_then(|file| built_in.with_overlay(&fs::read(file).ok()?)) {
        return Ok(rulebook);
    }
    let editions = store.editions()?;
    let is_news = is_news(editions.iter().map(|(document, edition)| (document, edition)), &store.grammar()?);
    let rulebook = if is_news { compile(store.load()?)? } else { built_in };
    if let Some((folder, file)) = cached.as_ref().and_then(|file| Some((file.parent()?, file))) {
        // Without a cache, the next run only takes longer. A torn file fails its checksum.
        let _ = fs::create_dir_all(folder).and_then(|()| fs::write(file, rulebook.to_overlay()));
    }
    Ok(rulebook)
}

fn is_news<'n>(mut editions: impl Iterator<Item = (&'n String, &'n String)>, grammar: &str) -> bool {
    let (built_in, known) = (built_in::rulebook(), built_in::GRAMMAR);
    let is_known = |(document, edition): (&String, &String)| {
        built_in.document(document).is_some_and(|known| known.editions().any(|it| it.name() == edition))
    };
    !editions.all(is_known) || extend(known, grammar) != extend(known, "")
}

fn cache_file(catalog: &str, built_in: &str) -> Option<PathBuf> {
    let catalog: String = catalog.chars().filter(char::is_ascii_hexdigit).take(32).collect();
    Some(cache_folder()?.join(format!("{catalog}-{built_in}.overlay")))
}

/// Where spirule keeps what it can make or fetch again.
pub fn cache_folder() -> Option<PathBuf> {
    Some(etcetera::base_strategy::choose_native_strategy().ok()?.cache_dir().join("spirule"))
}
