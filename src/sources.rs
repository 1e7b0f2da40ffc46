//! Finds the files that debug information names, so that a report points into the user's own checkout.
//!
//! A compiler records a path as it was given, from a working folder that it does not record, and perhaps on another
//! machine. Nothing here opens such a path.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use spirule_formats::Format;
use spirule_rules::{Report, Source};

use crate::files;

/// How many of a path's last parts are looked for in the checkout.
const TAIL_PARTS: usize = 32;

pub(crate) struct Sources {
    /// The source root that the user named.
    named: Option<PathBuf>,
    /// The repository, or else the source root, or else the working folder.
    checkout: PathBuf,
    working: PathBuf,
    /// An editor wants paths from the working folder, and a CI system from the top of the checkout.
    is_for_editor: bool,
    /// By a module's folder and a path in its debug information.
    found: HashMap<(PathBuf, String), Option<String>>,
}

impl Sources {
    /// `None` for a format that shows paths as they are.
    pub fn new(format: Format, root: Option<&Path>, modules: &[PathBuf]) -> Result<Option<Self>> {
        let named = root.map(|root| {
            ensure!(root.is_dir(), "the source root {root:?} is not a folder");
            Ok(dunce::canonicalize(root)?)
        });
        let named = named.transpose()?;
        if !matches!(format, Format::Sarif | Format::Github | Format::Short) {
            return Ok(None);
        }
        let working = dunce::canonicalize(".").context("cannot find the working folder")?;
        let checkout = match &named {
            Some(root) => repository(root).unwrap_or_else(|| root.clone()),
            None => (repository(&working))
                .or_else(|| repository(&files::folder_of(modules.first()?).ok()?))
                .unwrap_or_else(|| working.clone()),
        };
        Ok(Some(Self {
            named,
            checkout,
            working,
            is_for_editor: format == Format::Short,
            found: HashMap::new(),
        }))
    }

    /// Rewrites the paths that can be placed, and leaves the others as they are.
    pub fn place(&mut self, report: &mut Report) {
        for diagnostic in &mut report.diagnostics {
            diagnostic.source.iter_mut().for_each(|source| self.place_source(&report.name, source));
            for note in &mut diagnostic.notes {
                let module = note.module.as_ref().unwrap_or(&report.name);
                note.source.iter_mut().for_each(|source| self.place_source(module, source));
                note.module = note.module.take().map(|module| self.module(&module));
            }
        }
        report.name = self.module(&report.name);
    }

    pub fn module(&self, name: &str) -> String {
        self.shown(Path::new(name)).filter(|_| !self.is_for_editor).unwrap_or_else(|| name.into())
    }

    fn place_source(&mut self, module: &str, source: &mut Source) {
        // A mistake in assembly lies in the module's own file.
        if source.file == module {
            source.file = self.module(module);
            return;
        }
        let key = (Path::new(module).with_file_name(""), source.file.clone());
        if !self.found.contains_key(&key) {
            let folder = files::folder_of(Path::new(module)).unwrap_or_else(|_| self.working.clone());
            self.found
                .insert(key.clone(), self.find(&folder, &source.file).and_then(|file| self.shown(&file)));
        }
        self.found[&key].iter().for_each(|file| source.file.clone_from(file));
    }

    fn find(&self, folder: &Path, recorded: &str) -> Option<PathBuf> {
        let path = recorded.strip_prefix("file://").unwrap_or(recorded).replace('\\', "/");
        let above = folder.ancestors().skip(1).take_while(|it| it.starts_with(&self.checkout));
        let roots = || self.named.as_deref().into_iter();
        // The compiler ran in one of these folders. On Windows, even looking for `//host/…` would call that host.
        let starts = roots().chain([folder]).chain(above).chain([&*self.working, &self.checkout]);
        let exact =
            starts.filter(|_| !path.starts_with("//")).map(|start| start.join(&path)).find(|it| it.is_file());
        let exact = exact.and_then(|file| dunce::canonicalize(file).ok());
        if exact.as_ref().is_some_and(|file| self.named.is_none() || file.starts_with(&self.checkout)) {
            return exact;
        }
        // Or it ran in a copy of the checkout that lay elsewhere, and the path ends like one of ours.
        let parts = path.rsplit('/').filter(|part| !["", "."].contains(part));
        let parts: Vec<_> =
            parts.take_while(|part| *part != ".." && !part.contains(':')).take(TAIL_PARTS).collect();
        let mut tails = (1..=parts.len()).rev().map(|count| PathBuf::from_iter(parts[..count].iter().rev()));
        let ours =
            |tail: PathBuf| roots().chain([&*self.checkout]).map(|it| it.join(&tail)).find(|it| it.is_file());
        tails.find_map(ours).or(exact)
    }

    fn shown(&self, file: &Path) -> Option<String> {
        let inside = files::seen_from(&self.checkout, file)
            .filter(|it| !it.starts_with("../") && Path::new(it).is_relative());
        match inside {
            Some(_) if self.is_for_editor => files::seen_from(&self.working, file),
            Some(inside) => Some(inside),
            None => file.is_absolute().then(|| file.to_string_lossy().into()),
        }
    }
}

/// The top of the Git repository that holds a folder.
fn repository(folder: &Path) -> Option<PathBuf> {
    folder.ancestors().find(|it| it.join(".git").exists()).map(Into::into)
}
