//! Tells a binary from text, and reads text in its encoding.

pub(crate) const MAGIC: u32 = 0x0723_0203;

/// Whether the bytes start with the SPIR-V magic number, in either byte order.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_le_bytes()) || bytes.starts_with(&MAGIC.to_be_bytes())
}

/// The text in a file: UTF-8, or the UTF-16 that a byte-order mark announces. Every reader of users' text calls it.
pub fn decode_text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
