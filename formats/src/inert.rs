//! Keeps a module's text from acting on a terminal or a CI log.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;

/// Controls, line separators, marks that reorder text, and what XML cannot hold.
fn acts(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// Nearly all text is printable ASCII with no `[`, which a loop with no early exit tells quickest.
#[inline]
fn is_plain(text: &str) -> bool {
    text.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~') & (byte != b'['))
}

/// The text on one line, with whatever could act spelled out as an escape.
pub fn inert(text: &str) -> Cow<'_, str> {
    if is_plain(text) {
        return text.into();
    }
    let mut spelled = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            _ if acts(c) => spelled.extend(c.escape_default()),
            '[' if opens_a_command(&spelled) => spelled.push_str("\\["),
            _ => spelled.push(c),
        }
    }
    spelled.into()
}

/// [`inert`] for a text that starts a line, where GitHub's runner takes `::` for a command, even after spaces.
pub fn inert_line(text: &str) -> Cow<'_, str> {
    let line = inert(text);
    if line.trim_start().starts_with("::") { line.replacen("::", "\\::", 1).into() } else { line }
}

/// Whether a `[` after this text opens a command. CI runners obey `##[…]` and `##vso[…]` anywhere in a line.
fn opens_a_command(before: &str) -> bool {
    before.trim_end_matches(|c: char| c.is_ascii_alphabetic()).ends_with("##")
}

/// Escapes text for XML or HTML.
pub fn xml_text(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// Writes one line of JSON that is also safe to print.
pub fn write_json(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    write_value(out, value)?;
    writeln!(out)
}

/// [`write_json`] for a part of a line.
pub(crate) fn write_value(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(out, Printable))?)
}

struct Printable;

impl serde_json::ser::Formatter for Printable {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        if is_plain(fragment) {
            return out.write_all(fragment.as_bytes());
        }
        let mut written = 0;
        for (at, c) in fragment.char_indices() {
            if acts(c) || c == '[' && opens_a_command(&fragment[..at]) {
                write!(out, "{}\\u{:04x}", &fragment[written..at], u32::from(c))?;
                written = at + c.len_utf8();
            }
        }
        out.write_all(&fragment.as_bytes()[written..])
    }
}
