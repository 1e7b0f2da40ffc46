//! Primitives on extended instruction sets, and on the source text that debug instructions hold.

use spirule_spirv::{Instruction, Module, op};

use super::{known, maybe, primitives};
use crate::evaluate::frame::{Frame, Value};

primitives! {
    set_version(instruction) -> int, "the version of the imported set", Value(set_version);
    source_lines(id) -> int, "the number of lines in the text of {0}", Value(|f, [source, ..]| maybe(Some(lines(f, source)?.len())));
    source_columns(id, int) -> int, "the last column of line {1} in the text of {0}", Value(|f, [source, line, _]| {
        known(*lines(f, source)?.get((line as usize).checked_sub(1)?)? + 1)
    });
}

fn set_version(frame: &Frame, [instruction, ..]: [u32; 3]) -> Value {
    let import = frame.context.module.definition(frame.context.instruction(instruction)?.word(3))?;
    frame.context.spend(import.words().len())?;
    import.string(2).rsplit('.').next()?.parse().ok()
}

fn lines<'a>(frame: &Frame<'a>, source: u32) -> Option<&'a [u32]> {
    let sources = frame.context.line_lengths.get_or_init(|| line_lengths(frame.context.module));
    Some(&sources[sources.binary_search_by_key(&source, |(id, _)| *id).ok()?].1)
}

/// For each `DebugSource` that has a text, in the order of their ids.
fn line_lengths(module: &Module) -> Vec<(u32, Vec<u32>)> {
    let mut sources: Vec<(u32, Vec<u32>)> = Vec::new();
    // Any number of instructions can name one long string, so what is read is bounded by the module's size.
    let mut budget = module.words().len() * 8;
    let globals = module.instructions().take_while(|it| it.opcode() != op::Function);
    for (instruction, spec) in globals.filter_map(|it| Some((it, it.extended_spec()?))) {
        let word = match spec.name() {
            "DebugSource" => 6,
            "DebugSourceContinued" => 5,
            _ => continue,
        };
        let is_string = |it: &Instruction| it.opcode() == op::String && word < instruction.words().len();
        let text = module.definition(instruction.word(word)).filter(is_string);
        if word == 6 {
            sources.push((instruction.word(2), Vec::new()));
        }
        let (Some(text), Some((_, lengths))) = (text, sources.last_mut()) else { continue };
        let Some(left) = budget.checked_sub(text.words().len()) else { return Vec::new() };
        budget = left;
        let mut carried = lengths.pop().unwrap_or(0);
        lengths
            .extend(text.string(2).split('\n').map(|line| line.len() as u32 + std::mem::take(&mut carried)));
    }
    sources.retain(|(_, lengths)| !matches!(lengths[..], [] | [0]));
    sources.sort();
    sources
}
