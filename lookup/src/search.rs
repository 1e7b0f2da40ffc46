//! Finds rules by their words, or by what they bind.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use spirule_engine::{Rule, Status};
use spirule_frontend::Error;
use spirule_rules::{SelectionError, Target};
use utoipa::{IntoParams, ToSchema};

use crate::names::{Name, Sort};
use crate::specs::precedence;
use crate::{CORE, Issue, Lookup, RuleSummary, checks, refuse, words};

const QUERY_BYTES: usize = 1000;
/// A search does not insist on these words, unless it has no others.
const SMALL_WORDS: [&str; 12] = ["a", "an", "and", "are", "be", "for", "in", "is", "of", "the", "to", "with"];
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
    /// A name of the grammar that the rule is about, in any letter case or as MLIR spells it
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
    /// Only rules of the documents that apply under this target
    #[param(required = false)]
    pub target_env: String,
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

impl Query {
    /// Whether its words are too many to search for.
    pub fn is_too_long(&self) -> bool {
        self.q.len() > QUERY_BYTES
    }
}

fn given(field: &str) -> Option<&str> {
    Some(field.trim()).filter(|field| !field.is_empty())
}

impl Lookup {
    pub fn search(&self, query: &Query) -> Result<Results, Error> {
        let limit = query.limit.unwrap_or(PAGE);
        if query.is_too_long() || limit > LONGEST_PAGE {
            let limits =
                format!("a search takes at most {QUERY_BYTES} bytes and gives at most {LONGEST_PAGE} rules");
            return Err(refuse(format!("{limits}; `explain` takes long messages")));
        }
        let found = self.matches(query)?;
        let page =
            found.iter().skip(query.offset).take(limit).filter_map(|&(rule, at)| self.summary(rule, at));
        Ok(Results { total: found.len(), offset: query.offset, rules: page.collect() })
    }

    /// All the rules about a name of the grammar, in every document or in one edition.
    pub fn binding(&self, name: &str, edition: Option<&str>, target: Option<&str>) -> Result<Results, Error> {
        let [edition, target_env] = [edition, target].map(|it| it.unwrap_or_default().into());
        let found = self.matches(&Query {
            opcode: self.grammar_name(name)?.into(),
            edition,
            target_env,
            ..Query::default()
        })?;
        let rules: Vec<_> = found.into_iter().filter_map(|(rule, at)| self.summary(rule, at)).collect();
        Ok(Results { total: rules.len(), offset: 0, rules })
    }

    /// Each rule with the edition in which it matches.
    pub(crate) fn matches(&self, query: &Query) -> Result<Vec<(Rule<'_>, usize)>, Error> {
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
        let target = given(&query.target_env).map(str::parse::<Target>).transpose()?;
        let mut found: Vec<_> = (self.rulebook.rules())
            .filter(|rule| target.is_none_or(|it| rule.document().origin().binds(it.client())))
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
        let Name { text: name, sort } = self.name(name)?;
        let names = |text: &str| text.contains(name) && words::split(text).any(|word| word == name);
        let is_own = |rule: Rule, at| {
            let section = rule.wording(at).map_or("", |wording| wording.section());
            section.rsplit(": ").next() == Some(name) || rule.id().split('-').any(|part| part == name)
        };
        found.retain(|&(rule, at)| {
            let in_sentence = || self.sentence(rule, at).is_some_and(names);
            is_own(rule, at)
                || self.clauses(rule, at).any(|clauses| clauses.sites.contains(name))
                || checks(rule, at).any(|check| check.amends().any(names))
                || match sort {
                    Sort::Instruction => name.starts_with("Op") && in_sentence(),
                    Sort::Operand => in_sentence() || rule.english(at).is_some_and(|it| names(&it)),
                    Sort::Document => rule.document().name() == name,
                }
        });
        found.sort_by_key(|&(rule, at)| !is_own(rule, at));
        Ok(())
    }

    /// Keeps the rules that have all the words: in their id, their section, their sentence or our own words.
    fn keep_worded(&self, text: &str, found: &mut Vec<(Rule, usize)>) -> Result<(), Error> {
        let operation = self.dialect_operation(text);
        let mut typed: Vec<_> = words::split(operation.unwrap_or(text)).collect();
        let is_small = |word: &&str| SMALL_WORDS.iter().any(|small| small.eq_ignore_ascii_case(word));
        if !typed.iter().all(is_small) {
            typed.retain(|word| !is_small(word));
        }
        // SQLite knows more forms of a word, and ranks the sentences.
        let hits = self.library.search(&typed)?;
        let ranks: HashMap<_, _> =
            hits.iter().zip(0..).map(|((id, edition), rank)| ((&**id, &**edition), rank)).collect();
        let stems: Vec<_> = typed.iter().map(|word| words::stem(word)).collect();
        let count = |own: &HashSet<String>| stems.iter().filter(|stem| own.contains(*stem)).count();
        let lowercase = text.to_lowercase();
        let rank = |&(rule, at): &(Rule, usize)| {
            let id = rule.id().to_lowercase();
            if id == lowercase || id.strip_suffix(&lowercase).is_some_and(|start| start.ends_with('-')) {
                return Some((0, 0, 0));
            }
            let (wording, english) = (rule.wording(at)?, rule.english(at));
            let hit = ranks.get(&(rule.id(), rule.document().edition(at).name())).copied();
            let title = [rule.id(), wording.section()];
            let texts = [english.as_deref(), wording.remark(), self.sentence(rule, at)].into_iter().flatten();
            let all: Vec<_> = title.into_iter().chain(texts).collect();
            // Stemming every rule is slow, and a stem starts as its word does.
            let letters = all.join(" ").to_lowercase();
            let may_match = stems.iter().all(|stem| letters.contains(&stem[..stem.floor_char_boundary(3)]));
            let own: HashSet<_> = all.into_iter().filter(|_| may_match).flat_map(words::stems).collect();
            let is_match = hit.is_some() || !stems.is_empty() && count(&own) == stems.len();
            // A rule is more about the words if they are in its title, and the shorter it is.
            is_match.then(|| {
                let in_title = count(&title.into_iter().flat_map(words::stems).collect());
                // `OpAtomicExchange` comes before `OpAtomicCompareExchange`.
                let name = if in_title == stems.len() { wording.section().len() } else { 0 };
                (1 + stems.len() - in_title, name, hit.unwrap_or(hits.len() + own.len()))
            })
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
