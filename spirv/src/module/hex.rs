//! A module written out in hex: a dump, a list of words or bytes, or the array in a C header.

use crate::is_binary;

/// The binary that a text spells, or what is wrong with it. `None` if no number in it starts a module.
pub(super) fn hex_binary(text: &str) -> Option<Result<Vec<u8>, String>> {
    let mut pieces = Pieces { text, at: 0 };
    let binary = match Spelling::of_list(&pieces) {
        Some(spelling) => spelling.read(&mut pieces, None),
        None => next_array(&mut pieces)?.read(&mut pieces, Some("}")),
    };
    Some(binary.and_then(|binary| match next_array(&mut pieces) {
        Some(_) => Err(format!("line {}: a second module starts here; give each a file", pieces.line())),
        None => Ok(binary),
    }))
}

/// Moves past the `{` of the next array that starts with the magic number.
fn next_array(pieces: &mut Pieces) -> Option<Spelling> {
    loop {
        pieces.find(|&piece| piece == "{")?;
        let numbers = [Spelling::Words, Spelling::Bytes];
        if let Some(spelling) = numbers.into_iter().find(|spelling| spelling.starts_a_module(pieces)) {
            return Some(spelling);
        }
    }
}

#[derive(Clone, Copy)]
enum Spelling {
    /// `0x07230203, 0x10000`
    Words,
    /// `0x03, 0x02, 0x23, 0x07`
    Bytes,
    /// Two digits for each byte, in groups of any length: `0302 2307`, or the big-endian `07230203`.
    Dump,
}

impl Spelling {
    /// How a text that is nothing but numbers spells them. Outside an array, none is decimal.
    fn of_list(pieces: &Pieces) -> Option<Self> {
        let is_prefixed = without_prefix(pieces.clone().next()?).is_some();
        let spellings: &[_] = if is_prefixed { &[Self::Words, Self::Bytes] } else { &[Self::Dump] };
        spellings.iter().copied().find(|spelling| spelling.starts_a_module(pieces))
    }

    fn starts_a_module(self, pieces: &Pieces) -> bool {
        let (mut pieces, mut start) = (pieces.clone(), Vec::new());
        while start.len() < 4 && pieces.next().and_then(|piece| self.push(piece, &mut start)).is_some() {}
        is_binary(&start)
    }

    /// Reads up to the piece `end`, or with `None`, to the end of the text.
    fn read(self, pieces: &mut Pieces, end: Option<&str>) -> Result<Vec<u8>, String> {
        let mut binary = Vec::new();
        loop {
            match pieces.next() {
                piece if piece == end => return Ok(binary),
                None => return Err("the array has no closing brace".into()),
                Some(piece) => self
                    .push(piece, &mut binary)
                    .ok_or_else(|| format!("line {}: `{piece:.20}` is not {}", pieces.line(), self.noun()))?,
            }
        }
    }

    fn push(self, piece: &str, binary: &mut Vec<u8>) -> Option<()> {
        match self {
            Self::Words => binary.extend(number(piece)?.to_le_bytes()),
            Self::Bytes => binary.push(number(piece)?.try_into().ok()?),
            Self::Dump => {
                for at in (0..piece.len()).step_by(2) {
                    binary.push(u8::from_str_radix(piece.get(at..at + 2)?, 16).ok()?);
                }
            }
        }
        Some(())
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Words => "a 32-bit number",
            Self::Bytes => "an 8-bit number",
            Self::Dump => "pairs of hex digits",
        }
    }
}

fn without_prefix(piece: &str) -> Option<&str> {
    piece.strip_prefix('0').unwrap_or(piece).strip_prefix(['x', 'X'])
}

/// A literal as in C. One with leading zeros could be octal, or hex that lost its `0x`, and is refused.
fn number(piece: &str) -> Option<u32> {
    let literal = piece.trim_end_matches(['u', 'U', 'l', 'L']);
    match without_prefix(literal) {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => literal.parse().ok().filter(|_| literal == "0" || !literal.starts_with('0')),
    }
}

/// Runs of letters and digits, and single other characters. Spaces, commas and C's comments only separate them.
#[derive(Clone)]
struct Pieces<'t> {
    text: &'t str,
    at: usize,
}

impl Pieces<'_> {
    fn line(&self) -> usize {
        self.text[..self.at].matches('\n').count() + 1
    }
}

impl<'t> Iterator for Pieces<'t> {
    type Item = &'t str;

    fn next(&mut self) -> Option<&'t str> {
        let mut rest = &self.text[self.at..];
        // A comment may run to the end, and is then not read again.
        self.at = self.text.len();
        loop {
            rest = rest.trim_start_matches(|c: char| c.is_whitespace() || matches!(c, ',' | '\0'));
            rest = match rest.as_bytes() {
                [b'/', b'/', ..] => rest.split_once(['\n', '\r'])?.1,
                [b'/', b'*', ..] => rest[2..].split_once("*/")?.1,
                _ => break,
            };
        }
        let letters = rest.bytes().take_while(u8::is_ascii_alphanumeric).count();
        let (piece, after) = rest.split_at(letters.max(rest.chars().next()?.len_utf8()));
        self.at = self.text.len() - after.len();
        Some(piece)
    }
}
