//! A module that breaks a rule, and its valid twin.

use serde::Serialize;
use similar::{ChangeTag, TextDiff};
use spirule_engine::{Check, Rule, Selection, Validator};
use spirule_rules::examples;
use spirule_suite::{Filter, Pair, Witnesses};
use utoipa::ToSchema;

use crate::changes::{Mark, Piece};
use crate::{Lookup, checks};

/// A module that breaks the rule.
#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Example {
    pub target_env: String,
    /// More flags that `validate` needs.
    pub flags: Vec<String>,
    pub assembly: String,
    /// A valid module that differs a little; null if none was found.
    pub twin: Option<String>,
    /// Line by line, from the breaking module to its twin.
    pub diff: Vec<Piece>,
}

impl Example {
    fn new(target: &str, flags: Vec<String>, assembly: String, twin: Option<String>) -> Self {
        let diff = TextDiff::from_lines(&assembly, twin.as_ref().unwrap_or(&assembly));
        let piece = |tag, line: &str| {
            let mark = match tag {
                ChangeTag::Equal => Mark::Kept,
                ChangeTag::Delete => Mark::Removed,
                ChangeTag::Insert => Mark::Added,
            };
            Piece { mark, text: line.trim_end().into() }
        };
        let diff = diff.iter_all_changes().map(|it| piece(it.tag(), it.value())).collect();
        Self { target_env: target.into(), flags, assembly, twin, diff }
    }
}

impl Lookup {
    /// One whose assembly draws the rule, with a twin if the search finds one.
    pub(crate) fn example(&self, rule: Rule, at: usize) -> Option<Example> {
        // Assembly cannot show a fault of the header.
        let pair = self.witnesses(rule, at).filter(|it| it.invalid.assembly != it.valid.assembly);
        if let Some(pair) = pair {
            return Some(Example::new(
                pair.target.name(),
                pair.flags(),
                pair.invalid.assembly,
                Some(pair.valid.assembly),
            ));
        }
        let draws = |(check, text): &(Check, String)| {
            let tried = examples::run(&self.rulebook, *check, text);
            tried.is_ok_and(|(example, report)| {
                example.header_words.is_empty() && report.diagnostics.iter().any(|it| it.rule == rule.id())
            })
        };
        written(rule, at).filter(draws).find_map(|(check, text)| self.expanded(check, &text))
    }

    fn expanded(&self, check: Check, text: &str) -> Option<Example> {
        let example = examples::expand(&self.rulebook, check, text).ok()?;
        let flags = example.options().chain(["--strict".into()]).collect();
        Some(Example::new(example.target.name(), flags, example.text, None))
    }

    fn witnesses(&self, rule: Rule, at: usize) -> Option<Pair> {
        let (document, mut selection) = (rule.document(), Selection::default());
        selection.editions.push(format!("{}@{}", document.name(), document.edition(at).name()));
        let (validator, mut filter) = (Validator::new(&self.rulebook, &selection).ok()?, Filter::default());
        filter.rules = Some([rule.id().into()].into());
        Witnesses::new(&validator, &selection, &filter).of_rule(rule.id()).ok()
    }
}

fn written(rule: Rule<'_>, at: usize) -> impl Iterator<Item = (Check<'_>, String)> {
    checks(rule, at).flat_map(|check| check.examples().into_iter().map(move |text| (check, text)))
}
