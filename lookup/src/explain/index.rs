//! Ranks rules for a message: by their words, and by the instructions and operands that they are about.

use std::collections::{BTreeSet, HashMap};

use super::entry::{Entry, Likeness};
use super::message::Message;
use super::terms::terms;
use crate::{Lookup, checks};

/// BM25's k1 and b.
const SATURATION: f32 = 0.8;
const LENGTH_WEIGHT: f32 = 0.6;
/// A rule that is not about the message's instruction needs this share of the best rule's BM25 to be weighed at all.
const LEAST_SHARE: f32 = 0.25;
/// The share of a message's words that must be the specs' own, unless it names an instruction.
const LEAST_FAMILIARITY: f32 = 0.6;
/// Below this score, a rule is hardly ever the right one.
const LEAST_SCORE: f32 = 9.5;
/// A C compiler's messages share enough words with the rules to score nearly this.
const LEAST_SCORE_OF_ANY_TOOL: f32 = 13.5;

/// By term, the texts that have it and its weight in each.
type Postings = HashMap<String, Vec<(usize, f32)>>;

pub(crate) struct Index {
    entries: Vec<Entry>,
    words: Postings,
    /// Over each sentence of our own words. The weights of one sentence add up to 1.
    sentences: Postings,
    /// The entry of each such sentence.
    owners: Vec<usize>,
    /// The entries that are about each instruction or enumerant.
    by_site: HashMap<String, Vec<usize>>,
}

impl Index {
    pub fn new(lookup: &Lookup) -> Self {
        let (mut entries, mut bags, mut by_site) = (Vec::new(), Vec::new(), HashMap::<_, Vec<_>>::new());
        for rule in lookup.rulebook.rules() {
            let at = rule.document().default_edition();
            let Some(wording) = rule.wording(at) else { continue };
            let entry = Entry::new(lookup, rule, at, wording);
            let sources: Vec<_> = checks(rule, at).map(|check| check.source()).collect();
            let title = [rule.id().rsplit('-').nth(1).unwrap_or_default(), wording.section()];
            let texts = title.into_iter().chain([&*entry.english]).chain(lookup.sentence(rule, at));
            let texts = texts.chain(sources.iter().map(String::as_str));
            let mut bag = HashMap::<String, f32>::new();
            texts.flat_map(terms).for_each(|(term, _)| *bag.entry(term).or_default() += 1.0);
            bags.push(bag);
            for site in BTreeSet::from_iter(entry.sites.iter().chain(&entry.section)) {
                by_site.entry(site.clone()).or_default().push(entries.len());
            }
            entries.push(entry);
        }
        let words = word_postings(bags);
        let (sentences, owners) = sentence_postings(&entries, &words);
        Self { entries, words, sentences, owners, by_site }
    }

    /// The ids of the rules that match, the best first.
    pub(super) fn rank(&self, message: &Message) -> Vec<&str> {
        let words = || message.terms.keys().filter(|term| !term.contains(' '));
        let familiar = words().filter(|term| self.words.contains_key(*term)).count();
        let is_familiar = familiar >= 3 && familiar as f32 >= LEAST_FAMILIARITY * words().count() as f32;
        if message.instruction.is_none() && !is_familiar || message.is_of_another_dialect {
            return Vec::new();
        }
        let mut likeness = vec![Likeness::default(); self.entries.len()];
        let mut said = vec![0.0; self.owners.len()];
        for (term, weight) in &message.terms {
            self.words
                .get(term)
                .into_iter()
                .flatten()
                .for_each(|&(at, its)| likeness[at].words += weight * its);
            self.sentences.get(term).into_iter().flatten().for_each(|&(at, its)| said[at] += its);
        }
        for (&at, share) in self.owners.iter().zip(said) {
            likeness[at].sentence = likeness[at].sentence.max(share);
        }
        let best = likeness.iter().map(|it| it.words).fold(f32::MIN_POSITIVE, f32::max);
        let about = |name: &str| self.by_site.get(name).map_or(&[][..], Vec::as_slice);
        let mut candidates: BTreeSet<_> =
            message.subjects.iter().flat_map(|name| about(name)).copied().collect();
        candidates.extend((0..likeness.len()).filter(|&at| likeness[at].words > LEAST_SHARE * best));
        let crowding = (message.instruction.map_or(0, |it| about(it.name()).len()) as f32).ln_1p();
        let score = |at: usize| {
            self.entries[at].score(
                message,
                Likeness { share: likeness[at].words / best, ..likeness[at] },
                crowding,
            )
        };
        let least = if message.is_about_spirv { LEAST_SCORE } else { LEAST_SCORE_OF_ANY_TOOL };
        let mut scored: Vec<_> =
            candidates.into_iter().map(|at| (score(at), at)).filter(|it| it.0 >= least).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().map(|(_, at)| &*self.entries[at].id).collect()
    }
}

fn word_postings(bags: Vec<HashMap<String, f32>>) -> Postings {
    let count = bags.len() as f32;
    let average = bags.iter().map(HashMap::len).sum::<usize>() as f32 / count;
    let mut postings = Postings::new();
    for (entry, bag) in bags.into_iter().enumerate() {
        let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * bag.len() as f32 / average);
        for (term, times) in bag {
            postings.entry(term).or_default().push((entry, times / (times + damping)));
        }
    }
    for list in postings.values_mut() {
        let rarity = rarity(count, list.len());
        list.iter_mut().for_each(|(_, weight)| *weight *= rarity);
    }
    postings
}

fn rarity(rules: f32, with_the_term: usize) -> f32 {
    (1.0 + rules / with_the_term.max(1) as f32).ln()
}

fn sentence_postings(entries: &[Entry], words: &Postings) -> (Postings, Vec<usize>) {
    let (mut postings, mut owners) = (Postings::new(), Vec::new());
    let weight = |term: &String| rarity(entries.len() as f32, words.get(term).map_or(0, Vec::len));
    for (at, entry) in entries.iter().enumerate() {
        // A message need not repeat the name of its instruction.
        let english = entry
            .section
            .as_ref()
            .filter(|it| it.starts_with("Op"))
            .map_or(entry.english.clone(), |it| entry.english.replace(it, ""));
        for sentence in english.split(". ") {
            let own: BTreeSet<_> =
                terms(sentence).into_iter().map(|it| it.0).filter(|it| !it.contains(' ')).collect();
            let whole: f32 = own.iter().map(weight).sum();
            for term in own {
                let share = weight(&term) / whole;
                postings.entry(term).or_default().push((owners.len(), share));
            }
            owners.push(at);
        }
    }
    (postings, owners)
}
