//! Runs a verifier over the pairs, to see which rules it enforces.

mod finding;
mod report;

use std::io::{self, Write};

pub use finding::{Baseline, Finding, Outcome};
pub use report::AuditFormat;
use spirule_engine::Strictness;

use crate::{Answer, Directory, Pair, Verdict, Verifier, Witness, Witnesses};

pub struct Audit<'a> {
    pub witnesses: &'a Witnesses<'a>,
    pub verifier: &'a Verifier,
    /// A pair that is invalid only under another one is left out. `Strict` takes in all hazards.
    pub strictness: Strictness,
    /// Keeps each module that shows something other than an enforced rule.
    pub directory: &'a Directory,
}

impl Audit<'_> {
    /// `None` if each of the rule's pairs needs flags, which a verifier does not get.
    pub fn of_rule(&self, pairs: &[Pair], sentence: impl FnOnce() -> String) -> io::Result<Option<Finding>> {
        let is_plain = |pair: &Pair| {
            let needed = if pair.is_denied { Strictness::Strict } else { pair.strictness };
            pair.options.is_empty() && [Strictness::Default, self.strictness].contains(&needed)
        };
        let mut results = Vec::new();
        for pair in pairs.iter().filter(|pair| is_plain(pair)) {
            results.push((self.try_pair(pair)?, pair.clone()));
        }
        // A verifier of a subset of SPIR-V may take the same pair with other types, or in another kind of module.
        let is_undecided = results.iter().all(|((outcome, ..), _)| *outcome == Outcome::TwinRefused);
        let firsts: Vec<_> =
            results.iter().take(2).filter(|_| is_undecided).map(|(_, pair)| pair.clone()).collect();
        for variant in firsts.iter().flat_map(|pair| self.witnesses.variants(pair)).filter(is_plain) {
            let result = self.try_pair(&variant)?;
            if result.0 != Outcome::TwinRefused {
                results.push((result, variant));
                break;
            }
        }
        let Some(((outcome, answer, is_twin), pair)) =
            results.into_iter().rev().max_by_key(|((outcome, ..), _)| *outcome)
        else {
            return Ok(None);
        };
        let files = (outcome != Outcome::Enforced).then(|| self.directory.write(&pair)).transpose()?;
        let path = files.map(|names| self.directory.path().join(&names[usize::from(is_twin)]));
        Ok(Some(Finding {
            outcome,
            sentence: sentence(),
            message: answer.message,
            command: path.as_ref().map(|path| self.verifier.line(path, pair.target)),
            assembly: path.map(|_| if is_twin { pair.valid.assembly } else { pair.invalid.assembly }),
            rule: pair.rule,
            opcode: pair.opcode,
            also: pair.also,
            is_known: false,
        }))
    }

    /// Also gives the answer that decided, and whether that was about the twin.
    fn try_pair(&self, pair: &Pair) -> io::Result<(Outcome, Answer, bool)> {
        let ask = |witness: &Witness| {
            let mut file = tempfile::Builder::new().prefix("module").suffix(".spv").tempfile()?;
            file.write_all(&witness.bytes)?;
            // Closed, since Windows lets no other program open it otherwise.
            let path = file.into_temp_path();
            let answer = self.verifier.run(&path, pair.target)?;
            io::Result::Ok(Answer {
                message: answer.message.replace(&*path.to_string_lossy(), "MODULE"),
                ..answer
            })
        };
        let twin = ask(&pair.valid)?;
        let is_twin = twin.verdict != Verdict::Accepted;
        let answer = if is_twin { twin } else { ask(&pair.invalid)? };
        let outcome = match answer.verdict {
            Verdict::Accepted => Outcome::Missed,
            Verdict::Refused(_) if is_twin => Outcome::TwinRefused,
            Verdict::Refused(_) => Outcome::Enforced,
            Verdict::Crashed => Outcome::Crashed,
            Verdict::TimedOut => Outcome::Timeout,
        };
        Ok((outcome, answer, is_twin))
    }
}
