//! Reads a folder of rule files. The build script shares this.

use std::path::Path;
use std::{fs, io};

use spirule_engine::RuleFile;

/// The rule files under `folder`, by their names relative to it.
pub fn read(folder: &Path) -> io::Result<Vec<RuleFile>> {
    let (mut files, mut folders) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(current) = folders.pop() {
        for entry in fs::read_dir(current)? {
            let path = entry?.path();
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|its| its == "rules") {
                let name = path.strip_prefix(folder).unwrap_or(&path).to_string_lossy().replace('\\', "/");
                files.push(RuleFile { name, text: fs::read_to_string(&path)? });
            }
        }
    }
    files.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(files)
}
