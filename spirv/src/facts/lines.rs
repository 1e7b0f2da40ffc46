//! Source lines. Only diagnostics need them, so they are indexed on first use.

use std::borrow::Cow;

use super::Facts;
use crate::operands::*;
use crate::{Instruction, op};

/// The place in a source file that an instruction came from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceLine<'m> {
    pub file: Cow<'m, str>,
    pub line: u32,
    /// 0 when the module does not say.
    pub column: u32,
    /// The line itself, where the module embeds its source.
    pub text: Option<&'m str>,
}

fn is_line_marker(instruction: Instruction<'_>) -> bool {
    matches!(instruction.opcode(), op::Line | op::NoLine)
        || instruction.is_non_semantic()
            && instruction
                .extended_spec()
                .is_some_and(|spec| matches!(spec.name(), "DebugLine" | "DebugNoLine"))
}

impl Facts<'_> {
    /// What the `OpLine` or `DebugLine` in force at an instruction says.
    pub fn source_line(&self, instruction: usize) -> Option<SourceLine<'_>> {
        let markers = || self.module.instructions_like(is_line_marker).map(|it| it.index() as u32);
        let lines = self.line_markers.get_or_init(|| markers().collect());
        let marker = *lines[..lines.partition_point(|&line| line as usize <= instruction)].last()? as usize;
        // A line ends with its block. One outside any block carries on into the next, but no further.
        let next_block = self.blocks.partition_point(|block| block.instructions().end <= marker);
        if self.blocks.get(next_block).is_some_and(|block| block.instructions().end <= instruction) {
            return None;
        }
        let marker = self.module.instruction(marker);
        if marker.opcode() == op::Line {
            let file = marker.word(OpLine::File);
            return self.line_in(file, file, marker.word(OpLine::Line), marker.word(OpLine::Column));
        }
        self.debug_line(marker, [DebugLine::Source, DebugLine::LineStart, DebugLine::ColumnStart])
    }

    /// The place that a debug instruction names, given where it has its Source, its Line and its Column.
    pub(crate) fn debug_line(
        &self,
        debug: Instruction,
        [source, line, column]: [usize; 3],
    ) -> Option<SourceLine<'_>> {
        let (source, number) = (debug.word(source), |at| Some(self.constant_value(debug.word(at))? as u32));
        let file = self.definition(source)?.word(DebugSource::File);
        self.line_in(source, file, number(line)?, number(column).unwrap_or(0))
    }

    fn line_in(&self, source: u32, file: u32, line: u32, column: u32) -> Option<SourceLine<'_>> {
        let file = self.definition(file).filter(|file| file.opcode() == op::String)?;
        let text = self.source_text(source).and_then(|text| text.numbered(line));
        Some(SourceLine { file: file.string(OpString::String), line, column, text })
    }
}
