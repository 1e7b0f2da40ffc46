//! Names the kind of file that was given in place of a module.

const SIGNATURES: &[(&[u8], &str)] = &[
    (b"BC\xC0\xDE", "LLVM bitcode"),
    (b"\xDE\xC0\x17\x0B", "LLVM bitcode"),
    (b"ML\xEFR", "MLIR bytecode"),
    (b"\x7FELF", "an ELF file"),
    (b"DXBC", "a DirectX shader container (DXBC or DXIL)"),
    (b"MTLB", "a Metal library"),
    (b"\x1F\x8B", "a gzip archive"),
    (b"PK\x03\x04", "a zip archive"),
    (b"\xFF\xFE", "UTF-16 text; save it as UTF-8"),
    (b"\xFE\xFF", "UTF-16 text; save it as UTF-8"),
];

/// The first language with one of its phrases in the text is the answer.
const PHRASES: &[(&[&str], &str)] = &[
    (&["\x1b[0m"], "text with a terminal's colour codes; save it without them"),
    (&["OpCapability ", "OpMemoryModel "], "SPIR-V assembly text"),
    (&["#version ", "gl_Position", "layout(location", "layout(local_size"], "GLSL source"),
    (&["spirv.module", "spirv.func", "func.func", "gpu.module", "module {", "module attributes"], "MLIR"),
    (&["; ModuleID", "target triple", "target datalayout", "define "], "LLVM IR"),
    (&["@compute", "@vertex", "@fragment", "@group("], "WGSL source"),
    (&["[numthreads", "SV_", "cbuffer ", "StructuredBuffer"], "HLSL source"),
    (&["__kernel ", "kernel void "], "OpenCL C source"),
    (&["0x07230203"], "a module written out as a C array"),
    (&["void main("], "GLSL source"),
];

pub(crate) fn looks_like(bytes: &[u8]) -> Option<&'static str> {
    let signature = SIGNATURES.iter().find(|(start, _)| bytes.starts_with(start));
    signature.map(|&(_, what)| what).or_else(|| {
        let text = String::from_utf8_lossy(&bytes[..bytes.len().min(1 << 16)]).replace("#define ", "");
        let found = PHRASES.iter().find(|(phrases, _)| phrases.iter().any(|phrase| text.contains(phrase)));
        found.map(|&(_, what)| what)
    })
}
