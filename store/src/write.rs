//! Writes the catalog.

use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};
use spirule_catalog::{Catalog, Document, FORMAT, Sentence};
use sqlx::{Connection, Executor, SqliteConnection, query, query_scalar};

use crate::error::Failure;
use crate::{APPLICATION_ID, BUSY_TIMEOUT, ErrorKind, read};

const TABLES: [&str; 8] =
    ["meta", "overlays", "enables", "entries", "wordings", "sentences", "editions", "documents"];

/// Lets readers go on while an ingest writes. SQLite's own busy timeout does not cover this switch.
pub(crate) async fn use_write_ahead_log(connection: &mut SqliteConnection) -> Result<(), Failure> {
    let start = Instant::now();
    loop {
        match connection.execute("PRAGMA journal_mode = WAL").await.map_err(Failure::from) {
            Err(Failure(ErrorKind::Busy)) if start.elapsed() < BUSY_TIMEOUT => {
                std::thread::sleep(Duration::from_millis(20));
            }
            result => return result.map(drop),
        }
    }
}

/// Writes only if `is_expected` takes the digest of the present catalog.
pub(crate) async fn replace(
    connection: &mut SqliteConnection,
    catalog: &Catalog,
    overlay: Option<(&str, &[u8])>,
    is_expected: impl Fn(Option<&str>) -> bool,
) -> Result<bool, Failure> {
    let mut transaction = connection.begin_with("BEGIN IMMEDIATE").await?;
    let connection = &mut *transaction;
    let present: Option<String> = match read::version(connection).await? {
        Some(_) => Some(query_scalar("SELECT digest FROM meta").fetch_one(&mut *connection).await?),
        None => None,
    };
    if !is_expected(present.as_deref()) {
        transaction.rollback().await?;
        return Ok(false);
    }
    spirule_migrations::migrator().run(&mut *connection).await?;
    connection.execute(&*format!("PRAGMA application_id = {APPLICATION_ID}")).await?;
    for table in TABLES {
        connection.execute(&*format!("DELETE FROM {table}")).await?;
    }
    let meta =
        query("INSERT INTO meta VALUES (?, ?, ?)").bind(FORMAT).bind(digest(catalog)).bind(&catalog.grammar);
    connection.execute(meta).await?;
    if let Some((built_in, packed)) = overlay {
        connection.execute(query("INSERT INTO overlays VALUES (?, ?)").bind(built_in).bind(packed)).await?;
    }
    let mut sentence_keys = 0..;
    for (key, document) in (0..).zip(&catalog.documents) {
        insert_document(connection, key, document).await?;
        for (sentence, sentence_key) in document.sentences.iter().zip(&mut sentence_keys) {
            insert_sentence(connection, key, sentence_key, sentence).await?;
        }
    }
    connection.execute("INSERT INTO wordings_search (wordings_search) VALUES ('rebuild')").await?;
    transaction.commit().await?;
    Ok(true)
}

async fn insert_document(
    connection: &mut SqliteConnection,
    key: u32,
    document: &Document,
) -> sqlx::Result<()> {
    let row = query("INSERT INTO documents VALUES (?, ?, ?, ?)").bind(key).bind(&document.name);
    connection.execute(row.bind(document.kind.name()).bind(document.retired.join(" "))).await?;
    for (position, edition) in (0u32..).zip(&document.editions) {
        let row = query("INSERT INTO editions VALUES (?, ?, ?, ?, ?)").bind(key).bind(position);
        connection.execute(row.bind(&edition.name).bind(&edition.date).bind(&edition.url)).await?;
    }
    for entry in &document.entries {
        let packed = |version: Option<(u8, u8)>| version.map(|version| u16::from_be_bytes(version.into()));
        let row = query("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")
            .bind(key)
            .bind(entry.editions.0.cast_signed())
            .bind(&entry.kind)
            .bind(&entry.name)
            .bind(entry.value)
            .bind(entry.capabilities.join(" "))
            .bind(entry.extensions.join(" "))
            .bind(packed(entry.since))
            .bind(packed(entry.until));
        connection.execute(row).await?;
    }
    for enable in &document.enables {
        let row =
            query("INSERT INTO enables VALUES (?, ?, ?, ?)").bind(key).bind(enable.editions.0.cast_signed());
        connection.execute(row.bind(&enable.name).bind(enable.by.to_string())).await?;
    }
    Ok(())
}

async fn insert_sentence(
    connection: &mut SqliteConnection,
    document: u32,
    key: u32,
    sentence: &Sentence,
) -> sqlx::Result<()> {
    let row = query("INSERT INTO sentences VALUES (?, ?, ?, ?)").bind(key).bind(document);
    connection.execute(row.bind(&sentence.id).bind(sentence.aliases.join(" "))).await?;
    for wording in &sentence.wordings {
        let row = query("INSERT INTO wordings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)")
            .bind(key)
            .bind(wording.editions.0.cast_signed())
            .bind(&wording.fingerprint)
            .bind(&wording.section)
            .bind(&wording.anchor)
            .bind(wording.force.letter())
            .bind(&wording.derived)
            .bind(&wording.text);
        connection.execute(row).await?;
    }
    Ok(())
}

/// Covers the text form, and the sentences' texts that it leaves out.
fn digest(catalog: &Catalog) -> String {
    let files = catalog.to_files();
    let sentences = catalog.documents.iter().flat_map(|document| &document.sentences);
    let texts = sentences
        .flat_map(|sentence| &sentence.wordings)
        .map(|wording| wording.text.as_deref().unwrap_or(""));
    let mut hasher = Sha256::new();
    for part in files.iter().map(|(_, text)| &text[..]).chain(texts) {
        hasher.update(part);
        hasher.update([0]);
    }
    format!("{:x}", hasher.finalize())
}
