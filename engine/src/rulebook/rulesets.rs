//! The named sets of rules that `--allow`, `--warn` and `--deny` take.

use std::collections::BTreeSet;

use super::layers::Rulebook;
use super::views::Rule;
use crate::Grade;
use crate::language::block::{Header, Members, parse_file};
use crate::language::glob;

/// What a `ruleset` block declares.
pub struct Ruleset<'b> {
    book: &'b Rulebook,
    pub name: String,
    pub about: String,
    members: Members,
}

impl Rulebook {
    /// By name.
    pub fn rulesets(&self) -> Vec<Ruleset<'_>> {
        let tables = self.tables();
        let rows = tables.blocks.iter().filter(|row| tables.text(row.header).starts_with("ruleset"));
        let parsed = rows.filter_map(|row| {
            let text = [tables.text(row.header), tables.text(row.source)].join("\n");
            let block = parse_file(&text).ok()?.pop()?;
            let Header::Ruleset { name, members } = block.header else { return None };
            Some(Ruleset { book: self, name, about: block.body.about?, members })
        });
        let mut rulesets: Vec<_> = parsed.collect();
        rulesets.sort_by(|a, b| a.name.cmp(&b.name));
        rulesets
    }

    /// The rule with this id, or with a `*` in it, those whose ids match.
    pub(crate) fn rules_like(&self, pattern: &str) -> Vec<Rule<'_>> {
        match pattern.contains('*') {
            true => self.rules().filter(|rule| glob(pattern, rule.id())).collect(),
            false => self.rule(pattern).into_iter().collect(),
        }
    }

    /// The indexes of the rules that have an `expect` or a `prefer` clause, if only by a `grade` block.
    fn rules_with_hazards(&self) -> BTreeSet<usize> {
        let tables = self.tables();
        let is_hazard = |grade: u32| Grade::ALL.get(grade as usize).is_some_and(|it| it.is_hazard());
        let checks = tables.buckets.iter().flat_map(|bucket| &tables.checks[bucket.checks.range()]);
        let checks = checks.filter(|check| {
            tables.steps[check.steps.range()].iter().any(|step| is_hazard(step.grade))
                || tables.amendments[check.amendments.range()].iter().any(|it| is_hazard(it.effect))
        });
        let natives = tables.natives.iter().filter(|native| is_hazard(native.grade));
        let units = checks.map(|check| check.unit).chain(natives.map(|native| native.unit));
        units.map(|unit| tables.units[unit as usize].rule as usize).collect()
    }
}

impl<'b> Ruleset<'b> {
    /// Whether it stands only for the `expect` and `prefer` clauses of its rules.
    pub fn has_only_hazards(&self) -> bool {
        self.members.only_hazards
    }

    /// By id.
    pub fn rules(&self) -> Vec<Rule<'b>> {
        let indexes = |patterns: &[String]| -> BTreeSet<usize> {
            patterns.iter().flat_map(|pattern| self.book.rules_like(pattern)).map(|rule| rule.index).collect()
        };
        let mut chosen = &indexes(&self.members.ids) - &indexes(&self.members.except);
        if self.has_only_hazards() {
            chosen = &chosen & &self.book.rules_with_hazards();
        }
        let mut rules: Vec<_> = chosen.into_iter().map(|index| Rule::at(self.book, index)).collect();
        rules.sort_by_key(|rule| rule.id());
        rules
    }
}
