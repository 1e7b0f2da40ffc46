//! The database of an ingest, opened no sooner and read no further than needed.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};

use spirule_catalog::Catalog;
use spirule_rules::Diagnostic;
use spirule_rules::built_in::{self, Rulebook};
use spirule_store::Store;

use crate::{Error, overlay};

type Lazy<T> = OnceLock<Result<Option<T>, Error>>;

/// What an ingest adds to the embedded catalog: the sentences' texts, and newer documents and editions.
#[derive(Default)]
pub struct Library {
    path: Option<PathBuf>,
    /// Hears why an optional database is left out.
    warn: Option<fn(&Error)>,
    warned: OnceLock<()>,
    /// The sentences that were read one by one, by id and edition.
    quoted: Mutex<HashMap<(String, String), Option<String>>>,
    store: Lazy<Store>,
    loaded: Lazy<Loaded>,
    rulebook: Lazy<Rulebook>,
}

struct Loaded {
    catalog: Catalog,
    /// By id, the place of each sentence's document, and its own place there.
    sentences: HashMap<String, (usize, usize)>,
}

impl Library {
    /// Touches nothing yet. A path with no file is a library with no database.
    pub fn new(path: Option<PathBuf>) -> Self {
        Self { path, ..Self::default() }
    }

    /// A library that does without a database that it cannot read, and calls `warn` once with the reason.
    pub fn optional(path: Option<PathBuf>, warn: fn(&Error)) -> Self {
        Self { path, warn: Some(warn), ..Self::default() }
    }

    /// Reads the whole catalog now, so that validation never waits for SQLite.
    pub fn loaded(path: Option<PathBuf>) -> Result<Self, Error> {
        let library = Self::new(path);
        library.rulebook()?;
        library.catalog()?;
        Ok(library)
    }

    fn or_without<T: Default>(&self, result: Result<T, Error>) -> Result<T, Error> {
        let (Err(error), Some(warn)) = (&result, self.warn) else { return result };
        self.warned.get_or_init(|| warn(error));
        Ok(T::default())
    }

    fn force<'a, T>(
        &self,
        cell: &'a Lazy<T>,
        make: impl FnOnce() -> Result<Option<T>, Error>,
    ) -> Result<Option<&'a T>, Error> {
        cell.get_or_init(|| self.or_without(make())).as_ref().map(Option::as_ref).map_err(Error::clone)
    }

    /// Asks the database, if there is one.
    fn ask<T: Default>(
        &self,
        question: impl FnOnce(&Store) -> Result<T, spirule_store::Error>,
    ) -> Result<T, Error> {
        self.or_without(self.store()?.map_or_else(|| Ok(T::default()), question).map_err(Error::from))
    }

    fn store(&self) -> Result<Option<&Store>, Error> {
        self.force(&self.store, || match self.path.as_ref().map(Store::open) {
            Some(Err(error)) if error.kind == spirule_store::ErrorKind::Missing => Ok(None),
            opened => Ok(opened.transpose()?),
        })
    }

    /// The database's catalog, with the texts.
    pub fn catalog(&self) -> Result<Option<&Catalog>, Error> {
        let loaded = self.force(&self.loaded, || {
            let catalog = self.store()?.map(Store::load).transpose()?;
            Ok(catalog.map(|catalog| {
                let sentences = catalog.documents.iter().enumerate().flat_map(|(d, document)| {
                    document.sentences.iter().enumerate().flat_map(move |(s, sentence)| {
                        sentence.aliases.iter().chain([&sentence.id]).map(move |id| (id.clone(), (d, s)))
                    })
                });
                Loaded { sentences: sentences.collect(), catalog }
            }))
        });
        Ok(loaded?.map(|loaded| &loaded.catalog))
    }

    /// The built-in rulebook, under the database's overlay.
    pub fn rulebook(&self) -> Result<Rulebook, Error> {
        let rulebook = self.force(&self.rulebook, || self.store()?.map(overlay::load).transpose())?;
        Ok(rulebook.cloned().unwrap_or_else(built_in::rulebook))
    }

    fn in_memory(&self) -> Option<&Loaded> {
        self.loaded.get()?.as_ref().ok()?.as_ref()
    }

    /// Gives each diagnostic its exact sentence, where the database has it.
    pub fn quote<'a>(&self, diagnostics: impl IntoIterator<Item = &'a mut Diagnostic>) -> Result<(), Error> {
        for Diagnostic { rule, citation, .. } in diagnostics {
            citation.text = self.text(rule, &citation.edition)?;
        }
        Ok(())
    }

    /// A sentence as it stands in the edition of that name, if the database has it.
    pub fn text(&self, id: &str, edition: &str) -> Result<Option<String>, Error> {
        if self.in_memory().is_some() || self.store()?.is_none() {
            return Ok(self.sentence(id, edition).map(Into::into));
        }
        let mut quoted = self.quoted.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(match quoted.entry((id.into(), edition.into())) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new.insert(self.ask(|store| store.text(id, edition))?).clone(),
        })
    }

    /// A sentence's text, once [`Self::catalog`] has been read.
    pub fn sentence(&self, id: &str, edition: &str) -> Option<&str> {
        let loaded = self.in_memory()?;
        let &(document, sentence) = loaded.sentences.get(id)?;
        let document = &loaded.catalog.documents[document];
        document.sentences[sentence].wording(document.edition(edition)?)?.text.as_deref()
    }

    /// The id and edition of each sentence that has all the words, the best first.
    pub fn search(&self, words: &[&str]) -> Result<Vec<(String, String)>, Error> {
        self.ask(|store| store.search(words))
    }
}
