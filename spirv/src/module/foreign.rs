//! What is given in place of a binary: hex text is read, and any other kind of file is named.

use super::hex::hex_binary;
use super::{DecodeError, DecodeErrorKind};
use crate::decode_text;

const SIGNATURES: &[(&[u8], &str)] = &[
    (b"BC\xC0\xDE", "LLVM bitcode"),
    (b"\xDE\xC0\x17\x0B", "LLVM bitcode"),
    (b"ML\xEFR", "MLIR bytecode"),
    (b"\x7FELF", "an ELF file"),
    (b"DXBC", "a DirectX shader container (DXBC or DXIL)"),
    (b"MTLB", "a Metal library"),
    (b"\x1F\x8B", "a gzip archive"),
    (b"PK\x03\x04", "a zip archive"),
    (b"\xFF\xFE\0\0", "UTF-32 text; save it as UTF-8"),
];

/// The first language with one of its phrases in the text is the answer.
const PHRASES: &[(&[&str], &str)] = &[
    (&["\x1b[0m"], "text with a terminal's colour codes; save it without them"),
    (&["OpCapability ", "OpMemoryModel "], "SPIR-V assembly text"),
    (&["O\0p\0C\0a\0p\0"], "UTF-16 text with no byte-order mark; save it as UTF-8"),
    (&["#version ", "gl_Position", "layout(location", "layout(local_size"], "GLSL source"),
    (&["spirv.module", "spirv.func", "func.func", "gpu.module", "module {", "module attributes"], "MLIR"),
    (&["; ModuleID", "target triple", "target datalayout", "define "], "LLVM IR"),
    (&["@compute", "@vertex", "@fragment", "@group("], "WGSL source"),
    (&["[numthreads", "SV_", "cbuffer ", "StructuredBuffer"], "HLSL source"),
    (&["__kernel ", "kernel void "], "OpenCL C source"),
    (&["0x07230203"], "source code around a module; only a list of numbers, or an array in braces, is read"),
    (&["void main("], "GLSL source"),
    (
        &["\u{3}\u{2}#\u{7}"],
        "a binary that was saved as text, as PowerShell's `>` does, or put in another file",
    ),
];

#[cold]
pub(super) fn binary_in(bytes: &[u8]) -> Result<Vec<u8>, DecodeError> {
    let malformed =
        |why| DecodeError::new(DecodeErrorKind::Foreign, format!("cannot read this hex text: {why}"));
    hex_binary(&decode_text(bytes)).ok_or_else(|| DecodeError::foreign(bytes))?.map_err(malformed)
}

impl DecodeError {
    #[cold]
    pub(super) fn foreign(bytes: &[u8]) -> Self {
        let message = match looks_like(bytes) {
            _ if bytes.is_empty() => "the file is empty".to_owned(),
            Some(what) => format!("this is not a SPIR-V module: it looks like {what}"),
            None => {
                "this is not a SPIR-V module: it does not start with the magic number 0x07230203".to_owned()
            }
        };
        Self::new(DecodeErrorKind::Foreign, message)
    }
}

fn looks_like(bytes: &[u8]) -> Option<&'static str> {
    let signature = SIGNATURES.iter().find(|(start, _)| bytes.starts_with(start));
    signature.map(|&(_, what)| what).or_else(|| {
        let text = decode_text(&bytes[..bytes.len().min(1 << 16)]).replace("#define ", "");
        let found = PHRASES.iter().find(|(phrases, _)| phrases.iter().any(|phrase| text.contains(phrase)));
        found.map(|&(_, what)| what)
    })
}
