//! Gives each thread its id, and makes a document of them.

use std::collections::{BTreeSet, HashMap, HashSet};

use spirule_catalog::{Document, DocumentKind, EditionSet, Force, Sentence, Wording};

use crate::editions::Issue;
use crate::fingerprint::sha256;
use crate::follow::Thread;
use crate::scrape::Found;
use crate::scrape::place::subject;

/// How a sentence that the pinned catalog lacks gets its id.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Numbering {
    /// A hash suffix, the same on every machine: for a user's own ingest.
    Hash,
    /// The next ordinal of its subject, with the hashed id as an alias: for the catalog that is committed.
    Ordinal,
}

pub(crate) struct Namer<'a> {
    pub document: &'a str,
    pub kind: DocumentKind,
    pub issues: &'a [Issue],
    pub pinned: Option<&'a Document>,
    pub numbering: Numbering,
    /// Whether users can have met these sentences under hashed ids.
    pub follows_release: bool,
}

impl Namer<'_> {
    pub fn document(&self, mut threads: Vec<Thread>) -> Document {
        sort_in_reading_order(&mut threads, self.issues.len());
        let old_sentences = self.pinned.iter().flat_map(|document| &document.sentences);
        let old_aliases: HashMap<_, _> =
            old_sentences.map(|sentence| (&sentence.id, &sentence.aliases)).collect();
        let mut used: BTreeSet<String> = old_aliases.keys().map(|&id| id.clone()).collect();
        used.extend(self.pinned.iter().flat_map(|document| document.retired.iter().cloned()));

        let mut document = Document::new(self.document, self.kind);
        document.editions = self.issues.iter().map(|issue| issue.edition.clone()).collect();
        document.sentences = threads
            .iter()
            .map(|thread| Sentence {
                id: thread.id.clone().unwrap_or_default(),
                aliases: thread
                    .id
                    .as_ref()
                    .and_then(|id| old_aliases.get(id))
                    .map_or(Vec::new(), |&a| a.clone()),
                wordings: self.wordings(thread),
            })
            .collect();
        self.number(&threads, &mut document.sentences, &used);

        let live: HashSet<&String> = document.sentences.iter().map(|sentence| &sentence.id).collect();
        document.retired = used.iter().filter(|id| !live.contains(id)).cloned().collect();
        document.entries = self.merge(
            |issue| &issue.scraped.entries,
            |entry| &mut entry.editions,
            |entry| (entry.kind.clone(), entry.value),
        );
        document.enables = self.merge(
            |issue| &issue.scraped.enables,
            |enable| &mut enable.editions,
            |enable| enable.name.clone(),
        );
        document
    }

    /// A thread's sentences with their editions, oldest first.
    fn course(&self, thread: &Thread) -> Vec<(usize, &Found)> {
        let found = |(edition, index): (usize, &Option<usize>)| {
            Some((edition, &self.issues[edition].scraped.sentences[(*index)?]))
        };
        thread.places.iter().enumerate().filter_map(found).collect()
    }

    fn wordings(&self, thread: &Thread) -> Vec<Wording> {
        let mut wordings: Vec<Wording> = Vec::new();
        for (edition, found) in self.course(thread) {
            let same = |wording: &mut Wording| {
                (&wording.fingerprint, &wording.section, &wording.anchor, wording.force, &wording.derived)
                    == (&found.fingerprint, &found.section, &found.anchor, found.force, &found.derived)
            };
            let earlier = wordings.pop_if(same);
            let mut editions = earlier.as_ref().map_or(EditionSet::default(), |wording| wording.editions);
            editions.insert(edition);
            let text = Some(found.text.clone()).filter(|text| !text.is_empty());
            wordings.push(Wording {
                editions,
                fingerprint: found.fingerprint.clone(),
                section: found.section.clone(),
                anchor: found.anchor.clone(),
                force: found.force,
                derived: found.derived.clone(),
                text: text.or(earlier.and_then(|wording| wording.text)),
            });
        }
        wordings
    }

    /// Names the new sentences: the newest edition's first, and of those the normative ones first.
    fn number(&self, threads: &[Thread], sentences: &mut [Sentence], used: &BTreeSet<String>) {
        let mut ordinals: HashMap<String, u32> = HashMap::new();
        for (stem, ordinal) in used.iter().filter_map(|id| id.rsplit_once('-')) {
            let last = ordinals.entry(stem.into()).or_default();
            *last = ordinal.parse().unwrap_or(0).max(*last);
        }
        let new = threads.iter().zip(sentences).filter(|(thread, _)| thread.id.is_none());
        let mut new: Vec<_> = new.map(|(thread, sentence)| (self.course(thread), sentence)).collect();
        new.sort_by_key(|(course, _)| {
            course
                .last()
                .map(|&(edition, found)| (std::cmp::Reverse(edition), found.force != Force::Normative))
        });
        for (course, sentence) in new {
            let (oldest, newest) = (course[0].1, course[course.len() - 1].1);
            let hash = sha256(format!("{} {}", oldest.section, oldest.fingerprint).as_bytes());
            let hashed = format!("{}-{}-h{}", self.document, subject(&oldest.section), &hash[..6]);
            if self.numbering == Numbering::Hash {
                sentence.id = hashed;
                continue;
            }
            let stem = format!("{}-{}", self.document, subject(&newest.section));
            let ordinal = ordinals.entry(stem.clone()).or_default();
            *ordinal += 1;
            sentence.id = format!("{stem}-{ordinal:02}");
            sentence.aliases.extend(self.follows_release.then_some(hashed));
        }
    }

    /// One row for all the editions that print it alike, sorted by `key`.
    fn merge<T: Clone + PartialEq, K: Ord>(
        &self,
        rows: impl Fn(&Issue) -> &Vec<T>,
        editions: impl Fn(&mut T) -> &mut EditionSet,
        key: impl Fn(&T) -> K,
    ) -> Vec<T> {
        let mut groups = std::collections::BTreeMap::<K, Vec<(T, EditionSet)>>::new();
        for (edition, issue) in self.issues.iter().enumerate() {
            for row in rows(issue) {
                let mut row = row.clone();
                *editions(&mut row) = EditionSet::default();
                let group = groups.entry(key(&row)).or_default();
                let index = group.iter().position(|(known, _)| *known == row).unwrap_or_else(|| {
                    group.push((row, EditionSet::default()));
                    group.len() - 1
                });
                group[index].1.insert(edition);
            }
        }
        let with_editions = |(mut row, set)| {
            *editions(&mut row) = set;
            row
        };
        groups.into_values().flatten().map(with_editions).collect()
    }
}

/// The newest edition's order, with each removed sentence after the one that it last followed.
fn sort_in_reading_order(threads: &mut Vec<Thread>, editions: usize) {
    let mut keys: Vec<Option<(usize, usize, usize)>> = vec![None; threads.len()];
    for (age, edition) in (0..editions).rev().enumerate() {
        let present = threads.iter().enumerate().filter_map(|(number, t)| Some((t.places[edition]?, number)));
        let mut previous = 0;
        for (index, number) in present.collect::<BTreeSet<_>>() {
            previous = keys[number].get_or_insert((if age == 0 { index } else { previous }, age, index)).0;
        }
    }
    let mut keyed: Vec<_> = keys.into_iter().zip(threads.drain(..)).collect();
    keyed.sort_by_key(|(key, _)| *key);
    threads.extend(keyed.into_iter().map(|(_, thread)| thread));
}
