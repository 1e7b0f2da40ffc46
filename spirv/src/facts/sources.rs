//! The source files that a module embeds.

use super::Facts;
use crate::op;
use crate::operands::*;

/// So many that the copies stay within a few times the size of the module.
const STEPS_FOR_EACH_BYTE: usize = 2;

/// The text of an `OpSource` or a `DebugSource`, with its continuations.
#[derive(Debug, Default)]
pub struct SourceText {
    /// The `DebugSource`, or the File of the `OpSource`.
    id: u32,
    text: String,
    /// Where each line starts, and where the last ends.
    starts: Vec<usize>,
    /// How many lines come before the one that the compiler calls the first. `None` where `#line` makes that unclear.
    preamble: Option<usize>,
}

impl SourceText {
    pub fn line_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// Counted from 1, without its line ending.
    pub fn line(&self, number: usize) -> Option<&str> {
        let line = &self.text[*self.starts.get(number.checked_sub(1)?)?..*self.starts.get(number)?];
        let line = line.strip_suffix('\n').unwrap_or(line);
        Some(line.strip_suffix('\r').unwrap_or(line))
    }

    /// The line that the compiler gives this number.
    pub(super) fn numbered(&self, number: u32) -> Option<&str> {
        self.line(self.preamble.filter(|_| number > 0)? + number as usize)
    }

    fn index(&mut self) {
        let ends = self.text.match_indices('\n').map(|(at, _)| at + 1).chain([self.text.len()]);
        self.starts = [0].into_iter().chain(ends).collect();
        self.starts.dedup();
        // glslang puts its options in comments at the top, and then starts the count again.
        let mut directives = self.text.lines().zip(1..).filter(|(line, _)| line.starts_with("#line"));
        self.preamble = match (directives.next(), directives.next()) {
            (None, _) => Some(0),
            (Some(("#line 1", number)), None) => Some(number),
            _ => None,
        };
    }
}

impl Facts<'_> {
    /// The text of this `DebugSource`, or of the `OpSource` with this File, unless it is empty.
    pub fn source_text(&self, id: u32) -> Option<&SourceText> {
        let sources = self.sources.get_or_init(|| sources(self).unwrap_or_default());
        sources.get(sources.partition_point(|source| source.id < id)).filter(|source| source.id == id)
    }
}

fn sources(facts: &Facts) -> Option<Vec<SourceText>> {
    let (module, mut sources) = (facts.module, Vec::<SourceText>::new());
    let string = |id| {
        module.definition(id).filter(|it| it.opcode() == op::String).map(|it| it.string(OpString::String))
    };
    for it in module.instructions().take_while(|it| it.opcode() != op::Function) {
        let (id, text) = match (it.opcode(), it.extended_spec().map(|spec| spec.name())) {
            (op::Source, _) => (Some(it.word(OpSource::File)), Some(it.string(OpSource::Source))),
            (op::SourceContinued, _) => (None, Some(it.string(OpSourceContinued::ContinuedSource))),
            (_, Some("DebugSource")) => {
                (Some(it.word(OpExtInst::Result)), string(it.word(DebugSource::Text)))
            }
            (_, Some("DebugSourceContinued")) => (None, string(it.word(DebugSourceContinued::Text))),
            _ => continue,
        };
        sources.extend(id.map(|id| SourceText { id, ..SourceText::default() }));
        let Some((source, text)) = sources.last_mut().zip(text) else { continue };
        // Any number of instructions can name one long string.
        facts.budget.spend(STEPS_FOR_EACH_BYTE * text.len())?;
        source.text += &text;
    }
    sources.retain(|source| !source.text.is_empty());
    sources.iter_mut().for_each(SourceText::index);
    sources.sort_by_key(|source| source.id);
    Some(sources)
}
