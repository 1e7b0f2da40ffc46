//! Takes new pages of Khronos's into the committed catalog, and lists what a person must still read.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use spirule_catalog::Catalog;
use spirule_engine::Status;
use spirule_ingest::{Downloader, ListedPage, Numbering, Pages, follow_khronos, ingest, new_editions};

use crate::{checkout, generate};

#[derive(clap::Args)]
pub struct Args {
    /// Read the pages that this folder's sources.tsv lists, and download nothing
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    /// Fetch https://HOST/PATH from URL/HOST/PATH
    #[arg(long, value_name = "URL", conflicts_with = "from")]
    mirror: Option<String>,
}

pub fn run(args: Args) -> Result<()> {
    let folder = checkout::rules().join("catalog");
    let before = Catalog::read_dir(&folder)?;
    let mut downloader = Downloader::default();
    (downloader.mirror, downloader.cache) = (args.mirror, Some(checkout::root().join("target/downloads")));
    let Pages { read, faults } = match &args.from {
        Some(folder) => Pages::read_folder(folder)?,
        None => follow_khronos(&downloader, ListedPage::pinned()?, &before, |_, _| {}),
    };
    faults.iter().for_each(|fault| eprintln!("warning: {fault}"));
    let catalog = ingest(&read, &before, Numbering::Ordinal)?;
    catalog.write_dir(&folder)?;
    new_editions(&before, &catalog).iter().for_each(|new| println!("New: {} {}", new.document, new.edition));
    list_new_documents(&before, &catalog)?;
    generate::write()?;
    let (waiting, (_, errors)) = (print_waiting(&catalog)?, checkout::compile()?);
    errors.iter().for_each(|error| println!("{error}"));
    ensure!(
        waiting + errors.len() == 0,
        "{waiting} sentences wait, and {} blocks do not compile",
        errors.len()
    );
    println!("The catalog is reviewed. Read the diff of rules/, and run the tests.");
    Ok(())
}

/// So that an ingest still finds a document when the registry's index drops it.
fn list_new_documents(before: &Catalog, catalog: &Catalog) -> Result<()> {
    let path = checkout::root().join("ingest/sources.tsv");
    let mut list = fs::read_to_string(&path)?;
    for document in catalog.documents.iter().filter(|it| before.document(&it.name).is_none()) {
        for edition in document.editions.last().iter() {
            list += &format!("{0}\t{1}\t{0}.html\t{2}\n", document.name, edition.name, edition.url);
        }
    }
    Ok(fs::write(path, list)?)
}

/// Each sentence of a newest edition that has no check and no reason for that, as the start of its block.
fn print_waiting(catalog: &Catalog) -> Result<usize> {
    let (rulebook, mut count) = (checkout::rulebook()?, 0);
    for document in &catalog.documents {
        for sentence in &document.sentences {
            let newest = document.editions.len() - 1;
            let compiled = rulebook.rule(&sentence.id).and_then(|rule| rule.wording(newest));
            let waits = compiled.is_some_and(|it| it.status() == Status::Unchecked && it.remark().is_none());
            let Some(wording) = sentence.wording(newest).filter(|_| waits) else { continue };
            let earlier = sentence.wordings.iter().rfind(|it| it.fingerprint != wording.fingerprint);
            earlier.iter().flat_map(|it| &it.text).for_each(|text| println!("# was: {text}"));
            println!("# now: {}", wording.text.as_deref().unwrap_or_default());
            println!("rule {} reads {}\n", sentence.id, wording.fingerprint);
            count += 1;
        }
    }
    Ok(count)
}
