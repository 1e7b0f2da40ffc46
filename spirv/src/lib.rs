//! SPIR-V modules for spirule: grammar, reader, assembler, disassembler, facts and analyses.
//!
//! A [`Grammar`] says what instructions look like, and [`Module::decode`] splits a binary by it. Nothing
//! here judges a module beyond that, and nothing panics on an invalid one.
//!
//! This crate is internal, and any release may change it. The stable API is that of `spirule-rules`.

pub mod analyses;
mod concatenated;
#[rustfmt::skip]
mod constants;
mod encoding;
pub mod facts;
pub mod grammar;
mod graph;
mod module;
#[rustfmt::skip]
pub mod operands;
mod text;
mod version;

pub use analyses::Analyses;
pub use concatenated::concatenated;
pub use constants::*;
pub use encoding::{decode_text, is_binary};
pub use facts::{Facts, IdKind, Type, TypeFlags};
pub use grammar::{Category, Grammar, KindId, Quantifier, SetId, Traits, identifier};
pub use graph::{Dominators, Graph};
pub use module::{DecodeError, DecodeErrorKind, Instruction, Module, Operand};
pub use text::{
    Assembly, AssemblyError, Disassembler, InstructionText, assemble, assembly_text, literal_words,
};
pub use version::Version;
