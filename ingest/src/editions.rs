//! Decides which document and edition each page is.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rayon::prelude::*;
use spirule_catalog::{Document, DocumentKind, Edition, EditionSet};
use spirule_spirv::Grammar;

use crate::derive::derive;
use crate::fingerprint::sha256;
use crate::scrape::{self, Found, Scraped, Topic, vulkan};
use crate::{Error, Page, regex};

/// One edition with what it says.
#[derive(Debug)]
pub(crate) struct Issue {
    pub edition: Edition,
    pub scraped: Scraped,
}

/// A document as it was before this ingest.
#[derive(Clone, Copy)]
pub(crate) struct Known<'a> {
    /// In the reviewed catalog, which fixes the ids.
    pub pinned: Option<&'a Document>,
    /// In the database, with its texts and the user's own editions.
    pub stored: Option<&'a Document>,
}

impl Known<'_> {
    /// An edition that only the database has.
    fn own(self, edition: &str) -> Option<Scraped> {
        let stored =
            self.stored.filter(|_| self.pinned.is_none_or(|pinned| pinned.edition(edition).is_none()))?;
        Some(carried(stored, stored.edition(edition)?))
    }

    /// The name and the digest of a revision's last edit, among the known editions and those just read.
    fn latest(self, revision: &str, read: &[Issue]) -> Option<(String, String)> {
        let documents = || self.stored.into_iter().chain(self.pinned);
        let editions = documents().flat_map(|it| &it.editions).chain(read.iter().map(|it| &it.edition));
        let name = editions
            .map(|it| &it.name)
            .filter(|it| is_of_revision(it, revision))
            .max_by_key(|it| natural(it))?;
        let just_read = read.iter().find(|it| it.edition.name == *name).map(|it| digest(&it.scraped));
        let text =
            just_read.or_else(|| documents().find_map(|it| Some(digest(&carried(it, it.edition(name)?)))));
        Some((name.clone(), text?))
    }
}

/// The document that a page belongs to; none for the grammars and profiles.
pub(crate) fn document_of(page: &Page) -> Option<&str> {
    match &page.source.document[..] {
        "vk.xml" => Some("Vulkan"),
        "profile" => None,
        name if crate::grammar::is_grammar(name) => None,
        // The page dropped the number from its name when the set gained a second version.
        "NonSemantic.Shader.DebugInfo" => Some("NonSemantic.Shader.DebugInfo.100"),
        name => Some(name),
    }
}

pub(crate) fn kind_of(document: &str) -> DocumentKind {
    match document {
        "SPIRV" => DocumentKind::Core,
        "OpenCL-Env" => DocumentKind::OpenCl,
        _ if document.starts_with("Vulkan") => DocumentKind::Vulkan,
        _ if document.starts_with("SPV_") => DocumentKind::Extension,
        _ => DocumentKind::InstructionSet,
    }
}

/// A document's editions, oldest first: those of the pages, and the known ones that no page replaces. A page that is
/// not understood adds only to `faults`.
pub(crate) fn issues(
    name: &str,
    pages: &[&Page],
    known: Known,
    grammar: &Grammar,
    faults: &mut Vec<Error>,
) -> Result<Vec<Issue>, Error> {
    let mut pages = pages.to_vec();
    pages.sort_by_key(|page| (page.source.is_dated(), natural(&page.source.edition)));
    let (registries, pages): (Vec<&Page>, Vec<&Page>) =
        pages.iter().partition(|page| page.source.document == "vk.xml");
    let scraped = pages.par_iter().map(|page| {
        let mut scraped = scrape(page, name).map_err(|why| page.error(why))?;
        derive(grammar, name, &mut scraped.sentences);
        Ok(scraped)
    });
    let scraped: Vec<Result<Scraped, Error>> = scraped.collect();

    let mut issues: Vec<Issue> = Vec::new();
    for (page, scraped) in pages.iter().zip(scraped) {
        let named = scraped.and_then(|it| Ok((edition_name(page, &it, &issues, known)?, it)));
        let Ok((name, mut scraped)) = named.map_err(|fault| faults.push(fault)) else { continue };
        known.own(&name).iter().for_each(|earlier| keep_ids(&mut scraped, earlier));
        let edition = Edition { name, date: scraped.date.clone(), url: page.source.url.clone() };
        issues.retain(|issue| issue.edition.name != edition.name);
        issues.push(Issue { edition, scraped });
    }
    // The stored editions come first, because they have their texts.
    for document in known.stored.into_iter().chain(known.pinned) {
        for (index, edition) in document.editions.iter().enumerate() {
            let carried = carried(document, index);
            match issues.iter_mut().find(|issue| issue.edition.name == edition.name) {
                Some(issue) if issue.scraped.enables.is_empty() => issue.scraped.enables = carried.enables,
                Some(_) => {}
                None => issues.push(Issue { edition: edition.clone(), scraped: carried }),
            }
        }
    }
    issues.sort_by_key(|issue| natural(&issue.edition.name));
    faults.extend(registries.into_iter().filter_map(|page| add_enables(page, &mut issues).err()));
    if issues.len() > EditionSet::CAPACITY {
        return Err(Error::TooManyEditions { document: name.into() });
    }
    let newest = issues.len().saturating_sub(1);
    for (index, issue) in issues.iter_mut().enumerate() {
        issue.edition.url = reader_url(name, &issue.edition.url, index == newest);
    }
    Ok(issues)
}

fn add_enables(registry: &Page, issues: &mut [Issue]) -> Result<(), Error> {
    let release = registry.revision.as_ref().unwrap_or(&registry.source.edition);
    let issue = issues.iter_mut().rfind(|issue| is_of_revision(&issue.edition.name, release));
    let issue = issue.ok_or_else(|| registry.error("no validusage.json has its edition".into()))?;
    issue.scraped.enables = vulkan::enables(&registry.text).map_err(|why| registry.error(why))?;
    Ok(())
}

/// Whether an edition is the revision, or an edit that kept its number.
fn is_of_revision(edition: &str, revision: &str) -> bool {
    edition.strip_prefix(revision).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
}

/// Vulkan's chapters state no date, and are published with its VUIDs.
pub(crate) fn date_vulkan_chapters(documents: &mut [Document]) {
    let Some(vulkan) = documents.iter().find(|document| document.name == "Vulkan") else { return };
    let dated = vulkan.editions.clone();
    let chapters = documents.iter_mut().filter(|document| document.kind == DocumentKind::Vulkan);
    for edition in chapters.flat_map(|document| &mut document.editions) {
        edition.date =
            dated.iter().find(|known| known.name == edition.name).and_then(|known| known.date.clone());
    }
}

fn scrape(page: &Page, document: &str) -> Result<Scraped, String> {
    let scraped = match page.source.path.rsplit('.').next() {
        Some("json") => vulkan::valid_usage(&page.text),
        Some("adoc") => scrape::asciidoc(&page.text),
        _ => scrape::html(&page.text, kind_of(document)),
    }?;
    // These two sets have had only one version, which their editions leave out.
    let has_one_version = matches!(document, "GLSL.std.450" | "OpenCL.std");
    let stated = scraped
        .revision
        .as_deref()
        .map(|it| it.strip_prefix("1.00").filter(|_| has_one_version).unwrap_or(it));
    Ok(Scraped { revision: stated.map(String::from).or(page.revision.clone()), ..scraped })
}

/// A live page is listed by date. Its edition is the revision that it states, with that date if the revision
/// already names another text.
fn edition_name(page: &Page, scraped: &Scraped, issues: &[Issue], known: Known) -> Result<String, Error> {
    let listed = &page.source.edition;
    if !page.source.is_dated() {
        return match issues.iter().any(|issue| issue.edition.name == *listed) {
            true => Err(page.error(format!("another source is edition {listed} too"))),
            false => Ok(listed.clone()),
        };
    }
    let revision = scraped.revision.as_ref().ok_or_else(|| page.error("it states no revision".into()))?;
    let own = digest(scraped);
    // A page that is read every night makes no new edition until it changes.
    if let Some((name, _)) =
        known.latest(revision, issues).filter(|it| it.1 == own && page.source.sha256.is_none())
    {
        return Ok(name);
    }
    let is_free = |name: &String| {
        let read =
            issues.iter().find(|issue| issue.edition.name == *name).map(|issue| digest(&issue.scraped));
        // A page with a checksum is the pinned text by definition; a live one may have changed.
        let pinned = known.pinned.filter(|_| page.source.sha256.is_none());
        let text = read.or_else(|| pinned.and_then(|d| Some(digest(&carried(d, d.edition(name)?)))));
        text.is_none_or(|text| text == own)
    };
    let dated = format!("{revision}-{listed}");
    // A stored text keeps its name. A row that took the dated name before takes it again, whatever it says now.
    let is_taken =
        known.own(&dated).is_some() || known.own(revision).is_some_and(|stored| digest(&stored) != own);
    let plain = (!is_taken).then(|| revision.clone()).into_iter().chain([dated]).find(is_free);
    Ok(plain.unwrap_or_else(|| format!("{revision}-{listed}-h{}", &own[..6])))
}

/// Gives the sentences of an edition that is read again the ids that they had.
fn keep_ids(scraped: &mut Scraped, earlier: &Scraped) {
    let ids: HashMap<_, _> =
        earlier.sentences.iter().map(|it| ((&it.section, &it.fingerprint), &it.id)).collect();
    for found in scraped.sentences.iter_mut().filter(|found| found.id.is_none()) {
        found.id = ids.get(&(&found.section, &found.fingerprint)).and_then(|&id| id.clone());
    }
}

/// Equal for two pages that differ only in markup, order and boilerplate.
fn digest(scraped: &Scraped) -> String {
    let sentences = scraped.sentences.iter().map(|found| found.fingerprint.clone());
    let entries = scraped.entries.iter().map(|e| format!("{} {} {:?}", e.name, e.value, e.capabilities));
    sha256(sentences.chain(entries).collect::<BTreeSet<_>>().into_iter().collect::<String>().as_bytes())
}

/// A known edition as if it had been scraped. A pinned one has no text.
fn carried(document: &Document, edition: usize) -> Scraped {
    let topic = Arc::new(Topic::Prose);
    let sentences = document.sentences.iter().filter_map(|sentence| {
        let wording = sentence.wording(edition)?.clone();
        Some(Found {
            id: Some(sentence.id.clone()),
            topic: topic.clone(),
            section: wording.section,
            anchor: wording.anchor,
            text: wording.text.unwrap_or_default(),
            fingerprint: wording.fingerprint,
            force: wording.force,
            derived: wording.derived,
        })
    });
    Scraped {
        sentences: sentences.collect(),
        entries: document.entries.iter().filter(|entry| entry.editions.contains(edition)).cloned().collect(),
        enables: document
            .enables
            .iter()
            .filter(|enable| enable.editions.contains(edition))
            .cloned()
            .collect(),
        ..Scraped::default()
    }
}

/// Sorts `1.6r10` after `1.6r9`.
fn natural(name: &str) -> Vec<(u64, String)> {
    let parts = regex!(r"\d+|\D+").find_iter(name).map(|part| part.as_str());
    parts.map(|part| part.parse().map_or_else(|_| (u64::MAX, part.into()), |n| (n, String::new()))).collect()
}

/// The published page for the newest edition. An older one can be read only in its source.
fn reader_url(document: &str, source: &str, is_newest: bool) -> String {
    let raw = regex!(r"^https://raw\.githubusercontent\.com/KhronosGroup/([\w-]+)/\w+/(.*)").captures(source);
    match (document, raw.map(|found| found.extract().1)) {
        ("Vulkan" | "Vulkan-spirvenv", _) => vulkan::ENVIRONMENT_URL.into(),
        ("Vulkan-interfaces", _) => vulkan::INTERFACES_URL.into(),
        (_, Some(["Registry-Root-SPIR-V", path])) if is_newest => {
            format!("https://registry.khronos.org/SPIR-V/{path}")
        }
        (_, Some(["OpenCL-Registry", path])) if is_newest => {
            format!("https://registry.khronos.org/OpenCL/{path}")
        }
        _ => source.into(),
    }
}
