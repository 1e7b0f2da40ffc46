//! Which choices each module of a run is validated under, where folders have settings of their own.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use spirule_device::DeviceInfo;
use spirule_formats::{AUTO, Setting};
use spirule_frontend::{Checker, Choices, Error, Library, Round};
use spirule_rules::{Report, Target};

use crate::files;
use crate::flags::SelectionFlags;
use crate::pipelines::Schedule;
use crate::project::FolderSettings;

#[derive(Clone)]
pub(crate) struct Settings {
    /// Each different set of choices in the run.
    pub choices: Vec<Choices>,
    /// By module, its place in `choices`.
    of_module: Vec<usize>,
}

impl Settings {
    /// An inner folder's settings lie over an outer one's, and the flags over all.
    pub fn new(
        base: &Choices,
        folders: &[FolderSettings],
        flags: &SelectionFlags,
        schedule: &Schedule,
    ) -> Result<Self> {
        let (mut choices, mut of_module, mut places) = (Vec::new(), Vec::new(), HashMap::new());
        for path in &schedule.paths {
            let is_placed = !folders.is_empty() && !files::is_stdio(path);
            let folder = is_placed.then(|| files::folder_of(path).ok()).flatten();
            let holds = |at: &usize| folder.as_ref().is_some_and(|it| it.starts_with(&folders[*at].path));
            let mut layers: Vec<_> = (0..folders.len()).filter(holds).collect();
            layers.sort_by_key(|&at| folders[at].path.components().count());
            let place = *places.entry(layers.clone()).or_insert(choices.len());
            if place == choices.len() {
                choices.push(
                    flags
                        .over(layers.iter().try_fold(base.clone(), |below, &at| folders[at].over(below))?)?,
                );
            }
            of_module.push(place);
        }
        Ok(Self { choices, of_module })
    }

    /// The place of a round's choices. A pipeline takes those of its first module.
    pub fn of(&self, round: &Round) -> usize {
        self.of_module[round.members[0].module]
    }

    /// One for each set of choices.
    pub fn checkers(&self, library: &Arc<Library>, devices: &[DeviceInfo]) -> Result<Vec<Checker>, Error> {
        self.choices.iter().map(|choices| Checker::new(Arc::clone(library), choices, devices)).collect()
    }

    /// Refuses a pipeline whose target is not Vulkan.
    pub fn admit(&self, checkers: &[Checker], rounds: &[Round]) -> Result<(), Error> {
        rounds.iter().try_for_each(|round| checkers[self.of(round)].admit(std::slice::from_ref(round)))
    }

    /// A result for each member of the round.
    pub fn validate(
        &self,
        checkers: &[Checker],
        schedule: &Schedule,
        round: &Round,
        read: impl Fn(&Path) -> Result<Vec<u8>>,
    ) -> Vec<Result<Report>> {
        let checker = &checkers[self.of(round)];
        let mut results = schedule.validate(checker, round, read);
        self.label(results.iter_mut().flatten(), || checker.setting());
        results
    }

    /// Where the modules' choices differ, each report names its own target.
    pub fn label<'r>(
        &self,
        reports: impl IntoIterator<Item = &'r mut Report>,
        setting: impl Fn() -> Setting,
    ) {
        for report in reports.into_iter().filter(|it| self.choices.len() > 1 && it.target_env.is_none()) {
            report.target_env = setting().target_env.or(Some(Target::default().name().into()));
        }
    }

    /// What the whole run was made with, from what its parts were.
    pub fn joined(&self, parts: impl IntoIterator<Item = Setting>) -> Setting {
        let whole = parts.into_iter().reduce(|mut whole, part| {
            whole.awaiting_review = whole.awaiting_review.max(part.awaiting_review);
            whole.idle_severities.extend(part.idle_severities);
            whole
        });
        let mut whole = whole.unwrap_or_default();
        if self.choices.len() > 1 {
            whole.target_env = Some(AUTO.into());
        }
        whole
    }
}
