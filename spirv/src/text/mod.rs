//! Modules as text: assembly in spirv-as's syntax.

mod assemble;
mod disassemble;
mod names;
mod number;
mod tokens;

pub use assemble::{Assembly, AssemblyError, assemble};
pub use disassemble::{Disassembler, InstructionText};
pub(crate) use number::float_value;
pub use number::literal_words;
pub use tokens::assembly_text;
