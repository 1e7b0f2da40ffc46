//! Ranks rules for a message: by BM25 over their words, and by the instructions that they are about.

use std::collections::{BTreeSet, HashMap};

use spirule_engine::{Grade, Origin, Rule, Status};
use spirule_rules::{Diagnostic, Selection, Strictness, Validator};

use super::message::{Message, terms};
use crate::{Example, Lookup, checks, english};

const SATURATION: f32 = 0.8;
const LENGTH_WEIGHT: f32 = 0.6;
/// What a pair of words, and a word of the quoted instruction, count for beside a word of the prose.
const PAIR_WEIGHT: f32 = 0.6;
const QUOTED_WEIGHT: f32 = 0.4;
/// The share of a message's words that must be the specs' own, unless it names an instruction.
const LEAST_FAMILIARITY: f32 = 0.6;

pub(crate) struct Index {
    entries: Vec<Entry>,
    /// By term, the entries that have it and its weight in each.
    postings: HashMap<String, Vec<(usize, f32)>>,
}

struct Entry {
    id: String,
    origin: Origin,
    /// The instructions and enumerants that its checks run on. Native checks have none.
    sites: BTreeSet<String>,
    /// Those that its section is about, or at which its examples fail.
    topics: BTreeSet<String>,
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
            let check = english(rule, at).or(wording.remark().map(Into::into));
            let sources: Vec<_> = checks(rule, at).map(|check| check.source()).collect();
            let own_messages = sources
                .iter()
                .flat_map(|source| source.split("else \"").skip(1))
                .filter_map(|it| it.split('"').next());
            let texts =
                [Some(wording.section()), lookup.sentence(rule, at), check.as_deref()].into_iter().flatten();
            let texts = texts.chain(own_messages).chain(faults.iter().map(|fault| &*fault.message));
            let mut bag = HashMap::<String, f32>::new();
            texts.flat_map(terms).for_each(|term| *bag.entry(term).or_default() += 1.0);
            bags.push(bag);
            let section = wording.section().rsplit(": ").next().and_then(|name| lookup.site_named(name));
            let failing = faults.into_iter().filter_map(|fault| Some(fault.instruction?.opcode));
            let is_required =
                lookup.clauses(rule, at).any(|clauses| clauses.grades.contains(&Grade::Require));
            entries.push(Entry {
                id: rule.id().into(),
                origin: rule.document().origin(),
                sites: lookup.clauses(rule, at).flat_map(|clauses| &clauses.sites).cloned().collect(),
                topics: section.map(Into::into).into_iter().chain(failing).collect(),
                prior: match wording.status() {
                    Status::Runtime | Status::Informative => 0.3,
                    Status::Device => 0.5,
                    _ if is_required => 1.0,
                    _ => 0.55,
                },
            });
        }
        Self { entries, postings: postings(bags) }
    }

    /// The ids of the rules that match, the best first.
    pub(super) fn rank(&self, message: &Message) -> Vec<&str> {
        let words = || message.terms.iter().filter(|term| !term.contains(' '));
        let familiar = words().filter(|term| self.postings.contains_key(*term)).count();
        let is_familiar = familiar >= 3 && familiar as f32 >= LEAST_FAMILIARITY * words().count() as f32;
        if message.subjects.is_empty()
            && !is_familiar
            && !message.mentions.iter().any(|name| message.text.contains(name))
        {
            return Vec::new();
        }
        let mut scores = vec![0.0; self.entries.len()];
        let quoted = message.quoted_terms.difference(&message.terms).map(|term| (term, QUOTED_WEIGHT));
        for (term, weight) in message.terms.iter().map(|term| (term, 1.0)).chain(quoted) {
            let weight = if term.contains(' ') { weight * PAIR_WEIGHT } else { weight };
            self.postings
                .get(term)
                .into_iter()
                .flatten()
                .for_each(|&(entry, its)| scores[entry] += weight * its);
        }
        let scored = self.entries.iter().zip(scores).filter(|(_, score)| *score > 0.0);
        let mut scored: Vec<_> =
            scored.map(|(entry, score)| (score * entry.fit(message), entry.id.as_str())).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().map(|(_, id)| id).collect()
    }
}

impl Entry {
    /// How well the rule suits the message, words aside.
    fn fit(&self, message: &Message) -> f32 {
        let has =
            |own: &BTreeSet<String>, names: &BTreeSet<&str>| names.iter().any(|&name| own.contains(name));
        let (subjects, mentions) = (&message.subjects, &message.mentions);
        let by_instruction = match () {
            () if has(&self.sites, subjects) => 3.0,
            () if has(&self.topics, subjects) => 2.6,
            () if has(&self.sites, mentions) || has(&self.topics, mentions) => 1.9,
            () if self.sites.is_empty() => 1.6,
            () => 1.0,
        };
        let says = |word| message.text.contains(word);
        let by_client = match self.origin {
            Origin::Vulkan if says("Vulkan") => 1.2,
            Origin::OpenCl if !says("OpenCL") => 0.7,
            _ => 1.0,
        };
        self.prior * by_instruction * by_client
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
