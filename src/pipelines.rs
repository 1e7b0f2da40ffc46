//! The files of a run, with the pipelines that the flags and the project make of them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use spirule_frontend::{Checker, Choices, Member, Round};
use spirule_rules::{PipelineModule, Report};

use crate::remark;

/// A `[[pipeline]]` of `spirule.toml`: its files, each with the name of an entry point where one is given.
pub(crate) struct ListedPipeline(Vec<(PathBuf, Option<String>)>);

impl ListedPipeline {
    pub fn new(table: toml::Table, folder: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Keys {
            modules: Vec<String>,
        }
        let Keys { modules } =
            table.try_into().context("a [[pipeline]] has `modules = [\"FILE\", \"FILE#ENTRY_POINT\"]`")?;
        ensure!(!modules.is_empty(), "a [[pipeline]] has no modules");
        let stage = |module: &String| match module.rsplit_once('#') {
            Some((file, entry_point)) if !folder.join(module).exists() => {
                (folder.join(file), Some(entry_point.into()))
            }
            _ => (folder.join(module), None),
        };
        Ok(Self(modules.iter().map(stage).collect()))
    }
}

pub(crate) struct Schedule {
    pub paths: Vec<PathBuf>,
    pub rounds: Vec<Round>,
}

impl Schedule {
    /// A listed pipeline counts if one of its files is among the paths. Its other files then join them.
    pub fn new(mut paths: Vec<PathBuf>, choices: &Choices, mut listed: Vec<ListedPipeline>) -> Self {
        listed.retain(|_| choices.get("pipeline").is_none());
        let identity = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
        let given = paths.iter().take_while(|_| !listed.is_empty());
        let (mut places, given): (HashMap<_, _>, _) =
            (given.map(|path| identity(path)).zip(0..).collect(), paths.len());
        let mut declared = Vec::new();
        for ListedPipeline(stages) in listed {
            if !stages.iter().any(|(path, _)| places.get(&identity(path)).is_some_and(|&at| at < given)) {
                if stages.iter().all(|(path, _)| !path.exists()) {
                    remark("note", &format!("no file of the [[pipeline]] with {:?} exists", stages[0].0));
                }
                continue;
            }
            let mut members = Vec::<Member>::new();
            for (path, entry_point) in stages {
                let module = *places.entry(identity(&path)).or_insert_with(|| {
                    paths.push(path);
                    paths.len() - 1
                });
                match members.iter_mut().find(|member| member.module == module) {
                    Some(member) => member.entry_points.extend(entry_point),
                    None => members.push(Member { module, entry_points: entry_point.into_iter().collect() }),
                }
            }
            declared.push(Round { members, is_pipeline: true });
        }
        let names: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
        Self { rounds: Round::schedule(&names, choices, declared), paths }
    }

    /// A result for each member of the round.
    pub fn validate(
        &self,
        checker: &Checker,
        round: &Round,
        read: impl Fn(&Path) -> Result<Vec<u8>>,
    ) -> Vec<Result<Report>> {
        let files = self.read(round, read);
        let reports = checker.validate_round(&files.modules(), files.is_pipeline());
        files.results(reports)
    }

    pub fn read<'s>(&'s self, round: &'s Round, read: impl Fn(&Path) -> Result<Vec<u8>>) -> RoundFiles<'s> {
        let file = |member: &Member| {
            let (path, unmatched) = (&self.paths[member.module], "the stages of a pipeline were not matched");
            let bytes =
                read(path).map_err(|error| if round.is_pipeline { error.context(unmatched) } else { error });
            bytes.map(|bytes| (path.to_string_lossy(), bytes))
        };
        RoundFiles { round, files: round.members.iter().map(file).collect() }
    }
}

/// The name and the contents of each member of a round.
pub(crate) struct RoundFiles<'s> {
    round: &'s Round,
    files: Vec<Result<(Cow<'s, str>, Vec<u8>)>>,
}

impl RoundFiles<'_> {
    /// Those that could be read.
    pub fn modules(&self) -> Vec<PipelineModule<'_>> {
        let modules = self.files.iter().zip(&self.round.members).filter_map(|(file, member)| {
            let mut module = file.as_ref().ok().map(|(name, bytes)| PipelineModule::new(name, bytes))?;
            module.entry_points = &member.entry_points;
            Some(module)
        });
        modules.collect()
    }

    /// If a file of a pipeline cannot be read, the others are validated by themselves.
    pub fn is_pipeline(&self) -> bool {
        self.round.is_pipeline && self.files.iter().all(Result::is_ok)
    }

    /// Takes a report for each of [`Self::modules`], and gives a result for each member.
    pub fn results(self, reports: impl IntoIterator<Item = Report>) -> Vec<Result<Report>> {
        let mut reports = reports.into_iter();
        self.files.into_iter().map(|file| file.map(|_| reports.next().unwrap_or_default())).collect()
    }
}
