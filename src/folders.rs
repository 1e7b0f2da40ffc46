//! Finds the modules in folders.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use globset::{GlobBuilder, GlobMatcher};
use walkdir::{DirEntry, WalkDir};

use crate::files;

/// A file with one of these extensions, in any case, is meant as a module, whatever it holds.
const EXTENSIONS: [&str; 3] = ["spv", "spirv", "spvasm"];
/// These folders hold copies of the files of other revisions.
const VERSION_CONTROL: [&str; 3] = [".git", ".hg", ".svn"];

#[derive(clap::Args)]
pub(crate) struct PathFlags {
    /// Binaries, hex or assembly files, folders to search, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Leave these out of a folder's search: a name such as '*.tmp.spv', or a path such as 'vendor/**'
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
}

impl PathFlags {
    pub fn of(paths: &[PathBuf]) -> Self {
        Self { paths: paths.into(), exclude: Vec::new() }
    }

    /// The path, if there is just one and it is no folder.
    pub fn single_file(&self) -> Option<&Path> {
        let [path] = &self.paths[..] else { return None };
        (!path.is_dir() && matching(path) == [path.clone()] || files::is_stdio(path)).then_some(path)
    }

    /// The files that the paths name, and the modules in the folders among them.
    pub fn modules(&self, mut exclusions: Vec<Exclusion>) -> Result<Vec<PathBuf>> {
        for glob in &self.exclude {
            exclusions.push(Exclusion::new(glob, None)?);
        }
        let is_excluded = |entry: &DirEntry, folder: &Path| {
            VERSION_CONTROL.iter().any(|name| entry.file_name() == *name)
                || exclusions.iter().any(|exclusion| exclusion.matches(entry.path(), folder))
        };
        let files = expand(&self.paths, is_excluded, is_module);
        let but = if exclusions.is_empty() { "" } else { " that is not excluded" };
        ensure!(!files.is_empty(), "there is no module in {:?}{but}", self.paths);
        Ok(files)
    }
}

/// A glob that keeps files and folders out of a search.
pub(crate) struct Exclusion {
    glob: GlobMatcher,
    /// With no `/` in it, a glob is matched with names at any depth.
    is_name: bool,
    /// The folder of the project file that gave it. A flag has none.
    base: Option<PathBuf>,
}

impl Exclusion {
    pub fn new(glob: &str, base: Option<PathBuf>) -> Result<Self> {
        let whole = glob.trim_end_matches('/');
        // As in .gitignore, a project file's `/build` is the one beside it.
        let relative = whole.strip_prefix("./").or(whole.strip_prefix('/').filter(|_| base.is_some()));
        let built = GlobBuilder::new(relative.unwrap_or(whole)).literal_separator(true).build();
        let glob = built.context("`exclude` takes a glob")?.compile_matcher();
        Ok(Self { glob, is_name: !whole.contains('/'), base })
    }

    fn matches(&self, path: &Path, searched: &Path) -> bool {
        let from = |folder: &Path| self.glob.is_match(path.strip_prefix(folder).unwrap_or(path));
        match &self.base {
            _ if self.is_name => path.file_name().is_some_and(|name| self.glob.is_match(name)),
            Some(base) => files::seen_from(base, path).is_some_and(|path| self.glob.is_match(path)),
            None => from(Path::new(".")) || from(searched),
        }
    }
}

/// What cannot be read counts as a module, so that it is reported and not passed over.
fn is_module(entry: &DirEntry) -> bool {
    let (path, extension) = (entry.path(), entry.path().extension().unwrap_or_default());
    let is_file = entry.file_type().is_file() || path.is_file();
    if EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
        return is_file || !path.exists();
    }
    is_file && has_magic_number(path).unwrap_or_else(|error| error.kind() != io::ErrorKind::NotFound)
}

fn has_magic_number(path: &Path) -> io::Result<bool> {
    let mut start = [0; 4];
    // The kernel's own files claim to be empty, and reading one can block.
    if path.metadata()?.len() >= 4 {
        File::open(path)?.read_exact(&mut start)?;
    }
    Ok(spirule_spirv::is_binary(&start))
}

/// What `*.spv` stands for, since the shells of Windows leave that to the program. Any other path stands for itself.
fn matching(path: &Path) -> Vec<PathBuf> {
    let pattern = path.to_str().filter(|it| it.contains(['*', '?']) && !path.exists());
    let options = glob::MatchOptions { case_sensitive: !cfg!(windows), ..Default::default() };
    let found =
        pattern.and_then(|it| glob::glob_with(&it.replace('[', "[[]"), options).ok()).into_iter().flatten();
    let found: Vec<_> = found.map(|it| it.unwrap_or_else(|error| error.path().into())).collect();
    if found.is_empty() { vec![path.into()] } else { found }
}

/// The paths, with each folder replaced by the wanted files below it, sorted by name.
pub(crate) fn expand(
    paths: &[PathBuf],
    is_excluded: impl Fn(&DirEntry, &Path) -> bool,
    is_wanted: impl Fn(&DirEntry) -> bool,
) -> Vec<PathBuf> {
    // Siblings differ only in their names, and whole paths are quicker to compare.
    let by_name = |a: &DirEntry, b: &DirEntry| a.path().as_os_str().cmp(b.path().as_os_str());
    let mut files = Vec::new();
    for path in &Vec::from_iter(paths.iter().flat_map(|path| matching(path))) {
        if files::is_stdio(path) || !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let entries = WalkDir::new(path).sort_by(by_name).into_iter();
        for entry in entries.filter_entry(|entry| entry.depth() == 0 || !is_excluded(entry, path)) {
            match entry {
                Ok(entry) if is_wanted(&entry) => files.push(entry.into_path()),
                Ok(entry) if entry.depth() > 0 && entry.path_is_symlink() && entry.path().is_dir() => {
                    crate::remark(
                        "note",
                        &format!("{:?} is a link to a folder; name it to have it searched", entry.path()),
                    );
                }
                Ok(_) => {}
                // Reading it fails again, and is reported with the other files that cannot be read.
                Err(error) => files.push(error.path().unwrap_or(path).into()),
            }
        }
    }
    files
}
