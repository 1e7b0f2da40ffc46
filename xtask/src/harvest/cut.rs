//! Cuts modules out of libraries and C sources, by their magic number.

use std::sync::LazyLock;

use regex::bytes::Regex;
use spirule_spirv::op;

const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;

static BINARY_START: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x03\x02\x23\x07\x00[\x00-\x06]\x01\x00"));
static ARRAY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(0x0?7230203|0x03,\s*0x02,\s*0x23,\s*0x07)[^}\]]*"));
static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern("0x[0-9a-fA-F]{1,8}"));

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?-u){text}")).expect("the pattern is valid")
}

pub fn modules(file: &[u8]) -> Vec<Vec<u8>> {
    let binaries = BINARY_START.find_iter(file).filter_map(|found| module_at(&file[found.start()..]));
    let arrays = ARRAY.find_iter(file).filter_map(|found| module_at(&array_bytes(found.as_bytes())));
    binaries.chain(arrays).collect()
}

/// The bytes of a C array of words or of bytes.
fn array_bytes(text: &[u8]) -> Vec<u8> {
    let value = |digits: &[u8]| u32::from_str_radix(str::from_utf8(&digits[2..]).ok()?, 16).ok();
    let numbers: Vec<u32> = NUMBER.find_iter(text).filter_map(|it| value(it.as_bytes())).collect();
    let width = if numbers.first() == Some(&MAGIC) { 4 } else { 1 };
    numbers.iter().flat_map(|number| number.to_le_bytes().into_iter().take(width)).collect()
}

/// Nothing says where a module ends, so it is taken to end with the last of a run of functions.
fn module_at(bytes: &[u8]) -> Option<Vec<u8>> {
    let (mut at, mut end) = (4 * HEADER_WORDS, None);
    while let Some(&[a, b, c, d]) = bytes.get(at..at + 4) {
        let (opcode, words) = (u16::from_le_bytes([a, b]), u16::from_le_bytes([c, d]));
        let follows_a_function = end == Some(at);
        if words == 0
            || follows_a_function && !matches!(opcode, op::Function | op::Line | op::NoLine | op::ExtInst)
        {
            break;
        }
        at += 4 * usize::from(words);
        if opcode == op::FunctionEnd {
            end = Some(at);
        }
    }
    Some(bytes.get(..end?)?.to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_is_found_in_a_library_and_in_a_c_array() {
        let words = [MAGIC, 0x0001_0000, 0, 9, 0, 0x0002_0011, 1, 0x0001_0038];
        let module: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        assert_eq!(
            modules(&[b"ELF", &module[..], &module[..], b"rest"].concat()),
            [&module[..], &module[..]]
        );
        assert_eq!(modules(format!("uint32_t a[] = {{ {words:#010x?} }};").as_bytes()), [&module[..]]);
        assert_eq!(modules(format!("char a[] = {{ {module:#04x?} }};").as_bytes()), [&module[..]]);
    }
}
