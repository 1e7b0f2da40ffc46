//! Gives each derived clause its keyword. A sentence does not say whether spirv-val enforces it, so the pinned
//! catalog does.

use std::collections::HashMap;

use spirule_catalog::{Document, Wording};

use crate::editions::Issue;
use crate::follow::Thread;

/// A clause keeps the keyword that it has in the same wording of the pinned sentence. Any other demand is `insist`.
pub(crate) fn grade(issues: &mut [Issue], threads: &[Thread], pinned: Option<&Document>) {
    let sentences = pinned.iter().flat_map(|document| &document.sentences);
    let pinned: HashMap<_, _> = sentences.map(|sentence| (&sentence.id, &sentence.wordings[..])).collect();
    for thread in threads {
        let wordings = thread.id.as_ref().and_then(|id| pinned.get(id)).copied().unwrap_or_default();
        for (issue, place) in issues.iter_mut().zip(&thread.places) {
            let Some(found) = place.map(|index| &mut issue.scraped.sentences[index]) else { continue };
            found.derived = found.derived.as_ref().map(|body| graded(body, &found.fingerprint, wordings));
        }
    }
}

fn graded(body: &str, fingerprint: &str, pinned: &[Wording]) -> String {
    let same = pinned.iter().filter(|wording| wording.fingerprint == fingerprint);
    let known: Vec<_> =
        same.flat_map(|it| &it.derived).flat_map(|it| it.lines()).filter_map(clause).collect();
    let lines = body.lines().map(|line| match clause(line) {
        Some((derived, condition)) => {
            let new = if derived == "require" { "insist" } else { derived };
            let keyword = known.iter().find(|known| known.1 == condition).map_or(new, |known| known.0);
            format!("{keyword} {condition}")
        }
        None => line.into(),
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// The keyword and the condition of a line that is a clause.
fn clause(line: &str) -> Option<(&str, &str)> {
    line.split_once(' ').filter(|(keyword, _)| matches!(*keyword, "require" | "insist" | "expect" | "prefer"))
}
