//! Modules as text: assembly in spirv-as's syntax, and hex.

mod assemble;
mod disassemble;
mod hex;
mod names;
mod number;
mod tokens;

pub use assemble::{Assembly, AssemblyError, assemble};
pub use disassemble::{Disassembler, InstructionText};
pub(crate) use hex::hex_binary;
pub use number::literal_words;
pub use tokens::assembly_text;

/// The text in a file: UTF-8, or the UTF-16 that a byte-order mark announces. Every reader of users' text calls it.
pub fn decode_text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
