//! Pairs as files in a folder.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{fs, io};

use crate::{Pair, Witness};

pub struct Directory {
    path: PathBuf,
    /// In lower case, since a file system may not tell cases apart.
    taken: Mutex<HashSet<String>>,
}

impl Directory {
    pub fn create(path: &Path) -> io::Result<Self> {
        fs::create_dir_all(path)?;
        Ok(Self { path: path.into(), taken: Mutex::default() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes both binaries, with their assembly beside them. Gives their names, the invalid one's first.
    pub fn write(&self, pair: &Pair) -> io::Result<[String; 2]> {
        let stem = self.stem(&pair.rule);
        Ok([self.put(&stem, "invalid", &pair.invalid)?, self.put(&stem, "valid", &pair.valid)?])
    }

    /// Writes a module that has no breaking one beside it, and gives its name.
    pub fn write_valid(&self, rule: &str, witness: &Witness) -> io::Result<String> {
        self.put(&self.stem(rule), "valid", witness)
    }

    fn put(&self, stem: &str, kind: &str, witness: &Witness) -> io::Result<String> {
        let name = format!("{stem}.{kind}.spv");
        fs::write(self.path.join(&name), &witness.bytes)?;
        fs::write(self.path.join(format!("{name}asm")), &witness.assembly).map(|()| name)
    }

    /// A house rule's id may hold anything. A rule's further pairs are numbered from 2.
    fn stem(&self, rule: &str) -> String {
        let is_plain = |(at, c): (usize, char)| c.is_ascii_alphanumeric() || at > 0 && "._-".contains(c);
        let plain: String =
            rule.chars().enumerate().take(200).map(|it| if is_plain(it) { it.1 } else { '_' }).collect();
        let mut taken = self.taken.lock().unwrap_or_else(PoisonError::into_inner);
        let numbered = (2..).map(|number| format!("{plain}.{number}"));
        [plain.clone()]
            .into_iter()
            .chain(numbered)
            .find(|stem| taken.insert(stem.to_lowercase()))
            .unwrap_or_default()
    }
}
