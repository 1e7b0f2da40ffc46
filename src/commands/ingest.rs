//! `spirule ingest`.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use spirule_catalog::{Catalog, Force};
use spirule_formats::inert_line;
use spirule_frontend::overlay;
use spirule_ingest::{
    Downloader, Ingested, ListedPage, NewEdition, Numbering, Pages, follow_khronos, ingest, ingest_over,
    new_editions, new_grammar_entries, remove,
};
use spirule_rules::built_in;
use spirule_store::{ErrorKind, Store};

use crate::flags::{DatabaseFlag, MirrorFlag};
use crate::{files, remark, verdict};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Read the pages that this folder's sources.tsv lists, and download nothing
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    /// Download the pages that this list names, instead of what Khronos publishes
    #[arg(long, value_name = "FILE", conflicts_with = "from")]
    sources: Option<PathBuf>,
    #[command(flatten)]
    mirror: MirrorFlag,
    /// Print what Khronos has that the catalog lacks, and change nothing; exits with 1 if there is any
    #[arg(long, conflicts_with_all = ["remove", "export"])]
    check: bool,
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
    if let Some(folder) = &args.export {
        let has_catalog = folder.join("grammar.txt").exists();
        let reviewed = if has_catalog { Catalog::read_dir(folder)? } else { built_in::catalog() };
        let catalog = ingest(&pages(&args, &reviewed)?.whole()?, &reviewed, Numbering::Ordinal)?;
        catalog.write_dir(folder)?;
        files::print(|out| summarize(out, &reviewed, &catalog, folder))?;
        return Ok(ExitCode::SUCCESS);
    }
    let path = args.database.path().context("there is no data folder; name a database with --db")?;
    if args.check { check(&args, &path) } else { merge(&args, &path) }
}

/// Adds the pages to what the database holds.
fn merge(args: &Args, path: &Path) -> Result<ExitCode> {
    let reviewed = built_in::catalog();
    // A file that cannot take the catalog is refused before the download, and none is made for a failed one.
    path.exists().then(|| Store::create(path)).transpose()?;
    let mut before = stored(path)?;
    let Pages { read, faults: unread } = pages(args, &reviewed)?;
    name(&unread);
    loop {
        let (digest, mut stored_catalog) = before;
        args.remove.iter().try_for_each(|name| remove(&mut stored_catalog, name))?;
        let Ingested { catalog, faults } = ingest_over(&read, &reviewed, &stored_catalog)?;
        name(&faults);
        let left_out = unread.len() + faults.len();
        ensure!(
            left_out == 0 || read.len() > faults.len(),
            "nothing was ingested; `--mirror URL` and `--from DIR` need no way out"
        );
        if Store::create(path)?.replace_unless_changed(
            &catalog,
            &overlay::pack(&catalog)?,
            digest.as_deref(),
        )? {
            files::print(|out| {
                summarize(out, &reviewed, &catalog, path)?;
                if left_out > 0 {
                    writeln!(out, "Pages left out: {left_out}. Their stored editions stay.")?;
                }
                Ok(())
            })?;
            return Ok(verdict(left_out == 0));
        }
        // Another ingest finished meanwhile, and what it added is kept too.
        before = stored(path)?;
    }
}

/// Ingests in memory, and prints what that adds to the database and the built-in catalog.
fn check(args: &Args, path: &Path) -> Result<ExitCode> {
    let (reviewed, (_, stored)) = (built_in::catalog(), stored(path)?);
    let known = ingest_over(&[], &reviewed, &stored)?.catalog;
    let Pages { read, faults: mut all_faults } = pages(args, &reviewed)?;
    let Ingested { catalog, faults } = ingest_over(&read, &reviewed, &stored)?;
    all_faults.extend(faults);
    name(&all_faults);
    let is_news =
        |new: &NewEdition| known.document(&new.document).is_none_or(|it| it.edition(&new.edition).is_none());
    let editions = new_editions(&reviewed, &catalog).into_iter().filter(is_news).map(|it| tally(&it));
    let entries =
        new_grammar_entries(&known, &catalog).into_iter().map(|it| format!("New in the grammar: {it}"));
    let news: Vec<_> = editions.chain(entries).collect();
    ensure!(!news.is_empty() || all_faults.is_empty(), "the other pages have no news");
    let text =
        if news.is_empty() { "Khronos has nothing that the catalog lacks.".into() } else { news.join("\n") };
    files::print(|out| text.lines().try_for_each(|line| writeln!(out, "{}", inert_line(line))))?;
    Ok(verdict(news.is_empty()))
}

/// Each page that is left out, but a host that does not answer only once.
fn name(faults: &[spirule_ingest::Error]) {
    let mut said = HashSet::new();
    faults
        .iter()
        .map(ToString::to_string)
        .filter(|it| said.insert(it.clone()))
        .for_each(|it| remark("warning", &it));
}

/// The database's digest and catalog, which is empty before the first ingest.
fn stored(path: &Path) -> Result<(Option<String>, Catalog)> {
    match Store::open(path) {
        Ok(store) => Ok((Some(store.digest()?), store.load()?)),
        Err(error) if error.kind == ErrorKind::Missing => Ok(Default::default()),
        Err(error) => Err(error.into()),
    }
}

fn pages(args: &Args, reviewed: &Catalog) -> Result<Pages> {
    let mut downloader = Downloader::default();
    (downloader.mirror, downloader.fills_cache) = (args.mirror.url.clone(), !args.check);
    downloader.cache = overlay::cache_folder().map(|folder| folder.join("downloads"));
    let style = ProgressStyle::with_template("downloading {bar:30} {pos}/{len} {wide_msg}")?;
    let progress = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    let advance = |source: &ListedPage, total: usize| {
        progress.set_length(total as u64);
        progress.set_message(source.document.clone());
        progress.inc(1);
    };
    Ok(match (&args.from, &args.sources) {
        (Some(folder), _) => Pages::read_folder(folder)?,
        (_, Some(list)) => {
            let sources = ListedPage::parse_list(&list.to_string_lossy(), &files::read_text(list)?)?;
            downloader.download(&sources, |source| advance(source, sources.len()))
        }
        _ if !args.remove.is_empty() => Pages::default(),
        _ => {
            // A page with a checksum cannot hold news.
            let pinned = ListedPage::pinned()?.into_iter().filter(|it| !args.check || it.sha256.is_none());
            follow_khronos(&downloader, pinned.collect(), reviewed, advance)
        }
    })
}

fn tally(new: &NewEdition) -> String {
    let NewEdition { document, edition, carried_over, newly_derived, awaiting_review, .. } = new;
    format!(
        "New: {document} {edition}: {carried_over} rules carried over, {newly_derived} newly derived, \
         {awaiting_review} awaiting review."
    )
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
        let NewEdition { document, edition, .. } = &new;
        writeln!(out, "{}", tally(&new))?;
        match &document[..] {
            _ if new.is_new_document => writeln!(out, "  It applies from now on.")?,
            "SPIRV" => writeln!(out, "  Select it with `--spec {edition}`.")?,
            _ => writeln!(out, "  Select it with `--spec {document}@{edition}`.")?,
        }
    }
    Ok(())
}
