//! Splits assembly text into words. Line breaks mean nothing, except that they end comments.

use std::borrow::Cow;

use crate::Version;

/// A word, and where it starts in the text.
#[derive(Clone, Copy)]
pub(super) struct Token<'t> {
    pub(super) text: &'t str,
    pub(super) offset: usize,
}

#[derive(Clone)]
pub(super) struct Tokens<'t> {
    text: &'t str,
    at: usize,
}

impl<'t> Tokens<'t> {
    pub(super) fn new(text: &'t str) -> Self {
        Self { text, at: if text.starts_with('\u{feff}') { 3 } else { 0 } }
    }

    pub(super) fn peek(&self) -> Option<Token<'t>> {
        self.clone().next()
    }

    /// Takes the next word, unless it starts an instruction.
    pub(super) fn next_operand(&mut self) -> Option<Token<'t>> {
        let mut ahead = self.clone();
        let token = ahead.next()?;
        let is_result = token.text.starts_with('%') && ahead.is_at_equals_sign();
        if is_result || is_opcode(token.text) {
            return None;
        }
        *self = ahead;
        Some(token)
    }

    fn is_at_equals_sign(&mut self) -> bool {
        self.skip_to_word() == Some(b'=') && self.peek().is_some_and(|next| next.text == "=")
    }

    /// Passes spaces and comments, and gives the first byte of the next word.
    #[inline]
    fn skip_to_word(&mut self) -> Option<u8> {
        loop {
            match self.text.as_bytes().get(self.at..)? {
                // llc writes directives such as `.text`, which mean as little as comments.
                rest @ ([b';', ..] | [b'.', b'a'..=b'z', ..]) => {
                    self.at += rest.iter().take_while(|&&byte| byte != b'\n' && byte != b'\r').count();
                }
                [byte, ..] if byte.is_ascii_whitespace() => self.at += 1,
                rest => return rest.first().copied(),
            }
        }
    }

    /// What a `; Version: 1.3` comment before the first instruction says.
    pub(super) fn stated_version(&self) -> Option<Version> {
        let comments = &self.text[self.at..self.peek().map_or(self.text.len(), |first| first.offset)];
        comments.split(['\n', '\r']).find_map(|line| {
            Version::parse(line.trim_start().strip_prefix(';')?.trim_start().strip_prefix("Version:")?.trim())
        })
    }
}

impl<'t> Iterator for Tokens<'t> {
    type Item = Token<'t>;

    fn next(&mut self) -> Option<Token<'t>> {
        self.skip_to_word()?;
        let (bytes, offset) = (self.text.as_bytes(), self.at);
        // Most words have no byte that needs a closer look.
        let mut end =
            offset + bytes[offset..].iter().take_while(|&&byte| byte > b'"' && byte != b';').count();
        let mut is_quoted = false;
        while let Some(&byte) = bytes.get(end) {
            match byte {
                b'"' => is_quoted = !is_quoted,
                b'\\' if is_quoted => end += 1,
                _ if !is_quoted && (byte == b';' || byte.is_ascii_whitespace()) => break,
                _ => {}
            }
            end += 1;
        }
        self.at = end.min(bytes.len());
        Some(Token { text: &self.text[offset..self.at], offset })
    }
}

pub(super) fn is_opcode(word: &str) -> bool {
    matches!(word.as_bytes(), [b'O', b'p', b'A'..=b'Z', ..])
}

/// The bytes of a quoted string. A line break in it is a line feed, however the file was saved.
pub(super) fn unquote(word: &str) -> Option<Vec<u8>> {
    let mut rest = word.strip_prefix('"')?.as_bytes();
    let mut bytes = Vec::with_capacity(rest.len());
    loop {
        match rest {
            [b'"'] => return Some(bytes),
            [] | [b'"', ..] => return None,
            [b'\\', byte, after @ ..] | [b'\r', byte @ b'\n', after @ ..] | [byte, after @ ..] => {
                bytes.push(*byte);
                rest = after;
            }
        }
    }
}

/// The text of a file that starts as SPIR-V assembly does; `None` for a binary or another language.
pub fn assembly_text(bytes: &[u8]) -> Option<Cow<'_, str>> {
    if crate::is_binary(bytes) {
        return None;
    }
    let text = crate::decode_text(bytes);
    let mut words = Tokens::new(&text).map(|token| token.text);
    let first = words.next()?;
    let opcode = if first.starts_with('%') { words.nth(1)? } else { first };
    let is_raw = opcode.strip_prefix('!').is_some_and(|word| super::number::word(word).is_some());
    (is_opcode(opcode) || is_raw).then_some(text)
}
