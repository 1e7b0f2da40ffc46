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
    // CI runners obey `##[…]` anywhere in a line.
    if is_plain(text) || !text.contains(acts) && !text.contains("##[") {
        return text.into();
    }
    let spell = |c: char| if acts(c) { c.escape_default().to_string() } else { c.to_string() };
    text.chars().map(spell).collect::<String>().replace("##[", "##\\[").into()
}

/// Escapes text for XML or HTML.
pub fn xml_text(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// Writes one line of JSON that is also safe to print.
pub fn write_json(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, Printable))?;
    writeln!(out)
}

struct Printable;

impl serde_json::ser::Formatter for Printable {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        if is_plain(fragment) {
            return out.write_all(fragment.as_bytes());
        }
        let mut written = 0;
        for (at, c) in fragment.char_indices() {
            if acts(c) || c == '[' && fragment[..at].ends_with("##") {
                write!(out, "{}\\u{:04x}", &fragment[written..at], u32::from(c))?;
                written = at + c.len_utf8();
            }
        }
        out.write_all(&fragment.as_bytes()[written..])
    }
}
