//! Ranks rules for a message: by BM25 over their words, and by the instructions that they are about.

use std::collections::{BTreeSet, HashMap};

use spirule_engine::{Grade, Origin, Rule, Status};
use spirule_rules::{Diagnostic, Selection, Strictness, Validator};

use super::message::{Message, terms};
use crate::{Example, Lookup, checks};

/// BM25's k1 and b.
const SATURATION: f32 = 0.8;
const LENGTH_WEIGHT: f32 = 0.6;
/// How much more a rule's words count where it is about the message's instruction, or about what the grammar asks.
const INSTRUCTION_BOOST: f32 = 3.5;
const GRAMMAR_BOOST: f32 = 6.0;
/// What an instruction that the prose names counts for, beside the one that is quoted.
const MENTION_WEIGHT: f32 = 0.8;
/// The share of a message's words that must be the specs' own, unless it names an instruction.
const LEAST_FAMILIARITY: f32 = 0.6;

pub(crate) struct Index {
    entries: Vec<Entry>,
    /// By term, the entries that have it and its weight in each.
    postings: HashMap<String, Vec<(usize, f32)>>,
    /// How many rules run on each instruction or enumerant.
    crowding: HashMap<String, f32>,
}

struct Entry {
    /// The rule's, or that of the one which it is reported as.
    id: String,
    origin: Origin,
    /// The instructions and enumerants that its checks run on. Native checks have none.
    sites: BTreeSet<String>,
    /// The one that its section is about.
    section: Option<String>,
    /// Those at which its examples fail.
    failing: BTreeSet<String>,
    /// Whether it is one of the core's rules that the grammar decides for every instruction.
    is_grammar: bool,
    /// How likely a tool is to report it at all.
    prior: f32,
}

impl Index {
    pub fn new(lookup: &Lookup) -> Self {
        let mut examples = Examples { lookup, validators: HashMap::new() };
        let (mut entries, mut bags) = (Vec::new(), Vec::new());
        for rule in lookup.rulebook.rules() {
            let at = rule.document().default_edition();
            let Some(wording) = rule.wording(at) else { continue };
            let faults = examples.faults(rule, at);
            let check = rule.english(at).or(wording.remark().map(Into::into));
            let sources: Vec<_> = checks(rule, at).map(|check| check.source()).collect();
            let own_messages = sources
                .iter()
                .flat_map(|source| source.split("else \"").skip(1))
                .filter_map(|it| it.split('"').next());
            let texts = [
                Some(rule.id().rsplit('-').nth(1).unwrap_or_default()),
                Some(wording.section()),
                lookup.sentence(rule, at),
                check.as_deref(),
            ]
            .into_iter()
            .flatten();
            let texts = texts.chain(own_messages).chain(faults.iter().map(|fault| &*fault.message));
            let mut bag = HashMap::<String, f32>::new();
            texts.flat_map(terms).for_each(|(term, _)| *bag.entry(term).or_default() += 1.0);
            bags.push(bag);
            let section = wording.section().rsplit(": ").next().and_then(|name| lookup.site_named(name));
            let failing = faults.into_iter().filter_map(|fault| Some(fault.instruction?.opcode));
            let is_required =
                lookup.clauses(rule, at).any(|clauses| clauses.grades.contains(&Grade::Require));
            let reported_as =
                wording.remark().and_then(|it| it.strip_prefix("Reported as ")?.strip_suffix('.'));
            entries.push(Entry {
                id: reported_as.unwrap_or(rule.id()).into(),
                origin: rule.document().origin(),
                sites: lookup.sites(rule, at).cloned().collect(),
                section: section.map(Into::into),
                failing: failing.collect(),
                is_grammar: wording.status() == Status::Grammar && lookup.clauses(rule, at).next().is_some(),
                prior: match wording.status() {
                    Status::Runtime | Status::Informative | Status::Erratum => 0.3,
                    Status::Device | Status::Partial => 0.5,
                    _ if is_required => 1.0,
                    _ if reported_as.is_some() => 0.7,
                    _ if lookup.clauses(rule, at).next().is_none() => 0.35,
                    _ => 0.6,
                },
            });
        }
        let mut crowding = HashMap::new();
        for site in entries.iter().flat_map(|entry| &entry.sites) {
            *crowding.entry(site.clone()).or_default() += 1.0;
        }
        Self { entries, postings: postings(bags), crowding }
    }

    /// The ids of the rules that match, the best first.
    pub(super) fn rank(&self, message: &Message) -> Vec<&str> {
        let words = || message.terms.keys().filter(|term| !term.contains(' '));
        let familiar = words().filter(|term| self.postings.contains_key(*term)).count();
        let is_familiar = familiar >= 3 && familiar as f32 >= LEAST_FAMILIARITY * words().count() as f32;
        if message.subjects.is_empty()
            && !is_familiar
            && !message.mentions.iter().any(|name| message.text.contains(name))
        {
            return Vec::new();
        }
        let mut scores = vec![0.0; self.entries.len()];
        for (term, weight) in &message.terms {
            self.postings
                .get(term)
                .into_iter()
                .flatten()
                .for_each(|&(entry, its)| scores[entry] += weight * its);
        }
        // An instruction with few rules tells more than OpVariable does.
        let telling = |name: &str| 1.0 - (self.crowding.get(name).copied().unwrap_or(1.0)).ln() * 0.1;
        let subjects = message.subjects.iter().map(|&name| (name, telling(name)));
        let names: Vec<_> = subjects
            .chain(message.mentions.iter().map(|&name| (name, MENTION_WEIGHT * telling(name))))
            .collect();
        let scored = self.entries.iter().zip(scores).filter(|(_, score)| *score > 0.0);
        let mut scored: Vec<_> =
            scored.map(|(entry, score)| (score * entry.fit(message, &names), entry.id.as_str())).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().map(|(_, id)| id).collect()
    }
}

impl Entry {
    /// How well the rule suits the message, words aside. `names` are the message's, with how much each tells.
    fn fit(&self, message: &Message, names: &[(&str, f32)]) -> f32 {
        let share = |name: &str| match () {
            () if self.section.as_deref() == Some(name) => 1.0,
            () if self.sites.contains(name) => 0.9 - 0.09 * (self.sites.len() as f32).ln(),
            () if self.failing.contains(name) => 0.7,
            () => 0.0,
        };
        let by_grammar = self.is_grammar && message.is_about_grammar;
        let anywhere = if by_grammar || self.sites.is_empty() && self.section.is_none() { 0.3 } else { 0.0 };
        let closeness = names.iter().map(|(name, tells)| share(name) * tells).fold(anywhere, f32::max);
        let says = |word| message.text.contains(word);
        let by_document = match self.origin {
            Origin::Vulkan if says("Vulkan") => 1.2,
            Origin::Vulkan => 0.9,
            Origin::OpenCl if !says("OpenCL") => 0.7,
            Origin::InstructionSet if message.set.is_some_and(|set| !self.id.starts_with(set)) => 0.4,
            Origin::Extension | Origin::SpirvVal => 0.85,
            _ => 1.0,
        };
        let by_grammar = if by_grammar { GRAMMAR_BOOST } else { 1.0 };
        self.prior * (1.0 + INSTRUCTION_BOOST * closeness) * by_document * by_grammar
    }
}

fn postings(bags: Vec<HashMap<String, f32>>) -> HashMap<String, Vec<(usize, f32)>> {
    let count = bags.len() as f32;
    let average = bags.iter().map(HashMap::len).sum::<usize>() as f32 / count;
    let mut postings = HashMap::<_, Vec<_>>::new();
    for (entry, bag) in bags.into_iter().enumerate() {
        let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * bag.len() as f32 / average);
        for (term, times) in bag {
            postings.entry(term).or_default().push((entry, times / (times + damping)));
        }
    }
    for list in postings.values_mut() {
        let rarity = (1.0 + count / list.len() as f32).ln();
        list.iter_mut().for_each(|(_, weight)| *weight *= rarity);
    }
    postings
}

/// Validates the rules' examples. What spirule says of them is often closer to another tool's words than the spec is.
struct Examples<'l> {
    lookup: &'l Lookup,
    validators: HashMap<String, Option<Validator>>,
}

impl Examples<'_> {
    fn faults(&mut self, rule: Rule, at: usize) -> Vec<Diagnostic> {
        let lookup = self.lookup;
        let mut validate = |example: Example| {
            let validator = self.validators.entry(example.target_env).or_insert_with_key(|target| {
                let mut selection = Selection::default();
                (selection.target, selection.strictness) = (target.parse().ok(), Strictness::Strict);
                Validator::new(&lookup.rulebook, &selection).ok()
            });
            let report = validator.as_ref()?.validate("", example.assembly.as_bytes());
            report.diagnostics.into_iter().find(|diagnostic| diagnostic.rule == rule.id())
        };
        lookup.examples(rule, at).filter_map(&mut validate).collect()
    }
}
