//! Splits a statement into tokens.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Token<'a> {
    /// A name, a keyword, a number, or a mix such as `2D` and `32-bit`.
    Word(&'a str),
    /// What stands between double quotes.
    Text(&'a str),
    Symbol(&'a str),
}

const SYMBOLS: [&str; 21] = [
    "==", "!=", "<=", ">=", "<", ">", "=", "+", "-", "*", "/", "%", "&", "|", "(", ")", "[", "]", ",", ".",
    ":",
];

pub(super) fn tokens(text: &str) -> Result<Vec<Token<'_>>, String> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let (token, length) = if first == '"' {
            let (text, _) = rest[1..].split_once('"').ok_or("this text has no closing quote")?;
            (Token::Text(text), text.len() + 2)
        } else if first.is_ascii_alphanumeric() || first == '_' {
            let word = word(rest);
            (Token::Word(word), word.len())
        } else {
            let symbol = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol));
            let symbol = symbol.ok_or_else(|| format!("unexpected character {first:?}"))?;
            (Token::Symbol(symbol), symbol.len())
        };
        tokens.push(token);
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

fn word(text: &str) -> &str {
    let bytes = text.as_bytes();
    let numeric = bytes[0].is_ascii_digit();
    let opcode = text.starts_with("Op") && bytes.get(2).is_some_and(|b| b.is_ascii_uppercase() || *b == b'*');
    let continues = |(at, &byte): (usize, &u8)| match byte {
        b'*' => opcode,
        b'-' => numeric && bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase),
        b'.' => numeric && bytes.get(at + 1).is_some_and(u8::is_ascii_digit),
        _ => byte.is_ascii_alphanumeric() || byte == b'_',
    };
    &text[..bytes.iter().enumerate().take_while(|&byte| continues(byte)).count()]
}

/// The line without its comment.
pub(super) fn uncommented(line: &str) -> &str {
    let mut quoted = false;
    let comment = line.find(|c| {
        quoted ^= c == '"';
        c == '#' && !quoted
    });
    line[..comment.unwrap_or(line.len())].trim_end()
}
