//! A download as the cache folder keeps it: a line each for its checksum, its `ETag` and its date, and then its bytes.

use std::fs;
use std::path::Path;

use crate::fingerprint::sha256;

#[derive(Default)]
pub(super) struct Kept {
    /// Each is empty if the server gave none.
    pub etag: String,
    pub modified: String,
    pub bytes: Vec<u8>,
}

impl Kept {
    /// `None` also for a file that was only partly written.
    pub fn read(file: &Path) -> Option<Self> {
        let whole = fs::read(file).ok()?;
        let mut parts = whole.splitn(4, |&byte| byte == b'\n');
        let mut line = || String::from_utf8(parts.next()?.into()).ok();
        let (checksum, etag, modified) = (line()?, line()?, line()?);
        parts.next().filter(|bytes| sha256(bytes) == checksum).map(|bytes| Self {
            etag,
            modified,
            bytes: bytes.into(),
        })
    }

    /// If this fails, the next ingest only takes longer.
    pub fn write(&self, file: &Path) {
        let head = format!("{}\n{}\n{}\n", sha256(&self.bytes), self.etag, self.modified);
        let _ = file.parent().map(fs::create_dir_all);
        let _ = fs::write(file, [head.as_bytes(), &self.bytes].concat());
    }
}
