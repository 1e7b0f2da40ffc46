//! What a form sends: its text fields, and its files.
//!
//! A browser empties a file field on each new page, and the service keeps no state. So a page carries each file
//! that it judged in a checkbox, `kept_FIELD`, which sends it again.

use std::io::Read;

use axum::body::Bytes;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::de::DeserializeOwned;

use crate::app::App;
use crate::body::Part;
use crate::problem::Problem;

const KEPT: &str = "kept_";

/// Reads the text fields of a form. A browser sends empty ones too, which are left out.
pub(super) fn fields<T: DeserializeOwned>(parts: &[Part]) -> Result<T, Problem> {
    let texts = parts.iter().filter(|part| part.file_name.is_none() && !part.bytes.is_empty());
    let texts = texts.filter(|part| !part.field.starts_with(KEPT));
    let texts =
        texts.map(|part| (part.field.clone(), serde_json::Value::from(String::from_utf8_lossy(&part.bytes))));
    serde_json::from_value(texts.collect()).map_err(Problem::bad_request)
}

#[derive(Clone)]
pub(super) struct File {
    pub name: String,
    pub bytes: Bytes,
}

impl File {
    pub const PASTED: &str = "Pasted assembly";

    /// The modules' files, up to `most`, unless the module is the pasted text. A new file empties the box for that
    /// text, so text that is in it later was pasted later, and wins over the kept files.
    pub fn modules(
        app: &App,
        parts: &[Part],
        assembly: &mut String,
        most: usize,
    ) -> Result<Vec<Self>, Problem> {
        if Self::chosen(parts, "module").next().is_some() {
            assembly.clear();
        }
        match assembly.trim() {
            "" => Self::chosen_or_kept(parts, "module", app.limits.max_inflated as usize, most),
            _ => Ok(Vec::new()),
        }
    }

    pub fn or_pasted(file: Option<&Self>, assembly: &str) -> Result<Self, Problem> {
        match file {
            Some(file) => Ok(file.clone()),
            None if assembly.trim().is_empty() => {
                Err(Problem::bad_request("choose a file, or paste some assembly"))
            }
            None => Ok(Self { name: Self::PASTED.into(), bytes: assembly.to_owned().into() }),
        }
    }

    /// The files that were chosen in a field, or else those that the last page kept for it. `limit` is for the
    /// bytes of all.
    pub fn chosen_or_kept(
        parts: &[Part],
        field: &str,
        limit: usize,
        most: usize,
    ) -> Result<Vec<Self>, Problem> {
        let damaged = || Problem::bad_request(format!("the kept {field} is damaged; choose the file again"));
        let is_kept = Self::chosen(parts, field).next().is_none();
        let kept = parts.iter().filter(|part| is_kept && part.field.strip_prefix(KEPT) == Some(field));
        let kept = kept.map(|part| Self::unpack(&part.bytes, limit).ok_or_else(damaged));
        let (mut files, mut bytes) = (Vec::new(), 0);
        for file in Self::chosen(parts, field).map(Ok).chain(kept) {
            bytes += files.push_mut(file?).bytes.len();
            if bytes > limit {
                return Err(Problem::too_large(&format!("the bytes of a {field}"), limit));
            } else if files.len() > most {
                return Err(Problem::too_large(&format!("the {field} files of a page"), most));
            }
        }
        Ok(files)
    }

    fn chosen(parts: &[Part], field: &str) -> impl Iterator<Item = Self> {
        parts.iter().filter(move |part| part.field == field).filter_map(|part| {
            Some(Self {
                name: part.file_name.clone().filter(|name| !name.is_empty())?,
                bytes: part.bytes.clone(),
            })
        })
    }

    /// The checkbox's value: the compressed bytes in Base64, a dot, and the name.
    pub fn packed(&self) -> String {
        let compressed = zstd::bulk::compress(&self.bytes, 1).unwrap_or_default();
        format!("{}.{}", BASE64_URL_SAFE_NO_PAD.encode(compressed), self.name)
    }

    /// Stops just past `limit`.
    fn unpack(packed: &[u8], limit: usize) -> Option<Self> {
        let (compressed, name) = str::from_utf8(packed).ok()?.split_once('.')?;
        let (compressed, mut bytes) = (BASE64_URL_SAFE_NO_PAD.decode(compressed).ok()?, Vec::new());
        let mut decoder = zstd::Decoder::with_buffer(compressed.as_slice()).ok()?;
        // The first level of compression asks for no larger window.
        decoder.window_log_max(20).ok()?;
        decoder.take(limit as u64 + 1).read_to_end(&mut bytes).ok()?;
        Some(Self { name: name.into(), bytes: bytes.into() })
    }
}
