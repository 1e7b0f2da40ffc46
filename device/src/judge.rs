//! Reads the devices' replies against the job, and against each other.

use serde_bytes::ByteBuf;
use spirule_rules::Validator;

use crate::pictures;
use crate::plan::{Output, Plan, Slot, Work};
use crate::runs::{
    Comparison, Contents, Disagreement, ModuleDiagnostic, Outcome, Picture, Run, Runs, Values,
};
use crate::task::{Done, Reply};
use crate::texels::{Extent, Format};

impl Work {
    fn texels(&self, image: &Output) -> (Format, Extent) {
        let image = &self.task.images[image.index];
        (image.format, image.extent)
    }

    /// Whether the reply has each output at its full size. A module may have corrupted its worker.
    fn is_answered_by(&self, done: &Done) -> bool {
        let has = |all: &[ByteBuf], index: usize, sent: &ByteBuf| {
            all.get(index).is_some_and(|it| it.len() == sent.len())
        };
        self.outputs.buffers.iter().all(|it| has(&done.buffers, it.index, &self.task.buffers[it.index].bytes))
            && self
                .outputs
                .images
                .iter()
                .all(|it| has(&done.images, it.index, &self.task.images[it.index].bytes))
    }
}

impl Run {
    fn judge(&mut self, reply: Reply, work: &Work) {
        if let Some((outcome, reason)) = reply.failure() {
            return self.end(outcome, Some(reason.into()));
        }
        let Reply::Done(mut done) = reply else { return };
        (self.driver_micros, self.enabled) = (Some(done.driver_micros), std::mem::take(&mut done.enabled));
        if let Some((outcome, reason)) = work.idle {
            return self.end(outcome, Some(reason.into()));
        } else if !work.is_answered_by(&done) {
            return self
                .end(Outcome::Crashed, Some("the worker's reply lacks some of the job's resources".into()));
        }
        for output in &work.outputs.buffers {
            let (values, comparison) = self.compare(output, None, &mut done.buffers);
            self.buffers.push(Contents { comparison, scalar: output.scalar, values });
        }
        for output in &work.outputs.images {
            let (format, extent) = work.texels(output);
            let (values, comparison) = self.compare(output, Some((format, extent)), &mut done.images);
            let png = pictures::encode(format, extent.flat_size(), &values.1);
            let Extent { size, layers, .. } = extent;
            self.images.push(Picture { comparison, format: format.name(), size, layers, values, png });
        }
    }

    fn compare(
        &mut self,
        output: &Output,
        image: Option<(Format, Extent)>,
        all: &mut [ByteBuf],
    ) -> (Values, Comparison) {
        let Output { index, place, scalar, expected, tolerance } = output;
        let values = Values(*scalar, std::mem::take(&mut all[*index]).into_vec());
        let comparison = values.compare(place, image, expected.bits(*scalar), *tolerance);
        if comparison.mismatches > 0 && self.outcome == Outcome::Passed {
            let kind = match (place.binding, image) {
                (None, _) => "",
                (_, None) => "the buffer at ",
                _ => "the image at ",
            };
            self.end(Outcome::Mismatch, Some(format!("{kind}{place} is not as expected")));
        }
        (values, comparison)
    }

    /// The values of its buffers, and then those of its images.
    fn values(&self) -> impl Iterator<Item = &Values> {
        self.buffers.iter().map(|it| &it.values).chain(self.images.iter().map(|it| &it.values))
    }
}

impl Plan {
    /// Reads the devices' replies. `validator` words what the sanitizer found.
    pub fn judge(self, validator: &Validator) -> Runs {
        let Some(work) = &self.work else {
            return Runs {
                runs: self.slots.into_iter().map(|slot| slot.run).collect(),
                disagreements: Vec::new(),
            };
        };
        let judge = |Slot { mut run, reply, findings, .. }| {
            reply.into_iter().for_each(|reply| run.judge(reply, work));
            for (module, it) in findings {
                let reason = match work.has_seeded_inputs {
                    true => "the run broke a rule, with inputs that were made up: a job can give real ones",
                    false => "the run broke a rule",
                };
                run.end(Outcome::Invalid, Some(reason.into()));
                let diagnostic = validator.diagnose(
                    &work.modules[module],
                    it.rule,
                    it.instruction,
                    &it.message,
                    Vec::from_iter(it.note),
                );
                let module = self.names[module].clone();
                run.diagnostics.extend(diagnostic.map(|diagnostic| ModuleDiagnostic { module, diagnostic }));
            }
            run
        };
        let runs: Vec<_> = self.slots.into_iter().map(judge).collect();
        Runs { disagreements: disagreements(&runs, work), runs }
    }
}

/// Between the first device that ran and each other one.
fn disagreements(runs: &[Run], work: &Work) -> Vec<Disagreement> {
    let mut finished = runs.iter().filter(|run| run.values().next().is_some());
    let (Some(first), mut found) = (finished.next(), Vec::new()) else { return Vec::new() };
    for other in finished {
        let buffers = work.outputs.buffers.iter().map(|output| (output, None));
        let outputs =
            buffers.chain(work.outputs.images.iter().map(|output| (output, Some(work.texels(output)))));
        for ((ours, theirs), (output, image)) in first.values().zip(other.values()).zip(outputs) {
            let comparison = theirs.compare(&output.place, image, ours.bits().map(Some), output.tolerance);
            if comparison.mismatches > 0 {
                found
                    .push(Disagreement { devices: [first.device.clone(), other.device.clone()], comparison });
            }
        }
    }
    found
}
