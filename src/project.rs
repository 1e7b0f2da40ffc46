//! `spirule.toml`: a project's standing flags. Its paths are relative to its own folder.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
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
            let folder = path.parent().unwrap_or(path);
            for (key, value) in files::read_text(path)?.parse::<toml::Table>()? {
                match value {
                    // An empty list of extensions allows none; any other empty list says nothing.
                    Value::Array(values) if values.is_empty() && key == "extensions" => {
                        project.choices.push(&key, "")?
                    }
                    Value::Array(values) => {
                        values.into_iter().try_for_each(|value| project.set(&key, value, folder))?
                    }
                    value => project.set(&key, value, folder)?,
                }
            }
            anyhow::Ok(project)
        };
        parse().with_context(|| format!("in {path:?}"))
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
            other => bail!("`{key}` cannot be a {}", other.type_str()),
        };
        match key {
            "baseline" => self.baseline = Some(folder.join(value)),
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
