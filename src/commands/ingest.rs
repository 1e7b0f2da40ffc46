//! `spirule ingest`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use spirule_catalog::{Catalog, Force};
use spirule_formats::inert_line;
use spirule_frontend::overlay;
use spirule_ingest::{
    Downloader, ListedPage, NewEdition, Numbering, Page, ingest, ingest_over, new_editions, remove,
};
use spirule_rules::Rulebook;
use spirule_store::{ErrorKind, Store};

use crate::files;
use crate::flags::DatabaseFlag;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Read the pages that this folder's sources.tsv lists, and download nothing
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    /// Download the pages that this list names, instead of the pinned ones
    #[arg(long, value_name = "FILE", conflicts_with = "from")]
    sources: Option<PathBuf>,
    /// Remove DOCUMENT or DOCUMENT@EDITION from the database; alone, this downloads nothing
    #[arg(long, value_name = "NAME", value_delimiter = ',', conflicts_with = "export")]
    remove: Vec<String>,
    /// Update a checkout's catalog folder instead of the database, and number the new sentences
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = "rules/catalog")]
    export: Option<PathBuf>,
    #[command(flatten)]
    database: DatabaseFlag,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let reviewed = match &args.export {
        Some(folder) if folder.join("grammar.txt").exists() => Catalog::read_dir(folder)?,
        _ => Rulebook::embedded_catalog(),
    };
    let (catalog, place) = if let Some(folder) = &args.export {
        let catalog = ingest(&pages(&args)?, &reviewed, Numbering::Ordinal)?;
        catalog.write_dir(folder)?;
        (catalog, folder.clone())
    } else {
        let path = args.database.path().context("there is no data folder; name a database with --db")?;
        (merge(&args, &reviewed, &path)?, path)
    };
    files::print(|out| summarize(out, &reviewed, &catalog, &place))?;
    Ok(ExitCode::SUCCESS)
}

/// Adds the pages to what the database holds.
fn merge(args: &Args, reviewed: &Catalog, path: &Path) -> Result<Catalog> {
    // A file that cannot take the catalog is refused before the download, and none is made for a failed one.
    let mut before = stored(path)?;
    let pages = pages(args)?;
    loop {
        let (digest, mut stored_catalog) = before;
        args.remove.iter().try_for_each(|name| remove(&mut stored_catalog, name))?;
        let catalog = ingest_over(&pages, reviewed, &stored_catalog)?;
        if Store::create(path)?.replace_unless_changed(
            &catalog,
            &overlay::pack(&catalog)?,
            digest.as_deref(),
        )? {
            return Ok(catalog);
        }
        // Another ingest finished meanwhile, and what it added is kept too.
        before = stored(path)?;
    }
}

/// The database's digest and catalog, which is empty before the first ingest.
fn stored(path: &Path) -> Result<(Option<String>, Catalog)> {
    path.exists().then(|| Store::create(path)).transpose()?;
    match Store::open(path) {
        Ok(store) => Ok((Some(store.digest()?), store.load()?)),
        Err(error) if error.kind == ErrorKind::Missing => Ok(Default::default()),
        Err(error) => Err(error.into()),
    }
}

fn pages(args: &Args) -> Result<Vec<Page>> {
    let sources = match (&args.from, &args.sources) {
        (Some(folder), _) => return Ok(Page::read_folder(folder)?),
        (_, Some(list)) => ListedPage::parse_list(&list.to_string_lossy(), &files::read_text(list)?)?,
        _ if !args.remove.is_empty() => return Ok(Vec::new()),
        _ => ListedPage::pinned()?,
    };
    let style = ProgressStyle::with_template("downloading {bar:30} {pos}/{len} {wide_msg}")?;
    let progress = ProgressBar::new(sources.len() as u64).with_style(style);
    let pages = Downloader::default().download(&sources, |source| {
        progress.set_message(source.document.clone());
        progress.inc(1);
    });
    progress.finish_and_clear();
    pages.context("nothing was ingested; `--from DIR` reads a mirror without the network")
}

fn summarize(out: &mut impl Write, reviewed: &Catalog, catalog: &Catalog, place: &Path) -> io::Result<()> {
    let documents = &catalog.documents;
    let editions: usize = documents.iter().map(|document| document.editions.len()).sum();
    let sentences = documents.iter().flat_map(|document| &document.sentences);
    let binding =
        sentences.filter(|it| it.wordings.iter().any(|wording| wording.force != Force::Descriptive));
    writeln!(
        out,
        "{} holds {} documents in {editions} editions, with {} normative sentences.",
        inert_line(&place.to_string_lossy()),
        documents.len(),
        binding.count(),
    )?;
    for new in new_editions(reviewed, catalog) {
        let NewEdition { document, edition, carried_over, newly_derived, awaiting_review, .. } = &new;
        writeln!(
            out,
            "New: {document} {edition}: {carried_over} rules carried over, {newly_derived} newly derived, \
             {awaiting_review} awaiting review."
        )?;
        match &document[..] {
            _ if new.is_new_document => writeln!(out, "  It applies from now on.")?,
            "SPIRV" => writeln!(out, "  Select it with `--spec {edition}`.")?,
            _ => writeln!(out, "  Select it with `--spec {document}@{edition}`.")?,
        }
    }
    Ok(())
}
