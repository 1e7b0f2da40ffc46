//! Primitives on extended instruction sets, and on the source text that debug instructions hold.

use super::{maybe, primitives};
use crate::frame::{Frame, Value};
use spirule_spirv::operands::*;

primitives! {
    set_version(instruction) -> int, "the version of the imported instruction set", Value(set_version);
    source_lines(id) -> int, "the number of lines in the text of {0}", Value(|f, [source, ..]| maybe(Some(f.facts.source_text(source)?.line_count())));
    source_columns(id, int) -> int, "the last column of that line in the text of {0}", Value(|f, [source, line, _]| {
        maybe(Some(f.facts.source_text(source)?.line(line as usize)?.len() + 1))
    });
}

fn set_version(frame: &Frame, [instruction, ..]: [u32; 3]) -> Value {
    let import = frame.module.definition(frame.context.instruction(instruction)?.word(OpExtInst::Set))?;
    frame.context.spend(import.words().len())?;
    import.string(OpExtInstImport::Name).rsplit('.').next()?.parse().ok()
}
