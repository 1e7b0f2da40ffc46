//! `validate --baseline`: the file of accepted diagnostics.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use spirule_formats::{Baseline, Reports};

use crate::files;

/// Drops the diagnostics that the file accepts, after writing all of them to it if `record` is set.
pub(crate) fn apply(path: &Path, record: bool, reports: &mut Reports) -> Result<()> {
    // The file names modules from its own folder, so that the working folder does not matter.
    let folder = folder_of(path).with_context(|| format!("cannot find the folder of {path:?}"))?;
    let rename = |name: &mut String| {
        let relative = seen_from(&folder, Path::new(name)).unwrap_or_else(|| name.clone());
        std::mem::replace(name, relative)
    };
    let names: Vec<_> = reports.modules.iter_mut().map(|report| rename(&mut report.name)).collect();
    let baseline = if record {
        let baseline = Baseline::record(reports);
        files::write(path, format!("{}\n", serde_json::to_string_pretty(&baseline)?).as_bytes())?;
        baseline
    } else {
        serde_json::from_str(&files::read_text(path)?)
            .with_context(|| format!("{path:?} is not a baseline; --update-baseline records one"))?
    };
    let accepted = baseline.apply(reports);
    reports.modules.iter_mut().zip(names).for_each(|(report, name)| report.name = name);
    eprintln!(
        "note: diagnostics {} {path:?}: {accepted}",
        if record { "recorded in" } else { "accepted by" }
    );
    Ok(())
}

fn folder_of(file: &Path) -> std::io::Result<PathBuf> {
    let file = std::path::absolute(file)?;
    file.parent().unwrap_or(&file).canonicalize()
}

fn seen_from(folder: &Path, file: &Path) -> Option<String> {
    let file = folder_of(file).ok().filter(|_| !files::is_stdio(file))?.join(file.file_name()?);
    let shared = folder.components().zip(file.components()).take_while(|(one, other)| one == other).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let path: PathBuf = up.chain(file.components().skip(shared)).collect();
    Some(path.to_string_lossy().replace('\\', "/"))
}
