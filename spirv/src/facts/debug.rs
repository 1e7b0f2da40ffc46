//! Names and source lines. Only diagnostics need them, so they are indexed on first use.

use std::borrow::Cow;

use super::{Facts, run_of};
use crate::{Instruction, op};

/// The place in a source file that an instruction came from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceLine<'m> {
    pub file: Cow<'m, str>,
    pub line: u32,
    /// 0 when the module does not say.
    pub column: u32,
}

#[derive(Default)]
pub(super) struct DebugIndex {
    /// The target, the member, and the instruction that names it, sorted.
    names: Vec<(u32, Option<u32>, u32)>,
    /// The instructions that start or end a source line.
    lines: Vec<u32>,
}

fn is_line_marker(instruction: Instruction<'_>) -> bool {
    matches!(instruction.opcode(), op::Line | op::NoLine)
        || instruction.extended_spec().is_some_and(|spec| matches!(spec.name(), "DebugLine" | "DebugNoLine"))
}

impl<'m> Facts<'m> {
    fn debug_index(&self) -> &DebugIndex {
        self.debug.get_or_init(|| {
            let mut index = DebugIndex::default();
            for instruction in self.module.instructions() {
                let (at, target) = (instruction.index() as u32, instruction.word(1));
                match instruction.opcode() {
                    op::Name => index.names.push((target, None, at)),
                    op::MemberName => index.names.push((target, Some(instruction.word(2)), at)),
                    _ if is_line_marker(instruction) => index.lines.push(at),
                    _ => {}
                }
            }
            index.names.sort_unstable();
            index
        })
    }

    /// The first `OpName` of an id, or `OpMemberName` of a member. It is the user's text: escape it.
    pub fn name(&self, id: u32, member: Option<u32>) -> Option<Cow<'m, str>> {
        let found = run_of(&self.debug_index().names, (id, member), |&(id, member, _)| (id, member));
        Some(self.module.instruction(found.first()?.2 as usize).string(2 + usize::from(member.is_some())))
    }

    /// What the `OpLine` or `DebugLine` in force at an instruction says.
    pub fn source_line(&self, instruction: usize) -> Option<SourceLine<'m>> {
        let lines = &self.debug_index().lines;
        let marker = *lines[..lines.partition_point(|&line| line as usize <= instruction)].last()? as usize;
        // A line ends with its block. One outside any block carries on into the next, but no further.
        let next_block = self.blocks.partition_point(|block| block.instructions.end <= marker);
        if self.blocks.get(next_block).is_some_and(|block| block.instructions.end <= instruction) {
            return None;
        }
        let marker = self.module.instruction(marker);
        let number = |at| Some(self.constant_value(marker.word(at))? as u32);
        let (file, line, column) = match marker.opcode() {
            op::Line => (marker.word(1), marker.word(2), marker.word(3)),
            _ => (self.definition(marker.word(5))?.word(5), number(6)?, number(8).unwrap_or(0)),
        };
        let file = self.definition(file).filter(|file| file.opcode() == op::String)?;
        Some(SourceLine { file: file.string(2), line, column })
    }
}
