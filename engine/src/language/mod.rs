//! The rule language: text to blocks, blocks to typed terms, and terms back to English.
//!
//! `docs/rule-language.md` is the reference.

pub(crate) mod block;
pub(crate) mod check;
pub(crate) mod claim;
pub(crate) mod english;
mod error;
pub(crate) mod idioms;
mod lexer;
mod names;
pub(crate) mod noun;
mod parser;
mod pattern;
mod prose;
pub(crate) mod site;
pub(crate) mod sites;
pub(crate) mod syntax;
pub(crate) mod template;
pub(crate) mod term;
mod typer;
pub(crate) mod vocabulary;

pub(crate) use error::{AtLine, Fault};

/// Whether `name` matches `pattern`, in which `*` stands for any text.
pub(crate) fn glob(pattern: &str, name: &str) -> bool {
    // Most names differ from the pattern early, and are turned down before it is taken apart.
    let shared = pattern.bytes().zip(name.bytes()).take_while(|&(a, b)| a == b && a != b'*').count();
    if pattern.as_bytes().get(shared) != Some(&b'*') {
        return shared == pattern.len() && shared == name.len();
    }
    let (tail, rest) = (&pattern[shared + 1..], &name[shared..]);
    let (middle, last) = tail.rsplit_once('*').unwrap_or(("", tail));
    middle.split('*').fold(rest.strip_suffix(last), |rest, piece| Some(rest?.split_once(piece)?.1)).is_some()
}

#[cfg(test)]
mod tests {
    use super::glob;

    #[test]
    fn a_star_matches_any_text() {
        assert!(glob("OpImage*Dref*", "OpImageSampleDrefImplicitLod"));
        assert!(glob("Op*", "Op"));
        assert!(!glob("OpImage*Dref*", "OpImageFetch"));
        assert!(!glob("ab*ba", "aba"));
        assert!(glob("é*", "éa") && !glob("é*", "èa") && !glob("Op", "OpLoad") && !glob("OpLoad", "Op"));
    }
}
