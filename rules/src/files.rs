//! Reads a folder of text files, and keeps it as one string. The build script shares this.

#![allow(dead_code, reason = "the build script and the library each use a part")]

use std::path::Path;
use std::{fs, io};

use spirule_engine::RuleFile;

/// No name or text holds it.
const SEPARATOR: &str = "\0";

/// The files under `folder` with this extension, by their names relative to it.
pub fn read(folder: &Path, extension: &str) -> io::Result<Vec<RuleFile>> {
    let (mut files, mut folders) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(current) = folders.pop() {
        for entry in fs::read_dir(current)? {
            let path = entry?.path();
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|its| its == extension) {
                let name = path.strip_prefix(folder).unwrap_or(&path).to_string_lossy().replace('\\', "/");
                files.push(RuleFile { name, text: fs::read_to_string(&path)? });
            }
        }
    }
    files.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(files)
}

pub(crate) fn join(files: &[RuleFile]) -> String {
    files.iter().flat_map(|file| [file.name.as_str(), &file.text]).collect::<Vec<_>>().join(SEPARATOR)
}

pub(crate) fn split(joined: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut parts = joined.split(SEPARATOR);
    std::iter::from_fn(move || parts.next().zip(parts.next()))
}
