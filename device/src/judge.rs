//! Reads the devices' replies against the job, and against each other.

use spirule_rules::Validator;

use crate::plan::{Plan, Slot, Work};
use crate::runs::{Contents, Disagreement, Outcome, Run, Runs, Values};
use crate::task::Reply;

impl Run {
    fn judge(&mut self, reply: Reply, work: &Work, validator: &Validator) {
        let mut buffers = match reply {
            Reply::Done { buffers, driver_micros } => {
                self.driver_micros = Some(driver_micros);
                buffers.into_iter()
            }
            Reply::Unsupported(reason) => return self.end(Outcome::Unsupported, Some(reason)),
            Reply::CompileFailed(reason) => return self.end(Outcome::CompileFailed, Some(reason)),
            Reply::Crashed(reason) => return self.end(Outcome::Crashed, Some(reason)),
            Reply::Timeout => {
                return self.end(Outcome::Timeout, Some("the job ran past its timeout_ms".into()));
            }
        };
        if let Some((outcome, reason)) = work.undispatched {
            return self.end(outcome, Some(reason.into()));
        }
        for ((buffer, expected), bytes) in work.buffers.iter().zip(buffers.by_ref()) {
            let values = Values(buffer.scalar, bytes.into_vec());
            let comparison =
                values.compare((buffer.set, buffer.binding), expected.iter().copied(), buffer.tolerance);
            if comparison.mismatches > 0 && self.outcome == Outcome::Passed {
                self.end(Outcome::Mismatch, Some(format!("{} is not as expected", buffer.name())));
            }
            self.buffers.push(Contents { comparison, scalar: buffer.scalar, values });
        }
        let Some((instrumented, records)) = work.instrumented.as_ref().zip(buffers.next()) else { return };
        for finding in instrumented.findings(&work.module, &records) {
            self.end(Outcome::Invalid, Some("the run broke a rule".into()));
            self.diagnostics.extend(validator.diagnose(
                &work.module,
                finding.rule,
                finding.instruction,
                &finding.message,
            ));
        }
    }
}

impl Plan {
    /// Reads the devices' replies. `validator` words what the sanitizer found.
    pub fn judge(self, validator: &Validator) -> Runs {
        let judge = |Slot { mut run, reply }| {
            if let Some((reply, work)) = reply.zip(self.work.as_ref()) {
                run.judge(reply, work, validator);
            }
            run
        };
        let runs: Vec<_> = self.slots.into_iter().map(judge).collect();
        let mut finished = runs.iter().filter(|run| !run.buffers.is_empty());
        let mut disagreements = Vec::new();
        if let Some((first, work)) = finished.next().zip(self.work.as_ref()) {
            for other in finished {
                for ((ours, theirs), (buffer, _)) in
                    first.buffers.iter().zip(&other.buffers).zip(&work.buffers)
                {
                    let place = (buffer.set, buffer.binding);
                    let comparison =
                        theirs.values.compare(place, ours.values.bits().map(Some), buffer.tolerance);
                    if comparison.mismatches > 0 {
                        disagreements.push(Disagreement {
                            devices: [first.device.clone(), other.device.clone()],
                            comparison,
                        });
                    }
                }
            }
        }
        Runs { runs, disagreements }
    }
}
