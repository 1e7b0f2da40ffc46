//! `validate --baseline`: the file of accepted diagnostics.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use spirule_formats::{Baseline, Tally};
use spirule_rules::Report;

use crate::{files, remark};

/// A baseline through one run.
pub(crate) struct BaselineFile {
    path: PathBuf,
    /// The file names modules from its own folder, so that the working folder does not matter.
    folder: PathBuf,
    /// The file's entries, or for an update, those of the modules so far.
    entries: Baseline,
    updates: bool,
    tally: Tally,
}

impl BaselineFile {
    /// Fails before any module is validated if the file is not a baseline, or is missing and not to be made.
    pub fn open(path: PathBuf, updates: bool) -> Result<Self> {
        ensure!(updates || path.exists(), "there is no baseline at {path:?}; --update-baseline records one");
        ensure!(!files::is_stdio(&path), "a baseline is a file, and cannot be standard input");
        let folder =
            files::folder_of(&path).with_context(|| format!("cannot find the folder of {path:?}"))?;
        let read = read(&path)?;
        let entries = if updates { Baseline::default() } else { read };
        Ok(Self { path, folder, entries, updates, tally: Tally::default() })
    }

    /// Drops the report's accepted diagnostics. An update accepts them all.
    pub fn apply(&mut self, module: &Path, report: &mut Report) {
        let name = files::seen_from(&self.folder, module).unwrap_or_else(|| report.name.clone());
        if self.updates {
            self.entries.record(&name, report);
        }
        let tally = self.entries.apply(&name, report);
        self.tally.accepted += tally.accepted;
        self.tally.stale += tally.stale;
    }

    /// Writes an update, and says what the baseline did.
    pub fn finish(self) -> Result<()> {
        let Self { path, folder, mut entries, updates, tally: Tally { accepted, stale } } = self;
        let is_gone =
            |module: &str| module != "-" && folder.join(module).try_exists().is_ok_and(|exists| !exists);
        if !updates {
            let stale = stale + entries.prune(is_gone);
            let advice = if stale > 0 { "; --update-baseline removes them" } else { "" };
            remark(
                "note",
                &format!("diagnostics accepted by {path:?}: {accepted}; stale entries: {stale}{advice}"),
            );
            return Ok(());
        }
        // Builds that run side by side each update their own modules. Not every system can lock a folder.
        let _turn = File::open(&folder).inspect(|folder| drop(folder.lock()));
        let mut whole = read(&path)?;
        whole.prune(is_gone);
        whole.update(entries);
        files::replace(&path, format!("{}\n", serde_json::to_string_pretty(&whole)?).as_bytes())?;
        remark("note", &format!("diagnostics recorded in {path:?}: {accepted}"));
        Ok(())
    }
}

/// A missing or blank file has no entries. Any other that is not a baseline is never written over.
fn read(path: &Path) -> Result<Baseline> {
    let text = if path.exists() { files::read_text(path)? } else { String::new() };
    if text.trim().is_empty() {
        return Ok(Baseline::default());
    }
    serde_json::from_str(&text)
        .with_context(|| format!("{path:?} is not a baseline; repair it, or name another file"))
}
