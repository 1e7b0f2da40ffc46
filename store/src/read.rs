//! Reads the catalog.

use spirule_catalog::{
    Catalog, Document, DocumentKind, Edition, EditionSet, Enable, EnabledBy, Entry, FORMAT, Force, Sentence,
    Wording,
};
use sqlx::sqlite::SqliteRow;
use sqlx::{Connection, Row, SqliteConnection, query, query_as, query_scalar};

use crate::error::Failure;
use crate::{APPLICATION_ID, ErrorKind};

/// The versions of the schema and of the catalog's format, if this spirule knows them; none for an empty file.
pub(crate) async fn version(connection: &mut SqliteConnection) -> Result<Option<(i64, u32)>, Failure> {
    let identity = "SELECT application_id, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id";
    match query_as(identity).fetch_one(&mut *connection).await? {
        (0, 0i64) => return Ok(None),
        (APPLICATION_ID, _) => {}
        _ => return Err(ErrorKind::Foreign.into()),
    }
    let schema =
        query_scalar("SELECT max(version) FROM _sqlx_migrations").fetch_one(&mut *connection).await?;
    if schema > spirule_migrations::VERSION {
        return Err(ErrorKind::Newer.into());
    }
    let format = query_scalar("SELECT format FROM meta").fetch_one(connection).await?;
    if format > FORMAT { Err(ErrorKind::Newer.into()) } else { Ok(Some((schema, format))) }
}

/// Gives the version of the schema.
pub(crate) async fn check_readable(connection: &mut SqliteConnection) -> Result<i64, Failure> {
    match version(connection).await? {
        // A later schema has only added tables.
        Some((schema, _)) => Ok(schema),
        None => Err(ErrorKind::Missing.into()),
    }
}

pub(crate) async fn catalog(connection: &mut SqliteConnection) -> Result<Catalog, Failure> {
    // One snapshot, even if an ingest finishes meanwhile.
    let mut snapshot = connection.begin().await?;
    check_readable(&mut snapshot).await?;
    let grammar = query_scalar("SELECT grammar FROM meta").fetch_one(&mut *snapshot).await?;
    let mut rows = async |table: &str| {
        query(&format!("SELECT * FROM {table} ORDER BY rowid")).fetch_all(&mut *snapshot).await
    };

    let mut documents = Vec::new();
    for row in rows("documents").await? {
        let kind = known(DocumentKind::from_name(row.try_get("kind")?), "kind")?;
        documents.push(Document {
            retired: list(&row, "retired")?,
            ..Document::new(row.try_get::<&str, _>("name")?, kind)
        });
    }
    for row in rows("editions").await? {
        let edition =
            Edition { name: row.try_get("name")?, date: row.try_get("date")?, url: row.try_get("url")? };
        owner(&mut documents, &row, "document")?.editions.push(edition);
    }
    let sentences = rows("sentences").await?;
    let mut wordings = vec![Vec::new(); sentences.len()];
    for row in rows("wordings").await? {
        owner(&mut wordings, &row, "sentence")?.push(wording(&row)?);
    }
    for (row, wordings) in sentences.iter().zip(wordings) {
        known(wordings.first(), "sentence")?;
        let sentence = Sentence { id: row.try_get("id")?, aliases: list(row, "aliases")?, wordings };
        owner(&mut documents, row, "document")?.sentences.push(sentence);
    }
    for row in rows("entries").await? {
        owner(&mut documents, &row, "document")?.entries.push(entry(&row)?);
    }
    for row in rows("enables").await? {
        let by = known(EnabledBy::parse(row.try_get("enabled_by")?), "enabled_by")?;
        let enable = Enable { editions: editions(&row)?, name: row.try_get("name")?, by };
        owner(&mut documents, &row, "document")?.enables.push(enable);
    }
    snapshot.commit().await?;
    if !documents.iter().all(|document| (1..=EditionSet::CAPACITY).contains(&document.editions.len())) {
        return Err(ErrorKind::Corrupt("a document has no editions, or too many".into()).into());
    }
    Ok(Catalog { grammar, documents })
}

fn wording(row: &SqliteRow) -> Result<Wording, Failure> {
    Ok(Wording {
        editions: editions(row)?,
        fingerprint: row.try_get("fingerprint")?,
        section: row.try_get("section")?,
        anchor: row.try_get("anchor")?,
        force: known(Force::from_letter(row.try_get("force")?), "force")?,
        derived: row.try_get("derived")?,
        text: row.try_get("text")?,
    })
}

fn entry(row: &SqliteRow) -> Result<Entry, Failure> {
    let version =
        |column| row.try_get(column).map(|packed: Option<u16>| packed.map(|v| v.to_be_bytes().into()));
    Ok(Entry {
        editions: editions(row)?,
        kind: row.try_get("kind")?,
        name: row.try_get("name")?,
        value: row.try_get("value")?,
        capabilities: list(row, "capabilities")?,
        extensions: list(row, "extensions")?,
        since: version("since")?,
        until: version("until")?,
    })
}

fn editions(row: &SqliteRow) -> Result<EditionSet, Failure> {
    Ok(EditionSet(row.try_get::<i64, _>("editions")?.cast_unsigned()))
}

fn list(row: &SqliteRow, column: &str) -> Result<Vec<String>, Failure> {
    Ok(row.try_get::<&str, _>(column)?.split_whitespace().map(String::from).collect())
}

/// Keys are positions.
fn owner<'a, T>(owners: &'a mut [T], row: &SqliteRow, column: &str) -> Result<&'a mut T, Failure> {
    known(owners.get_mut(row.try_get::<u32, _>(column)? as usize), column)
}

fn known<T>(value: Option<T>, what: &str) -> Result<T, Failure> {
    value.ok_or_else(|| ErrorKind::Corrupt(format!("a row has a bad `{what}`")).into())
}
