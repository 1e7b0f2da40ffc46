//! What is known of one rule, and how well that suits a message.

use std::collections::{BTreeSet, HashMap};

use spirule_engine::{Grade, Origin, Rule, Status, Wording};

use super::message::Message;
use super::operands;
use crate::words::{humps, split};
use crate::{Lookup, checks};

/// A fault of a whole function, block, interface, layout or environment is reported at one of these instructions, and
/// breaks none of its own rules.
const BYSTANDERS: [&str; 5] = ["OpFunction", "OpLabel", "OpVariable", "OpTypeStruct", "OpCapability"];

pub(super) struct Entry {
    /// The rule's, or that of the one which it is reported as.
    pub id: String,
    /// Our own words for it.
    pub english: String,
    /// The instructions and enumerants that its checks run on. Native checks have none.
    pub sites: BTreeSet<String>,
    /// The one that its section is about.
    pub section: Option<String>,
    document: String,
    origin: Origin,
    status: Status,
    /// For each clause of its checks, the names in it that may be operands'.
    clauses: Vec<Vec<String>>,
    /// The operands of which it demands the same type, two by two.
    same_types: Vec<[String; 2]>,
    /// Whether its checks apply only under some condition.
    is_conditional: bool,
    /// The loudest of its clauses.
    grade: Option<Grade>,
}

/// How a rule's words compare with a message's.
#[derive(Clone, Copy, Default)]
pub(super) struct Likeness {
    /// BM25, over all that is written about the rule.
    pub words: f32,
    /// That, as a share of the best rule's.
    pub share: f32,
    /// From 0 to 1: how much of one of our own sentences for the rule the message says.
    pub sentence: f32,
}

impl Entry {
    pub fn new(lookup: &Lookup, rule: Rule, at: usize, wording: Wording) -> Self {
        let section = wording.section().rsplit(": ").next().filter(|name| !name.contains(' '));
        let section = section.filter(|name| lookup.is_in_grammar(name));
        let sources: Vec<_> = checks(rule, at).map(|check| check.source()).collect();
        let statements = || sources.iter().flat_map(|source| source.lines());
        Self {
            id: wording.covered_by().unwrap_or(rule).id().into(),
            english: rule.english(at).or(wording.remark().map(Into::into)).unwrap_or_default(),
            sites: lookup.sites(rule, at).cloned().collect(),
            section: section.map(|name| lookup.site_named(name).unwrap_or(name).into()),
            document: rule.document().name().into(),
            origin: rule.document().origin(),
            status: wording.status(),
            clauses: sources.iter().flat_map(|source| clause_names(source)).collect(),
            same_types: statements().filter_map(same_types).collect(),
            is_conditional: statements().any(|it| it.starts_with("when ")),
            grade: lookup.clauses(rule, at).flat_map(|clauses| clauses.grades.first()).min().copied(),
        }
    }

    /// How likely it is that the message is about this rule. `crowding` grows with the rules of its instruction.
    ///
    /// Each sign that speaks for the rule or against it comes after its weight. The weights are a logistic fit to
    /// the tuning half of `cargo xtask explain`, and to spirv-val's messages on its own tests.
    pub fn score(&self, message: &Message, likeness: Likeness, crowding: f32) -> f32 {
        let instruction = message.instruction.map(|it| it.name());
        let is_own = instruction.is_some() && self.section.as_deref() == instruction;
        let runs_on_it = is_own || instruction.is_some_and(|it| self.sites.contains(it));
        let is_about = |name: &str| {
            Some(name) != instruction && (self.section.as_deref() == Some(name) || self.sites.contains(name))
        };
        let is_general = self.sites.is_empty() && self.section.is_none();
        let is_at_bystander = instruction.is_some_and(|it| BYSTANDERS.contains(&it));
        let by_words = [
            (1.0, likeness.words.ln_1p()),
            (
                if is_own {
                    5.5
                } else if is_general {
                    6.6
                } else {
                    5.1
                },
                likeness.share,
            ),
            (if is_own { 1.8 } else { 1.3 }, likeness.sentence),
        ];
        let by_place = [
            (if message.is_of_mlir { 1.7 } else { 0.7 }, is_own),
            (-1.2, is_own && self.is_conditional),
            (3.4 + 0.8 * crowding, runs_on_it),
            (if is_own { -5.1 } else { -4.3 }, runs_on_it && is_at_bystander),
            (-0.8, runs_on_it && self.origin == Origin::SpirvVal),
            // A rule of many instructions says less about each.
            (-0.6 * (self.sites.len().max(1) as f32).ln(), runs_on_it && !is_own),
            (3.1, message.subjects.iter().any(|name| is_about(name))),
            (1.5, message.mentions.iter().any(|name| is_about(name))),
            // A long name is not in the message by chance.
            (1.1, message.mentions.iter().any(|name| is_about(name) && humps(name).len() > 2)),
            (if is_at_bystander { 1.1 } else { 1.7 }, is_general),
        ];
        let by_operands = if runs_on_it { self.score_operands(message) } else { 0.0 };
        by_words.iter().map(|(weight, share)| weight * share).sum::<f32>()
            + sum(by_place)
            + by_operands
            + self.score_kind(message)
    }

    /// By the rule's document and status.
    fn score_kind(&self, message: &Message) -> f32 {
        let set = message.set.or(message.instruction.map(|it| it.set().name()).filter(|it| *it != "core"));
        let is_of_set = set.is_some_and(|set| self.document.starts_with(set));
        let names_client = match self.origin {
            Origin::Vulkan => Some(message.prose.contains("Vulkan")),
            Origin::OpenCl => Some(message.prose.contains("OpenCL ")),
            _ => None,
        };
        sum([
            // spirv-val enforces just the clauses of this grade.
            (if message.is_of_mlir { 0.5 } else { 3.4 }, self.grade == Some(Grade::Require)),
            (-1.1, self.grade.is_none()),
            (-0.8, self.grade > Some(Grade::Insist) || self.status == Status::Device),
            (0.8, self.status == Status::Native),
            (5.9, message.is_about_grammar && self.status == Status::Grammar && self.grade.is_some()),
            (if self.origin == Origin::Vulkan { 0.5 } else { 1.9 }, names_client == Some(true)),
            (-2.3, names_client == Some(false)),
            (2.0, is_of_set),
            (-2.1, self.origin == Origin::InstructionSet && set.is_some() && !is_of_set),
            (0.7, self.origin == Origin::Extension && message.prose.contains(&self.document)),
            (if message.is_of_mlir { 0.8 } else { 1.4 }, self.origin == Origin::SpirvVal),
        ])
    }

    fn score_operands(&self, message: &Message) -> f32 {
        let differ = |[one, other]: &[String; 2]| {
            message
                .types
                .get(one.as_str())
                .zip(message.types.get(other.as_str()))
                .is_some_and(|(one, other)| one != other)
        };
        let (names_some, agreement) = (!message.operands.is_empty(), self.operand_agreement(message));
        sum([
            (3.3, self.same_types.iter().any(differ)),
            (1.6 + agreement * if message.is_of_mlir { 3.3 } else { 1.6 }, names_some),
            (-2.0, names_some && agreement == 0.0),
        ])
    }

    /// Most of an instruction's rules differ only in the operands that they are about.
    fn operand_agreement(&self, message: &Message) -> f32 {
        let Some(instruction) = message.instruction.filter(|_| !message.operands.is_empty()) else {
            return 0.0;
        };
        let known = operands::names(instruction);
        let in_clauses = self
            .clauses
            .iter()
            .map(|names| Vec::from_iter(names.iter().map(String::as_str).filter(|it| known.contains(it))));
        let in_english =
            self.english.split(". ").map(|sentence| operands::in_prose(instruction, sentence, false));
        in_clauses.chain(in_english).map(|it| operands::agreement(&message.operands, &it)).fold(0.0, f32::max)
    }
}

fn sum(signs: impl IntoIterator<Item = (f32, bool)>) -> f32 {
    signs.into_iter().filter(|(_, holds)| *holds).map(|(weight, _)| weight).sum()
}

/// The two operands in `require type(X) == ResultType`.
fn same_types(statement: &str) -> Option<[String; 2]> {
    let (one, other) =
        statement.split_once(' ').filter(|it| ["require", "insist"].contains(&it.0))?.1.split_once(" == ")?;
    let operand = |side: &str| {
        let name = side.strip_prefix("type(").and_then(|it| it.strip_suffix(')'));
        name.or((side == operands::RESULT_TYPE).then_some(side)).map(String::from)
    };
    Some([operand(one)?, operand(other)?])
}

/// For each clause of a check, its names, with those behind each name that `let` gives.
fn clause_names(source: &str) -> Vec<Vec<String>> {
    let (mut given, mut clauses) = (HashMap::<&str, Vec<&str>>::new(), Vec::new());
    for statement in source.lines() {
        let words: Vec<_> = split(statement.split(" else \"").next().unwrap_or_default()).collect();
        let mut names = Vec::new();
        for name in words.iter().flat_map(|word| given.get(word).cloned().unwrap_or(vec![word])) {
            names.extend(Some(name).filter(|it| it.starts_with(char::is_uppercase) && !names.contains(it)));
        }
        match words[..] {
            ["let", name, ..] => drop(given.insert(name, names)),
            ["require" | "insist" | "expect" | "prefer", ..] => {
                clauses.push(names.into_iter().map(Into::into).collect())
            }
            _ => {}
        }
    }
    clauses
}
