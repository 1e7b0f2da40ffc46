//! `spirule.toml`: a project's standing flags. Its paths are relative to its own folder.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use spirule_frontend::Choices;
use spirule_rules::RuleFile;
use toml::Value;

use crate::files;
use crate::folders::Exclusion;
use crate::pipelines::ListedPipeline;

#[derive(clap::Args)]
pub(crate) struct ConfigFlags {
    /// Read this file instead of the nearest spirule.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Read no spirule.toml
    #[arg(long, conflicts_with = "config")]
    no_config: bool,
}

impl ConfigFlags {
    pub fn project(self) -> Result<Project> {
        let path = if self.no_config { None } else { self.config.or_else(Project::find) };
        path.map_or_else(|| Ok(Project::default()), |path| Project::read(&path))
    }
}

#[derive(Default)]
pub(crate) struct Project {
    pub choices: Choices,
    pub baseline: Option<PathBuf>,
    pub source_root: Option<PathBuf>,
    pub folders: Vec<FolderSettings>,
    pub exclusions: Vec<Exclusion>,
    pub pipelines: Vec<ListedPipeline>,
}

impl Project {
    /// The nearest `spirule.toml` in the working folder or above it.
    fn find() -> Option<PathBuf> {
        let here = std::env::current_dir().ok()?;
        let depth = here.ancestors().position(|folder| folder.join("spirule.toml").is_file())?;
        Some(Path::new(&"../".repeat(depth)).join("spirule.toml"))
    }

    fn read(path: &Path) -> Result<Self> {
        let parse = || {
            let mut project = Self::default();
            project.set_all(files::read_text(path)?.parse()?, path.parent().unwrap_or(path))?;
            anyhow::Ok(project)
        };
        parse().with_context(|| format!("in {path:?}"))
    }

    fn set_all(&mut self, table: toml::Table, folder: &Path) -> Result<()> {
        table.into_iter().try_for_each(|(key, value)| match value {
            // An empty list of extensions allows none; any other empty list says nothing.
            Value::Array(values) if values.is_empty() && key == "extensions" => {
                Ok(self.choices.push(&key, "")?)
            }
            Value::Array(values) => values.into_iter().try_for_each(|value| self.set(&key, value, folder)),
            value => self.set(&key, value, folder),
        })
    }

    fn set(&mut self, key: &str, value: Value, folder: &Path) -> Result<()> {
        let value = match value {
            Value::String(text) => text,
            Value::Boolean(switch) => switch.to_string(),
            Value::Integer(number) => number.to_string(),
            Value::Table(table) if key == "pipeline" => {
                return ListedPipeline::new(table, folder).map(|pipeline| self.pipelines.push(pipeline));
            }
            Value::Table(_) if key == "pipelines" => bail!("a pipeline's table is called [[pipeline]]"),
            Value::Table(table) if key == "folder" => {
                return FolderSettings::new(table, folder).map(|settings| self.folders.push(settings));
            }
            Value::Table(_) if key == "folders" => bail!("a folder's table is called [[folder]]"),
            other => bail!("`{key}` cannot be a {}", other.type_str()),
        };
        match key {
            "baseline" => self.baseline = Some(folder.join(value)),
            "source-root" | "source_root" => self.source_root = Some(folder.join(value.replace('\\', "/"))),
            "exclude" => {
                let base = files::folder_of(&folder.join("spirule.toml"))?;
                self.exclusions.push(Exclusion::new(&value, Some(base))?);
            }
            "rules" => add_house_rules(&mut self.choices, &folder.join(value))?,
            _ => add_value(&mut self.choices, key, &value, folder)?,
        }
        Ok(())
    }
}

/// A `[[folder]]`: the settings of the modules below one folder.
pub(crate) struct FolderSettings {
    /// With links resolved.
    pub path: PathBuf,
    table: toml::Table,
    /// The folder of the project file.
    base: PathBuf,
}

impl FolderSettings {
    /// The keys that make sense only for a whole run.
    const OF_THE_RUN: [&str; 7] =
        ["baseline", "exclude", "folder", "max-diagnostics", "pipeline", "pipelines", "source-root"];

    fn new(mut table: toml::Table, base: &Path) -> Result<Self> {
        let Some(Value::String(name)) = table.remove("path") else {
            bail!("a [[folder]] needs `path = \"FOLDER\"`")
        };
        ensure!(!name.contains('*'), "the `path` of a [[folder]] names one folder, and {name:?} is a glob");
        if let Some(key) = table.keys().find(|key| Self::OF_THE_RUN.contains(&&*key.replace('_', "-"))) {
            bail!("`{key}` is for the whole run, so it goes above the first [[folder]]");
        }
        let path = files::folder_of(&base.join("spirule.toml"))?.join(name.replace('\\', "/"));
        // It may be a folder that this build has not made.
        if !path.is_dir() {
            crate::remark("note", &format!("the [[folder]] {name:?} does not exist"));
        }
        let settings = Self { path: dunce::canonicalize(&path).unwrap_or(path), table, base: base.into() };
        settings.over(Choices::default()).with_context(|| format!("in the [[folder]] {name:?}"))?;
        Ok(settings)
    }

    /// Lays the settings over those of the folders above.
    pub fn over(&self, mut choices: Choices) -> Result<Choices> {
        let set = self.table.iter().filter(|(_, value)| value.as_bool() != Some(false));
        set.for_each(|(name, _)| make_room(&mut choices, name));
        let mut project = Project { choices, ..Project::default() };
        project.set_all(self.table.clone(), &self.base)?;
        Ok(project.choices)
    }
}

/// Removes what a flag replaces, or cannot stand beside.
pub(crate) fn make_room(choices: &mut Choices, name: &str) {
    match name {
        "compat" => choices.remove("strict"),
        "strict" => choices.remove("compat"),
        "pipeline" => choices.remove("pipelines"),
        "pipelines" => choices.remove("pipeline"),
        "extensions" | "spec" => choices.remove(name),
        "profile" => {
            choices.remove(name);
            choices.profile_files.clear();
        }
        _ => {}
    }
}

/// Adds a flag's value.
pub(crate) fn add_value(choices: &mut Choices, name: &str, value: &str, folder: &Path) -> Result<()> {
    match name {
        "profile" => crate::profiles::add(choices, value, folder),
        _ => Ok(choices.push(name, value)?),
    }
}

pub(crate) fn add_house_rules(choices: &mut Choices, path: &Path) -> Result<()> {
    choices.house_rules.push(RuleFile { name: path.display().to_string(), text: files::read_text(path)? });
    Ok(())
}
