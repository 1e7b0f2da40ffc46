//! Follows each sentence through a document's editions.

use std::collections::{HashMap, HashSet};

use spirule_catalog::Document;

use crate::editions::Issue;
use crate::scrape::{Found, Topic};

/// How alike two wordings must be to count as one sentence: in one section, and in two.
const REWORDED: f32 = 0.5;
const MOVED_AND_REWORDED: f32 = 0.75;

/// One sentence's course through the editions.
#[derive(Debug)]
pub(crate) struct Thread {
    /// The pinned id, or the document's own.
    pub id: Option<String>,
    /// Its index among each edition's sentences.
    pub places: Vec<Option<usize>>,
}

/// Every sentence of every edition is in one thread. The pinned document's threads stay as they are.
pub(crate) fn follow(issues: &[Issue], pinned: Option<&Document>) -> Vec<Thread> {
    let mut loom =
        Loom { issues, threads: Vec::new(), taken: issues.iter().map(|_| HashSet::new()).collect() };
    loom.pin(pinned);
    // Work outwards from the newest edition that has ids already.
    let start = loom.taken.iter().rposition(|taken| !taken.is_empty()).unwrap_or(issues.len() - 1);
    loom.weave(start, start.saturating_sub(1));
    (start + 1..issues.len()).for_each(|edition| loom.weave(edition, edition - 1));
    (0..start).rev().for_each(|edition| loom.weave(edition, edition + 1));
    loom.threads
}

struct Loom<'a> {
    issues: &'a [Issue],
    threads: Vec<Thread>,
    /// The sentences of each edition that are in a thread.
    taken: Vec<HashSet<usize>>,
}

impl<'a> Loom<'a> {
    fn sentences(&self, edition: usize) -> &'a [Found] {
        &self.issues[edition].scraped.sentences
    }

    fn start(&mut self, id: Option<String>) -> usize {
        self.threads.push(Thread { id, places: vec![None; self.issues.len()] });
        self.threads.len() - 1
    }

    /// Puts a sentence in a thread, unless one of the two is spoken for.
    fn join(&mut self, thread: usize, edition: usize, index: usize) {
        let place = &mut self.threads[thread].places[edition];
        if place.is_none() && self.taken[edition].insert(index) {
            *place = Some(index);
        }
    }

    fn pin(&mut self, pinned: Option<&Document>) {
        let mut threads: HashMap<&str, usize> = HashMap::new();
        for (edition, issue) in self.issues.iter().enumerate() {
            let mut ids = HashMap::new();
            if let Some((document, known)) = pinned.and_then(|d| Some((d, d.edition(&issue.edition.name)?))) {
                for sentence in &document.sentences {
                    ids.extend(sentence.wording(known).map(|w| ((&w.section, &w.fingerprint), &sentence.id)));
                }
            }
            for (index, found) in self.sentences(edition).iter().enumerate() {
                let id =
                    found.id.as_ref().or_else(|| ids.get(&(&found.section, &found.fingerprint)).copied());
                if let Some(id) = id {
                    let thread = *threads.entry(id).or_insert_with(|| self.start(Some(id.clone())));
                    self.join(thread, edition, index);
                }
            }
        }
    }

    /// Finds threads for an edition's sentences, from the surest kind of match to the least sure.
    fn weave(&mut self, edition: usize, neighbour: usize) {
        if self.loose(edition).is_empty() {
            return;
        }
        self.join_unchanged(edition);
        let is_prose = |found: &Found| *found.topic == Topic::Prose;
        self.join_alike(edition, neighbour, REWORDED, |a, b| {
            a.section == b.section || a.topic.is_same_entry(&b.topic)
        });
        self.join_alike(edition, neighbour, MOVED_AND_REWORDED, |a, b| is_prose(a) && is_prose(b));
        for (index, _) in self.loose(edition) {
            let thread = self.start(None);
            self.join(thread, edition, index);
        }
    }

    fn loose(&self, edition: usize) -> Vec<(usize, &'a Found)> {
        self.sentences(edition)
            .iter()
            .enumerate()
            .filter(|(index, _)| !self.taken[edition].contains(index))
            .collect()
    }

    /// The same words in the same section, in any edition: a sentence that comes back gets its id back.
    fn join_unchanged(&mut self, edition: usize) {
        let mut known = HashMap::new();
        for (number, thread) in self.threads.iter().enumerate() {
            for (other, index) in thread.places.iter().enumerate() {
                let found = index.map(|index| &self.sentences(other)[index]);
                known.extend(found.map(|found| ((&found.section, &found.fingerprint), number)));
            }
        }
        for (index, found) in self.loose(edition) {
            if let Some(&thread) = known.get(&(&found.section, &found.fingerprint)) {
                self.join(thread, edition, index);
            }
        }
    }

    /// Pairs what the neighbouring edition lost with what this one gained, the most alike first.
    fn join_alike(
        &mut self,
        edition: usize,
        neighbour: usize,
        least: f32,
        near: impl Fn(&Found, &Found) -> bool,
    ) {
        let open = self.threads.iter().enumerate().filter(|(_, thread)| thread.places[edition].is_none());
        let lost: Vec<_> = open
            .filter_map(|(number, thread)| {
                Some((number, &self.sentences(neighbour)[thread.places[neighbour]?]))
            })
            .map(|(number, found)| (number, found, Words::of(found)))
            .collect();
        let mut pairs = Vec::new();
        for (index, found) in self.loose(edition) {
            let words = Words::of(found);
            for (thread, other, other_words) in lost.iter().filter(|(_, other, _)| near(found, other)) {
                let likeness =
                    if found.fingerprint == other.fingerprint { 2.0 } else { words.likeness(other_words) };
                if likeness >= least {
                    pairs.push((likeness, *thread, index));
                }
            }
        }
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
        pairs.into_iter().for_each(|(_, thread, index)| self.join(thread, edition, index));
    }
}

/// A sentence's words without its lead-in and without the commonest, sorted.
struct Words(Vec<String>);

impl Words {
    fn of(found: &Found) -> Self {
        let own = found.text.rsplit(" • ").next().unwrap_or("").to_lowercase();
        let words = own.split(|c: char| !c.is_alphanumeric());
        let words = words.filter(|word| !["", "a", "an", "the", "of", "be", "is", "to", "it"].contains(word));
        let mut words: Vec<String> = words.map(|word| word.trim_end_matches('s').into()).collect();
        words.sort();
        Self(words)
    }

    /// Dice's coefficient.
    fn likeness(&self, other: &Self) -> f32 {
        let (mut a, mut b, mut shared) = (0, 0, 0);
        while let (Some(x), Some(y)) = (self.0.get(a), other.0.get(b)) {
            let order = x.cmp(y);
            a += usize::from(order.is_le());
            b += usize::from(order.is_ge());
            shared += usize::from(order.is_eq());
        }
        2.0 * shared as f32 / (self.0.len() + other.0.len()).max(1) as f32
    }
}
