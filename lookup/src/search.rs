//! Finds rules by their words, or by what they bind.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use spirule_engine::{Rule, Status};
use spirule_frontend::Error;
use spirule_rules::SelectionError;
use utoipa::{IntoParams, ToSchema};

use crate::specs::precedence;
use crate::{CORE, Issue, Lookup, RuleSummary, checks, refuse, words};

const QUERY_BYTES: usize = 1000;
const PAGE: usize = 50;
const LONGEST_PAGE: usize = 500;

/// What to look for. An empty field filters nothing.
#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
#[non_exhaustive]
pub struct Query {
    /// Words that the rule has all of, in any form and order
    #[param(required = false)]
    pub q: String,
    /// An instruction, an extended instruction, a decoration or a built-in that the rule binds
    #[param(required = false)]
    pub opcode: String,
    #[param(required = false)]
    pub document: String,
    /// An edition of `document`, or else of the core spec
    #[param(required = false)]
    pub edition: String,
    #[param(required = false)]
    pub section: String,
    #[param(required = false)]
    pub status: String,
    /// How many rules to skip
    #[param(required = false)]
    pub offset: usize,
    /// How many rules to give (50)
    #[param(nullable = false, maximum = 500)]
    pub limit: Option<usize>,
}

/// One page of rules, the best first.
#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Results {
    /// How many rules match, on all pages.
    pub total: usize,
    pub offset: usize,
    pub rules: Vec<RuleSummary>,
}

fn given(field: &str) -> Option<&str> {
    Some(field.trim()).filter(|field| !field.is_empty())
}

impl Lookup {
    pub fn search(&self, query: &Query) -> Result<Results, Error> {
        let limit = query.limit.unwrap_or(PAGE);
        if query.q.len() > QUERY_BYTES || limit > LONGEST_PAGE {
            let limits =
                format!("a search takes at most {QUERY_BYTES} bytes and gives at most {LONGEST_PAGE} rules");
            return Err(refuse(format!("{limits}; `explain` takes long messages")));
        }
        let found = self.matches(query)?;
        let page =
            found.iter().skip(query.offset).take(limit).filter_map(|&(rule, at)| self.summary(rule, at));
        Ok(Results { total: found.len(), offset: query.offset, rules: page.collect() })
    }

    /// All the rules that bind an instruction or an enumerant, in every document or in one edition.
    pub fn binding(&self, name: &str, edition: Option<&str>) -> Result<Results, Error> {
        let edition = edition.unwrap_or_default().into();
        let found = self.matches(&Query { opcode: name.into(), edition, ..Query::default() })?;
        let rules: Vec<_> = found.into_iter().filter_map(|(rule, at)| self.summary(rule, at)).collect();
        Ok(Results { total: rules.len(), offset: 0, rules })
    }

    /// The grammar's own name for an instruction, an extended instruction, a decoration or a built-in.
    pub fn site_named(&self, name: &str) -> Option<&str> {
        let grammar = self.rulebook.grammar();
        let enumerant = |kind| Some(grammar.kind_named(kind)?.enumerant_named(name)?.name());
        let extended = || grammar.sets().find_map(|set| set.instruction_named(name));
        let instruction = grammar.instruction_named(name).or_else(extended).map(|spec| spec.name());
        instruction.or_else(|| ["Decoration", "BuiltIn"].into_iter().find_map(enumerant))
    }

    /// Each rule with the edition in which it matches.
    fn matches(&self, query: &Query) -> Result<Vec<(Rule<'_>, usize)>, Error> {
        let only = match (given(&query.document), given(&query.edition)) {
            (document, Some(edition)) => Some(self.issue(edition, document.unwrap_or(CORE))?),
            (Some(document), None) => Some(Issue::default_of(self.document(document)?)),
            (None, None) => None,
        };
        let status = given(&query.status).map(|name| {
            let unknown =
                || SelectionError::unknown("status", name, Status::ALL.iter().map(|status| status.name()));
            Status::ALL.iter().copied().find(|status| status.name() == name).ok_or_else(unknown)
        });
        let (status, section) = (status.transpose()?, given(&query.section));
        let mut found: Vec<_> = (self.rulebook.rules())
            .map(|rule| {
                (
                    rule,
                    only.filter(|issue| is_of(rule, *issue))
                        .map_or(rule.document().default_edition(), |it| it.position),
                )
            })
            .filter(|&(rule, at)| rule.wording(at).is_some())
            .collect();
        found.sort_by_key(|(rule, _)| precedence(rule.document().origin()));
        if let Some(name) = given(&query.opcode) {
            self.keep_binding(name, &mut found)?;
        }
        found.retain(|&(rule, at)| {
            let wanted = |it: spirule_engine::Wording| {
                status.is_none_or(|status| it.status() == status)
                    && section.is_none_or(|name| it.section() == name)
            };
            only.is_none_or(|issue| is_of(rule, issue)) && rule.wording(at).is_some_and(wanted)
        });
        if let Some(text) = given(&query.q) {
            self.keep_worded(text, &mut found)?;
        }
        Ok(found)
    }

    /// Keeps the rules of the instruction's own entry, then those that run on it, name it or amend its rules.
    fn keep_binding(&self, name: &str, found: &mut Vec<(Rule, usize)>) -> Result<(), SelectionError> {
        let grammar = self.rulebook.grammar();
        let instructions = grammar.instructions().chain(grammar.sets().flat_map(|set| set.instructions()));
        let unknown = || SelectionError::unknown("instruction", name, instructions.map(|spec| spec.name()));
        let name = self.site_named(name).ok_or_else(unknown)?;
        let names = |text: &str| text.contains(name) && words::split(text).any(|word| word == name);
        let is_own = |rule: Rule, at| {
            let section = rule.wording(at).map_or("", |wording| wording.section());
            section.rsplit(": ").next() == Some(name) || rule.id().split('-').any(|part| part == name)
        };
        found.retain(|&(rule, at)| {
            is_own(rule, at)
                || self.clauses(rule, at).any(|clauses| clauses.sites.contains(name))
                || checks(rule, at).any(|check| check.amends().any(names))
                || name.starts_with("Op") && self.sentence(rule, at).is_some_and(names)
        });
        found.sort_by_key(|&(rule, at)| !is_own(rule, at));
        Ok(())
    }

    /// Keeps the rules that have all the words: in their sentence, or if none is at hand, in their check's English.
    fn keep_worded(&self, text: &str, found: &mut Vec<(Rule, usize)>) -> Result<(), Error> {
        let typed: Vec<_> = words::split(text).collect();
        let hits = self.library.search(&typed)?;
        let ranks: HashMap<_, _> =
            hits.iter().zip(1..).map(|((id, edition), rank)| ((&**id, &**edition), rank)).collect();
        let stems: Vec<_> = typed.iter().map(|word| words::stem(word)).collect();
        let lowercase = text.to_lowercase();
        let rank = |&(rule, at): &(Rule, usize)| {
            let id = rule.id().to_lowercase();
            if id == lowercase || id.strip_suffix(&lowercase).is_some_and(|start| start.ends_with('-')) {
                return Some(0);
            }
            if self.sentence(rule, at).is_some() {
                return ranks.get(&(rule.id(), rule.document().edition(at).name())).copied();
            }
            let wording = rule.wording(at)?;
            let check = rule.english(at).unwrap_or_default();
            let all = [rule.id(), wording.section(), &check, wording.remark().unwrap_or_default()];
            let own: HashSet<_> = all.into_iter().flat_map(words::split).map(words::stem).collect();
            // The shorter a check is, the more it is about the words.
            (!stems.is_empty() && stems.iter().all(|stem| own.contains(stem)))
                .then_some(hits.len() + own.len())
        };
        let mut ranked: Vec<_> =
            found.iter().filter_map(|candidate| Some((rank(candidate)?, *candidate))).collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        *found = ranked.into_iter().map(|(_, candidate)| candidate).collect();
        Ok(())
    }
}

fn is_of(rule: Rule, issue: Issue) -> bool {
    rule.document().name() == issue.document.name()
}
