//! Finds what Khronos publishes now: the newest editions, and the pages in the registry's index.

use std::collections::HashSet;
use std::time::SystemTime;

use spirule_catalog::Catalog;

use crate::{Downloader, Error, ListedPage, Page, Pages, regex};

const REGISTRY: &str = "https://github.khronos.org/SPIRV-Registry";
const GRAMMARS: &str =
    "https://raw.githubusercontent.com/KhronosGroup/SPIRV-Headers/main/include/spirv/unified1";
const INDEX: &str = "index";

/// Downloads the `pinned` sources and the live ones. `done` hears of each page, and of how many there are.
pub fn follow_khronos(
    downloader: &Downloader,
    pinned: Vec<ListedPage>,
    known: &Catalog,
    done: impl Fn(&ListedPage, usize) + Sync,
) -> Pages {
    let today = &humantime::format_rfc3339_seconds(SystemTime::now()).to_string()[..10];
    let rows = include_str!("../live.tsv").lines().skip(1).filter_map(|row| row.split_once('\t'));
    let (index, newest): (Vec<_>, _) = rows
        .map(|(document, url)| ListedPage::live(document, url, today))
        .partition(|it| it.document == INDEX);

    let Pages { read: index, mut faults } = downloader.download(&index, |_| {});
    let indexed =
        index.iter().flat_map(|page| links(page, today).map_err(|fault| faults.push(fault))).flatten();
    let indexed: Vec<_> = indexed.collect();
    // Most sets have no grammar yet when their page appears, so a missing one is no fault.
    let new_sets =
        indexed.iter().filter(|it| !it.document.starts_with("SPV_") && !is_known(known, &it.document));
    let grammars: Vec<_> = new_sets.map(|set| grammar_of(&set.document, today)).collect();

    // A page that the index has dropped may still be served.
    let (fixed, unfixed): (Vec<_>, Vec<_>) = pinned.into_iter().partition(|it| it.sha256.is_some());
    let unfixed = unfixed.iter().map(|it| ListedPage::live(&it.document, &it.url, today));
    let mut seen = HashSet::new();
    let live = newest.into_iter().chain(indexed).chain(unfixed).filter(|it| seen.insert(it.url.clone()));
    let sources: Vec<_> = fixed.into_iter().chain(live).collect();

    let mut pages = downloader.download(&sources, |source| done(source, sources.len()));
    pages.read.extend(downloader.download(&grammars, |_| {}).read);
    pages.faults.splice(..0, faults);
    name_vulkan_release(&mut pages.read);
    pages
}

fn is_known(catalog: &Catalog, set: &str) -> bool {
    catalog.document(set).is_some()
        || catalog
            .grammar
            .lines()
            .any(|line| line.strip_prefix("set ").and_then(|it| it.split(' ').next()) == Some(set))
}

fn grammar_of(set: &str, today: &str) -> ListedPage {
    let url = format!("{GRAMMARS}/extinst.{}.grammar.json", set.to_lowercase());
    ListedPage::live(&format!("extinst.{set}.grammar"), &url, today)
}

/// A page is named after its file, since the index has had typos in its link texts. Only the registry's own are taken.
fn links(index: &Page, today: &str) -> Result<Vec<ListedPage>, Error> {
    let link = regex!(
        r"/((?:extensions/[A-Za-z0-9]+|nonsemantic|extended)/([A-Za-z0-9_]+(?:[.-][A-Za-z0-9_]+)+|SPV_[A-Za-z0-9_]+))\.html"
    );
    let pages = link
        .captures_iter(&index.text)
        .map(|it| ListedPage::live(&it[2], &format!("{REGISTRY}/{}.html", &it[1]), today));
    Some(pages.collect::<Vec<_>>())
        .filter(|it| !it.is_empty())
        .ok_or_else(|| index.error("it links to no extension".into()))
}

/// Vulkan's chapters state no version, and stand beside a `vk.xml` that does.
fn name_vulkan_release(pages: &mut [Page]) {
    let registry = pages.iter().find(|it| it.source.document == "vk.xml" && it.source.sha256.is_none());
    let release = registry.and_then(|registry| {
        let patch = regex!(r"<name>VK_HEADER_VERSION</name> (\d+)").captures(&registry.text)?;
        let version = regex!(r"\(0, (\d+), (\d+), VK_HEADER_VERSION\)").captures(&registry.text)?;
        Some(format!("{}.{}.{}", &version[1], &version[2], &patch[1]))
    });
    let is_in_docs = |page: &&mut Page| page.source.url.contains("/Vulkan-Docs/main/");
    pages.iter_mut().filter(is_in_docs).for_each(|page| page.revision.clone_from(&release));
}
