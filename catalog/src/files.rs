//! The catalog as a folder: `grammar.txt`, and `DOCUMENT.txt` for each document.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::{Catalog, Document, ParseError};

const GRAMMAR: &str = "grammar.txt";

/// Why a catalog's files could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{file}: {cause}")]
    Parse { file: String, cause: ParseError },
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> Error {
    let path = path.to_owned();
    |cause| Error::Io { path, cause }
}

impl Catalog {
    /// Reads a catalog from the names and contents of its files.
    pub fn from_files<N: AsRef<str>, T: AsRef<str>>(
        files: impl IntoIterator<Item = (N, T)>,
    ) -> Result<Self, Error> {
        let mut catalog = Self::default();
        for (name, text) in files {
            let (name, text) = (name.as_ref(), text.as_ref());
            if name == GRAMMAR {
                catalog.grammar = text.into();
            } else {
                let document =
                    Document::parse(text).map_err(|cause| Error::Parse { file: name.into(), cause });
                catalog.documents.push(document?);
            }
        }
        catalog.documents.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(catalog)
    }

    /// The names and contents of the catalog's files. They hold no sentence's text.
    pub fn to_files(&self) -> Vec<(String, String)> {
        let documents =
            self.documents.iter().map(|document| (format!("{}.txt", document.name), document.to_string()));
        [(GRAMMAR.into(), self.grammar.clone())].into_iter().chain(documents).collect()
    }

    /// Reads the `.txt` files of a folder.
    pub fn read_dir(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = folder.as_ref();
        let mut files = Vec::new();
        for entry in fs::read_dir(folder).map_err(at(folder))? {
            let entry = entry.map_err(at(folder))?;
            let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
            if name.ends_with(".txt") {
                files.push((name, fs::read_to_string(&path).map_err(at(&path))?));
            }
        }
        Self::from_files(files)
    }

    /// Writes the catalog's files into a folder, which is created if need be.
    pub fn write_dir(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        let folder = folder.as_ref();
        fs::create_dir_all(folder).map_err(at(folder))?;
        for (name, text) in self.to_files() {
            let path = folder.join(name);
            // An untouched file keeps its time, and so triggers no rebuild.
            if fs::read(&path).ok().as_deref() != Some(text.as_bytes()) {
                fs::write(&path, text).map_err(at(&path))?;
            }
        }
        Ok(())
    }
}
