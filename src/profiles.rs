//! The values of `--profile`.

use std::path::Path;

use anyhow::{Context, Result};
use spirule_frontend::Choices;
use spirule_rules::Profile;

use crate::files;

/// Adds a built-in profile's name, a `FILE` or a `FILE#NAME`. A file is read now, with the parents beside it.
pub(crate) fn add(choices: &mut Choices, value: &str, folder: &Path) -> Result<()> {
    let is_file = folder.join(value).is_file();
    let (file, name) = match value.rsplit_once('#') {
        Some((file, name)) if !is_file => (file, Some(name)),
        _ if is_file || value.ends_with(".json") || value.contains('/') => (value, None),
        _ => return Ok(choices.push("profile", value)?),
    };
    let path = folder.join(file);
    let bundle = Profile::bundle(&files::read_text(&path)?, name, &mut |parent| beside(&path, parent));
    choices.profile_files.push(bundle.with_context(|| format!("in {path:?}"))?);
    Ok(())
}

/// The text of the first JSON file in the same folder that has this profile.
fn beside(path: &Path, name: &str) -> Option<String> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let mut paths: Vec<_> = folder.read_dir().ok()?.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.is_file() && path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json")));
    paths.sort();
    let mut texts = paths.iter().filter_map(|path| files::read_text(path).ok());
    texts.find(|text| text.contains(name) && Profile::names_in(text).iter().any(|known| known == name))
}
