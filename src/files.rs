//! Reading inputs and writing results.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use spirule_rules::limits::MODULE_BYTES;
use walkdir::{DirEntry, WalkDir};

pub(crate) fn is_stdio(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Reads a file, or standard input for `-`. An endless one ends just past the size of the largest module.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    let limit = MODULE_BYTES as u64 + 1;
    let read = || {
        let mut bytes = Vec::new();
        if is_stdio(path) {
            io::stdin().take(limit).read_to_end(&mut bytes)?;
        } else {
            let file = File::open(path)?;
            bytes.reserve(file.metadata()?.len().min(limit) as usize + 1);
            file.take(limit).read_to_end(&mut bytes)?;
        }
        io::Result::Ok(bytes)
    };
    read().with_context(|| format!("cannot read {path:?}"))
}

/// [`read`] for what goes to no validator, which would refuse a file that was cut off.
pub(crate) fn read_whole(path: &Path) -> Result<Vec<u8>> {
    let bytes = read(path)?;
    ensure!(bytes.len() <= MODULE_BYTES, "{path:?} is larger than {} MiB", MODULE_BYTES >> 20);
    Ok(bytes)
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    let text = String::from_utf8(read_whole(path)?).with_context(|| format!("{path:?} is not UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

/// The files that the paths name, and the binaries and assembly files in the folders among them.
pub(crate) fn modules(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let files = expand(paths, &["spv", "spvasm"])?;
    ensure!(!files.is_empty(), "there is no .spv or .spvasm file in {paths:?}");
    Ok(files)
}

/// The paths, with each folder replaced by the files below it that have one of `extensions`, sorted by name.
pub(crate) fn expand(paths: &[PathBuf], extensions: &[&str]) -> Result<Vec<PathBuf>> {
    // Siblings differ only in their names, and whole paths are quicker to compare.
    let by_name = |a: &DirEntry, b: &DirEntry| a.path().as_os_str().cmp(b.path().as_os_str());
    let mut files = Vec::new();
    for path in paths {
        if is_stdio(path) || !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        for entry in WalkDir::new(path).sort_by(by_name) {
            let entry = entry?;
            if entry.path().extension().and_then(OsStr::to_str).is_some_and(|it| extensions.contains(&it))
                && (entry.file_type().is_file() || entry.path().is_file())
            {
                files.push(entry.into_path());
            }
        }
    }
    Ok(files)
}

/// Writes to standard output. A reader that has had enough, such as `head`, is no error.
pub(crate) fn print(write: impl FnOnce(&mut BufWriter<io::StdoutLock>) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Writes a file, or standard output for `-`.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if is_stdio(path) {
        return print(|out| out.write_all(bytes));
    }
    std::fs::write(path, bytes).with_context(|| format!("cannot write {path:?}"))
}

pub(crate) fn takes_color(stream: impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
