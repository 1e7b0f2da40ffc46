//! Validates modules together, as the stages of one pipeline.

use spirule_spirv::facts::Facts;
use zerocopy::IntoBytes;

use super::judge::Judge;
use super::{Validator, refusal};
use crate::door::Listener;
use crate::{Context, Linked, Native, PipelineFindings, Report, Strictness, limits};

/// One module of a pipeline, for [`Validator::validate_pipeline`].
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct PipelineModule<'a> {
    /// The name of its report, and what notes in other reports call it.
    pub name: &'a str,
    /// A binary, or assembly text.
    pub input: &'a [u8],
    /// The names of the entry points that are stages. With none, all are.
    pub entry_points: &'a [String],
    /// Words are never taken for text.
    pub(super) is_words: bool,
}

impl<'a> PipelineModule<'a> {
    pub fn new(name: &'a str, input: &'a [u8]) -> Self {
        Self { name, input, entry_points: &[], is_words: false }
    }

    pub fn from_words(name: &'a str, words: &'a [u32]) -> Self {
        Self { is_words: true, ..Self::new(name, words.as_bytes()) }
    }
}

impl Validator {
    /// Validates each module, and matches their entry points as the stages of one Vulkan pipeline.
    ///
    /// The reports are in the order of the modules. A mismatch is a diagnostic of the module that holds the blamed
    /// stage, with a [`Note`](crate::Note) at the other stage. Stages that make no pipeline draw an error, and so
    /// does a target other than Vulkan. [`Strictness::Compat`] matches nothing.
    pub fn validate_pipeline(&self, modules: &[PipelineModule]) -> Vec<Report> {
        let read: Vec<_> = modules.iter().map(|module| self.read_specialized(module)).collect();
        let facts: Vec<_> = read.iter().flatten().map(|(module, _)| Facts::new(module)).collect();
        let contexts = facts.iter().zip(read.iter().flatten()).map(|(facts, (_, assembly))| {
            Context::new(facts, assembly.as_ref(), &self.selection, &self.book.printed)
        });
        let contexts: Vec<_> = contexts.collect();
        let readable = modules.iter().zip(&read).filter(|(_, read)| read.is_ok());
        let linked = readable.zip(&contexts).map(|((module, _), context)| Linked {
            name: module.name,
            context,
            entry_points: module.entry_points,
        });
        let linked: Vec<_> = linked.collect();
        let mut judges: Vec<_> = contexts.iter().map(|context| Judge::new(context, &self.book)).collect();
        if linked.len() == modules.len() {
            self.match_stages(&linked, &mut judges);
        }

        let mut room = self.selection.max_diagnostics.unwrap_or(0).max(limits::PIPELINE_DIAGNOSTICS);
        let mut judges = judges.into_iter();
        let reports = modules.iter().zip(&read).filter_map(|(module, read)| {
            let report = match read {
                Ok(_) => self.report(module.name, judges.next()?, &linked, room),
                Err(fault) => {
                    let message =
                        "this module cannot be read, so the stages of its pipeline were not matched";
                    let unmatched = self.book.fatal(Native::stages_decode, message, None);
                    let mut report = refusal(module.name, fault.clone());
                    report.diagnostics.extend(unmatched.filter(|_| self.matches_stages()));
                    report
                }
            };
            room = room.saturating_sub(report.diagnostics.len());
            Some(report)
        });
        reports.collect()
    }

    /// A judge for a module that stands alone. If the selection takes it for a pipeline, its stages are matched.
    pub(super) fn judge<'a>(&'a self, context: &'a Context<'a>) -> Judge<'a> {
        let mut judge = Judge::new(context, &self.book);
        if self.selection.pipeline {
            self.match_stages(
                &[Linked { name: "", context, entry_points: &[] }],
                std::slice::from_mut(&mut judge),
            );
        }
        judge
    }

    fn matches_stages(&self) -> bool {
        self.selection.strictness != Strictness::Compat
    }

    fn match_stages(&self, modules: &[Linked], judges: &mut [Judge]) {
        if self.matches_stages() {
            let listeners = judges.iter_mut().map(|judge| judge as &mut dyn Listener);
            (self.book.rulebook.passes().of_pipeline)(modules, &mut PipelineFindings(listeners.collect()));
        }
    }
}
