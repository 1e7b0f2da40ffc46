//! Several binary modules in one file.

use crate::encoding::MAGIC;

const HEADER_BYTES: usize = 20;

/// What `mlir-translate --split-input-file` writes between two modules, with and without its marker.
const SEPARATORS: [&[u8]; 3] = [b"", b"\n", b"// -----\n"];

/// The modules of a file in which one follows another. A module ends where an instruction would be a magic number,
/// which no instruction is. Any other input is one module.
pub fn concatenated(bytes: &[u8]) -> Vec<&[u8]> {
    let is_magic = |rest: &[u8]| {
        rest.first_chunk().is_some_and(|it| [MAGIC.to_le_bytes(), MAGIC.to_be_bytes()].contains(it))
    };
    let (mut modules, mut rest) = (Vec::new(), bytes);
    let mut at = HEADER_BYTES;
    while let Some(&word) = rest.get(at..).and_then(<[u8]>::first_chunk).filter(|_| is_magic(rest)) {
        let next = SEPARATORS.iter().filter_map(|it| rest[at..].strip_prefix(*it)).find(|it| is_magic(it));
        let word = if rest.starts_with(&MAGIC.to_le_bytes()) {
            u32::from_le_bytes(word)
        } else {
            u32::from_be_bytes(word)
        };
        match next {
            Some(next) => {
                modules.push(&rest[..at]);
                (rest, at) = (next, HEADER_BYTES);
            }
            None if word >> 16 == 0 => break,
            None => at += 4 * (word >> 16) as usize,
        }
    }
    modules.push(rest);
    modules
}
