//! The committed catalog is what this code makes of the Khronos documents.

use std::collections::BTreeSet;

use spirule_catalog::Force;
use spirule_ingest::{ListedPage, Numbering, ingest};

use crate::{COMMITTED, mirror};

#[test]
#[ignore = "needs ../shared/khronos"]
fn the_committed_catalog_is_fresh() {
    let catalog = ingest(&mirror(), &COMMITTED, Numbering::Ordinal).unwrap();
    let committed = COMMITTED.to_files();
    let stale = catalog.to_files().into_iter().filter(|file| !committed.contains(file));
    let stale: Vec<_> = stale.map(|(name, _)| name).collect();
    assert!(stale.is_empty(), "run `spirule ingest --from ../shared/khronos --export`: {stale:?}");

    let core = catalog.document("SPIRV").unwrap();
    let wordings = core.sentences.iter().filter_map(|sentence| sentence.wording(core.edition("1.6r6")?));
    let demands = wordings.filter(|it| it.force == Force::Normative && it.section.starts_with("Op"));
    let demands: Vec<_> =
        demands.filter(|it| it.text.as_ref().is_some_and(|text| text.contains("must"))).collect();
    let derived = demands.iter().filter(|wording| wording.derived.is_some()).count();
    println!("{derived} of {} \"must\" sentences in the instruction entries are derived", demands.len());
    assert!(derived * 100 >= demands.len() * 85);
}

#[test]
fn the_pinned_sources_cover_every_committed_document() {
    let pinned = ListedPage::pinned().unwrap();
    let names: BTreeSet<_> = pinned.iter().map(|source| &source.document).collect();
    for document in &COMMITTED.documents {
        assert!(names.contains(&document.name), "{} has no source", document.name);
    }
}
