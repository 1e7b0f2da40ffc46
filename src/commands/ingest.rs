//! `spirule ingest`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use spirule_catalog::{Catalog, Force};
use spirule_ingest::{Downloader, NewEdition, Numbering, Page, Source, ingest, new_editions};
use spirule_rules::Rulebook;
use spirule_store::Store;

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
    let read = |numbering| -> Result<Catalog> { Ok(ingest(&pages(&args)?, &reviewed, numbering)?) };
    let (catalog, place) = if let Some(folder) = &args.export {
        let catalog = read(Numbering::Ordinal)?;
        catalog.write_dir(folder)?;
        (catalog, folder.clone())
    } else {
        let path = args.database.path().context("there is no data folder; name a database with --db")?;
        // A file that cannot take the catalog is refused before the download, and none is made for a failed one.
        let existing = path.exists().then(|| Store::create(&path)).transpose()?;
        let catalog = read(Numbering::Hash)?;
        existing.map_or_else(|| Store::create(&path), Ok)?.replace(&catalog)?;
        (catalog, path)
    };
    files::print(|out| summarize(out, &reviewed, &catalog, &place))?;
    Ok(ExitCode::SUCCESS)
}

fn pages(args: &Args) -> Result<Vec<Page>> {
    let sources = match (&args.from, &args.sources) {
        (Some(folder), _) => return Ok(Page::read_folder(folder)?),
        (_, Some(list)) => Source::parse_list(&list.to_string_lossy(), &files::read_text(list)?)?,
        _ => Source::pinned()?,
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
        place.display(),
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
