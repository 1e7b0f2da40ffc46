//! One rule: its sentence, its checks and its history.

use std::collections::BTreeSet;

use serde::Serialize;
use spirule_engine::{Check, Grade, Rule, Status};
use spirule_frontend::Error;
use spirule_rules::{SelectionError, Severity, Strictness, Target};
use utoipa::ToSchema;

use crate::changes::{Effect, Kind, Piece, Side};
use crate::{BULLET, Example, Issue, Lookup, checks, current_edition, refuse};

/// How many sentences on each side make a rule's context.
const NEIGHBORS: usize = 3;

/// A rule in a list.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[non_exhaustive]
pub struct RuleSummary {
    pub id: String,
    pub document: String,
    pub edition: String,
    pub section: String,
    pub url: Option<String>,
    /// `grammar`, `derived`, `written`, `native`, `device`, `partial`, `covered`, `runtime`, `informative`,
    /// `erratum` or `unchecked`.
    #[schema(value_type = String)]
    pub status: Status,
    /// The exact sentence; null before an ingest.
    pub text: Option<String>,
    /// The rule in spirule's own words.
    pub check: Option<String>,
    /// What to change in a module that breaks it.
    pub help: Option<String>,
    /// The rule under which a breach of this one is reported.
    pub covered_by: Option<String>,
    /// The reason for its status, an erratum's evidence, or what a rule with no sentence is about.
    pub remark: Option<String>,
}

impl RuleSummary {
    /// The best words at hand for the rule.
    pub fn wording(&self) -> Option<&str> {
        self.text.as_deref().or(self.check.as_deref()).or(self.remark.as_deref())
    }
}

#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct RuleDetails {
    #[serde(flatten)]
    pub summary: RuleSummary,
    /// The sentence among those around it, with a list's lead-in said once; empty before an ingest.
    pub context: Vec<Neighbor>,
    /// What its clauses are by default: `error`, `warning`, or both.
    #[schema(value_type = Vec<String>)]
    pub severities: Vec<Severity>,
    /// The habits of compilers for which a breach only warns.
    pub tolerated: Vec<String>,
    /// The instructions and enumerants that its checks run on.
    pub binds: Vec<String>,
    pub checks: Vec<CheckText>,
    pub amended_by: Vec<CheckText>,
    pub example: Option<Example>,
    pub history: Vec<Revision>,
}

#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Neighbor {
    /// Null for a sentence that only describes.
    pub rule: Option<String>,
    pub text: String,
}

#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct CheckText {
    pub rule: String,
    pub english: String,
    /// In the rule language.
    pub source: String,
    /// The ids that it amends, in which `*` matches any text.
    pub amends: Vec<String>,
    /// The rules that those ids stand for.
    pub amended: Vec<String>,
}

impl RuleDetails {
    /// Whether the rule's own sentence, with which it is shown first, already says this.
    pub fn has_said(&self, english: &str) -> bool {
        self.summary.check.as_ref().is_some_and(|own| own.contains(english))
    }

    /// The remark, unless that repeats the rule's own sentence.
    pub fn remark(&self) -> Option<&str> {
        self.summary.remark.as_deref().filter(|remark| !self.has_said(remark))
    }

    /// Fails if the rule's document does not apply under the target of this name.
    pub fn under(self, lookup: &Lookup, target: Option<&str>) -> Result<Self, Error> {
        let Some(target) = target.filter(|it| !it.is_empty()).map(str::parse::<Target>).transpose()? else {
            return Ok(self);
        };
        let RuleSummary { id, document, .. } = &self.summary;
        match lookup.document(document)?.origin().binds(target.client()) {
            true => Ok(self),
            false => Err(refuse(format!("{id} is a rule of {document}, and does not apply under {target}"))),
        }
    }
}

/// A run of editions in which a rule stands the same, or is gone.
#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Revision {
    pub editions: Vec<String>,
    /// How the first of them differs from the one before; null for the document's oldest edition.
    pub change: Option<Kind>,
    pub effect: Option<Effect>,
    pub diff: Vec<Piece>,
    /// Null where the rule is gone.
    pub wording: Option<Side>,
    pub url: Option<String>,
    /// The evidence, where these editions' text is in error.
    pub erratum: Option<String>,
}

impl Lookup {
    fn find(&self, id: &str) -> Result<Rule<'_>, SelectionError> {
        let in_any_case = || self.rulebook.rules().find(|rule| rule.id().eq_ignore_ascii_case(id));
        self.rulebook.rule(id).or_else(in_any_case).ok_or_else(|| {
            let mut error = SelectionError::unknown("rule", id, self.rulebook.rules().map(Rule::id));
            // A VUID is known by its number, which stays when the rest is renamed.
            let number =
                id.rsplit('-').next().filter(|number| number.len() == 5).map(|number| format!("-{number}"));
            let numbered =
                self.rulebook.rules().find(|rule| number.as_ref().is_some_and(|it| rule.id().ends_with(it)));
            if let (SelectionError::Unknown { suggestions, .. }, Some(rule)) = (&mut error, numbered) {
                *suggestions = vec![rule.id().into()];
            }
            error
        })
    }

    /// A rule in the named edition, or else in the default one, or else in the last that has it.
    pub fn rule(&self, id: &str, edition: Option<&str>) -> Result<RuleDetails, Error> {
        let rule = self.find(id)?;
        let named = edition.map(|name| Issue::named(rule.document(), name)).transpose()?;
        let at = named.map_or_else(|| current_edition(rule), |issue| issue.position);
        let summary = self.summary(rule, at);
        let summary = summary
            .ok_or_else(|| refuse(format!("{} is not in {}", rule.id(), edition.unwrap_or_default())))?;
        let grades: Vec<_> = self.clauses(rule, at).flat_map(|clauses| &clauses.grades).collect();
        let mut severities: BTreeSet<_> = grades
            .iter()
            .filter_map(|grade| grade.severity(rule.document().origin(), Strictness::Default))
            .collect();
        let can_be_tolerated = grades.contains(&&Grade::Insist);
        let tolerances = self.rulebook.tolerances().filter(|it| can_be_tolerated && it.covers(rule.id()));
        let tolerated: Vec<_> = tolerances.map(|it| it.about().replace('`', "")).collect();
        severities.extend(tolerated.first().map(|_| Severity::Warning));
        let binds: BTreeSet<_> = self.sites(rule, at).collect();
        let is_current = |check: &Check| check.editions().contains(current_edition(check.rule()));
        Ok(RuleDetails {
            summary,
            context: self
                .context(rule, Issue { document: rule.document(), position: at })
                .unwrap_or_default(),
            severities: severities.into_iter().rev().collect(),
            tolerated,
            binds: binds.into_iter().cloned().collect(),
            checks: checks(rule, at).map(check_text).collect(),
            amended_by: rule.amended_by().filter(is_current).map(check_text).collect(),
            example: self.example(rule, at),
            history: self.revisions(rule),
        })
    }

    /// The id as the catalog spells it.
    pub fn rule_id(&self, typed: &str) -> Result<&str, SelectionError> {
        self.find(typed).map(Rule::id)
    }

    /// Oldest first.
    pub fn history(&self, id: &str) -> Result<Vec<Revision>, Error> {
        Ok(self.revisions(self.find(id)?))
    }

    pub(crate) fn summary(&self, rule: Rule, at: usize) -> Option<RuleSummary> {
        let (wording, edition) = (rule.wording(at)?, rule.document().edition(at));
        let covering = wording.covered_by();
        Some(RuleSummary {
            id: rule.id().into(),
            document: rule.document().name().into(),
            edition: edition.name().into(),
            section: wording.section().into(),
            url: wording.url(edition),
            status: wording.status(),
            text: self.sentence(rule, at).map(Into::into),
            check: rule.english(at),
            help: wording
                .help()
                .or_else(|| covering.and_then(|it| it.wording(current_edition(it))?.help()))
                .map(Into::into),
            covered_by: covering.map(|it| it.id().into()),
            remark: wording.remark().map(Into::into),
        })
    }

    fn context(&self, rule: Rule, issue: Issue) -> Option<Vec<Neighbor>> {
        let document = self.ingested()?.document(issue.document.name())?;
        let (edition, section) = (document.edition(issue.name())?, rule.wording(issue.position)?.section());
        let sentences = document.sentences.iter().filter_map(|sentence| {
            let wording = sentence.wording(edition).filter(|wording| wording.section == section)?;
            let rule = self.rulebook.rule(&sentence.id).filter(|rule| rule.wording(issue.position).is_some());
            Some(Neighbor { rule: rule.map(|rule| rule.id().into()), text: wording.text.clone()? })
        });
        let sentences: Vec<_> = sentences.collect();
        let at = sentences.iter().position(|sentence| sentence.rule.as_deref() == Some(rule.id()))?;
        let shown = sentences.into_iter().take(at + NEIGHBORS + 1).skip(at.saturating_sub(NEIGHBORS));
        let mut shown: Vec<_> = shown.collect();
        // A bullet is kept with its lead-ins, which a list says only once.
        for next in (1..shown.len()).rev() {
            let [before, bullet] = [next - 1, next].map(|at| shown[at].text.split(BULLET));
            let said = before.zip(bullet.clone()).take_while(|(one, other)| one == other).count();
            let rest: Vec<_> = bullet.skip(said).collect();
            if said > 0 && !rest.is_empty() {
                shown[next].text = format!("{}• {}", "\u{2003}".repeat(said - 1), rest.join(BULLET));
            }
        }
        Some(shown)
    }

    fn revisions(&self, rule: Rule) -> Vec<Revision> {
        let siblings = self.rules_of(rule.document());
        let mut revisions: Vec<Revision> = Vec::new();
        for (at, edition) in rule.document().editions().enumerate() {
            let change = at.checked_sub(1).and_then(|before| self.change(rule, [before, at], &siblings));
            let wording = rule.wording(at);
            // A rule that came with its instruction tightened nothing.
            let is_new_instruction =
                wording.map(|it| it.section()).filter(|name| name.starts_with("Op")).is_some_and(|name| {
                    at > 0 && siblings[name].iter().all(|sibling| sibling.wording(at - 1).is_none())
                });
            if change.is_some() || at == 0 && wording.is_some() {
                revisions.push(Revision {
                    editions: Vec::new(),
                    change: change.as_ref().map(|change| change.kind),
                    effect: change.as_ref().map(|change| change.effect).filter(|_| !is_new_instruction),
                    diff: change.map(|change| change.diff).unwrap_or_default(),
                    wording: self.side(rule, at),
                    url: None,
                    erratum: wording.filter(|it| it.is_erratum()).and_then(|it| it.remark()).map(Into::into),
                });
            }
            if let Some(revision) = revisions.last_mut() {
                revision.editions.push(edition.name().into());
                revision.url = wording.and_then(|wording| wording.url(edition));
            }
        }
        revisions
    }
}

fn check_text(check: Check) -> CheckText {
    let (rule, amends) = (check.rule().id().into(), check.amends().map(Into::into).collect());
    let amended = check.amended().map(|rule| rule.id().into()).collect();
    CheckText { rule, english: check.english(), source: check.source(), amends, amended }
}
